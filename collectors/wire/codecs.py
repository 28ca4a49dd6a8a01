"""Decodes objects, pages and watch events, each with the struct that `registry.py` has for its kind."""

import json
from contextlib import suppress
from enum import StrEnum
from functools import cache
from typing import Any, Generic, TypeVar

import msgspec
from msgspec.structs import replace

from collectors.wire import providers, registry, scalable
from collectors.wire.flat import flat
from collectors.wire.generic import WireGeneric, outline_of
from collectors.wire.meta import Wire, WireObject
from collectors.wire.salvage import salvage
from diagnosis.model.meta import Kind

W = TypeVar("W", bound=WireObject)


class Api(StrEnum):
    MANAGEMENT = "management"
    WORKLOAD = "workload"


class PageMetadata(Wire, frozen=True):
    resource_version: str = ""
    continue_token: str = msgspec.field(default="", name="continue")
    remaining_item_count: int | None = None

    def may_have_more_than(self, items: int) -> bool:
        """Whether that many may follow this page. A server need not say."""
        return self.remaining_item_count is None or self.remaining_item_count > items


class ListPage(msgspec.Struct, frozen=True):
    """Its items are decoded one by one, so that a list of many megabytes need not hold up the keyboard."""

    metadata: PageMetadata = PageMetadata()
    items: tuple[msgspec.Raw, ...] | None = None

    def objects(self) -> list[msgspec.Raw]:
        return [item for item in self.items or () if memoryview(item)[0] == ord("{")]


def split_page(data: bytes) -> ListPage:
    """Raises ValueError for what is no list."""
    try:
        return msgspec.json.decode(data, type=ListPage)
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


class WatchEvent(msgspec.Struct, Generic[W], frozen=True):
    """Of an ERROR, only the type is kept: its object is a Status and not one of ours."""

    type: str = ""
    object: W | None = None


class Codec:
    """A field of an unexpected type costs that field alone. Only broken JSON raises ValueError."""

    def __init__(self, kind: Kind, wire: type[WireObject]) -> None:
        self.kind = kind
        self.wire = wire
        # Its spec and status are also searched by shape, which takes building them.
        self._is_outlined = issubclass(wire, WireGeneric)
        self._object = msgspec.json.Decoder(wire)
        self._event = msgspec.json.Decoder(WatchEvent[wire])  # type: ignore[valid-type]

    def from_dict(self, value: object) -> WireObject:
        wire: WireObject = salvage(value, self.wire) or self.wire()
        # An object from a recording has its outline already.
        if isinstance(wire, WireGeneric) and isinstance(value, dict) and not wire.outline:
            return replace(wire, outline=outline_of(value.get("spec"), value.get("status")))
        return wire

    def decode(self, data: bytes | msgspec.Raw) -> WireObject:
        if not self._is_outlined:
            with suppress(msgspec.DecodeError, UnicodeError):
                return self._object.decode(data)
        return self.from_dict(_loads(data))

    def decode_event(self, data: bytes) -> WatchEvent[Any]:
        if not self._is_outlined:
            with suppress(msgspec.DecodeError, UnicodeError):
                return self._event.decode(data)
        event = _loads(data)
        return WatchEvent(str(event.get("type")), self.from_dict(event.get("object")))


def _loads(data: bytes | msgspec.Raw) -> dict[str, Any]:
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        return msgspec.json.decode(data, type=dict)
    try:
        value = json.loads(bytes(data).decode(errors="replace"))
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("the JSON is not an object")
    return value


Entry = tuple[Kind, type[WireObject]]


def _by_name(*known: registry.KnownKind) -> dict[tuple[str, str], Entry]:
    entries = {(each.group, each.name): (each.kind, each.wire) for each in known}
    if events := entries.get(("", "Event")):
        # Saved input may hold them under their newer group.
        entries["events.k8s.io", "Event"] = events
    return entries


_MANAGEMENT = _by_name(*registry.MANAGEMENT_WATCHED)
_ON_REQUEST = _by_name(*registry.MANAGEMENT_ON_REQUEST)
_WORKLOAD = _by_name(*registry.WORKLOAD_WATCHED, *registry.WORKLOAD_ON_REQUEST)
KNOWN_KINDS = frozenset({*_MANAGEMENT, *_ON_REQUEST, *_WORKLOAD})


def _entry(api: Api, group: str, kind: str) -> Entry | None:
    if api is Api.WORKLOAD:
        return _WORKLOAD.get((group, kind))
    if kind.endswith(("Template", "Identity", "List")):
        return None
    if group == "controlplane.cluster.x-k8s.io" or (group and kind.endswith("ControlPlane")):
        return Kind.CONTROL_PLANE, scalable.WireControlPlane
    if "infrastructure.cluster." in group:
        return Kind.INFRASTRUCTURE, flat(providers.read_infrastructure)
    return _MANAGEMENT.get((group, kind))


_codec = cache(Codec)


def codec_for(api: Api, group: str, kind: str) -> Codec | None:
    """None for a kind that we do not read on that API. Of the core group, Secrets among it, we read few."""
    entry = _entry(api, group, kind)
    if entry is None and api is Api.MANAGEMENT and kind and (group or (group, kind) in _ON_REQUEST):
        entry = _ON_REQUEST.get((group, kind), (Kind.GENERIC, WireGeneric))
    return _codec(*entry) if entry else None


def api_of(group: str, kind: str) -> Api | None:
    """Where a kind that we watch lives. Events and PackageInstalls live on both, and count as the workload's here."""
    return next((api for api in (Api.WORKLOAD, Api.MANAGEMENT) if _entry(api, group, kind)), None)
