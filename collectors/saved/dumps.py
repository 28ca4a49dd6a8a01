"""The Kubernetes objects in a dump's documents, and what else a document tells of how it was saved."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from collectors.files import limits
from collectors.saved.describe import Aged
from collectors.saved.kinds import api_for, group_of, inferred_kind, mapping, meant_kind, text
from collectors.saved.times import latest_time
from collectors.store.updates import Listing, ObjectSeen
from collectors.wire.codecs import Api, codec_for
from collectors.wire.meta import Model, WireObject
from diagnosis.model.meta import ClusterKey, latest
from diagnosis.text.sanitize import one_line

_SELECTS = re.compile(r" (?:-l|--selector|--field-selector)\b")
_EVERYWHERE = re.compile(r" (?:-A|--all-namespaces)\b")

M = TypeVar("M")


@dataclass(frozen=True, slots=True, eq=False)
class Item:
    """One object at one place in a dump. Two copies of an object are two items."""

    output: "KubectlOutput"
    api: Api
    group: str
    kind: str
    wire: WireObject
    model: Model

    def seen(self, cluster: ClusterKey | None) -> ObjectSeen:
        return ObjectSeen(Listing(self.api, self.group, self.kind, cluster), self.wire)


def models(items: Iterable[Item], wanted: type[M]) -> list[M]:
    return [item.model for item in items if isinstance(item.model, wanted)]


@dataclass(eq=False)
class KubectlOutput:
    """What one kubectl command wrote: a List or a single object. Of each item it keeps only what we read."""

    path: Path
    # The command, if that was saved too.
    command: str = ""
    is_list: bool = False
    items: list[Item] = field(default_factory=list)
    # The latest time in any of its objects.
    latest: datetime | None = None
    # It has a further page.
    paged: bool = False
    described: bool = False
    # A description's events.
    aged: list[Aged] = field(default_factory=list)
    # Kinds that we do not read, and what is wrong with objects that we would.
    others: set[str] = field(default_factory=set)
    mistakes: set[str] = field(default_factory=set)
    # `clusterctl move` paused its Cluster in order to save it.
    paused_by_move: bool = False
    # The items of a list that comes straight from the API have no kind, and the list's may come last.
    _untyped: list[str] = field(default_factory=list)
    _has_non_objects: bool = False

    @property
    def selective(self) -> bool:
        return self.paged or _SELECTS.search(self.command) is not None

    @property
    def all_namespaces(self) -> bool:
        return _EVERYWHERE.search(self.command) is not None

    def add(self, value: Any, depth: int = 0) -> None:
        if depth > limits.NESTING:
            raise limits.too_deep()
        found = mapping(value)
        if isinstance(value, list) or isinstance(found.get("items"), list):
            for item in value if isinstance(value, list) else found["items"]:
                self.add(_typed_by(found, item), depth + 1)
        elif "object" in found and "metadata" not in found:
            # What `kubectl get --watch --output-watch-events` writes.
            if found.get("type") != "DELETED":
                self.add(found["object"], depth + 1)
        elif text(found.get("kind")) and "metadata" in found:
            self._take(found)
        elif "metadata" in found:
            mapping(found["metadata"]).pop("managedFields", None)
            try:
                self._untyped.append(json.dumps(found, separators=(",", ":")))
            except RecursionError:
                raise limits.too_deep() from None
        elif found:
            self._has_non_objects = True

    def finish(self, rest: Any) -> bool:
        """Takes what is left of the document without its items. False if it is not Kubernetes'."""
        whole = mapping(rest)
        self.is_list = isinstance(rest, list) or "items" in whole
        self.paged = bool(mapping(whole.get("metadata")).get("continue"))
        if not self.is_list:
            self.add(whole)
        self._untyped.reverse()
        while self._untyped:
            self._take_untyped(_typed_by(whole, json.loads(self._untyped.pop())))
        return bool(
            self.items or self.others or self.mistakes or (self.is_list and not self._has_non_objects)
        )

    def describe(self, found: dict[str, Any], events: list[Aged]) -> None:
        self.described, self.aged, self.is_list = True, events, self.all_namespaces
        self._take(found)

    def _take_untyped(self, found: dict[str, Any]) -> None:
        if text(found.get("kind")):
            self._take(found)
        elif kind := inferred_kind(found, self.path):
            self._take(found | {"apiVersion": f"{kind[0]}/v1".lstrip("/"), "kind": kind[1]})
        elif "apiVersion" in found:
            self.mistakes.add(f"{_name_of(found)} has no kind.")
        elif text(mapping(found["metadata"]).get("name")):
            self.others.add("objects with no kind")

    def _take(self, found: dict[str, Any]) -> None:
        group, kind = group_of(found), found["kind"]
        self.latest = latest(self.latest, latest_time(found))
        if meant := meant_kind(group[:100], kind[:100]):
            spelled = (f"{kind}.{group}", f"{meant[1]}.{meant[0]}") if kind == meant[1] else (kind, meant[1])
            self.mistakes.add(
                f'{_name_of(found)} has the unknown kind "{spelled[0]}". Did you mean {spelled[1]}?'
            )
            return
        api = api_for(group, kind, found)
        codec = api and codec_for(api, group, kind)
        if not api or not codec:
            self.others.add(one_line(kind, 80))
            return
        metadata = mapping(found.get("metadata"))
        if self.path.name == f"{kind}_{metadata.get('namespace')}_{metadata.get('name')}.yaml":
            self._forget_pause(found)
        wire = codec.from_dict(found)
        if wire.metadata.name:
            self.items.append(Item(self, api, group, kind, wire, wire.to_model(group, kind)))

    def _forget_pause(self, found: dict[str, Any]) -> None:
        """`clusterctl move` names its files so. It refuses a paused Cluster, and then pauses it."""
        status = mapping(found.get("status"))
        if found["kind"] == "Cluster" and mapping(found.get("spec")).pop("paused", None):
            self.paused_by_move = True
        if found["kind"] == "ClusterClass":
            mapping(mapping(found.get("metadata")).get("annotations")).pop("cluster.x-k8s.io/paused", None)
        for holder in (status, mapping(status.get("v1beta2"))):
            if isinstance(conditions := holder.get("conditions"), list):
                holder["conditions"] = [each for each in conditions if mapping(each).get("type") != "Paused"]


def _typed_by(whole: dict[str, Any], item: Any) -> Any:
    kind = text(whole.get("kind")).removesuffix("List")
    if kind and "items" in whole and isinstance(item, dict) and not item.get("kind"):
        return item | {"apiVersion": item.get("apiVersion") or whole.get("apiVersion"), "kind": kind}
    return item


def _name_of(found: dict[str, Any]) -> str:
    return one_line(text(mapping(found.get("metadata")).get("name")), 253) or "an object"
