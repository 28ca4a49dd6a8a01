"""Cluster API's objects of the management cluster."""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import Annotated

from msgspec import Struct

from diagnosis.model.holding import At
from diagnosis.model.meta import Condition, GenericObject, Kind, Ref, Resource, Selector, earliest

PAUSED_ANNOTATION = "cluster.x-k8s.io/paused"
POOL_LABEL = "topology.cluster.x-k8s.io/deployment-name"
MACHINE_POOL_LABEL = "topology.cluster.x-k8s.io/pool-name"
PENDING_HOOKS = "runtime.cluster.x-k8s.io/pending-hooks"

ETCD_LABEL = "cluster.x-k8s.io/etcd-cluster"
UPDATE_IN_PROGRESS = "in-place-updates.internal.cluster.x-k8s.io/update-in-progress"
# The old-style condition of each step of a deletion, in order.
DELETION_CONDITIONS = (
    "PreDrainDeleteHookSucceeded",
    "DrainingSucceeded",
    "VolumeDetachSucceeded",
    "PreTerminateDeleteHookSucceeded",
)
# What fails this soon after a Node registered has never worked.
JOINING_TIME = timedelta(minutes=5)
_CLUSTER_NAME = At("spec.clusterName")
_STRATEGIES = ("spec.rollout.strategy", "spec.rolloutStrategy", "spec.strategy")
_UNHEALTHY_LIMITS = (
    "spec.remediation.triggerIf.unhealthyInRange",
    "spec.unhealthyRange",
    "spec.remediation.triggerIf.unhealthyLessThanOrEqualTo",
    "spec.maxUnhealthy",
)


def _in_strategy(path: str, parse: Callable[[str], object] = str) -> At:
    return At(*(f"{strategy}.{path}" for strategy in _STRATEGIES), parse=parse)


class TopologyEntry(Struct, frozen=True):
    """The control plane or a worker pool, as the Cluster's topology asks for it."""

    kind: Kind
    name: str
    # The label selector in run.tanzu.vmware.com/resolve-os-image.
    os_image_selector: str = ""
    # A defer-upgrade or hold-upgrade-sequence annotation, if there is one.
    hold: str = ""
    replicas: int | None = None


class Cluster(Resource, frozen=True, kw_only=True):
    phase: Annotated[str, At("status.phase")] = ""
    paused: Annotated[bool, At("spec.paused")] = False
    topology_version: Annotated[str, At("spec.topology.version")] = ""
    class_name: Annotated[str, At("spec.topology.classRef.name", "spec.topology.class")] = ""
    endpoint_host: Annotated[str, At("spec.controlPlaneEndpoint.host")] = ""
    endpoint_port: Annotated[int, At("spec.controlPlaneEndpoint.port")] = 0
    control_plane_ref: Annotated[Ref | None, At("spec.controlPlaneRef")] = None
    infrastructure_ref: Annotated[Ref | None, At("spec.infrastructureRef")] = None
    etcd_ref: Annotated[Ref | None, At("spec.managedExternalEtcdRef")] = None
    class_ref: Ref | None = None
    control_plane_entry: TopologyEntry | None = None
    # The topology's MachineDeployments, then its MachinePools.
    pool_entries: tuple[TopologyEntry, ...] = ()
    # Its availability gates: whether each condition type is good when True.
    gates: Mapping[str, bool] = {}

    @property
    def has_unobserved_change(self) -> bool:
        """The topology has its own controller, which leaves its mark only on its condition."""
        topology = self.condition("TopologyReconciled") if self.topology_version else None
        marks = (self.observed_generation, topology.observed_generation if topology else None)
        return any(0 < (mark or 0) < self.generation for mark in marks)

    @property
    def pending_hooks(self) -> tuple[str, ...]:
        return tuple(filter(None, self.annotations.get(PENDING_HOOKS, "").replace(" ", "").split(",")))

    @property
    def upgrade_step(self) -> str:
        """In a chained upgrade, the version that the control plane goes to at present."""
        return self.annotations.get("topology.internal.cluster.x-k8s.io/upgrade-step", "")

    @property
    def endpoint(self) -> str:
        host = f"[{self.endpoint_host}]" if ":" in self.endpoint_host else self.endpoint_host
        return f"{host}:{self.endpoint_port or 6443}" if host else ""

    @property
    def on_supervisor(self) -> bool:
        ref = self.infrastructure_ref
        return ref is not None and ("vmware." in ref.group or ref.kind == "WCPCluster")


