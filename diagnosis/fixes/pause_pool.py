"""Stops a worker rollout from replacing any more good Machines."""

from diagnosis.fixes.actions import Fetched
from diagnosis.fixes.choosing import pools_of
from diagnosis.fixes.plan import Choice, ChoiceNeeded, Fix, FixContext, FixPlan, Refusal, Temporary
from diagnosis.model.field_change import Change
from diagnosis.model.findings import Finding
from diagnosis.model.management import Machine, MachineDeployment
from diagnosis.model.marks import marks_on
from diagnosis.model.meta import Kind
from diagnosis.model.rights import OWN_NAMESPACE, Right
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT
from diagnosis.rollout.controllers import pauses
from diagnosis.rollout.readiness import is_ready
from diagnosis.text.format import count, listed

SPEC_PAUSED = ("spec", "paused")


def plan(context: FixContext, finding: Finding) -> FixPlan:
    context.require(Kind.MACHINE_DEPLOYMENT, Kind.MACHINE_SET, Kind.MACHINE)
    snapshot, pool = context.snapshot, _picked(context, finding)
    if pauses(pool):
        origin = "".join(f", {mark.origin}" for mark in marks_on(pool)[:1])
        raise Refusal(f"{pool.ref} is already paused{origin}.")
    old = _old_machines(snapshot, pool)
    _refuse_to_strand(snapshot, pool, old)
    current = context.get(pool)
    pausing = current.change(SPEC_PAUSED, True)
    if pausing.is_guard:
        raise Refusal(f"{pool.ref} is already paused.")
    by_class = snapshot.cluster and snapshot.cluster.topology_version
    return FixPlan(
        writes=(current.patch(pausing, undoable=True),),
        risk=f"The upgrade stops until you undo this, with {count(len(old), 'old Machine')} in {pool.pool_name}. "
        "An old Machine that fails meanwhile is not replaced.",
        notes={
            "Limits": "New Machines that exist stay, and a health check still replaces them.",
            "Note": "Pools that come later in the Cluster's topology wait for this one." if by_class else "",
        },
        awaited=lambda later: _awaited(later.snapshot, current),
        outcome="paused",
    )


def _picked(context: FixContext, finding: Finding) -> MachineDeployment:
    snapshot = context.snapshot
    pools = pools_of(snapshot, finding, context.request.pool)
    if not pools:
        raise Refusal(
            "This finding is not about a MachineDeployment. A control plane is never paused, since a Machine "
            "that it is deleting would hang."
        )
    if len(pools) > 1:
        details = ((pool, count(len(_old_machines(snapshot, pool)), "old Machine")) for pool in pools)
        choices = (Choice(pool.pool_name, detail, option="pool") for pool, detail in details)
        raise ChoiceNeeded("Choose the pool to pause.", choices)
    return pools[0]


def _old_machines(snapshot: Snapshot, pool: MachineDeployment) -> list[Machine]:
    current = snapshot.current_set(pool.name)
    machines = (machine for machine in snapshot.machines if machine.deployment == pool.name)
    return [machine for machine in machines if current and machine.machine_set != current.name]


def _refuse_to_strand(snapshot: Snapshot, pool: MachineDeployment, old: list[Machine]) -> None:
    if not old:
        raise Refusal(f"{pool.pool_name} has no old Machine left, so a pause would protect nothing.")
    if pool.on_delete:
        raise Refusal(
            f"{pool.pool_name} has the OnDelete strategy, so its rollout does not spread by itself."
        )
    new = snapshot.current_set(pool.name)
    if new and new.desired is not None and pool.desired is not None and new.desired >= pool.desired:
        raise Refusal(
            f"{pool.pool_name} has asked for all its new Machines. Cluster API deletes the old ones when those "
            "are available, also in a paused pool, so a pause would protect nothing."
        )
    if leaving := [machine.name for machine in old if machine.is_deleting]:
        raise Refusal(
            f"{listed(leaving)} is being deleted. A pause now could leave the pool without its replacement. "
            "Try again when it is gone."
        )
    if failing := [m.name for m in old if m.unhealthy_mark or not is_ready(snapshot, m)]:
        raise Refusal(
            f"The old Machine {listed(failing)} is unhealthy. An old MachineSet remediates nothing, so only the "
            "rollout can replace it, and a pause would leave it as it is."
        )


def _awaited(snapshot: Snapshot, written: Fetched) -> str:
    """Its Paused condition does not reflect this field."""
    paused = any(pool.uid == written.uid and pool.paused for pool in snapshot.machine_deployments)
    return "" if paused else f"{written} to show as paused"


def _is_pause(change: Change) -> bool:
    was_running = change.before is None or change.before is False
    return change.path == SPEC_PAUSED and was_running and change.after is True


PAUSE = Fix(
    id="pause-pool",
    pattern="remediation-loop",
    title="Pause the pool's rollout",
    risk="The upgrade stops, for later pools too, until you undo this.",
    needs=(MANAGEMENT,),
    rights=(Right(MANAGEMENT, "patch", "machinedeployments", "cluster.x-k8s.io", OWN_NAMESPACE),),
    options=("pool",),
    plan=plan,
    success="No more old Machines of this pool are replaced. Correct the cause, then undo this.",
    temporary=Temporary(MANAGEMENT, ("machinedeployments.cluster.x-k8s.io",), _is_pause),
    undo_title="Resume the pool's rollout",
    undo_risk="The rollout continues at once. If the cause is still there, new Machines fail as before.",
)
