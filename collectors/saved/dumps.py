"""The Kubernetes objects in a dump's documents, and which API each came from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from collectors.files import limits
from collectors.files.decode import SavedFile
from collectors.saved.documents import SavedDocument
from collectors.wire.codecs import Api, api_of, codec_for
from collectors.wire.meta import Model, WireObject

_SELECTS = re.compile(r" (?:-l|--selector|--field-selector)\b")
_EVERYWHERE = re.compile(r" (?:-A|--all-namespaces)\b")
_OF_A_CONTROLLER = ("CustomResourceDefinition", "Lease")

# An API group and a kind.
GroupKind = tuple[str, str]


@dataclass(frozen=True)
class Item:
    api: Api
    group: str
    kind: str
    wire: WireObject
    model: Model


@dataclass
class KubectlOutput:
    """What one kubectl command wrote: a List or a single object."""

    file: SavedFile
    is_list: bool
    command: str
    items: list[Item] = field(default_factory=list)
    # It has a further page.
    paged: bool = False
    # Kinds that we do not read.
    others: set[str] = field(default_factory=set)

    @property
    def selective(self) -> bool:
        return self.paged or _SELECTS.search(self.command) is not None

    @property
    def all_namespaces(self) -> bool:
        return _EVERYWHERE.search(self.command) is not None


def output_of(file: SavedFile, document: SavedDocument) -> KubectlOutput:
    value = document.value
    whole = value if isinstance(value, dict) else {}
    output = KubectlOutput(file, isinstance(value, list) or "items" in whole, document.command)
    output.paged = bool(_mapping(whole.get("metadata")).get("continue"))
    for found in _objects(value, {}, 0):
        if item := _item(found):
            output.items.append(item)
        elif kind := _text(found.get("kind")):
            output.others.add(kind)
    return output


def _objects(value: Any, implied: dict[str, Any], depth: int) -> Iterator[dict[str, Any]]:
    """The items of a list that comes straight from the API do not repeat their kind."""
    if depth > limits.NESTING:
        raise limits.too_deep()
    if isinstance(value, list):
        for item in value:
            yield from _objects(item, implied, depth + 1)
    elif isinstance(value, dict) and "items" in value:
        kind = _text(value.get("kind")).removesuffix("List")
        typed = {"apiVersion": value.get("apiVersion"), "kind": kind} if kind else {}
        yield from _objects(value["items"], typed, depth + 1)
    elif isinstance(value, dict) and "object" in value and "metadata" not in value:
        # What `kubectl get --watch --output-watch-events` writes.
        if value.get("type") != "DELETED":
            yield from _objects(value["object"], {}, depth + 1)
    elif isinstance(value, dict):
        yield value | {key: text for key, text in implied.items() if not value.get(key)}


def _item(found: dict[str, Any]) -> Item | None:
    group, kind = _text(found.get("apiVersion")).rpartition("/")[0], _text(found.get("kind"))
    api = _api_of(group, kind, found)
    codec = api and codec_for(api, group, kind)
    if not api or not codec:
        return None
    wire = codec.from_dict(found)
    return Item(api, group, kind, wire, wire.to_model(group, kind)) if wire.metadata.name else None


def _api_of(group: str, kind: str, found: dict[str, Any]) -> Api | None:
    """Events and PackageInstalls live on both, so what they are about decides."""
    if kind == "Event":
        about = _mapping(found.get("involvedObject") or found.get("regarding"))
        about_group, about_kind = _text(about.get("apiVersion")).rpartition("/")[0], _text(about.get("kind"))
        groups = [about_group] if about_group else ["cluster.x-k8s.io"]
        managed = any(api_of(name, about_kind) is Api.MANAGEMENT for name in groups)
        return Api.MANAGEMENT if managed or about_kind.endswith("ControlPlane") else Api.WORKLOAD
    if kind == "PackageInstall" and _mapping(found.get("spec")).get("cluster"):
        return Api.MANAGEMENT
    # Of Kubernetes' own kinds, a trace reaches only those of a controller.
    built_in = "." not in group or (group.endswith(".k8s.io") and kind not in _OF_A_CONTROLLER)
    return api_of(group, kind) or (None if built_in and kind != "Deployment" else Api.MANAGEMENT)


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
