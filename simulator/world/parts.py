"""The parts of a simulated cluster. A scenario makes trouble by setting their fields."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import IntEnum, StrEnum
from typing import Any, NamedTuple

from diagnosis.model.logs import Stream

Object = dict[str, Any]


class Flavour(StrEnum):
    SUPERVISOR = "supervisor"
    TKGM = "tkgm"
    # Plain Cluster API on a made-up provider, whose kinds stallwatch has never seen.
    RACK = "rack"


@dataclass(frozen=True)
class Release:
    version: str
    pause_tag: str
    etcd_tag: str

    @property
    def image_tag(self) -> str:
        return self.version.replace("+", "_")

    @property
    def minor(self) -> int:
        return int(self.version.split(".")[1])


V1_24 = Release("v1.24.10+vmware.1", "3.7", "v3.5.6_vmware.6")
V1_29 = Release("v1.29.15+vmware.1", "3.9", "v3.5.16_vmware.1")
V1_30 = Release("v1.30.13+vmware.1", "3.9", "v3.5.21_vmware.1")
V1_31 = Release("v1.31.9+vmware.1", "3.10", "v3.5.21_vmware.1")


@dataclass(frozen=True, kw_only=True)
class Plan:
    namespace: str = "team-a"
    name: str = "shop"
    flavour: Flavour = Flavour.SUPERVISOR
    # The version of Cluster API's objects: v1beta1 or v1beta2.
    api: str = "v1beta1"
    release: Release = V1_30
    target: Release = V1_31
    control_plane: int = 3
    workers: tuple[int, ...] = (2,)
    # Whether the last pool runs Windows.
    windows: bool = False
    age: timedelta = timedelta(days=94, hours=5)
    labels: tuple[tuple[str, str], ...] = ()
    # From Kubernetes 1.31 the control plane's controller turns ControlPlaneKubeletLocalMode on, unless it is set.
    local_kubelet: bool = True
    # Without a ClusterClass, its operator edits the pools and their templates.
    has_class: bool = True


class Stage(IntEnum):
    """A Machine's life, in order. With a local kubelet, MEMBER comes straight after BOOTED."""

    CLONING = 0
    BOOTED = 1
    # Its Node exists.
    REGISTERED = 2
    # The cloud provider has set the providerID, so Machine and Node are matched.
    LINKED = 3
    # The CNI runs, so the Node is Ready.
    NETWORKED = 4
    # On the control plane only: it has an etcd member and static pods, but no role yet.
    MEMBER = 5
    READY = 6
    # Deleted, and waiting for pre-drain hooks.
    DOOMED = 7
    DRAINING = 8
    DETACHING = 9
    # Waiting for pre-terminate hooks.
    TERMINATING = 10
    POWERING_OFF = 11


class Why(NamedTuple):
    reason: str
    message: str = ""


class Line(NamedTuple):
    at: datetime
    stream: Stream
    text: str


@dataclass(eq=False)
class Pool:
    """The control plane or a MachineDeployment."""

    name: str
    topology_name: str
    replicas: int
    release: Release
    is_control_plane: bool = False
    os_name: str = "photon"
    # MachineSets, oldest first: the release, the name and when it was made.
    sets: dict[Release, tuple[str, datetime]] = field(default_factory=dict)
    # The last Machine that a health check had replaced, when, and after how many retries.
    remediated: tuple[str, datetime, int] | None = None
    max_unhealthy: str = "100%"
    remediation_refused: str = ""
    startup_timeout: timedelta = timedelta(minutes=20)
    # Users pause a MachineDeployment by its spec, and a health check by an annotation.
    paused: bool = False
    check_paused: bool = False
    # Labels and annotations that its health check was given before the story began.
    check_metadata: Object = field(default_factory=dict)
    # A release in its spec that its controller has not seen.
    unseen_release: Release | None = None
    # The kubelet in its template, where that is not the release's own.
    kubelet: Release | None = None
    # Its entry in the Cluster has the defer-upgrade annotation.
    deferred: bool = False
    # The preflight check that keeps its MachineSet from creating a Machine.
    preflight_error: str = ""
    # The VM template that its machine template names, where that is not the release's own.
    image: str = ""

    @property
    def kind(self) -> str:
        return "KubeadmControlPlane" if self.is_control_plane else "MachineDeployment"


