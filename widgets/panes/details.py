"""What is said of objects: conditions, events, history, YAML and containers."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from diagnosis.model.meta import Condition, Event, Resource
from diagnosis.model.probes import Container
from diagnosis.reports.finding_layout import Note
from diagnosis.reports.timeline import Moment
from widgets.base.lines import Line, Span, Tone, at_most, fit, fold, gap, paragraph, say
from widgets.base.marks import since
from widgets.base.table import Column, Table

# For these, False is the quiet state.
_QUIET_WHEN_FALSE = frozenset(
    {"RollingOut", "ScalingUp", "ScalingDown", "Remediating", "Deleting", "Paused", "Updating"}
    | {"MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable"}
)
_STYLES = {True: "  old style", False: "  new style"}
MOST_EVENTS = 60
_MOMENT_TONES = {"finding": Tone.BAD, "fix": Tone.GOOD, "rollout": Tone.ACCENT}
_YAML_KEY = re.compile(r"[ -]*[\w./-]+:(?= |$)")


def conditions_of(resources: Iterable[Resource], now: datetime, width: int) -> Iterator[Line]:
    for resource in resources:
        yield [say(resource.ref, Tone.ACCENT)]
        yield from condition_lines(resource, {}, now, width)


def condition_lines(
    resource: Resource, meanings: Mapping[Condition, Sequence[Note]], now: datetime, width: int
) -> Iterator[Line]:
    if resource.failure:
        yield from paragraph(resource.failure, width, Tone.BAD, (Span(" ✗ ", Tone.BAD),))
    has_both_styles = len({condition.old_style for condition in resource.conditions}) > 1
    # The old style repeats much of the new, which comes first.
    alike: dict[tuple[str, str], list[Condition]] = {}
    for each in resource.conditions:
        alike.setdefault((each.type, each.status if is_quiet(each) else str(each)), []).append(each)
    for condition, *repeats in sorted(alike.values(), key=lambda same: is_quiet(same[0])):
        style = _STYLES[condition.old_style] if has_both_styles and not repeats else ""
        yield from _condition(condition, style, now, width)
        for note in meanings.get(condition, ()):
            yield from paragraph(note.text, width, label=(gap(5), Span(f"{note.label}: ", Tone.GOOD)))


def is_quiet(condition: Condition) -> bool:
    return condition.false if condition.type in _QUIET_WHEN_FALSE else condition.true


def _condition(condition: Condition, style: str, now: datetime, width: int) -> list[Line]:
    name = f"{condition.type}={condition.status}"
    when = Span(f"  {since(condition.since, now)}{style}", Tone.DIM)
    if is_quiet(condition):
        return [[Span(" ✓ ", Tone.GOOD), say(name, Tone.DIM), when]]
    line = [Span(" ▲ ", Tone.WARN), say(name, Tone.WARN), say(f" {condition.reason}"), when]
    return [line, *(paragraph(condition.message, width, label=(gap(5),)) if condition.message else ())]


def event_lines(events: Iterable[Event], now: datetime, width: int) -> Iterator[Line]:
    """Newest first."""
    newest = sorted(events, key=lambda event: (-event.last.timestamp() if event.last else 0, event.name))
    for event in newest[:MOST_EVENTS]:
        mark = Span(" ▲ ", Tone.WARN) if event.warning else gap(3)
        label = [mark, *fit([Span(since(event.last, now), Tone.DIM)], 6)]
        times = f" ×{event.count}" if event.count > 1 else ""
        yield [*label, say(event.reason + times, mark.tone), say(f"  {event.about}", Tone.DIM)]
        yield from at_most(paragraph(event.message, width, Tone.DIM, (gap(9),)), 4, width)


def moment_lines(moments: Sequence[Moment], width: int) -> Iterator[Line]:
    """Newest first."""
    for moment in reversed(moments):
        label = [Span(f" {moment.at:%H:%M:%S}  ", Tone.DIM)]
        tone = _MOMENT_TONES.get(moment.kind, Tone.TEXT)
        yield from paragraph(f"{moment.subject}  {moment.text}", width, tone, label)


def yaml_lines(cleaned: str, width: int) -> Iterator[Line]:
    for line in cleaned.rstrip().split("\n"):
        first, *rest = fold(line, width - 2)
        split = key.end() if (key := _YAML_KEY.match(first)) else 0
        yield [Span(first[:split], Tone.ACCENT), Span(first[split:])]
        yield from ([gap(2), Span(row)] for row in rest)


class ContainerTable(Table[Container]):
    def __init__(self) -> None:
        columns: list[Column[Container]] = [
            Column("CONTAINER", lambda item: say(item.name), least=20, order=lambda item: item.name),
            Column("STATE", _state, order=lambda item: item.state),
            Column(
                "ATTEMPT", lambda item: Span(str(item.attempt), Tone.DIM), order=lambda item: -item.attempt
            ),
            Column("AGE", lambda item: Span(since(item.created, self.now), Tone.DIM)),
            Column("ID", lambda item: say(item.id[:13], Tone.DIM), spare=2),
            Column("POD", lambda item: say(item.pod, Tone.DIM), least=16, spare=1),
        ]
        super().__init__("containers", columns, key=lambda item: item.id)

    def show(self, containers: Iterable[Container], now: datetime) -> None:
        self.now = now
        self.fill(sorted(containers, key=lambda item: (item.state == "running", item.name, -item.attempt)))


def _state(container: Container) -> Span:
    return say(container.state, Tone.GOOD if container.state == "running" else Tone.WARN)
