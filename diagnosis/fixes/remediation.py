"""Which Machines a health check would replace, and the hold that keeps it from doing so."""

from datetime import datetime

from diagnosis.fixes.changes import annotation, change_to
from diagnosis.fixes.plan import Survey
from diagnosis.fixes.steps import Patch, Target, patch
from diagnosis.model.management import PAUSED_ANNOTATION, HealthCheck, Machine
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT
from diagnosis.wording import count, listed

SKIP_ANNOTATION = "cluster.x-k8s.io/skip-remediation"


def forecast(snapshot: Snapshot, now: datetime) -> str:
    if not snapshot.health_checks:
        return "No MachineHealthCheck is in view, so 0 Machines would be replaced."
    due: set[str] = set()
    soon: set[str] = set()
    limits = []
    for check in active_checks(snapshot):
        for machine in filter(lambda machine: _is_covered(check, machine), snapshot.machines):
            if (deadline := _deadline(snapshot, check, machine)) is not None:
                (due if deadline <= now else soon).add(machine.name)
                if check.max_unhealthy not in ("", "100%"):
                    limits.append(f"{check.name} (limit {check.max_unhealthy})")
    names = f": {listed(sorted(due))}" if due else ""
    words = [f"A health check would replace {count(len(due), 'Machine')} once the VIP is back{names}."]
    if later := soon - due:
        words.append(f"{len(later)} more would follow if still unhealthy at the check's timeout.")
    if unseen := sum(bool(m.node_name) and snapshot.node_of(m) is None for m in snapshot.machines):
        words.append(f"The Nodes of {count(unseen, 'Machine')} are not in view, so it may be more.")
    if limits:
        words.append(f"Past its limit of unhealthy Machines, {listed(limits)} replaces none.")
    return " ".join(words)


def active_checks(snapshot: Snapshot) -> list[HealthCheck]:
    return [check for check in snapshot.health_checks if PAUSED_ANNOTATION not in check.annotations]


def hold(survey: Survey) -> list[Patch]:
    """Pauses each health check. One that somebody else paused is left alone, and so is never released."""
    targets = [Target.of(MANAGEMENT, check) for check in active_checks(survey.snapshot)]
    survey.need(*targets)
    patches = []
    for target in targets:
        check = survey.get(target)
        pause = change_to(check, annotation(PAUSED_ANNOTATION), "stallwatch")
        if pause.before is None:
            patches.append(patch(target, check, pause, undoable=True))
    return patches


def _is_covered(check: HealthCheck, machine: Machine) -> bool:
    exempt = machine.deleting_since or machine.annotations.keys() & {SKIP_ANNOTATION, PAUSED_ANNOTATION}
    return not exempt and check.selector.matches(machine.labels)


def _deadline(snapshot: Snapshot, check: HealthCheck, machine: Machine) -> datetime | None:
    """When the check gives up on this Machine, if nothing changes."""
    node = snapshot.node_of(machine)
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
