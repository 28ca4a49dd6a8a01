"""With no object to say how the cluster is now, the stall that a saved log's known lines show."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise

from diagnosis.evidence.ranking import Ranking
from diagnosis.evidence.standing import since_recovery
from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.knowledge.schema import Nature
from diagnosis.model.findings import Finding
from diagnosis.model.logs import LogLine, Stream, by_node
from diagnosis.model.meta import earliest
from diagnosis.rollout import bootstrap
from diagnosis.symptoms.messages import Message, in_lines, shown

STILL_TRUE = "Whether this is still true. Add a dump of the Cluster, its control plane and its Machines."
# A line that healthy rollouts also print counts if it has gone on this long, and still does.
REPEATED_FOR = timedelta(minutes=5)
LONGEST_BACK_OFF = timedelta(minutes=6)
LAST_MOMENT = timedelta(seconds=10)
MANY_LINES = 12


def from_logs_alone(case: PatternContext, pattern: Pattern) -> Iterator[Finding]:
    if case.snapshot.has_objects:
        return
    lasting: dict[str, list[Message]] = {}
    for node, lines in by_node(case.snapshot.log_lines).items():
        messages = in_lines([pattern.id], _standing(lines), case.inquiry.knowledge())
        if counting := [message for message in messages if _counts(message, messages, case.now)]:
            lasting.setdefault(node, []).extend(counting)
    if not lasting:
        return
    node, messages = next(iter(lasting.items()))
    best = max(messages, key=lambda each: (each.known.is_specific, each.entry.nature is Nature.PERMANENT))
    yield case.finding(
        f"Node/{node}" if node else "log",
        earliest(*(message.at for message in messages)) or case.first_seen(node),
        f"From the log alone: {best.meaning}",
        confirmed=best.entry.nature is Nature.PERMANENT,
        blocking=pattern.blocks,
        advice=best.advice(case.snapshot),
        evidence=[best.evidence, *(evidence for each in lasting.values() for evidence in shown(each))],
        unchecked=[STILL_TRUE],
        machines=lasting,
    )


def about_log(case: PatternContext, node: str, ranking: Ranking, summary: str, confirmed: bool) -> Finding:
    """For a node whose saved log ends in a failure."""
    return case.finding(
        f"Node/{node}" if node else "log",
        case.first_seen(node, ranking.cause.since if ranking.cause else None),
        summary,
        confirmed,
        caution="If it is a control plane node, do not delete or stop it before you have read etcd's member list.",
        unchecked=[] if confirmed else [STILL_TRUE],
        machines=[node],
    )


def _standing(lines: list[LogLine]) -> list[LogLine]:
    """Once kubeadm has ended, what it retried on the way says nothing."""
    failure = bootstrap.failure(lines)
    if failure or bootstrap.succeeded(lines):
        lines = [x for x in lines if x.stream is not Stream.CLOUD_INIT or (failure and x is failure.error)]
    return since_recovery(lines)


def _counts(message: Message, log: list[Message], end: datetime) -> bool:
    entry = message.entry
    alike = [other for other in log if other.known == message.known]
    times = sorted(other.at for other in alike if other.at)
    # Lines with no timestamps are an excerpt, which somebody chose because it kept coming.
    if entry.nature is Nature.PERMANENT or not times:
        return True
    if entry.last_line and end - times[-1] <= LAST_MOMENT:
        return True
    # Of many lines only the first and the last are kept, so a gap among those is no pause.
    is_thinned = len(times) >= MANY_LINES or any(other.evidence.count > 1 for other in alike)
    gaps = pairwise([*(times[-1:] if is_thinned else times), end])
    return times[-1] - times[0] >= REPEATED_FOR and all(b - a <= LONGEST_BACK_OFF for a, b in gaps)
