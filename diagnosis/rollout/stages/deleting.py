"""The stages of a Machine's deletion, in the order that its controller takes them."""

from datetime import datetime

from diagnosis.model.management import Machine
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.machines import (
    EXIT_CONDITIONS,
    DeletionStage,
    deletion_stage,
    exit_conditions,
    exit_step_since,
    hooks,
)
from diagnosis.rollout.stages.stage import Stage, StageStatus, reason_of

_NAMES = {
    DeletionStage.PRE_DRAIN: "pre-drain hooks",
    DeletionStage.DRAIN: "drain",
    DeletionStage.VOLUMES: "volumes",
    DeletionStage.PRE_TERMINATE: "pre-terminate hooks",
    DeletionStage.VM: "VM",
}


def deleting_stages(snapshot: Snapshot, machine: Machine) -> list[Stage]:
    current = deletion_stage(snapshot, machine) or DeletionStage.PRE_DRAIN
    steps = list(_NAMES)
    place = steps.index(current)
    return [
        *(Stage(_NAMES[step], StageStatus.DONE, _end(machine, step)) for step in steps[:place]),
        _under_way(machine, current),
        *(Stage(_NAMES[step], StageStatus.WAITING) for step in steps[place + 1 :]),
    ]


def _under_way(machine: Machine, step: DeletionStage) -> Stage:
    told = exit_conditions(machine, step)
    failed = any(condition.reason.endswith("Failed") for condition in told)
    held_by = hooks(machine, step) if step in (DeletionStage.PRE_DRAIN, DeletionStage.PRE_TERMINATE) else []
    detail = ", ".join(key.rpartition("/")[2] for key in held_by) or (reason_of(told[0]) if told else "")
    status = StageStatus.FAILED if failed else StageStatus.WAITING
    return Stage(_NAMES[step], status, exit_step_since(machine, step), detail)


def _end(machine: Machine, step: DeletionStage) -> datetime | None:
    next_began = {
        DeletionStage.PRE_DRAIN: machine.drain_started,
        DeletionStage.DRAIN: machine.detach_started,
    }.get(step)
    return next_began or next((c.since for c in machine.conditions_of(EXIT_CONDITIONS[step]) if c.true), None)
