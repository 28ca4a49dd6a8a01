"""One line of a recording, to and from an update. docs/recordings.md describes the format."""

import re
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Raw, Struct

from collectors.files.limits import Unreadable
from collectors.store import updates
from collectors.store.updates import ListFinished, Listing, ListLost, ListStarted, ObjectSeen, Update
from collectors.wire.codecs import Api
from collectors.wire.meta import Time
from diagnosis.model.logs import LogLine
from diagnosis.model.meta import UNNAMED, ClusterKey
from diagnosis.model.probes import Answer
from diagnosis.model.reads import Read, ReadResult
from diagnosis.model.snapshot import FixNote
from diagnosis.model.sources import Source

FORMAT = "stallwatch-recording"
VERSION = 1

_LIST_MARKS: dict[str, type[ListStarted | ListFinished | ListLost]] = {
    "started": ListStarted,
    "finished": ListFinished,
    "lost": ListLost,
}
_MARK_WORDS = {mark: word for word, mark in _LIST_MARKS.items()}
# The keys of the line for each of these updates, in the order of the update's fields after its cluster.
_KEYS: dict[Any, tuple[str, ...]] = {
    updates.ReadMade: ("read", "result"),
    updates.EndpointResolved: ("resolved",),
    updates.SourceChanged: ("source",),
    updates.LinesSeen: ("lines",),
    updates.Answered: ("answer",),
    updates.FixMade: ("fix",),
}
_VERSION = re.compile(rb'"version"\s*:\s*(\d{1,9})')


class RecordedUpdate(NamedTuple):
    at: datetime
    # A text is a note. An empty one only says that time has passed.
    item: Update | str


class RecordedLine(Struct, rename="camel"):
    at: Time
    format: str = ""
    context: str = ""
    note: str = ""
    api: Api = Api.MANAGEMENT
    cluster: str | None = None
    type: str = ""
    object: Raw = Raw()
    list: Literal["started", "finished", "lost"] | None = None
    group: str = ""
    kind: str = ""
    fetched: bool = False
    forbidden: bool = False
    read: Read | None = None
    result: ReadResult | None = None
    resolved: tuple[str, ...] | None = None
    dropped: bool = False
    source: Source | None = None
    lines: tuple[LogLine, ...] | None = None
    answer: Answer | None = None
    fix: FixNote | None = None

    @property
    def key(self) -> ClusterKey | None:
        if self.cluster is None:
            return None
        namespace, _, name = self.cluster.rpartition("/")
        return ClusterKey(namespace, name)

    def listing(self, group: str, kind: str) -> Listing:
        cluster = (self.key or UNNAMED) if self.api is Api.WORKLOAD else None
        return Listing(self.api, group, kind, cluster, self.fetched)


class _Typed(Struct, rename="camel"):
    api_version: str = ""
    kind: str = ""


_line = msgspec.json.Decoder(RecordedLine)
_typed = msgspec.json.Decoder(_Typed)


def is_header(text: bytes, name: str, version: int) -> bool:
    """Whether the text declares this format. Of any version, so it is not parsed. Refuses a newer one."""
    if not (
        text.lstrip().startswith(b"{") and re.search(rb'"format"\s*:\s*"%s"' % name.encode(), text[:4096])
    ):
        return False
    if (stated := _VERSION.search(text)) and int(stated[1]) > version:
        newer = f"it is a {name.removeprefix('stallwatch-')} of version {int(stated[1])}"
        raise Unreadable(f"{newer}, and this stallwatch reads version {version}. Upgrade stallwatch.")
    return True


def parse(text: bytes) -> tuple[RecordedLine, Update | str]:
    """Raises ValueError for a line that is no part of a recording."""
    try:
        line = _line.decode(text if text.isascii() else text.decode(errors="replace").encode())
        item = _item(line)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not all(time.tzinfo and 1970 < time.year < 3000 for time in _times(line)):
        raise ValueError("a time has no zone or is out of range")
    line.at = line.at.astimezone(UTC)
    return line, item


def _item(line: RecordedLine) -> Update | str:
    key = line.key or UNNAMED
    if line.object:
        typed = _typed.decode(line.object)
        listing = line.listing(typed.api_version.rpartition("/")[0], typed.kind)
        codec = listing.codec
        return ObjectSeen(listing, codec.decode(bytes(line.object)), line.type == "DELETED") if codec else ""
    if line.list == "lost":
        return ListLost(line.listing(line.group, line.kind), line.forbidden)
    if line.list:
        return _LIST_MARKS[line.list](line.listing(line.group, line.kind))
    for kind, keys in _KEYS.items():
        if getattr(line, keys[0]) is not None:
            # A source with no cluster is one that all clusters share.
            update: Update = kind(line.key if line.source else key, *(getattr(line, each) for each in keys))
            return update
    return updates.WorkloadDropped(key) if line.dropped else line.note


def _times(line: RecordedLine) -> list[datetime]:
    logged = (*line.result.lines, *line.result.general_errors) if line.result else ()
    made = (line, *(line.lines or ()), *logged, line.answer, line.fix, line.result)
    times = [*(each.at for each in made if each), line.source.last_seen if line.source else None]
    return [time for time in times if time]


def fields_of(update: Update) -> dict[str, Any]:
    """The line for an update, as plain values and without its time. It is not yet redacted."""
    match update:
        case ObjectSeen():
            return _object_fields(update)
        case ListStarted(listing) | ListFinished(listing) | ListLost(listing):
            mark = {"list": _MARK_WORDS[type(update)], "group": listing.group, "kind": listing.kind}
            refused = {"forbidden": True} if isinstance(update, ListLost) and update.forbidden else {}
            return {"api": listing.api.value, "cluster": _spelled(listing.cluster), **mark, **refused}
        case updates.WorkloadDropped():
            return {"cluster": _spelled(update.cluster), "dropped": True}
    values = msgspec.to_builtins(msgspec.structs.astuple(update)[1:])
    return {"cluster": _spelled(update.cluster), **dict(zip(_KEYS[type(update)], values, strict=True))}


def _object_fields(update: ObjectSeen) -> dict[str, Any]:
    listing, wire = update.listing, update.object
    cluster = listing.cluster
    if listing.api is Api.MANAGEMENT and not listing.fetched:
        name = getattr(update.model, "cluster_name", "")
        cluster = ClusterKey(wire.metadata.namespace, name) if name else None
    # The items of a built-in list do not say what they are.
    typed = {"apiVersion": f"{listing.group}/v1".lstrip("/"), "kind": listing.kind}
    return {
        "api": listing.api.value,
        "cluster": _spelled(cluster),
        "type": "DELETED" if update.deleted else "MODIFIED",
        **({"fetched": True} if listing.fetched else {}),
        "object": typed | msgspec.to_builtins(wire) | {"kind": listing.kind},
    }


def _spelled(cluster: ClusterKey | None) -> str | None:
    return None if cluster is None else str(cluster)
