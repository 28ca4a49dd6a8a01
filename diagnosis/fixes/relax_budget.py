"""The smallest change to a disruption budget that lets one more pod be evicted."""

from diagnosis.fixes import budgets
from diagnosis.fixes.budgets import BlockingBudget, is_amount
from diagnosis.fixes.marking import refuse_if_marked
from diagnosis.fixes.plan import Fix, FixContext, FixPlan, Refusal, Temporary
from diagnosis.fixes.workloads import helm_upgrade
from diagnosis.model.field_change import Change
from diagnosis.model.findings import Finding
from diagnosis.model.rights import Right
from diagnosis.model.sources import WORKLOAD
from diagnosis.text.format import count, listed

POLICY = ("spec", "unhealthyPodEvictionPolicy")


def plan(context: FixContext, finding: Finding) -> FixPlan:
    refuse_if_marked(context, budgets.named_budget(context, finding))
    budget = budgets.blocking_budget(context, finding)
    budgets.refuse_if_kept(budget)
    budgets.refuse_unless_settled(budget)
    # While the budget is met, Kubernetes evicts an unready pod without being asked to.
    unready = [pod.name for pod in budget.pods if not pod.ready]
    change, risk = _for_unready(budget, unready) if unready else _for_one_pod(budget)
    return FixPlan(
        writes=(budget.patch(change, undoable=True),),
        risk=f"{risk} An eviction cannot be undone.",
        notes={"Reverts": helm_upgrade(budget)},
        outcome="unblocked",
        unsupported="This API server drops unhealthyPodEvictionPolicy, which needs Kubernetes 1.27. "
        "Ask the workload's owner to repair or delete the pod that is not Ready.",
        awaited=lambda later: budgets.evictable(later, budget.pods),
    )


def _for_unready(budget: BlockingBudget, names: list[str]) -> tuple[Change, str]:
    change = budget.change(POLICY, "AlwaysAllow")
    if change.is_guard:
        raise Refusal(f"{budget} already lets unready pods go, so it does not block {listed(names)}.")
    return change, f"Pods that are not Ready, such as {names[0]}, can be evicted. Ready pods stay protected."


def _for_one_pod(budget: BlockingBudget) -> tuple[Change, str]:
    budgets.refuse_if_others_unready(budget)
    if budget.needed(budget.expected) < budget.healthy:
        raise Refusal(
            f"{budget.with_rule} allows an eviction as soon as the last one has finished. Wait for the drain."
        )
    left = budget.healthy - 1
    change = budget.change(("spec", budget.field), left if budget.field == "minAvailable" else 1)
    if not left:
        return change, "An outage: the application's only pod stops until it starts on another node."
    return change, f"The application runs on {count(left, 'pod')}, not {budget.healthy}, while one moves."


def _is_relaxing(change: Change) -> bool:
    if change.path == POLICY:
        return change.before in (None, "IfHealthyBudget") and change.after == "AlwaysAllow"
    if not (is_amount(change.before) and type(change.after) is int):
        return False
    if change.path == ("spec", "maxUnavailable"):
        return change.before in (0, "0%") and change.after == 1
    return change.path == ("spec", "minAvailable") and (
        isinstance(change.before, str) or change.before > change.after
    )


RELAX = Fix(
    id="relax-budget",
    pattern="drain-blocked",
    title="Relax the disruption budget by one pod",
    risk="The application loses a pod while it moves. With one replica, that is an outage.",
    needs=(WORKLOAD,),
    rights=(Right(WORKLOAD, "patch", "poddisruptionbudgets", "policy"),),
    options=("machine",),
    plan=plan,
    success="The budget lets the drain evict the pod. Undo this when the rollout has finished.",
    disruptive=True,
    temporary=Temporary(WORKLOAD, ("poddisruptionbudgets.policy",), _is_relaxing),
    undo_title="Restore the disruption budget",
    undo_risk="If the rollout has not finished, the budget blocks the next drain again.",
)
