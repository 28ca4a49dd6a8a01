"""Marks: the annotation that a temporary fix leaves on its object, so that anybody can find and undo it.

A mark is cluster text. Nothing here makes it trustworthy: the undo checks it against the fix's own fields.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from diagnosis.model.field_change import Change, shown
from diagnosis.model.meta import Kind, Resource, seconds_of
from diagnosis.model.probes import MarkedObject, MarkedObjects, Probe, ProbeKind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, SourceState
from diagnosis.model.trace import ObjectLink
from diagnosis.text.sanitize import one_line

VERSION = 1
# The fix's id follows it.
PREFIX = "stallwatch/change."
# On each object that has a mark, so that kinds which are not watched can be searched cheaply.
LABEL = "stallwatch/changed"
# `kubectl rollout undo` replaces a Deployment's annotations, and keeps its labels and its replica count.
# So a label with the mark's key repeats the id and the two counts.
_SCALING = re.compile(r"(?P<id>\w+)\.(?P<before>[0-9]{1,9})\.(?P<after>[0-9]{1,9})", re.ASCII)
_LOST = (
    f"A fix changed this object, and its mark has been removed, as `kubectl rollout undo` does. Check the "
    f"object, then remove its label {LABEL}."
)
LONGEST = 8192
# The id of the pattern that reports a mark.
LEFT_IN_PLACE = "change-left-in-place"
SEARCH = Probe(ProbeKind.MARKS)
_WATCHED = (Kind.HEALTH_CHECK, Kind.MACHINE_DEPLOYMENT, Kind.MACHINE, Kind.BUDGET)


class MarkText(Struct, frozen=True, kw_only=True):
    """The annotation's value."""

    version: int
    # Of the fix in its author's audit log.
    id: str
    # Kind/name. Controllers copy annotations to the objects that they own, and such a copy is no mark.
    object: str
    at: Annotated[datetime, Meta(tz=True)]
    by: str
    changes: Annotated[tuple[Change, ...], Meta(min_length=1)]

    def encoded(self) -> str:
        return msgspec.json.encode(self).decode()

    def as_label(self) -> str:
        """Of a scaling."""
        return f"{self.id}.{self.changes[0].before}.{self.changes[0].after}"


class _Versioned(Struct):
    version: int


@dataclass(frozen=True, kw_only=True)
class Mark:
    fix: str
    link: ObjectLink
    api_version: str
    id: str = ""
    at: datetime | None = None
    by: str = ""
    changes: tuple[Change, ...] = field(default=(), hash=False)
    # Why it cannot be read. The four fields above are then empty.
    problem: str = ""

    @property
    def object(self) -> str:
        return object_name(self.link)

    @property
    def is_shared(self) -> bool:
        """It is on an object, such as a TKr, that serves every cluster of the management cluster."""
        return not (self.link.workload or self.link.namespace)

    @property
    def before(self) -> str:
        return one_line("; ".join(_field_text(change, change.before) for change in self.changes), 400)

    @property
    def after(self) -> str:
        return one_line("; ".join(_field_text(change, change.after) for change in self.changes), 400)

    @property
    def origin(self) -> str:
        return f"by {self.by} at {self.at:%Y-%m-%d %H:%M} UTC" if self.at else "by somebody"

    def __str__(self) -> str:
        what = self.problem or f"Now {self.after}. Before, {self.before}."
        return f"{self.fix} on {self.object}, {self.origin}. {what}"


@dataclass(frozen=True)
class Outstanding:
    # Newest first.
    changes: tuple[Mark, ...]
    # A sentence for each place that could not be searched.
    unchecked: tuple[str, ...]


def object_name(link: ObjectLink) -> str:
    return one_line("/".join(filter(None, (link.kind, link.namespace, link.name))))


def outstanding(snapshot: Snapshot) -> Outstanding:
    watched = (*snapshot.health_checks, *snapshot.machine_deployments, *snapshot.machines, *snapshot.releases)
    marks = [mark for item in watched for mark in marks_on(item)]
    searched = snapshot.result(SEARCH.kind, "", MarkedObjects)
    inside = (*snapshot.budgets, *(searched.objects if searched else snapshot.admissions))
    marks += [mark for item in inside for mark in marks_on(item, workload=True)]
    marks.sort(key=lambda mark: -seconds_of(mark.at))
    return Outstanding(tuple(marks), tuple(_unchecked(snapshot)))


def marks_on(item: Resource | MarkedObject, workload: bool = False) -> list[Mark]:
    searched = isinstance(item, MarkedObject)
    if not searched and not any(key.startswith(PREFIX) for key in item.annotations):
        return []
    link = ObjectLink(item.kind, item.name, item.namespace, item.api_version.rpartition("/")[0], workload)
    marks = read_marks(link, item.api_version, item.annotations, item.labels)
    if not marks and searched and LABEL in item.labels:
        return [Mark(fix="unknown", link=link, api_version=item.api_version, problem=_LOST)]
    return marks


def read_marks(
    link: ObjectLink, api_version: str, annotations: Mapping[str, str], labels: Mapping[str, str]
) -> list[Mark]:
    marks = []
    for key in sorted({key for key in (*annotations, *labels) if key.startswith(PREFIX)}):
        blank = Mark(fix=one_line(key.removeprefix(PREFIX), 63), link=link, api_version=api_version)
        mark = _annotated(blank, annotations[key]) if key in annotations else None
        scaling = _SCALING.fullmatch(labels.get(key, ""))
        if scaling and (mark is None or mark.id != scaling["id"]):
            change = Change(("spec", "replicas"), int(scaling["before"]), int(scaling["after"]))
            mark = replace(blank, id=scaling["id"], changes=(change,))
        if mark:
            marks.append(mark)
    return marks


def _annotated(blank: Mark, value: str) -> Mark | None:
    text = _decoded(value)
    if isinstance(text, str):
        return replace(blank, problem=text)
    if text.object != blank.link.ref:
        return None
    at, by = text.at.astimezone(UTC), one_line(text.by, 120)
    return replace(blank, id=one_line(text.id, 32), at=at, by=by, changes=text.changes)


def _decoded(value: str) -> MarkText | str:
    """The mark, or why it cannot be read."""
    if len(value) > LONGEST:
        return "The mark is damaged: it is too long."
    try:
        version = msgspec.json.decode(value, type=_Versioned).version
        if version > VERSION:
            return f"The mark has format version {version}. Upgrade stallwatch to read it."
        text = msgspec.json.decode(value, type=MarkText)
    except (ValueError, RecursionError) as error:
        return f"The mark is damaged: {one_line(str(error), 120)}."
    if not 1970 < text.at.year < 3000 or not all(change.path for change in text.changes):
        return "The mark is damaged: its time or a field's path is not valid."
    return text


def _unchecked(snapshot: Snapshot) -> Iterator[str]:
    for kind in _WATCHED:
        if kind not in snapshot.complete:
            source = snapshot.source(WORKLOAD if kind is Kind.BUDGET else MANAGEMENT)
            off = source.live or source.state is SourceState.OFF
            yield f"Cannot list {kind}s" + ("." if off else f": the {source.name} API is {source.state}.")
    answer = snapshot.answers.get(SEARCH)
    if answer and isinstance(answer.result, MarkedObjects):
        yield from answer.result.unread
    else:
        yield f"Workloads and admission policies were not searched. {answer.error if answer else ''}".strip()


def _field_text(change: Change, value: object) -> str:
    return f"{change.field} is not set" if value is None else f"{change.field} is {shown(value)}"
