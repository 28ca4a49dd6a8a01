"""Disruption budgets that would refuse a drain."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.model.findings import Evidence
from diagnosis.model.grouping import grouped
from diagnosis.model.meta import Kind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.workload import Budget, Pod
from diagnosis.preflight.context import CheckContext, check, describe_in_workload
from diagnosis.rollout.drain import DrainBehavior, is_evicted, treatment
from diagnosis.text.format import count, listed


@check("disruption budgets", 100)
def budgets(context: CheckContext) -> str:
    snapshot = context.snapshot
    context.sees(Kind.BUDGET, "Disruption budgets")
    if snapshot.budgets:
        context.sees(Kind.POD, "The pods that the budgets select")
    others = []
    for budget in snapshot.budgets:
        pods = covered_pods(snapshot, budget)
        evicted = [pod for pod in pods if _must_be_evicted(snapshot, pod)]
        # With none of its pods loaded, the budget's own count stands.
        if budget.allowed == 0 and (evicted or (not pods and budget.expected > 0)):
            _allows_none(context, budget, evicted)
        else:
            others.append((budget, evicted))
    covering = grouped((f"{pod.namespace}/{pod.name}", budget) for budget, pods in others for pod in pods)
    # Each set of budgets that select the same pod is told once, with one such pod.
    shared = {tuple(map(_subject, found)): pod for pod, found in covering.items() if len(found) > 1}
    for pod in shared.values():
        _overlap(context, pod, covering[pod])
    if names := listed(_awaited_pods(snapshot)):
        context.warn(f"A drain would not evict {names}, but wait without a limit for each to complete.")
    return f"{count(len(snapshot.budgets), 'budget')} read, and none would block a drain."


def _awaited_pods(snapshot: Snapshot) -> Iterator[str]:
    for machine in snapshot.machines:
        if machine.node_name and not machine.drain_timeout:
            for pod in snapshot.pods.on_node(machine.node_name):
                if treatment(snapshot, pod) is DrainBehavior.WAIT_COMPLETED:
                    yield f"{pod.namespace}/{pod.name}"


def covered_pods(snapshot: Snapshot, budget: Budget) -> list[Pod]:
    return list(filter(budget.covers, snapshot.pods.in_namespace(budget.namespace)))


def _must_be_evicted(snapshot: Snapshot, pod: Pod) -> bool:
    """No budget protects a pod that does not run, and a drain with a timeout stops waiting."""
    if not is_evicted(snapshot, pod) or pod.delete_by or (pod.phase == "Pending" and not pod.node):
        return False
    machine = snapshot.machine(pod.node)
    return not (machine and (machine.drain_timeout or timedelta()) > timedelta())


def _subject(budget: Budget) -> str:
    return f"PodDisruptionBudget/{budget.namespace}/{budget.name}"


def _allows_none(context: CheckContext, budget: Budget, pods: list[Pod]) -> None:
    snapshot = context.snapshot
    # A budget that is only short of a healthy pod may recover before the drain reaches it.
    for_good = budget.healthy >= budget.expected
    where = f" of {listed(pod.node for pod in pods if pod.node)}" if any(pod.node for pod in pods) else ""
    context.risk(
        "drain-blocked",
        _subject(budget),
        f"The PodDisruptionBudget {budget.namespace}/{budget.name} allows no disruption, "
        f"so it would block the drain{where}.",
        "Ask its owner to add a replica or relax the budget."
        if for_good
        else "Fix the unhealthy pods that it selects first.",
        f"0 disruptions allowed: needs {budget.needed} healthy, has {budget.healthy} of {budget.expected}",
        *(Evidence(pod.ref, f"{pod.status} on {pod.node}") for pod in pods[:3]),
        certain=for_good,
        since=next((c.since for c in budget.conditions_of("DisruptionAllowed") if c.false), None),
        commands=[describe_in_workload(budget)],
        machines=dict.fromkeys(machine.name for pod in pods if (machine := snapshot.machine(pod.node))),
    )


def _overlap(context: CheckContext, pod: str, found: list[Budget]) -> None:
    context.risk(
        "drain-blocked",
        _subject(found[0]),
        f"{count(len(found), 'budget')} ({listed(budget.name for budget in found)}) select the pod {pod}. "
        "Kubernetes refuses to evict a pod that has more than one budget.",
        "Ask their owner to narrow the selectors, so that each pod has one budget.",
        *(Evidence(_subject(budget), f"selects {pod}") for budget in found),
        certain=True,
        commands=map(describe_in_workload, found),
    )
