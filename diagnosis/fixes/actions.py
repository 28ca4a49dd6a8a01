"""All that a fix can do: patch an object, create one, restart kube-vip on a node, or remove an etcd learner."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Self
from urllib.parse import quote

from msgspec import Struct

from diagnosis.fixes.changes import Json, Operation, change_to, holds, json_patch, value_at
from diagnosis.model.field_change import Change, FieldPath, Named
from diagnosis.model.management import Machine
from diagnosis.model.meta import Resource, plural_of
from diagnosis.model.probes import EtcdMember, ProbeKind
from diagnosis.model.rights import Right
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, WORKLOAD
from diagnosis.model.trace import ObjectLink

REPLICAS = ("spec", "replicas")


class Target(Struct, frozen=True, rename="camel", omit_defaults=True):
    """An object, or with no name the list of its kind."""

    # The source that serves it: management or workload.
    api: str
    api_version: str
    kind: str
    namespace: str = ""
    name: str = ""
    # Narrows a list by label.
    selector: str = ""

    @classmethod
    def of(cls, resource: Resource) -> "Target":
        """For an object of the management cluster."""
        return cls(MANAGEMENT, resource.api_version, resource.kind, resource.namespace, resource.name)

    @classmethod
    def at(cls, link: ObjectLink, api_version: str) -> "Target":
        return cls(
            WORKLOAD if link.workload else MANAGEMENT, api_version, link.kind, link.namespace, link.name
        )

    @property
    def link(self) -> ObjectLink:
        return ObjectLink(self.kind, self.name, self.namespace, self.group, self.api == WORKLOAD)

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def plural(self) -> str:
        return plural_of(self.kind)

    @property
    def resource(self) -> str:
        """As kubectl and RBAC name it."""
        return f"{self.plural}.{self.group}" if self.group else self.plural

    @property
    def collection(self) -> str:
        scope = f"/namespaces/{quote(self.namespace, safe='')}" if self.namespace else ""
        root = "apis" if self.group else "api"
        return f"/{root}/{quote(self.api_version)}{scope}/{quote(self.plural, safe='')}"

    @property
    def path(self) -> str:
        return f"{self.collection}/{quote(self.name, safe='')}" if self.name else self.collection

    def __str__(self) -> str:
        return f"{self.kind} {'/'.join(filter(None, (self.namespace, self.name)))}".rstrip()


@dataclass(frozen=True)
class Eviction:
    """A question, never a step: would the API server evict this pod now?"""

    pod: Target


@dataclass(frozen=True)
class Fetched:
    """An object as it was just read. What it holds does not count when two are compared."""

    target: Target
    document: Json = field(compare=False, repr=False)
    uid: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "uid", uid_of(self.document))

    def at(self, *path: str | Named) -> Any:
        return value_at(self.document, *path)

    def annotation(self, key: str) -> Any:
        return self.at("metadata", "annotations", key)

    def change(self, path: FieldPath, after: Any) -> Change:
        return change_to(self.document, path, after)

    def patch(self, *changes: Change, undoable: bool = False, lasting: bool = True) -> "Patch":
        return Patch(self.target, self.document, changes, undoable, lasting)

    def scale(self, change: Change, *, undoable: bool = False) -> "Patch":
        """Goes through the scale subresource, which needs no right to edit the pod template."""
        return Patch(self.target, self.document, (change,), undoable, subresource="scale")

    def __str__(self) -> str:
        return str(self.target)


@dataclass(frozen=True)
class _Write(Fetched):
    """Two writes are equal when they make the same changes to the same object."""

    changes: tuple[Change, ...]
    undoable: bool = False
    # False for a nudge, which a controller may well overwrite.
    lasting: bool = True
    subresource: str = ""
    # stallwatch's own annotation and label, which go into the same request.
    marking: tuple[Change, ...] = ()
    verb: ClassVar[str]

    @property
    def edits(self) -> tuple[Change, ...]:
        return tuple(change for change in self.changes if not change.is_guard)

    @property
    def description(self) -> str:
        return f"{self.verb} {self.target}"

    @property
    def scales(self) -> bool:
        return any(edit.path == REPLICAS for edit in self.edits)

    @property
    def rights(self) -> tuple[Right, ...]:
        """Any one of them allows the write."""
        target, name = self.target, self.target.name if self.verb == "patch" else ""
        right = Right(target.api, self.verb, target.plural, target.group, target.namespace, name)
        return (right, right._replace(resource=f"{target.plural}/scale")) if self.scales else (right,)


class Patch(_Write):
    verb = "patch"

    @property
    def operations(self) -> list[Operation]:
        if not self.subresource:
            return json_patch(self.document, (*self.changes, *self.marking))
        (change,) = self.changes
        # A Scale leaves out a count of zero.
        before = change.before or None
        shown = {"metadata": {"uid": self.uid}, "spec": {"replicas": before}}
        return json_patch(shown, [Change(change.path, before, change.after)])


@dataclass(frozen=True, kw_only=True)
class Create(_Write):
    """Its document is empty, and its changes are the fields of the body that matter."""

    body: Json
    verb = "create"


@dataclass(frozen=True)
class NodeLogin:
    """A node, reached over SSH."""

    machine: str
    machine_uid: str
    address: str
    node: str
    # The id of the running container that a step needs.
    container: str

    @classmethod
    def on(cls, snapshot: Snapshot, machine: Machine, container: str = "", **more: EtcdMember) -> Self:
        node = snapshot.node_name_of(machine) or machine.name
        return cls(machine.name, machine.uid, snapshot.address_of(machine), node, container, **more)


class Restart(NodeLogin):
    """Of the node's kube-vip."""

    @property
    def pod(self) -> Target:
        return Target("workload", "v1", "Pod", "kube-system", f"kube-vip-{self.node}")

    @property
    def own_api(self) -> str:
        """The name of the route to the node's own API server."""
        return f"api on {self.machine}"


@dataclass(frozen=True)
class RemoveLearner(NodeLogin):
    """etcdctl runs in the etcd of this node, which is a voter's. With no SSH there is no container, but pod exec."""

    member: EtcdMember

    @property
    def probe(self) -> ProbeKind:
        """Reads the member list by the same way."""
        return ProbeKind.ETCD if self.container else ProbeKind.ETCD_POD


Write = Patch | Create


def uid_of(document: Json | None) -> str:
    return str(value_at(document, "metadata", "uid") or "")


def is_made(write: Write, document: Json | None) -> bool:
    """Whether the object holds all that the write meant to put there."""
    if document is None or (isinstance(write, Patch) and uid_of(document) != write.uid):
        return False
    return all(holds(document, edit.path, edit.after) for edit in (*write.edits, *write.marking))


def is_untouched(write: Write, document: Json | None) -> bool:
    """Whether the object is still as the write expected to find it."""
    if isinstance(write, Create):
        return document is None
    return uid_of(document) == write.uid and all(
        holds(document, change.path, change.before) for change in (*write.changes, *write.marking)
    )
