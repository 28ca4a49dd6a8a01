"""Which Machines a health check would replace, and the hold that keeps it from doing so."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from diagnosis.fixes.actions import Patch, Target
from diagnosis.fixes.plan import FixContext, FixPlan, HoldImpossible, Refusal, Temporary
from diagnosis.model.field_change import Change, annotation
from diagnosis.model.management import PAUSED_ANNOTATION, HealthCheck, Machine
from diagnosis.model.meta import Kind, earliest, latest
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT
from diagnosis.text.format import count, listed

SKIP_ANNOTATION = "cluster.x-k8s.io/skip-remediation"
PAUSING = Change(annotation(PAUSED_ANNOTATION), None, "stallwatch")
PAUSE = Temporary(MANAGEMENT, ("machinehealthchecks.cluster.x-k8s.io",), lambda change: change == PAUSING)


def forecast(snapshot: Snapshot, now: datetime) -> str:
    if not snapshot.health_checks:
        if Kind.HEALTH_CHECK in snapshot.complete:
            return "The cluster has no MachineHealthCheck, so 0 Machines would be replaced."
        return "Cannot list the MachineHealthChecks. They may replace many Machines when the VIP is back."
    return _forecast(snapshot, active_checks(snapshot), now, "when the VIP is back")


def on_resume(context: FixContext, plan: FixPlan) -> FixPlan:
    """Timeouts run on during a pause, so every overdue Machine is marked at once."""
    snapshot, checks = context.snapshot, _patched_checks(context.snapshot, plan.patches)
    health = "Cannot read the health check's Machines. It may replace many of them."
    if checks and Kind.MACHINE in snapshot.complete:
        health = _forecast(snapshot, checks, context.now, "as soon as it is resumed")
    return replace(plan, notes={"Health": health})


def _patched_checks(snapshot: Snapshot, steps: Sequence[Patch]) -> list[HealthCheck]:
    return [check for check in snapshot.health_checks if any(check.uid == step.uid for step in steps)]


def _forecast(snapshot: Snapshot, checks: list[HealthCheck], now: datetime, when: str) -> str:
    threats = [(check, deadlines(snapshot, check, now)) for check in checks]
    due = {name for _, found in threats for name, deadline in found.items() if deadline <= now}
    soon = {name for _, found in threats for name in found}
    limiting = (check for check, found in threats if found and check.max_unhealthy not in ("", "100%"))
    names = f": {listed(sorted(due))}" if due else ""
    words = [f"A health check would replace {count(len(due), 'Machine')} {when}{names}."]
    if later := soon - due:
        words.append(
            f"{len(later)} more would be replaced if they are still unhealthy at the check's timeout."
        )
    if Kind.NODE not in snapshot.complete:
        words.append("Cannot read the current Nodes, so the number may be much higher.")
    if limits := [f"{check.name} (limit {check.max_unhealthy})" for check in limiting]:
        words.append(f"{listed(limits)} replaces no Machine while too many are unhealthy.")
    return " ".join(words)


def active_checks(snapshot: Snapshot) -> list[HealthCheck]:
    return [check for check in snapshot.health_checks if PAUSED_ANNOTATION not in check.annotations]


def hold(context: FixContext) -> list[Patch]:
    snapshot, wanted = context.snapshot, context.request.hold
    if not (_may_replace(snapshot, context.now) if wanted is None else wanted):
        return []
    if Kind.HEALTH_CHECK not in snapshot.complete:
        raise HoldImpossible("Cannot list the MachineHealthChecks, so they cannot be paused.")
    try:
        return pause(context, active_checks(snapshot))
    except Refusal as refusal:
        raise HoldImpossible(str(refusal)) from refusal


def _may_replace(snapshot: Snapshot, now: datetime) -> bool:
    checks = active_checks(snapshot)
    if Kind.HEALTH_CHECK not in snapshot.complete or (checks and Kind.NODE not in snapshot.complete):
        return True
    return any(deadlines(snapshot, check, now) for check in checks)


def pause(context: FixContext, checks: list[HealthCheck], instead: str = "") -> list[Patch]:
    """One that somebody else paused is left alone, and so is never released."""
    context.require(Kind.MACHINE)
    if names := marked(context.snapshot, checks):
        raise Refusal(
            f"A health check has already marked {listed(names)} for replacement. A pause would freeze that "
            f"mark, so the Machine would be deleted even if it recovers. {instead}".strip()
        )
    context.need(*map(Target.of, checks))
    running = (check for check in map(context.get, checks) if check.at(*PAUSING.path) is None)
    return [check.patch(PAUSING, undoable=True) for check in running]


def marked(snapshot: Snapshot, checks: Iterable[HealthCheck]) -> list[str]:
    """The Machines that their owner will delete, unless a running check finds them healthy again."""
    return [
        machine.name
        for check in checks
        for machine in snapshot.machines
        if check.selector.matches(machine.labels) and machine.unhealthy_mark and not machine.is_deleting
    ]


def frozen_marks(snapshot: Snapshot, pauses: Sequence[Patch]) -> str:
    """A check that was running as we paused it may still have marked a Machine."""
    if names := marked(snapshot, _patched_checks(snapshot, pauses)):
        return (
            f"{listed(names)} was marked for replacement just before the pause, which freezes that mark. "
            "Undo the pause, so that the health check can clear the mark if the Machine recovers."
        )
    return ""


def covered(snapshot: Snapshot, check: HealthCheck) -> list[Machine]:
    return [
        machine
        for machine in snapshot.machines
        if check.selector.matches(machine.labels)
        and not (machine.deleting_since or machine.annotations.keys() & {SKIP_ANNOTATION, PAUSED_ANNOTATION})
    ]


def deadlines(snapshot: Snapshot, check: HealthCheck, now: datetime) -> dict[str, datetime]:
    """Of the Machines that it would give up on."""
    return {m.name: at for m in covered(snapshot, check) if (at := _deadline(snapshot, check, m, now))}


def _deadline(snapshot: Snapshot, check: HealthCheck, machine: Machine, now: datetime) -> datetime | None:
    """When the check gives up on this Machine, if nothing changes."""
    node = snapshot.node_of(machine)
    node_gone = node is None and machine.node_name and Kind.NODE in snapshot.complete
    if node_gone or machine.unhealthy_mark:
        return now
    watched = [(machine, check.machine_checks), *([(node, check.node_checks)] if node else [])]
    deadlines = (
        condition.since + rule.timeout
        for item, rules in watched
        for rule in rules
        for condition in item.conditions_of(rule.type)
        if condition.status == rule.status and condition.since
    )
    return earliest(*deadlines, None if node else _startup_deadline(snapshot, check, machine))


def _startup_deadline(snapshot: Snapshot, check: HealthCheck, machine: Machine) -> datetime | None:
    if machine.node_name or not check.startup_timeout:
        return None
    steps = machine.conditions_of("InfrastructureReady")
    if cluster := snapshot.cluster:
        steps += cluster.conditions_of("InfrastructureReady", "ControlPlaneInitialized")
    start = latest(machine.created, *(step.since for step in steps if step.true))
    return start + check.startup_timeout if start else None
