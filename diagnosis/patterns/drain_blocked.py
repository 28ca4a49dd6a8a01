"""A disruption budget, or something else, blocks the eviction of a pod during a drain."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.meta import Kind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.trace import ObjectLink
from diagnosis.model.workload import Budget, Pod
from diagnosis.rollout.stages.stage import StageKind
from diagnosis.symptoms.drains import (
    UNNAMED_BUDGET,
    BlockingPod,
    Stuck,
    blocking_pods,
    budget_for,
    has_evicted_pods,
    just_freed,
    stuck_at,
)
from diagnosis.text.format import brief, listed

ADVICE = "Add a healthy replica, or relax the budget until the upgrade is done. Tell the workload's owner."
_BUILT_IN_OWNERS = ("ReplicaSet", "Deployment", "StatefulSet", "ReplicationController", "Job")
RELAX = "relax-budget"
CAUTION = "Do not delete the node or its VM: the workload that the budget protects would stop."


@Pattern(
    group="Leaving",
    grace=timedelta(minutes=6),
    rank=40,
    explains_locally=("control-plane-pod-crashing", "remediation-blocked"),
    fixes=("add-replica", RELAX),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """Newer controllers name the budget. For older ones, stallwatch looks for a budget that allows no
    disruption and selects a pod on the node. A short delay by a budget is normal.
    """
    by_budget: defaultdict[tuple[str, str], list[tuple[Stuck, BlockingPod]]] = defaultdict(list)
    unexplained: list[tuple[Stuck, list[BlockingPod]]] = []
    for stuck in stuck_at(case, StageKind.DRAIN):
        pods = blocking_pods(case, stuck.machine)
        for blocker in pods:
            if blocker.budget:
                by_budget[blocker.namespace, _budget_name(case, blocker)].append((stuck, blocker))
        if not any(blocker.budget for blocker in pods) and not has_evicted_pods(case, stuck.machine):
            unexplained.append((stuck, pods))
    for (namespace, name), blocked in by_budget.items():
        yield _by_budget(case, namespace, name, blocked)
    in_view = {Kind.POD, Kind.BUDGET} <= case.snapshot.complete
    if in_view and just_freed(case, "drain-blocked", "pods-stuck-terminating"):
        unexplained = [(stuck, refused) for stuck, refused in unexplained if refused]
    if unexplained:
        yield _for_another_reason(case, unexplained)


def _budget_name(case: PatternContext, blocker: BlockingPod) -> str:
    if blocker.budget != UNNAMED_BUDGET:
        return blocker.budget
    pod = case.snapshot.pods.get(blocker.namespace, blocker.pod)
    budget = budget_for(case.snapshot, pod) if pod else None
    return budget.name if budget else ""


def _by_budget(
    case: PatternContext, namespace: str, name: str, blocked: list[tuple[Stuck, BlockingPod]]
) -> Finding:
    first = min((stuck for stuck, _ in blocked), key=lambda stuck: stuck.since)
    machines = list(dict.fromkeys(stuck.machine.name for stuck, _ in blocked))
    pods = listed(f"{namespace}/{blocker.pod}" for _, blocker in blocked)
    subject = f"PodDisruptionBudget/{namespace}/{name}" if name else first.machine.ref
    budget = next((b for b in case.snapshot.budgets if (b.namespace, b.name) == (namespace, name)), None)
    evidence = []
    if budget:
        counts = f"{budget.healthy} healthy, {budget.needed} needed"
        evidence.append(Evidence(subject, f"allows {budget.allowed or 0} disruptions: {counts}"))
    advice, fixes = _remedy(case.snapshot, budget, case.snapshot.pods.get(namespace, blocked[0][1].pod))
    node = case.snapshot.node_of(first.machine)
    silent = ""
    if node and (told := node.condition("Ready")) and not (told.true or told.false):
        silent = f" Its Node is unreachable: {brief(told.message or told.reason)}."
        advice = (
            "Find out whether the node's VM runs, and start it if you can. If it is lost, relax the budget."
        )
        evidence.append(Evidence.of_condition(node, told))
    the_budget = [ObjectLink("PodDisruptionBudget", name, namespace, "policy", workload=True)] if name else []
    who = f"The disruption budget {namespace}/{name}" if name else "A disruption budget"
    return case.finding(
        subject,
        first.since,
        f"{who} blocks the eviction of {pods}, so {listed(machines)} cannot drain.{silent}{first.outlook}",
        confirmed=True,
        blocking=any(stuck.blocking for stuck, _ in blocked),
        advice=advice,
        caution=CAUTION,
        evidence=[*evidence, *(item for stuck, _ in blocked for item in stuck.evidence)],
        commands=[
            kubectl.on_workload("-n", namespace, "describe", "pdb", *filter(None, [name])),
            kubectl.on_workload("-n", namespace, "get", "pods", "-o", "wide"),
        ],
        fixes=fixes if name else (),
        machines=machines,
        blockers=[*the_budget, *(blocker.link for _, blocker in blocked)],
    )


def _remedy(snapshot: Snapshot, budget: Budget | None, pod: Pod | None) -> tuple[str, tuple[str, ...]]:
    """The advice and the fixes that can help this budget."""
    covering = [b.name for b in snapshot.budgets if pod and b.covers(pod)]
    if len(covering) > 1:
        return (
            f"The budgets {listed(covering)} each select this pod, so it can never be evicted. Keep one.",
            (),
        )
    custom = pod.owner if pod and pod.owner and pod.owner.kind not in _BUILT_IN_OWNERS else None
    if operator := (budget.owner if budget else None) or custom:
        return (
            f"An operator manages this pod, through {operator}. Its budget usually protects the last copy of some "
            "data, or a primary. Read the operator's status, and let it move that first."
        ), ()
    if pod and not pod.ready and pod.ready_since:
        return "The pod is not Ready. Repair it, or let the budget release pods that are not Ready.", (RELAX,)
    if budget and budget.healthy < budget.expected:
        return (
            "Other pods under this budget are not Ready, so it protects the application. Repair those first.",
            (),
        )
    if budget and (budget.max_unavailable in ("0", "0%") or budget.min_available == "100%"):
        return (
            "This budget allows no eviction, with any number of replicas. Relax it until the upgrade is done.",
            (RELAX,),
        )
    if pod and pod.owner and pod.owner.kind == "StatefulSet":
        return (
            "Ask the StatefulSet's owner to add a member, or relax the budget until the upgrade is done.",
            (RELAX,),
        )
    return ADVICE, detect.fixes


def _for_another_reason(case: PatternContext, drains: list[tuple[Stuck, list[BlockingPod]]]) -> Finding:
    first, refused = drains[0]
    machines = [stuck.machine.name for stuck, _ in drains]
    unseen = not {Kind.POD, Kind.BUDGET} <= case.snapshot.complete
    refused = sorted(refused, key=lambda pod: pod.is_awaited)
    on_purpose = bool(refused) and refused[0].is_awaited
    if on_purpose:
        cause = f"it waits for {refused[0].namespace}/{refused[0].pod} to complete, and will not evict it"
    elif refused:
        cause = f"the eviction of {refused[0].namespace}/{refused[0].pod} fails: {refused[0].reason[:200]}"
    else:
        cause = (
            "a disruption budget is the usual cause" if unseen else "no budget or terminating pod explains it"
        )
    on_node = f"--field-selector=spec.nodeName={first.machine.node_name}"
    return case.finding(
        first.machine.ref,
        first.since,
        f"{listed(machines)} cannot finish draining: {cause.rstrip('.')}.{first.outlook}",
        confirmed=bool(refused),
        blocking=not on_purpose and any(stuck.blocking for stuck, _ in drains),
        advice="The pod's drain label, or a MachineDrainRule, asks for this. Ask its owner when it will end."
        if on_purpose
        else "Find the pods that are still on the node, and what blocks their eviction.",
        caution="Do not delete the node or its VM while pods still run there.",
        evidence=[item for stuck, _ in drains for item in stuck.evidence],
        unchecked=["The workload cluster's pods and disruption budgets."] if unseen and not refused else [],
        commands=[
            kubectl.on_workload("get", "pods", "-A", on_node),
            kubectl.on_workload("get", "pdb", "-A"),
        ],
        machines=machines,
        blockers=[pod.link for pod in refused],
    )
