"""The stages of a Machine's deletion, in the order that its controller takes them."""

from datetime import datetime

from diagnosis.model.management import Machine
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.machines import (
    EXIT_CONDITIONS,
    Exit,
    exit_conditions,
    exit_step,
    exit_step_since,
    hooks,
)
from diagnosis.rollout.stages.stage import Stage, Status, reason_of

_NAMES = {
    Exit.PRE_DRAIN: "pre-drain hooks",
    Exit.DRAIN: "drain",
    Exit.VOLUMES: "volumes",
    Exit.PRE_TERMINATE: "pre-terminate hooks",
    Exit.VM: "VM",
}


def leaving_stages(snapshot: Snapshot, machine: Machine) -> list[Stage]:
    current = exit_step(snapshot, machine) or Exit.PRE_DRAIN
    steps = list(_NAMES)
    place = steps.index(current)
    return [
        *(Stage(_NAMES[step], Status.DONE, _end(machine, step)) for step in steps[:place]),
        _under_way(machine, current),
        *(Stage(_NAMES[step], Status.WAITING) for step in steps[place + 1 :]),
    ]


def _under_way(machine: Machine, step: Exit) -> Stage:
    told = exit_conditions(machine, step)
    failed = any(condition.reason.endswith("Failed") for condition in told)
    held_by = hooks(machine, step) if step in (Exit.PRE_DRAIN, Exit.PRE_TERMINATE) else []
    detail = ", ".join(key.rpartition("/")[2] for key in held_by) or (reason_of(told[0]) if told else "")
    return Stage(
        _NAMES[step], Status.FAILED if failed else Status.WAITING, exit_step_since(machine, step), detail
    )


def _end(machine: Machine, step: Exit) -> datetime | None:
    next_began = {Exit.PRE_DRAIN: machine.drain_started, Exit.DRAIN: machine.detach_started}.get(step)
    return next_began or next((c.since for c in machine.conditions_of(EXIT_CONDITIONS[step]) if c.true), None)
