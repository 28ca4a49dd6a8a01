"""The stages of a Machine's deletion, in the order that its controller takes them."""

from datetime import datetime

from diagnosis.model.management import DELETION_CONDITIONS, Machine
from diagnosis.model.meta import Condition, earliest, latest
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.stages.stage import Stage, StageKind, StageStatus, reason_of

_STEPS = (StageKind.PRE_DRAIN, StageKind.DRAIN, StageKind.VOLUMES, StageKind.PRE_TERMINATE)
_OLD_STYLE_CONDITIONS = dict(zip(_STEPS, DELETION_CONDITIONS, strict=True))
_NEW_STYLE_REASONS = {
    "WaitingForPreDrainHook": StageKind.PRE_DRAIN,
    "DrainingNode": StageKind.DRAIN,
    "WaitingForVolumeDetach": StageKind.VOLUMES,
    "WaitingForPreTerminateHook": StageKind.PRE_TERMINATE,
}
_HOOK_PREFIXES = {
    StageKind.PRE_DRAIN: "pre-drain.delete.hook.machine.",
    StageKind.PRE_TERMINATE: "pre-terminate.delete.hook.machine.",
}


def deletion_stages(snapshot: Snapshot, machine: Machine) -> tuple[Stage, ...]:
    """Empty for a Machine that is not being deleted."""
    current = deletion_step(snapshot, machine)
    if current is None:
        return ()
    kinds = [*_STEPS, StageKind.VM_DELETION]
    if current is StageKind.DELETION_START:
        kinds.insert(0, current)
    place = kinds.index(current)
    stages, began = [], machine.deletion_started
    for kind in kinds[:place]:
        ended = _end(machine, kind)
        stages.append(Stage(kind, StageStatus.DONE, ended, began=began, ended=ended))
        began = ended or began
    later = (Stage(kind, StageStatus.WAITING) for kind in kinds[place + 1 :])
    return (*stages, _under_way(machine, current), *later)


def deletion_step(snapshot: Snapshot, machine: Machine) -> StageKind | None:
    """The stage of its deletion that a Machine is at. None when it is not being deleted."""
    if not machine.is_deleting:
        return None
    told = machine.condition("Deleting")
    if told and told.true and told.reason.startswith(("WaitingFor", "Draining", "DeletingNode")):
        return _NEW_STYLE_REASONS.get(told.reason, StageKind.VM_DELETION)
    if any(c.reason in ("Deleting", "Deleted") for c in machine.conditions_of("InfrastructureReady")):
        return StageKind.VM_DELETION
    return _by_old_style_conditions(snapshot, machine) or _unreported_step(snapshot, machine)


def step_since(machine: Machine, step: StageKind) -> datetime | None:
    own = machine.condition(_OLD_STYLE_CONDITIONS.get(step, ""))
    recorded = {StageKind.DRAIN: machine.drain_started, StageKind.VOLUMES: machine.detach_started}.get(step)
    if recorded or (own and own.false and own.since):
        return earliest(recorded, own.since if own else None)
    passed = (c.since for c in machine.conditions_of(*DELETION_CONDITIONS) if c.true)
    return latest(machine.deletion_started, machine.drain_started, machine.detach_started, *passed)


def step_conditions(machine: Machine, step: StageKind) -> list[Condition]:
    """What the Machine says about that step, in both styles."""
    own = (c for c in machine.conditions_of(_OLD_STYLE_CONDITIONS.get(step, "")) if c.false)
    return [*(c for c in machine.conditions_of("Deleting") if c.true), *own]


def hooks(machine: Machine, step: StageKind) -> list[str]:
    """The annotations that hold that step up."""
    prefix = _HOOK_PREFIXES.get(step)
    return sorted(key for key in machine.annotations if prefix and key.startswith(prefix))


def _by_old_style_conditions(snapshot: Snapshot, machine: Machine) -> StageKind | None:
    node = snapshot.node_of(machine)
    # The last step first: a step that timed out keeps its False condition.
    for step in reversed(_STEPS):
        told = machine.condition(_OLD_STYLE_CONDITIONS[step])
        if told and told.false:
            return step
        if told is None or step is StageKind.PRE_DRAIN:
            continue
        if step is StageKind.DRAIN and node and node.volumes_attached:
            return StageKind.VOLUMES
        if step is not StageKind.PRE_TERMINATE and hooks(machine, StageKind.PRE_TERMINATE):
            return StageKind.PRE_TERMINATE
        return StageKind.VM_DELETION
    return None


def _unreported_step(snapshot: Snapshot, machine: Machine) -> StageKind:
    """No condition names a step. The provider's turn comes last, so it needs some sign."""
    if hooks(machine, StageKind.PRE_DRAIN):
        return StageKind.PRE_DRAIN
    node = snapshot.node_of(machine)
    if node and node.unschedulable:
        return StageKind.DRAIN
    infrastructure_goes = any(item.deleting_since for item in snapshot.infrastructure_of(machine))
    # Cluster API removes its own finalizer after its last step.
    released = machine.finalizers and not any(n.endswith("cluster.x-k8s.io") for n in machine.finalizers)
    if infrastructure_goes or released or not machine.node_name:
        return StageKind.VM_DELETION
    return StageKind.DELETION_START


def _under_way(machine: Machine, step: StageKind) -> Stage:
    told, since = step_conditions(machine, step), step_since(machine, step)
    failed = any(condition.reason.endswith("Failed") for condition in told)
    held_by = ", ".join(key.rpartition("/")[2] for key in hooks(machine, step))
    detail = held_by or (reason_of(told[0]) if told else "")
    return Stage(step, StageStatus.FAILED if failed else StageStatus.WAITING, since, detail, began=since)


def _end(machine: Machine, step: StageKind) -> datetime | None:
    next_began = {StageKind.PRE_DRAIN: machine.drain_started, StageKind.DRAIN: machine.detach_started}
    passed = (c.since for c in machine.conditions_of(_OLD_STYLE_CONDITIONS[step]) if c.true)
    return next_began.get(step) or next(passed, None)
