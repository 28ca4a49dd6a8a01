"""Telling phrases, wherever they are written: in logs, conditions or Events."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise

from diagnosis.framework.pattern import PatternContext
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.logs import LogLine
from diagnosis.model.management import Machine
from diagnosis.model.meta import Event, Resource, earliest
from diagnosis.model.snapshot import Snapshot

# Senders throttle Events and back off their retries, so a lasting fault can be silent this long.
RECENT = timedelta(minutes=20)
# A log can name a fault a little before a condition does.
LEAD = timedelta(minutes=2)
# A line that healthy rollouts also print counts, by itself, if it has gone on this long and still does.
REPEATED_FOR = timedelta(minutes=5)
LONGEST_BACK_OFF = timedelta(minutes=6)
LAST_WORD = timedelta(seconds=10)
MANY_LINES = 12


@dataclass(frozen=True)
class MessageRule:
    # In lower case. Log lines that hold it are kept.
    phrase: str
    # What it means, as a clause. {name} is filled in from a group of the regex.
    meaning: str
    # Narrows the phrase down.
    regex: str = ""
    # Healthy clusters print it too, for a while.
    passing: bool = False
    # Rare enough in a healthy log that it counts, passing or not, when a log ends on it.
    as_last_word: bool = False
    # In lower case. A later line with this phrase shows that it is over.
    ended_by: str = ""

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.regex, re.IGNORECASE | re.DOTALL)

    def read(self, text: str) -> dict[str, str] | None:
        """The groups of the regex, if the text shows this sign."""
        match = self._compiled.search(text) if self.phrase in text.lower() else None
        return None if match is None else match.groupdict("")


@dataclass(frozen=True, slots=True)
class MessageMatch:
    sign: MessageRule
    groups: dict[str, str]
    evidence: Evidence
    at: datetime | None

    @property
    def meaning(self) -> str:
        return self.sign.meaning.format_map(self.groups)


def phrases(*signs: MessageRule) -> tuple[str, ...]:
    return tuple(phrase for sign in signs for phrase in (sign.phrase, sign.ended_by) if phrase)


def sight(
    signs: Sequence[MessageRule], evidence: Evidence, at: datetime | None = None
) -> Iterator[MessageMatch]:
    for sign in signs:
        if (groups := sign.read(evidence.text)) is not None:
            yield MessageMatch(sign, groups, evidence, at)
            return


def in_lines(signs: Sequence[MessageRule], lines: Iterable[LogLine]) -> list[MessageMatch]:
    found: list[MessageMatch] = []
    for line in lines:
        if ended := [sign for sign in signs if sign.ended_by and sign.ended_by in line.text.lower()]:
            found = [
                seen for seen in found if not (seen.sign in ended and seen.evidence.source == line.source)
            ]
        found += sight(signs, Evidence.of_line(line), line.at)
    return found


def in_events(signs: Sequence[MessageRule], events: Iterable[Event]) -> list[MessageMatch]:
    return [seen for event in events for seen in sight(signs, Evidence.of_event(event), event.first)]


def in_conditions(signs: Sequence[MessageRule], resources: Iterable[Resource | None]) -> list[MessageMatch]:
    found: list[MessageMatch] = []
    for resource in filter(None, resources):
        if resource.failure:
            found += sight(signs, Evidence(resource.ref, resource.failure))
        for condition in resource.conditions:
            if condition.message and not (condition.true and condition.type.endswith(("Ready", "Healthy"))):
                found += sight(signs, Evidence.of_condition(resource, condition), condition.since)
    return found


def lines_since(snapshot: Snapshot, since: datetime | None) -> list[LogLine]:
    """The lines that can belong to a fault which began then."""
    return [line for line in snapshot.log_lines if not (since and line.at and line.at < since - LEAD)]


def recent_lines(case: PatternContext) -> list[LogLine]:
    return [line for line in case.snapshot.log_lines if _is_recent(case, line.at)]


def recent_warnings(case: PatternContext, events: Iterable[Event]) -> list[Event]:
    return [event for event in events if event.warning and _is_recent(case, event.last)]


def _is_recent(case: PatternContext, at: datetime | None) -> bool:
    return at is None or case.now - at <= RECENT


def lines_of(snapshot: Snapshot, machine: Machine) -> list[LogLine]:
    names = {machine.name, snapshot.node_name_of(machine), snapshot.address_of(machine)} - {""}
    return [line for line in snapshot.log_lines if line.node in names]


def shown(sightings: Sequence[MessageMatch], most: int = 2) -> list[Evidence]:
    """The first and the latest ones."""
    chosen = sightings if len(sightings) <= most else [sightings[0], *sightings[len(sightings) - most + 1 :]]
    return [sighting.evidence for sighting in chosen]


def from_logs_alone(
    case: PatternContext,
    signs: Sequence[MessageRule],
    advice: str,
    *,
    confirmed: bool = False,
    blocking: bool = True,
) -> Iterator[Finding]:
    """With no object to say how the cluster is now, a finding per log that shows one of the signs."""
    if case.snapshot.has_objects:
        return
    by_node: defaultdict[str, list[LogLine]] = defaultdict(list)
    for line in case.snapshot.log_lines:
        by_node[line.node].append(line)
    telling = {
        node: seen for node, lines in by_node.items() if (seen := _telling(in_lines(signs, lines), case.now))
    }
    if not telling:
        return
    node, sightings = next(iter(telling.items()))
    first = min(sightings, key=lambda sighting: signs.index(sighting.sign))
    yield case.finding(
        f"Node/{node}" if node else "log",
        earliest(*(sighting.at for sighting in sightings)) or case.first_seen(node),
        f"The log shows that {first.meaning}.",
        confirmed,
        blocking=blocking,
        advice=advice,
        evidence=[first.evidence, *(evidence for seen in telling.values() for evidence in shown(seen))],
        unchecked=["Whether it still holds: add a dump of the Cluster, its control plane and its Machines."],
        machines=list(filter(None, telling)),
    )


def _telling(sightings: list[MessageMatch], now: datetime) -> list[MessageMatch]:
    """`now` is where the log ends."""

    def counts(sighting: MessageMatch) -> bool:
        times = sorted(other.at for other in sightings if other.at and other.meaning == sighting.meaning)
        # Lines with no timestamps are an excerpt, which somebody chose because it kept coming.
        if not sighting.sign.passing or not times:
            return True
        if sighting.sign.as_last_word and now - times[-1] <= LAST_WORD:
            return True
        # Of many lines only the first and the last are kept, so a gap among those is no pause.
        gaps = pairwise([*(times if len(times) < MANY_LINES else times[-1:]), now])
        return times[-1] - times[0] >= REPEATED_FOR and all(b - a <= LONGEST_BACK_OFF for a, b in gaps)

    return list(filter(counts, sightings))
