"""Whether a Machine is ready, and how far its creation or deletion has come."""

from datetime import datetime, timedelta
from enum import StrEnum

from msgspec import Struct

from diagnosis.model.management import POOL_LABEL, Machine
from diagnosis.model.meta import Condition, earliest, latest
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.releases import operating_systems

POD_CONDITIONS = {
    "EtcdPodHealthy": "etcd",
    "APIServerPodHealthy": "kube-apiserver",
    "ControllerManagerPodHealthy": "kube-controller-manager",
    "SchedulerPodHealthy": "kube-scheduler",
}
COMPONENT_CONDITIONS = (*POD_CONDITIONS, "EtcdMemberHealthy", "NodeKubeadmLabelsAndTaintsSet")
NODE_CONDITIONS = ("NodeReady", "NodeHealthy")
# What fails this soon after a Node registered has never worked.
JOINING_TIME = timedelta(minutes=5)
SLOW_JOIN = timedelta(minutes=15)
UP_TO_DATE_CONDITIONS = ("MachinesUpToDate", "MachinesSpecUpToDate", "RollingOut")
KCP_CLEANUP_HOOK = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/kcp-cleanup"
ETCD_LABEL = "cluster.x-k8s.io/etcd-cluster"
UPDATE_IN_PROGRESS = "in-place-updates.internal.cluster.x-k8s.io/update-in-progress"


def is_etcd(machine: Machine) -> bool:
    """A member of an external etcd cluster, which never gets a Node."""
    return ETCD_LABEL in machine.labels or (machine.owner is not None and "Etcd" in machine.owner.kind)


def is_updating(machine: Machine) -> bool:
    """It is being updated in place."""
    marked = machine.phase == "Updating" or UPDATE_IN_PROGRESS in machine.annotations
    return marked or any(condition.true for condition in machine.conditions_of("Updating"))


def update_in_place(machine: Machine) -> Condition | None:
    """The condition that dates the start (True) or the end (False) of its last update in place."""
    condition, created = machine.condition("Updating"), machine.existed_since
    if condition is None or condition.since is None:
        return None
    # Every Machine is given this condition as it is created.
    return condition if condition.true or (created and condition.since > created + JOINING_TIME) else None


def is_windows(snapshot: Snapshot, machine: Machine) -> bool:
    node = snapshot.node_of(machine)
    systems = [
        machine.os,
        *machine.labels.values(),
        *(item.os for item in snapshot.infrastructure_of(machine)),
    ]
    systems.append(node.labels.get("kubernetes.io/os", "") if node else "")
    systems.append(operating_systems(snapshot).get(machine.labels.get(POOL_LABEL, ""), ""))
    return any(system.lower() == "windows" for system in systems)


def has_vm(machine: Machine) -> bool:
    condition = machine.condition("InfrastructureReady")
    provisioned = machine.infrastructure_ready or machine.phase in ("Provisioned", "Running")
    return provisioned or bool(machine.node_name) or (condition is not None and condition.true)


