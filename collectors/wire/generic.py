"""Objects of any kind: metadata, conditions, references and the short values of the status.

A spec can hold secrets, so only its references and the fields in SETTINGS are kept.
So can a status, whose text is kept by field name.
"""

import re
from collections.abc import Iterator
from itertools import islice
from math import isfinite
from typing import Any

from msgspec.structs import replace

from collectors.wire.meta import Wire, WireResource
from diagnosis.model.meta import GenericObject, Ref, Resource, Scalar
from diagnosis.text.fields import mask_fields

MOST_REFERENCES = 32
MOST_VALUES = 48
LONGEST_VALUE = 1000
DEEPEST = 7
# Of a list in a status, and of any list or map that is searched for references.
KEPT_ITEMS = 4
SEARCHED_ITEMS = 100

# By the end of their path in a spec, without the numbers of list items. Each has the name that we show.
SETTINGS = {
    **{name: name for name in ("server", "datacenter", "datastore", "folder", "resourcePool", "template")},
    **{name: name for name in ("storagePolicyName", "storageClass", "className", "imageName", "networkName")},
    **{name: name for name in ("image", "flavor", "instanceType", "vmSize", "zone", "failureDomain")},
    **{name: name for name in ("numCPUs", "memoryMiB", "diskGiB", "cloneMode", "hardwareVersion")},
    "ami.id": "ami",
    "image.name": "image",
    "subnet.id": "subnet",
    "network.name": "networkName",
    "addressesFromPools.name": "addressPool",
    "controlPlaneEndpoint.host": "controlPlaneEndpoint",
}
_HOLDS_SETTINGS = frozenset(
    {"network", "devices", "interfaces", *(path.partition(".")[0] for path in SETTINGS if "." in path)}
)
SETTINGS_DEPTH = 4
# A name or a path. A URL with a login in it, or a whole template, is none.
_SETTING = re.compile(r"[\w ./:*+()-]{1,200}")

_TELLING = re.compile(
    r"(?:message|msg|reason|error|failure|problem|warning|cause|detail|description"
    r"|phase|stage|state|status|health|result|version|kind|name)s?$|^(?:ip|host|zone)$",
    re.I,
)
_SECRET = re.compile(r"passw|passphrase|token|credential|private|kubeconfig|userdata", re.I)
_NAME = re.compile(r"[\w.:@+-]{1,253}", re.ASCII)
_REFERRING = ("Ref", "Refs", "ref", "refs", "Reference", "References")
# These have fields of their own, or change with every step of a rollout.
_ELSEWHERE = frozenset({"conditions", "deprecated", "v1beta2", "observedGeneration"})
_KEPT_ANNOTATIONS = re.compile(r"[^/]*\bcluster\.x-k8s\.io/(?!conversion-data)|.*/paused$|stallwatch")


class Outline(Wire, frozen=True):
    """What is found by shape. It is no part of the Kubernetes object: a recording keeps it beside the spec."""

    links: tuple[Ref, ...] = ()
    values: dict[str, Scalar] = {}
    has_status: bool = False
    settings: dict[str, str] = {}


class WireGeneric(WireResource, frozen=True):
    outline: Outline | None = None

    def common(self, group: str, kind: str) -> dict[str, Any]:
        arguments = WireResource.common(self, group, kind)
        if outline := self.outline:
            own = self.metadata.namespace
            arguments["references"] = tuple(
                replace(ref, namespace=ref.namespace or own) for ref in outline.links
            )
            arguments["status"], arguments["has_status"] = outline.values, outline.has_status
            arguments["settings"] = outline.settings
        return arguments

    def generic(self, group: str, kind: str) -> dict[str, Any]:
        """The arguments of `GenericObject`. Tools copy a whole spec into annotations of their own."""
        kept = {key: text for key, text in self.metadata.annotations.items() if _KEPT_ANNOTATIONS.match(key)}
        return self.common(group, kind) | {"annotations": kept}

    def to_model(self, group: str, kind: str) -> Resource:
        return GenericObject(**self.generic(group, kind))