class Remediation(Struct, frozen=True):
    machine: Annotated[str, At("machine")] = ""
    retries: Annotated[int, At("retryCount")] = 0
    at: Annotated[datetime | None, At("time", "timestamp")] = None


class Scalable(Resource, frozen=True, kw_only=True):
    """A control plane, a pool or a MachineSet. A counter is None when unreported."""

    cluster_name: Annotated[str, _CLUSTER_NAME] = ""
    phase: Annotated[str, At("status.phase")] = ""
    # RKE2 and some others have it in the last two places.
    version: Annotated[
        str,
        At(
            "spec.version", "spec.template.spec.version", "spec.agentConfig.version", "spec.kubernetesVersion"
        ),
    ] = ""
    # The oldest version that its status reports.
    lowest_version: Annotated[str, At("status.version")] = ""
    desired: Annotated[int | None, At("spec.replicas")] = None
    replicas: Annotated[int | None, At("status.replicas")] = None
    updated: Annotated[int | None, At("status.upToDateReplicas", "status.updatedReplicas")] = None
    ready: Annotated[int | None, At("status.readyReplicas")] = None
    available: Annotated[int | None, At("status.availableReplicas")] = None
    unavailable: Annotated[int | None, At("status.unavailableReplicas")] = None
    bootstrap_ref: Annotated[Ref | None, At("spec.template.spec.bootstrap.configRef")] = None
    # The name of the infrastructure template that new Machines are cloned from.
    template: str = ""
    # With the OnDelete strategy, old Machines stay until somebody deletes them.
    on_delete: Annotated[bool, _in_strategy("type", lambda text: text == "OnDelete")] = False
    # A count or a percentage, as written.
    max_surge: Annotated[str, _in_strategy("rollingUpdate.maxSurge")] = "1"
    max_unavailable: Annotated[str, _in_strategy("rollingUpdate.maxUnavailable")] = "0"
    # From this time on, whatever was created before it is to be replaced.
    rollout_after: Annotated[datetime | None, At("spec.rollout.after", "spec.rolloutAfter")] = None


class Argument(Struct, frozen=True):
    """A flag that kubeadm gives to a component."""

    # apiServer, controllerManager, scheduler, etcd, kubelet or kubeadm.
    component: str
    name: str
    # Kept only for feature gates, admission plugins and the like. Other values can be secrets.
    value: str = ""


class BootstrapConfig(GenericObject, frozen=True, kw_only=True):
    """A KubeadmConfig or its template."""

    arguments: tuple[Argument, ...] = ()


class ClusterClass(GenericObject, frozen=True, kw_only=True):
    # The versions that a chained upgrade passes through, or whether an extension chooses them.
    versions: Annotated[tuple[str, ...], At("spec.kubernetesVersions")] = ()
    plans_upgrades: bool = False


class ControlPlane(Scalable, frozen=True, kw_only=True):
    """Of any provider."""

    # It is hosted or run by a cloud, and has no Nodes.
    externally_managed: Annotated[bool, At("status.externalManagedControlPlane")] = False
    # None when the provider does not say.
    provisioned: Annotated[
        bool | None, At("status.ready", "status.initialization.controlPlaneInitialized")
    ] = None
    # cloud-config or ignition. Empty when it is not stated, which means cloud-config.
    bootstrap_format: Annotated[str, At("spec.agentConfig.format")] = ""
    # None when kubeadm does not set it up.
    arguments: tuple[Argument, ...] | None = None
    uses_kube_vip: bool = False
    external_etcd: bool = False
    # Empty when it is not stated.
    etcd_data_dir: str = ""
    # Empty when kubeadm chooses it.
    etcd_tag: str = ""
    last_remediation: Annotated[Remediation | None, At("status.lastRemediation")] = None


