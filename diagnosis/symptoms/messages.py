"""Finds what some entries of the knowledge explain, wherever it is written: in a log, a condition or an Event."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from msgspec import Struct

from diagnosis.evidence.next_step import next_step
from diagnosis.evidence.places import places
from diagnosis.evidence.standing import LEAD, RECENT, is_recent, standing_lines
from diagnosis.evidence.words import tells_of_failure
from diagnosis.framework.pattern import PatternContext
from diagnosis.knowledge import built_in
from diagnosis.knowledge.matcher import Knowledge, Match, Said
from diagnosis.knowledge.schema import Entry
from diagnosis.model.findings import Evidence
from diagnosis.model.logs import LogLine
from diagnosis.model.meta import Event, Resource
from diagnosis.model.snapshot import Snapshot

# The ids of entries. A pattern's id stands for all the entries that show its stall.
Entries = Collection[str]


class Message(Struct, frozen=True):
    known: Match
    evidence: Evidence

    @property
    def at(self) -> datetime | None:
        return self.evidence.first

    @property
    def entry(self) -> Entry:
        return self.known.entry

    @property
    def groups(self) -> Mapping[str, str]:
        return self.known.groups

    @property
    def meaning(self) -> str:
        return self.known.meaning()

    def advice(self, snapshot: Snapshot) -> str:
        line = self.evidence.line
        machine = snapshot.machine(line.node) if line else None
        return next_step(snapshot, self.known, machine, places(snapshot, machine))


def _best(entries: Entries, text: str, knowledge: Knowledge | None = None) -> Match | None:
    knowledge, lowered = knowledge or built_in.knowledge(), text.lower()
    # Many patterns read each line, and each asks for only a few of the phrases.
    if not any(phrase in lowered for phrase in knowledge.phrases_of(frozenset(entries))):
        return None
    matches = knowledge.matches(Said(text))
    return next((m for m in matches if m.entry.id in entries or m.entry.pattern in entries), None)


def says(entry: str, text: str) -> bool:
    return _best([entry], text) is not None


def in_evidence(entries: Entries, evidence: Evidence) -> Iterator[Message]:
    if known := _best(entries, evidence.text):
        yield Message(known, evidence)


def in_lines(entries: Entries, lines: Iterable[LogLine], knowledge: Knowledge | None = None) -> list[Message]:
    """Without those that a later line of their log has ended."""
    found: list[Message] = []
    endings: set[str] = set()
    for line in lines:
        if ended := {ending for ending in endings if ending.lower() in line.text.lower()}:
            found = [m for m in found if not (m.entry.ended_by in ended and m.evidence.source == line.source)]
        if known := _best(entries, line.text, knowledge):
            found.append(Message(known, Evidence.of_line(line)))
            endings |= {known.entry.ended_by} - {""}
    return found


def in_events(entries: Entries, events: Iterable[Event]) -> list[Message]:
    return [seen for event in events for seen in in_evidence(entries, Evidence.of_event(event))]


def in_conditions(entries: Entries, resources: Iterable[Resource | None]) -> list[Message]:
    found: list[Message] = []
    for resource in filter(None, resources):
        if resource.failure:
            found += in_evidence(entries, Evidence(resource.ref, resource.failure))
        for condition in resource.conditions:
            is_good = condition.true and condition.type.endswith(("Ready", "Healthy"))
            # A steady cluster has no such words, and so never loads the knowledge.
            if not is_good and tells_of_failure(condition.message):
                found += in_evidence(entries, Evidence.of_condition(resource, condition))
    return found


def lines_since(snapshot: Snapshot, since: datetime | None) -> list[LogLine]:
    """The lines that can belong to a fault which began then."""
    return [line for line in standing_lines(snapshot) if not (since and line.at and line.at < since - LEAD)]


def recently_logged(case: PatternContext, entries: Entries) -> list[Message]:
    return in_lines(entries, (line for line in standing_lines(case.snapshot) if is_recent(case.now, line.at)))


def recently_said(case: PatternContext, entries: Entries, after: datetime | None = None) -> list[Message]:
    """In logs and the management cluster's Events. Both outlast a fault, so `after` is when it may have ended."""
    found = recently_logged(case, entries) + in_events(entries, recent_warnings(case, case.snapshot.events))
    return [each for each in found if not (after and each.evidence.last and each.evidence.last <= after)]


def recent_warnings(case: PatternContext, events: Iterable[Event]) -> list[Event]:
    return [event for event in events if event.warning and is_recent(case.now, event.last)]


def keeps_repeating(case: PatternContext, first: datetime, last: datetime) -> bool:
    """The message has come for the pattern's whole waiting time, and came again recently."""
    if not is_recent(case.now, last) or last - first < case.grace:
        return False
    case.wants.wake(last + RECENT)
    return True


def shown(matches: Sequence[Message], most: int = 2) -> list[Evidence]:
    """The first and the latest ones."""
    chosen = matches if len(matches) <= most else [matches[0], *matches[len(matches) - most + 1 :]]
    return [match.evidence for match in chosen]
