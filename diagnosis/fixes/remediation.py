"""Which Machines a health check would replace, and the hold that keeps it from doing so."""

from datetime import datetime

from diagnosis.fixes.actions import Patch, Target, patch
from diagnosis.fixes.changes import annotation, change_to
from diagnosis.fixes.plan import FixContext, Refusal
from diagnosis.model.management import PAUSED_ANNOTATION, HealthCheck, Machine
from diagnosis.model.meta import Kind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT
from diagnosis.rollout.machines import marked_unhealthy
from diagnosis.text.format import count, listed

SKIP_ANNOTATION = "cluster.x-k8s.io/skip-remediation"


def forecast(snapshot: Snapshot, now: datetime) -> str:
    if not snapshot.health_checks:
        if Kind.HEALTH_CHECK in snapshot.complete:
            return "The cluster has no MachineHealthCheck, so 0 Machines would be replaced."
        return "Cannot list the MachineHealthChecks. They may replace many Machines when the VIP is back."
    due: set[str] = set()
    soon: set[str] = set()
    limits = []
    for check in active_checks(snapshot):
        for machine in filter(lambda machine: _is_covered(check, machine), snapshot.machines):
            if (deadline := _deadline(snapshot, check, machine, now)) is not None:
                (due if deadline <= now else soon).add(machine.name)
                if check.max_unhealthy not in ("", "100%"):
                    limits.append(f"{check.name} (limit {check.max_unhealthy})")
    names = f": {listed(sorted(due))}" if due else ""
    words = [f"A health check would replace {count(len(due), 'Machine')} when the VIP is back{names}."]
    if later := soon - due:
        words.append(
            f"{len(later)} more would be replaced if they are still unhealthy at the check's timeout."
        )
    if Kind.NODE not in snapshot.complete:
        words.append("Cannot read the current Nodes, so the number may be much higher.")
    if limits:
        words.append(f"{listed(limits)} replaces no Machine while too many are unhealthy.")
    return " ".join(words)


def active_checks(snapshot: Snapshot) -> list[HealthCheck]:
    return [check for check in snapshot.health_checks if PAUSED_ANNOTATION not in check.annotations]


def hold(context: FixContext) -> list[Patch]:
    """Pauses each health check. One that somebody else paused is left alone, and so is never released."""
    if Kind.HEALTH_CHECK not in context.snapshot.complete:
        raise Refusal("Cannot list the MachineHealthChecks, so they cannot be paused.")
    targets = [Target.of(MANAGEMENT, check) for check in active_checks(context.snapshot)]
    context.need(*targets)
    patches = []
    for target in targets:
        check = context.get(target)
        pause = change_to(check, annotation(PAUSED_ANNOTATION), "stallwatch")
        if pause.before is None:
            patches.append(patch(target, check, pause, undoable=True))
    return patches


def _is_covered(check: HealthCheck, machine: Machine) -> bool:
    exempt = machine.deleting_since or machine.annotations.keys() & {SKIP_ANNOTATION, PAUSED_ANNOTATION}
    return not exempt and check.selector.matches(machine.labels)


def _deadline(snapshot: Snapshot, check: HealthCheck, machine: Machine, now: datetime) -> datetime | None:
    """When the check gives up on this Machine, if nothing changes."""
    node = snapshot.node_of(machine)
    node_gone = node is None and machine.node_name and Kind.NODE in snapshot.complete
    if node_gone or marked_unhealthy(machine):
        return now
    if node is None:
        starting = not machine.node_name and check.startup_timeout
        return machine.created + check.startup_timeout if starting and machine.created else None
    deadlines = (
        condition.since + rule.timeout
        for rule in check.node_checks
        for condition in node.conditions_of(rule.type)
        if condition.status == rule.status and condition.since
    )
    return min(deadlines, default=None)