class Lifecycle(Struct, frozen=True):
    """The stages of a Machine's creation and their times. Each is worked out when it is read."""

    snapshot: Snapshot
    machine: Machine

    @property
    def registered_at(self) -> datetime | None:
        """When its Node registered. A Node that was deleted and registered again keeps the first time."""
        machine, node = self.machine, self.snapshot.node_of(self.machine)
        running_since = machine.phase_since if machine.phase == "Running" else None
        return earliest(node.existed_since if node else None, running_since)

    @property
    def node_condition(self) -> Condition | None:
        """The Node's own Ready condition, or else the Machine's copy of it."""
        node = self.snapshot.node_of(self.machine)
        return (node.condition("Ready") if node else None) or self.machine.condition(*NODE_CONDITIONS)

    @property
    def ready(self) -> bool | None:
        """None when nothing reports on its Node. A component that cannot be inspected is not a failure."""
        machine = self.machine
        if machine.deleting_since or not (machine.node_name or machine.phase == "Running"):
            return False
        if is_etcd(machine):
            return True
        components = machine.conditions_of(*COMPONENT_CONDITIONS) if machine.is_control_plane else ()
        # The second is what KCP last wrote before the Node registered.
        if any(condition.false or "spec.providerID" in condition.message for condition in components):
            return False
        condition = self.node_condition
        return condition.true if condition else None

    @property
    def provisioning(self) -> bool:
        """It has never been ready, as opposed to one that was ready and then failed."""
        if self.machine.deleting_since or self.ready is not False:
            return False
        if not self.machine.node_name:
            return True
        failed = earliest(*(condition.since for condition in self._conditions() if not condition.true))
        registered = self.registered_at or self.machine.existed_since
        return bool(failed and registered and failed <= registered + JOINING_TIME)

    @property
    def ready_at(self) -> datetime | None:
        """When it first became ready. While it is provisioning, when its latest check passed.

        A condition has only the time of its last change, which may be a recovery long after the join.
        """
        machine = self.machine
        passed = sorted((c.since for c in self._conditions() if c.true and c.since), reverse=True)
        if successor := self.succeeded_at:
            return next((at for at in passed if at <= successor), self.registered_at)
        registered = self.registered_at or machine.existed_since
        during_join = (at for at in passed if not registered or self._ended_join(at, registered))
        return next(during_join, self.registered_at)

    @property
    def succeeded_at(self) -> datetime | None:
        """When the control plane created its next Machine, which it does only once this one is healthy."""
        peers = self.snapshot.control_plane_machines if self.machine.is_control_plane else ()
        created = self.machine.existed_since
        return earliest(*(at for m in peers if (at := m.existed_since) and created and at > created))

    def _ended_join(self, at: datetime, registered: datetime) -> bool:
        """Soon after its Node registered, or just before the rollout went on to delete an old Machine."""
        if at <= registered + SLOW_JOIN:
            return True
        snapshot, machine = self.snapshot, self.machine
        steps = [deletion_started(m) for m in snapshot.leaving if m.deployment == machine.deployment]
        if machine.is_control_plane and snapshot.control_plane:
            steps += (c.since for c in snapshot.control_plane.conditions_of(*UP_TO_DATE_CONDITIONS))
        return any(step and at <= step <= at + SLOW_JOIN for step in steps)

    def _conditions(self) -> list[Condition]:
        node = self.snapshot.node_of(self.machine)
        own = self.machine.conditions_of(*NODE_CONDITIONS, *COMPONENT_CONDITIONS)
        return own + node.conditions_of("Ready") if node else own


def is_ready(snapshot: Snapshot, machine: Machine) -> bool:
    """Nothing reports it as not ready. For proof that it is ready, read `Lifecycle.ready`."""
    known = snapshot.derived(_standing).get(id(machine))
    return known[0] if known else Lifecycle(snapshot, machine).ready is not False


def _standing(snapshot: Snapshot) -> dict[int, tuple[bool, bool]]:
    """Whether each Machine is ready, and whether it is provisioning. Nearly every pattern asks."""
    lives = (Lifecycle(snapshot, machine) for machine in snapshot.machines)
    return {id(life.machine): (life.ready is not False, life.provisioning) for life in lives}


def joined_at(snapshot: Snapshot, machine: Machine) -> datetime | None:
    return Lifecycle(snapshot, machine).registered_at


def is_provisioning(snapshot: Snapshot, machine: Machine) -> bool:
    known = snapshot.derived(_standing).get(id(machine))
    return known[1] if known else Lifecycle(snapshot, machine).provisioning


def marked_unhealthy(machine: Machine) -> Condition | None:
    """The mark that a health check leaves for the Machine's owner to act on."""
    return next((c for c in machine.conditions_of("OwnerRemediated") if c.false), None)


