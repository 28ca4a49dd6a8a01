"""Whether a Machine is ready, and how far it is on its way in or out."""

from datetime import datetime, timedelta
from enum import StrEnum

from diagnosis.model.management import Machine
from diagnosis.model.meta import Condition, earliest, latest
from diagnosis.model.snapshot import Snapshot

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
KCP_CLEANUP_HOOK = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/kcp-cleanup"


def has_vm(machine: Machine) -> bool:
    condition = machine.condition("InfrastructureReady")
    provisioned = machine.infrastructure_ready or machine.phase in ("Provisioned", "Running")
    return provisioned or bool(machine.node_name) or (condition is not None and condition.true)


def is_ready(snapshot: Snapshot, machine: Machine) -> bool:
    """A component that the controller merely cannot inspect does not count against it."""
    if machine.deleting_since or not (machine.node_name or machine.phase == "Running"):
        return False
    node, reported = snapshot.node_of(machine), machine.condition(*NODE_CONDITIONS)
    if not (node.ready if node and node.condition("Ready") else reported is None or reported.true):
        return False
    components = machine.conditions_of(*COMPONENT_CONDITIONS) if machine.is_control_plane else ()
    # The second is what KCP last wrote before the Node registered.
    return not any(condition.false or "spec.providerID" in condition.message for condition in components)


def joined_at(snapshot: Snapshot, machine: Machine) -> datetime | None:
    """When its Node registered."""
    node = snapshot.node_of(machine)
    return earliest(node.born if node else None, machine.phase_since if machine.phase == "Running" else None)


def is_arriving(snapshot: Snapshot, machine: Machine) -> bool:
    """It has never been ready, as opposed to one that was and then broke."""
    if machine.deleting_since or is_ready(snapshot, machine):
        return False
    if not machine.node_name:
        return True
    node = snapshot.node_of(machine)
    conditions = machine.conditions_of(*NODE_CONDITIONS, *COMPONENT_CONDITIONS)
    conditions += node.conditions_of("Ready") if node else ()
    broke = earliest(*(condition.since for condition in conditions if not condition.true))
    joined = joined_at(snapshot, machine) or machine.born
    return bool(broke and joined and broke <= joined + JOINING_TIME)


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


def is_leaving(machine: Machine) -> bool:
    return machine.deleting_since is not None or machine.phase == "Deleting"


def leaving_since(machine: Machine) -> datetime | None:
    deleting = (c.since for c in machine.conditions_of("Deleting") if c.true)
    steps = (c.since for c in machine.conditions_of(*EXIT_CONDITIONS.values()))
    return earliest(machine.deleting_since, machine.drain_started, *deleting, *steps)


def exit_step(snapshot: Snapshot, machine: Machine) -> DeletionStage | None:
    """The step of its deletion that a Machine is at. None when it is not leaving."""
    if not is_leaving(machine):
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
    return latest(leaving_since(machine), machine.drain_started, machine.detach_started, *passed)


def exit_conditions(machine: Machine, step: DeletionStage) -> list[Condition]:
    """What the Machine says about that step, in both styles."""
    own = (c for c in machine.conditions_of(EXIT_CONDITIONS.get(step, "")) if c.false)
    return [*(c for c in machine.conditions_of("Deleting") if c.true), *own]