class Pool(Scalable, frozen=True, kw_only=True):
    """A set of workers: a MachineDeployment or a MachinePool. The two kinds may share a name."""

    # Its spec.paused. Annotations can pause it too.
    paused: Annotated[bool, At("spec.paused")] = False

    @property
    def pool_name(self) -> str:
        """Its name in the Cluster's topology, or else its own."""
        return self.labels.get(POOL_LABEL) or self.labels.get(MACHINE_POOL_LABEL) or self.name


class MachineDeployment(Pool, frozen=True, kw_only=True):
    """A pool whose Machines Cluster API replaces itself, through MachineSets."""


class MachinePool(Pool, frozen=True, kw_only=True):
    """Its counters can be copies of what was asked for. Only its Nodes prove a version."""

    node_names: Annotated[tuple[str, ...], At("status.nodeRefs[].name")] = ()
    infrastructure_ref: Annotated[Ref | None, At("spec.template.spec.infrastructureRef")] = None


class MachineSet(Scalable, frozen=True, kw_only=True):
    deployment: str = ""
    revision: int = 0


class Machine(Resource, frozen=True, kw_only=True):
    cluster_name: Annotated[str, _CLUSTER_NAME] = ""
    phase: Annotated[str, At("status.phase")] = ""
    phase_since: Annotated[datetime | None, At("status.lastUpdated")] = None
    version: Annotated[str, At("spec.version")] = ""
    is_control_plane: bool = False
    deployment: str = ""
    machine_set: str = ""
    # Its MachinePool.
    pool: str = ""
    kubelet_version: Annotated[str, At("status.nodeInfo.kubeletVersion")] = ""
    # linux or windows, once it has a Node.
    os: Annotated[str, At("status.nodeInfo.operatingSystem", parse=str.lower)] = ""
    node_name: Annotated[str, At("status.nodeRef.name")] = ""
    provider_id: Annotated[str, At("spec.providerID")] = ""
    # IP addresses only, internal ones first.
    addresses: tuple[str, ...] = ()
    infrastructure_ref: Annotated[Ref | None, At("spec.infrastructureRef")] = None
    bootstrap_ref: Annotated[Ref | None, At("spec.bootstrap.configRef")] = None
    # Its readiness gates: whether each condition type is good when True.
    gates: Mapping[str, bool] = {}
    bootstrap_ready: Annotated[
        bool, At("status.bootstrapReady", "status.initialization.bootstrapDataSecretCreated")
    ] = False
    infrastructure_ready: Annotated[
        bool, At("status.infrastructureReady", "status.initialization.infrastructureProvisioned")
    ] = False
    drain_started: Annotated[datetime | None, At("status.deletion.nodeDrainStartTime")] = None
    drain_timeout: Annotated[
        timedelta | None, At("spec.deletion.nodeDrainTimeoutSeconds", "spec.nodeDrainTimeout")
    ] = None
    detach_started: Annotated[datetime | None, At("status.deletion.waitForNodeVolumeDetachStartTime")] = None
    detach_timeout: Annotated[
        timedelta | None, At("spec.deletion.nodeVolumeDetachTimeoutSeconds", "spec.nodeVolumeDetachTimeout")
    ] = None
    certificates_expire: Annotated[datetime | None, At("status.certificatesExpiryDate")] = None

    @property
    def is_etcd(self) -> bool:
        """A member of an external etcd cluster, which never gets a Node."""
        return ETCD_LABEL in self.labels or (self.owner is not None and "Etcd" in self.owner.kind)

    @property
    def is_updating(self) -> bool:
        """It is being updated in place."""
        marked = self.phase == "Updating" or UPDATE_IN_PROGRESS in self.annotations
        return marked or any(condition.true for condition in self.conditions_of("Updating"))

    @property
    def update_in_place(self) -> Condition | None:
        """The condition that dates the start (True) or the end (False) of its last update in place."""
        condition, created = self.condition("Updating"), self.existed_since
        if condition is None or condition.since is None:
            return None
        # Every Machine is given this condition as it is created.
        return condition if condition.true or (created and condition.since > created + JOINING_TIME) else None

    @property
    def has_vm(self) -> bool:
        condition = self.condition("InfrastructureReady")
        provisioned = self.infrastructure_ready or self.phase in ("Provisioned", "Running")
        return provisioned or bool(self.node_name) or (condition is not None and condition.true)

    @property
    def has_failed(self) -> bool:
        return bool(self.failure) or self.phase == "Failed"

    @property
    def unhealthy_mark(self) -> Condition | None:
        """The mark that a health check leaves for the Machine's owner to act on."""
        return next((c for c in self.conditions_of("OwnerRemediated") if c.false), None)

    @property
    def is_deleting(self) -> bool:
        return self.deleting_since is not None or self.phase == "Deleting"

    @property
    def deletion_started(self) -> datetime | None:
        deleting = (c.since for c in self.conditions_of("Deleting") if c.true)
        steps = (c.since for c in self.conditions_of(*DELETION_CONDITIONS))
        return earliest(self.deleting_since, self.drain_started, *deleting, *steps)