@dataclass(eq=False)
class Machine:
    name: str
    pool: Pool
    release: Release
    address: str
    reached: dict[Stage, datetime] = field(default_factory=dict)
    lines: list[Line] = field(default_factory=list)
    annotations: dict[str, str] = field(default_factory=dict)
    volumes: list[str] = field(default_factory=list)
    # As its pool had it when it was created.
    image: str = ""
    vm_error: Why | None = None
    bootstrap_error: Why | None = None
    # Its kubelet talks to its own API server, so its Node can come only after its etcd member.
    local_kubelet: bool = False
    # Its etcd member was announced, and never started.
    learner: bool = False
    # A firewall drops its traffic to etcd's peer port.
    peer_port_closed: bool = False
    # A user has annotated it for remediation, or deleted it.
    replacement_asked: bool = False
    deletion_asked: bool = False
    # Its kubelet has stopped posting status.
    silent: bool = False
    powered_off: bool = False
    # A failed join has reset it, so nothing runs there.
    torn_down: bool = False
    # A health check's verdict.
    unhealthy: Why | None = None

    @property
    def stage(self) -> Stage:
        return max(self.reached)

    @property
    def is_control_plane(self) -> bool:
        return self.pool.is_control_plane

    @property
    def created(self) -> datetime:
        return self.reached[Stage.CLONING]

    @property
    def outdated(self) -> bool:
        return self.release != self.pool.release

    @property
    def booted(self) -> bool:
        return Stage.BOOTED in self.reached

    @property
    def leaving(self) -> bool:
        return Stage.DOOMED in self.reached

    @property
    def has_node(self) -> bool:
        return Stage.REGISTERED in self.reached

    @property
    def node_ready(self) -> bool:
        return Stage.NETWORKED in self.reached and not self.silent

    @property
    def in_etcd(self) -> bool:
        return Stage.MEMBER in self.reached and not self.learner and self.stage < Stage.POWERING_OFF

    @property
    def reachable(self) -> bool:
        return self.booted and not self.powered_off


@dataclass(eq=False)
class App:
    """A Deployment, StatefulSet or DaemonSet; or, with the kind Node, a static pod."""

    kind: str
    namespace: str
    name: str
    # May hold {kubernetes} or {etcd}, which the node's release fills in.
    image: str
    replicas: int = 1
    on_control_plane: bool = False
    cpu_millis: int = 10
    memory_mib: int = 40
    container: str = ""
    init_container: str = ""
    init_image: str = ""
    # Why no pod of it can be created.
    refused: str = ""
    # The spec of its PodDisruptionBudget, without the selector.
    budget: Object | None = None

    @property
    def images(self) -> tuple[str, str]:
        return self.init_image, self.image

    @property
    def per_node(self) -> bool:
        return self.kind in ("Node", "DaemonSet")


@dataclass(eq=False)
class Pod:
    app: App
    name: str
    machine: Machine
    created: datetime
    images: tuple[str, str]
    ready_since: datetime | None = None
    waiting: Why | None = None
    restarts: int = 0
    evicted: datetime | None = None
    finalizers: list[str] = field(default_factory=list)
    # The last line of its log.
    last_words: str = ""

    @property
    def ready(self) -> bool:
        return self.ready_since is not None and self.waiting is None

    @property
    def serving(self) -> bool:
        """Ready, as the API server has it."""
        return self.ready and not self.machine.silent


@dataclass(eq=False)
class Controller:
    """A provider's Deployment on the management cluster."""

    provider: str
    # Its Deployment and namespace are named after this.
    stem: str
    lease: str
    lease_seconds: int = 15
    hung_since: datetime | None = None
    # A user has given its template a restartedAt annotation, which replaces its pod.
    restarted: bool = False

    @property
    def name(self) -> str:
        return f"{self.stem}-controller-manager"


@dataclass
class Event:
    warning: bool
    namespace: str
    first: datetime
    last: datetime
    count: int = 1