class DeletionStage(StrEnum):
    """The steps of a deletion, as what the rollout is waiting for."""

    PRE_DRAIN = "pass its pre-drain hooks"
    DRAIN = "drain"
    VOLUMES = "detach its volumes"
    PRE_TERMINATE = "pass its pre-terminate hooks"
    VM = "be deleted by the provider"


_NEW_STYLE_EXITS = {
    "WaitingForPreDrainHook": DeletionStage.PRE_DRAIN,
    "DrainingNode": DeletionStage.DRAIN,
    "WaitingForVolumeDetach": DeletionStage.VOLUMES,
    "WaitingForPreTerminateHook": DeletionStage.PRE_TERMINATE,
}
# The last step first: a step that timed out keeps its False condition.
EXIT_CONDITIONS = {
    DeletionStage.PRE_TERMINATE: "PreTerminateDeleteHookSucceeded",
    DeletionStage.VOLUMES: "VolumeDetachSucceeded",
    DeletionStage.DRAIN: "DrainingSucceeded",
    DeletionStage.PRE_DRAIN: "PreDrainDeleteHookSucceeded",
}


def hooks(machine: Machine, step: DeletionStage) -> list[str]:
    prefix = "pre-drain" if step is DeletionStage.PRE_DRAIN else "pre-terminate"
    return sorted(key for key in machine.annotations if key.startswith(f"{prefix}.delete.hook.machine."))


def is_deleting(machine: Machine) -> bool:
    return machine.deleting_since is not None or machine.phase == "Deleting"


def deletion_started(machine: Machine) -> datetime | None:
    deleting = (c.since for c in machine.conditions_of("Deleting") if c.true)
    steps = (c.since for c in machine.conditions_of(*EXIT_CONDITIONS.values()))
    return earliest(machine.deleting_since, machine.drain_started, *deleting, *steps)


def deletion_stage(snapshot: Snapshot, machine: Machine) -> DeletionStage | None:
    """The step of its deletion that a Machine is at. None when it is not leaving."""
    if not is_deleting(machine):
        return None
    deleting = machine.condition("Deleting")
    if deleting and deleting.true and deleting.reason.startswith(("WaitingFor", "Draining", "DeletingNode")):
        return _NEW_STYLE_EXITS.get(deleting.reason, DeletionStage.VM)
    if any(c.reason in ("Deleting", "Deleted") for c in machine.conditions_of("InfrastructureReady")):
        return DeletionStage.VM
    node = snapshot.node_of(machine)
    for step, name in EXIT_CONDITIONS.items():
        condition = machine.condition(name)
        if condition and condition.false:
            return step
        if condition and step is DeletionStage.DRAIN and node and node.volumes_attached:
            return DeletionStage.VOLUMES
        if condition and step is not DeletionStage.PRE_DRAIN:
            return DeletionStage.VM
    if hooks(machine, DeletionStage.PRE_DRAIN):
        return DeletionStage.PRE_DRAIN
    return DeletionStage.DRAIN if node and node.unschedulable else DeletionStage.VM


def exit_step_since(machine: Machine, step: DeletionStage) -> datetime | None:
    own = machine.condition(EXIT_CONDITIONS.get(step, ""))
    recorded = {
        DeletionStage.DRAIN: machine.drain_started,
        DeletionStage.VOLUMES: machine.detach_started,
    }.get(step)
    if recorded or (own and own.false and own.since):
        return earliest(recorded, own.since if own else None)
    passed = (c.since for c in machine.conditions_of(*EXIT_CONDITIONS.values()) if c.true)
    return latest(deletion_started(machine), machine.drain_started, machine.detach_started, *passed)


def exit_conditions(machine: Machine, step: DeletionStage) -> list[Condition]:
    """What the Machine says about that step, in both styles."""
    own = (c for c in machine.conditions_of(EXIT_CONDITIONS.get(step, "")) if c.false)
    return [*(c for c in machine.conditions_of("Deleting") if c.true), *own]
