"""The stages of a Machine's deletion, in the order that its controller takes them."""

from datetime import datetime
from enum import IntEnum

from diagnosis.model.management import Machine
from diagnosis.model.meta import Condition
from diagnosis.model.snapshot import Snapshot
from diagnosis.stages.stage import Stage, Status, reason_of


class _Step(IntEnum):
    PRE_DRAIN = 0
    DRAIN = 1
    VOLUMES = 2
    PRE_TERMINATE = 3
    VM = 4
    GONE = 5


_NAMES = ("pre-drain hooks", "drain", "volumes", "pre-terminate hooks", "VM")
_OLD_CONDITIONS = (
    "PreDrainDeleteHookSucceeded",
    "DrainingSucceeded",
    "VolumeDetachSucceeded",
    "PreTerminateDeleteHookSucceeded",
)
_REASONS = {
    "WaitingForPreDrainHook": _Step.PRE_DRAIN,
    "DrainingNode": _Step.DRAIN,
    "WaitingForVolumeDetach": _Step.VOLUMES,
    "WaitingForPreTerminateHook": _Step.PRE_TERMINATE,
    "WaitingForInfrastructureDeletion": _Step.VM,
    "WaitingForBootstrapDeletion": _Step.GONE,
    "DeletingNode": _Step.GONE,
    "DeletionCompleted": _Step.GONE,
}
_HOOK_PREFIXES = {
    _Step.PRE_DRAIN: "pre-drain.delete.hook.machine.cluster.x-k8s.io",
    _Step.PRE_TERMINATE: "pre-terminate.delete.hook.machine.cluster.x-k8s.io",
}


def leaving_stages(snapshot: Snapshot, machine: Machine) -> list[Stage]:
    old = [machine.condition(name) for name in _OLD_CONDITIONS]
    current, told = _current_step(snapshot, machine, old)
    ends = _ends(snapshot, machine, old)
    stages, since = [], machine.deleting_since
    for step, name in zip(_Step, _NAMES, strict=False):
        if current is None:
            stages.append(Stage(name, Status.UNKNOWN, detail="the Machine does not say how far it is"))
        elif step < current:
            stages.append(Stage(name, Status.DONE, ends[step]))
            since = ends[step] or since
        elif step == current:
            failed = told is not None and told.reason.endswith("Failed")
            detail = ", ".join(_hooks(machine, step)) or (reason_of(told) if told else "")
            stages.append(Stage(name, Status.FAILED if failed else Status.WAITING, since, detail))
        else:
            stages.append(Stage(name, Status.WAITING))
    return stages


def _current_step(
    snapshot: Snapshot, machine: Machine, old: list[Condition | None]
) -> tuple[_Step | None, Condition | None]:
    deleting = machine.condition("Deleting")
    if deleting and deleting.true and deleting.reason in _REASONS:
        return _REASONS[deleting.reason], deleting
    if _vm_deleting_since(snapshot, machine):
        return _Step.VM, None
    # A drain that timed out stays False for good, so the last condition to be set is the one that counts.
    for index, condition in reversed(list(enumerate(old))):
        if condition and not condition.true:
            return _Step(index), condition
        if condition:
            return _Step(index + 1), None
    if _hooks(machine, _Step.PRE_DRAIN):
        return _Step.PRE_DRAIN, None
    return (_Step.VOLUMES if machine.detach_started else _Step.DRAIN if machine.drain_started else None), None


def _ends(snapshot: Snapshot, machine: Machine, old: list[Condition | None]) -> list[datetime | None]:
    passed = [condition.since if condition and condition.true else None for condition in old]
    return [
        machine.drain_started or passed[_Step.PRE_DRAIN],
        machine.detach_started or passed[_Step.DRAIN],
        passed[_Step.VOLUMES],
        passed[_Step.PRE_TERMINATE] or _vm_deleting_since(snapshot, machine),
        next((c.since for c in machine.conditions_of("InfrastructureReady") if "Deleted" in c.reason), None),
    ]


def _vm_deleting_since(snapshot: Snapshot, machine: Machine) -> datetime | None:
    return next((vm.deleting_since for vm in snapshot.infrastructure_of(machine) if vm.deleting_since), None)


def _hooks(machine: Machine, step: _Step) -> list[str]:
    prefix = _HOOK_PREFIXES.get(step)
    return [key.rpartition("/")[2] for key in machine.annotations if prefix and key.startswith(prefix)]
