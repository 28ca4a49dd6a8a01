"""A temporary fix has not been undone, although no rollout is under way."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.marks import SEARCH, outstanding

ADVICE = "Undo it if it is no longer needed. The key f opens its undo, and the command `changes` prints it."


@Pattern(group="Any", grace=timedelta(), rank=95)
def detect(case: PatternContext) -> Iterator[Finding]:
    """Found from the mark that the fix left on the object, whoever made it. It blocks nothing."""
    snapshot = case.snapshot
    if case.progress.rolling or snapshot.cluster is None or snapshot.deleting_since:
        return
    case.wants.probes.add(SEARCH)
    for mark in outstanding(snapshot).changes:
        if mark.is_shared:
            continue
        yield case.finding(
            mark.object,
            case.first_seen(f"{mark.fix} {mark.object}", mark.at),
            f"The temporary change {mark.fix}, made {mark.origin}, is still in place on {mark.object}.",
            confirmed=not mark.problem,
            blocking=False,
            advice="Check the object yourself." if mark.problem else ADVICE,
            evidence=[Evidence(mark.object, str(mark))],
            blockers=[mark.link],
            inputs=None if mark.problem else mark,
        )
