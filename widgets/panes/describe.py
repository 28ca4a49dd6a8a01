"""One object in words: what it is, the fields that stallwatch reads, its conditions and its events."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from msgspec import Struct, structs

from diagnosis.model.meta import Condition, Ref, Requirement, Resource, Selector
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.workload import Budget, Node, Pod
from diagnosis.reports.finding_layout import Note
from diagnosis.text.payloads import hide_payloads
from widgets.base.lines import Line, Span, Tone, paragraph
from widgets.base.marks import since
from widgets.panes.details import condition_lines, event_lines
from widgets.panes.finding_text import section

# These stand in the title or in a section of their own, or say nothing to a reader.
_ELSEWHERE = frozenset(
    {"kind", "name", "conditions", "failure", "labels", "annotations", "uid", "owner", "has_status", "edited"}
)
# Kubernetes' own words, where ours differ.
_LABELS = {
    "allowed": "Disruptions allowed",
    "healthy": "Current healthy",
    "needed": "Desired healthy",
    "expected": "Expected pods",
    "delete_by": "Deletion deadline",
    "api_version": "API version",
    "provider_id": "Provider ID",
}
LABEL_WIDTH = 22


def describe_lines(
    item: Resource | Pod,
    meanings: Mapping[Condition, Sequence[Note]],
    snapshot: Snapshot,
    now: datetime,
    width: int,
) -> Iterator[Line]:
    if isinstance(item, Pod):
        yield from _row("Status", item.status, width)
        yield from _row("Controlled by", str(item.owner), width) if item.owner else ()
    elif item.conditions or item.failure:
        # They come first, since a small screen shows only the top.
        yield from ([Span("Conditions", Tone.ACCENT)], *condition_lines(item, meanings, now, width), ())
    for name, value in structs.asdict(item).items():
        if name not in _ELSEWHERE and (text := _text(value, now)):
            yield from _row(_LABELS.get(name) or name.replace("_", " ").capitalize(), text, width)
    named = snapshot.events_of("Pod" if isinstance(item, Pod) else item.kind, item.name)
    events = [event for event in named if isinstance(item, Node) or event.namespace == item.namespace]
    yield from section("Events")
    yield from event_lines(events, now, width) if events else _row("None recently.", "", width)
    annotations = hide_payloads(dict(getattr(item, "annotations", {})))
    for title, pairs in (("Labels", item.labels), ("Annotations", annotations)):
        if pairs:
            yield from (*section(title), *paragraph(_text(pairs, now), width, label=(Span(" "),)))


def in_brief(item: Resource | Pod | None) -> str:
    """Why a pod or a budget may be in the way."""
    if isinstance(item, Pod):
        return f"{item.status}, {'ready' if item.ready else 'not ready'}, in namespace {item.namespace}"
    if isinstance(item, Budget):
        allowed = "unknown" if item.allowed is None else item.allowed
        return f"disruptions allowed: {allowed} ({item.healthy} healthy, {item.needed} required)"
    return ""


def _row(label: str, text: str, width: int) -> list[Line]:
    return paragraph(text, width, label=(Span(f" {label} ".ljust(LABEL_WIDTH), Tone.DIM),))


def _text(value: object, now: datetime) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S}Z" + f" ({since(value, now)} ago)" * (value <= now)
        case Ref():
            return str(value)
        case Selector():
            return _text(value.requirements, now) or "everything"
        case Requirement():
            return f"{value.key} {value.operator} {', '.join(value.values)}"
        case Struct():
            fields = ((name, _text(part, now)) for name, part in structs.asdict(value).items())
            return ", ".join(f"{name.replace('_', ' ')}: {text}" for name, text in fields if text)
        case Mapping():
            return "\n".join(f"{name}: {_text(part, now)}" for name, part in value.items())
        case tuple() | frozenset():
            return "\n".join(_text(part, now) for part in value)
    return str(value)