class Departure(Struct, frozen=True):
    """A Machine that we saw disappear, as it last looked."""

    machine: Machine
    at: datetime


class NodeCheck(Struct, frozen=True):
    type: Annotated[str, At("type")] = ""
    status: Annotated[str, At("status")] = ""
    timeout: Annotated[timedelta, At("timeoutSeconds", "timeout")] = timedelta()


class HealthCheck(Resource, frozen=True, kw_only=True):
    cluster_name: Annotated[str, _CLUSTER_NAME] = ""
    selector: Annotated[Selector, At("spec.selector")] = Selector()
    startup_timeout: Annotated[
        timedelta, At("spec.checks.nodeStartupTimeoutSeconds", "spec.nodeStartupTimeout")
    ] = timedelta(minutes=10)
    node_checks: Annotated[
        tuple[NodeCheck, ...], At("spec.unhealthyConditions", "spec.checks.unhealthyNodeConditions")
    ] = ()
    # On the Machine's own conditions, from v1.12.
    machine_checks: Annotated[
        tuple[NodeCheck, ...], At("spec.unhealthyMachineConditions", "spec.checks.unhealthyMachineConditions")
    ] = ()
    # A count, a percentage or a range like "[1-3]". Empty means no limit.
    max_unhealthy: Annotated[str, At(*_UNHEALTHY_LIMITS, parse=str)] = ""
    expected: Annotated[int | None, At("status.expectedMachines")] = None
    healthy: Annotated[int | None, At("status.currentHealthy")] = None


class DrainRule(Resource, frozen=True, kw_only=True):
    """A MachineDrainRule. An empty list of selectors matches everything."""

    # Drain, Skip or WaitCompleted.
    behavior: Annotated[str, At("spec.drain.behavior")] = ""
    # Pairs of a selector for the Machine and one for its Cluster.
    machines: tuple[tuple[Selector, Selector], ...] = ()
    # Pairs of a selector for the pod and one for its namespace.
    pods: tuple[tuple[Selector, Selector], ...] = ()


class Infrastructure(GenericObject, frozen=True, kw_only=True):
    """A provider's object: an infrastructure machine or cluster, a VM, an address claim."""

    addresses: tuple[str, ...] = ()
    # linux or windows, where its spec says.
    os: Annotated[str, At("spec.os", parse=str.lower)] = ""
    # On a Supervisor. Each volume is its storage class and its size in bytes.
    vm_class: Annotated[str, At("spec.className")] = ""
    storage_class: Annotated[str, At("spec.storageClass")] = ""
    volumes: tuple[tuple[str, int], ...] = ()