def outline_of(spec: object, status: object) -> Outline:
    links = (*_links(spec, "spec", "", 0), *_links(status, "status", "", 0), *_named_cluster(spec))
    distinct = {(link.group, link.kind, link.namespace, link.name): link for link in reversed(links)}
    # When there are too many, the text and the values near the top tell the most.
    values = sorted(
        _values(status, "", "", 0), key=lambda found: (found[0].count("."), type(found[1]) is int)
    )
    return Outline(
        tuple(islice(reversed(distinct.values()), MOST_REFERENCES)),
        {
            path: mask_fields(value, path.rpartition(".")[2], LONGEST_VALUE)
            for path, value in values[:MOST_VALUES]
        },
        bool(status),
        dict(reversed(list(_settings(spec, "", 0)))),
    )


def _named_cluster(spec: object) -> Iterator[Ref]:
    if isinstance(spec, dict) and _is_name(name := spec.get("clusterName")):
        yield Ref("Cluster", str(name), "cluster.x-k8s.io", field="spec.clusterName")


def _settings(value: object, key: str, depth: int) -> Iterator[tuple[str, str]]:
    if depth >= SETTINGS_DEPTH:
        return
    if isinstance(value, list):
        for item in value[:KEPT_ITEMS]:
            yield from _settings(item, key, depth)
    elif isinstance(value, dict):
        for name, item in islice(value.items(), SEARCHED_ITEMS):
            shown = SETTINGS.get(f"{key}.{name}") or SETTINGS.get(name)
            if shown and type(item) in (str, int) and _SETTING.fullmatch(str(item)):
                yield shown, str(item)
            elif isinstance(item, dict | list) and name in _HOLDS_SETTINGS:
                yield from _settings(item, name, depth + 1)


def _links(value: object, path: str, key: str, depth: int) -> Iterator[Ref]:
    if isinstance(value, list) and depth < DEEPEST:
        for item in value[:SEARCHED_ITEMS]:
            yield from _links(item, path, key, depth + 1)
    elif isinstance(value, dict):
        if "kind" in value and (link := _as_link(value, path, key)):
            yield link
        elif depth < DEEPEST:
            for name, item in islice(value.items(), SEARCHED_ITEMS):
                if isinstance(item, dict | list) and name not in _ELSEWHERE and _is_name(name):
                    yield from _links(item, f"{path}.{name}", name, depth + 1)


def _as_link(value: dict[Any, Any], path: str, key: str) -> Ref | None:
    kind, name, namespace = value["kind"], value.get("name"), value.get("namespace") or ""
    version = value.get("apiVersion")
    group = value.get("apiGroup") or value.get("group") or str(version or "").rpartition("/")[0]
    refers = key.endswith(_REFERRING) or version or group
    if not refers or kind in ("Secret", "ConfigMap") or not (_is_name(kind) and _is_name(name)):
        return None
    if all(_is_name(part) for part in (group, namespace) if part):
        return Ref(kind, str(name), group, namespace, field=path)
    return None


def _is_name(value: object) -> bool:
    return isinstance(value, str) and _NAME.fullmatch(value) is not None


def _values(value: object, path: str, key: str, depth: int) -> Iterator[tuple[str, Scalar]]:
    if isinstance(value, dict) and depth < DEEPEST:
        for name, item in islice(value.items(), SEARCHED_ITEMS):
            if name not in _ELSEWHERE and _is_name(name) and not _SECRET.search(name):
                yield from _values(item, f"{path}.{name}" if path else name, name, depth + 1)
    elif isinstance(value, list) and depth < DEEPEST:
        for number, item in enumerate(value[:KEPT_ITEMS]):
            yield from _values(item, f"{path}.{number}", key, depth + 1)
    elif isinstance(value, str):
        if value and (_TELLING.search(key) or value in ("True", "False", "true", "false")):
            yield path, value
    elif isinstance(value, int | float) and abs(value) < 2**63 and isfinite(value):
        yield path, value
