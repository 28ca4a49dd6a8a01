"""Stops a health check from replacing Machines, so that a slow one can join or a failing one be examined."""

from diagnosis.fixes import remediation
from diagnosis.fixes.actions import Patch
from diagnosis.fixes.choosing import pools_of
from diagnosis.fixes.plan import Fix, FixContext, FixPlan, NoEffect, Refusal
from diagnosis.model.findings import Finding
from diagnosis.model.management import PAUSED_ANNOTATION, HealthCheck
from diagnosis.model.marks import marks_on
from diagnosis.model.meta import Kind
from diagnosis.model.rights import OWN_NAMESPACE, Right
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT
from diagnosis.text.format import count, listed


def plan(context: FixContext, finding: Finding) -> FixPlan:
    context.require(Kind.HEALTH_CHECK, Kind.MACHINE)
    checks = _checks(context, finding)
    if not checks:
        raise Refusal("No MachineHealthCheck selects these Machines, so there is none to pause.")
    running = [check for check in checks if PAUSED_ANNOTATION not in check.annotations]
    steps = remediation.pause(context, running, "Wait until it is being deleted, then try again.")
    if not steps:
        origin = "".join(f", {mark.origin}" for mark in marks_on(checks[0])[:1])
        raise Refusal(f"{listed(check.ref for check in checks)} is already paused{origin}.")
    covered = {m.name for check in running for m in remediation.covered(context.snapshot, check)}
    return FixPlan(
        writes=tuple(steps),
        risk=f"Until you undo this, a Machine that fails is not replaced. It covers {count(len(covered), 'Machine')}.",
        notes={"Limits": "This keeps the new Machine alive. It does not fix the reason why it is unhealthy."},
        outcome="paused",
        awaited=lambda later: _awaited(later.snapshot, steps),
    )


def _checks(context: FixContext, finding: Finding) -> list[HealthCheck]:
    """Every check that selects the failing Machines: one left running would go on replacing them."""
    snapshot, wanted = context.snapshot, context.request.pool
    pools = {pool.name for pool in pools_of(snapshot, finding, wanted)}
    machines = [
        machine
        for machine in snapshot.known_machines
        if machine.deployment in pools or (not wanted and machine.name in finding.machines)
    ]
    named = () if wanted else (finding.subject, *(blocker.ref for blocker in finding.blockers))
    covering = snapshot.checks_of(*machines)
    return [check for check in snapshot.health_checks if check.ref in named or check in covering]


def _awaited(snapshot: Snapshot, steps: list[Patch]) -> str:
    checks = {check.uid: check for check in snapshot.health_checks}
    for step in steps:
        check = checks.get(step.uid)
        # Before v1.9 there is no such condition.
        condition = check.condition("Paused") if check else None
        if check is None or PAUSED_ANNOTATION not in check.annotations or (condition and not condition.true):
            return f"{step} to show as paused"
    if frozen := remediation.frozen_marks(snapshot, steps):
        raise NoEffect(frozen)
    return ""


PAUSE = Fix(
    id="pause-health-check",
    pattern="remediation-loop",
    title="Pause the MachineHealthCheck",
    risk="A Machine that really fails is not replaced until you undo this.",
    needs=(MANAGEMENT,),
    rights=(Right(MANAGEMENT, "patch", "machinehealthchecks", "cluster.x-k8s.io", OWN_NAMESPACE),),
    options=("pool",),
    plan=plan,
    success="The health check marks no more Machines. Undo this when the new Machines are Ready.",
    temporary=remediation.PAUSE,
    undo_title="Resume the MachineHealthCheck",
    undo_risk="Its timeouts ran on during the pause, so it marks every overdue Machine at once.",
    undo=remediation.on_resume,
)
