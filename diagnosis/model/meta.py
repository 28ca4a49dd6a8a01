"""What all Kubernetes objects share."""

from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

Scalar = str | int | float | bool


def earliest(*times: datetime | None) -> datetime | None:
    return min(filter(None, times), default=None)


def latest(*times: datetime | None) -> datetime | None:
    return max(filter(None, times), default=None)


def seconds_of(time: datetime | None) -> float:
    """A key to sort by, which puts an unknown time first."""
    return time.timestamp() if time else 0


def share_of(amount: int | str, total: int) -> float:
    """A count, or a percentage of the total. Zero for other text. Each field has its own way to round."""
    number = str(amount).removesuffix("%")[:9]
    if not number.isdecimal():
        return 0
    return int(number) * min(total, 10**9) / 100 if str(amount).endswith("%") else int(number)


def plural_of(kind: str) -> str:
    """As a URL and RBAC name a kind."""
    name = kind.lower()
    if name.endswith("cy"):
        return f"{name[:-1]}ies"
    return f"{name}es" if name.endswith("ss") else f"{name}s"


class ClusterKey(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


# Holds saved logs and workload objects that came without any management object.
UNNAMED = ClusterKey("", "")


class Kind(StrEnum):
    """What an object is to us. One member can stand for several Kubernetes kinds."""

    CLUSTER = "Cluster"
    CONTROL_PLANE = "ControlPlane"
    MACHINE_DEPLOYMENT = "MachineDeployment"
    MACHINE_POOL = "MachinePool"
    MACHINE_SET = "MachineSet"
    MACHINE = "Machine"
    HEALTH_CHECK = "MachineHealthCheck"
    INFRASTRUCTURE = "Infrastructure"
    RELEASE = "Release"
    TANZU_CLUSTER = "TanzuKubernetesCluster"
    ADDON = "Addon"
    EVENT = "Event"
    DRAIN_RULE = "MachineDrainRule"
    DEFINITION = "CustomResourceDefinition"
    CONTROLLER = "Controller"
    LEASE = "Lease"
    # Any other kind of the management cluster.
    GENERIC = "Generic"

    NODE = "Node"
    POD = "Pod"
    DAEMON_SET = "DaemonSet"
    BUDGET = "PodDisruptionBudget"
    WORKLOAD_EVENT = "WorkloadEvent"
    WORKLOAD_ADDON = "WorkloadAddon"
    WEBHOOK = "WebhookConfiguration"
    POLICY = "AdmissionPolicy"
    ENDPOINTS = "EndpointSlice"
    VOLUME_ATTACHMENT = "VolumeAttachment"
    VOLUME = "PersistentVolume"


class Condition(Struct, frozen=True, gc=False):
    type: str
    status: str
    reason: str = ""
    message: str = ""
    since: datetime | None = None
    severity: str = ""
    # The "Machine/<name>" that a parent names after " @ " in a reason that bubbled up.
    about: str = ""
    old_style: bool = False
    # The generation of the object that it speaks for. Zero where it does not say.
    observed_generation: int = 0

    @property
    def true(self) -> bool:
        return self.status == "True"

    @property
    def false(self) -> bool:
        return self.status == "False"

    def __str__(self) -> str:
        words = f"{self.type}={self.status} {self.reason}".rstrip()
        message = " ".join(self.message.split())
        return f"{words}: {message}" if message else words


class Ref(Struct, frozen=True, gc=False, omit_defaults=True):
    kind: str
    name: str
    group: str = ""
    namespace: str = ""
    uid: str = ""
    # Where the referring object has it, such as spec.poolRef.
    field: str = ""

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"

    def names(self, item: "Resource") -> bool:
        """A reference does not say whether its kind has a namespace. A restore changes every UID."""
        return (
            (self.kind, self.name) == (item.kind, item.name)
            and self.group in ("", item.group)
            and (self.namespace in ("", item.namespace) or not item.namespace)
        )


class Requirement(Struct, frozen=True, gc=False, omit_defaults=True):
    key: str = ""
    operator: str = ""
    values: tuple[str, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        match self.operator:
            case "In":
                return labels.get(self.key) in self.values
            case "NotIn":
                return labels.get(self.key) not in self.values
            case "Exists":
                return self.key in labels
            case "DoesNotExist":
                return self.key not in labels
        return False


class Selector(Struct, frozen=True, gc=False):
    """A label selector. With no requirement it matches everything."""

    requirements: tuple[Requirement, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(requirement.matches(labels) for requirement in self.requirements)


class Resource(Struct, frozen=True, kw_only=True, gc=False):
    """Carries no resourceVersion, so a change to a field that we ignore leaves it equal."""

    kind: str
    name: str
    namespace: str = ""
    api_version: str = ""
    uid: str = ""
    generation: int = 0
    observed_generation: int | None = None
    created: datetime | None = None
    deleting_since: datetime | None = None
    # The last write to its spec or metadata, where managedFields tells.
    edited: datetime | None = None
    labels: Mapping[str, str] = {}
    annotations: Mapping[str, str] = {}
    finalizers: tuple[str, ...] = ()
    # The controlling owner, or else the first.
    owner: Ref | None = None
    owners: tuple[Ref, ...] = ()
    # The objects that it names, each with a namespace.
    references: tuple[Ref, ...] = ()
    # False until some controller has written to it.
    has_status: bool = True
    # Of a provider's object: the short values of its status by dotted path, such as ipAddresses.free.
    status: Mapping[str, Scalar] = {}
    # The few fields of its spec that are safe to keep and tell Machines apart, such as its image or network.
    settings: Mapping[str, str] = {}
    # New-style conditions come first, then old-style ones.
    conditions: tuple[Condition, ...] = ()
    # failureReason and failureMessage, or the like.
    failure: str = ""
    # The Cluster that a management object belongs to, in its own namespace.
    cluster_name: str = ""

    @property
    def ref(self) -> str:
        return f"{self.kind}/{self.name}"

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def has_unobserved_change(self) -> bool:
        """Its status speaks for an older spec. Without an observedGeneration, nobody can tell."""
        return 0 < (self.observed_generation or 0) < self.generation

    def as_ref(self) -> Ref:
        return Ref(self.kind, self.name, self.group, self.namespace, self.uid)

    def is_owned_by(self, other: "Resource") -> bool:
        """An owner that was created anew under the same name is another object."""
        return other.namespace in ("", self.namespace) and any(
            owner.names(other) and (owner.uid == other.uid or not (owner.uid and other.uid))
            for owner in self.owners
        )

    @property
    def existed_since(self) -> datetime | None:
        """Its earliest timestamp. A restore resets creationTimestamp, but not the conditions' times."""
        first = self.created
        # Every diagnosis asks this of every Machine several times, and a plain loop is twice as quick.
        for condition in self.conditions:
            if condition.since and (first is None or condition.since < first):
                first = condition.since
        return first

    def condition(self, *types: str) -> Condition | None:
        """The first of these conditions, preferring the new style."""
        for condition in self.conditions:
            if condition.type in types:
                return condition
        return None

    def conditions_of(self, *types: str) -> list[Condition]:
        return [condition for condition in self.conditions if condition.type in types]


class GenericObject(Resource, frozen=True, kw_only=True):
    """An object of a kind that we do not know. Nothing of its spec is kept but its references."""


class Event(Struct, frozen=True, gc=False):
    name: str
    namespace: str
    about: Ref
    reason: str = ""
    message: str = ""
    warning: bool = False
    count: int = 1
    first: datetime | None = None
    last: datetime | None = None
