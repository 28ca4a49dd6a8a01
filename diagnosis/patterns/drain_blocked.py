"""A drain whose evictions are refused."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.meta import Kind
from diagnosis.rollout.machines import DeletionStage
from diagnosis.symptoms.drains import (
    BlockingPod,
    Stuck,
    blocking_pods,
    budget_for,
    has_evicted_pods,
    just_freed,
    stuck_at,
)
from diagnosis.symptoms.messages import MessageRule, from_logs_alone, phrases
from diagnosis.text.format import listed

ADVICE = (
    "Ask the workload's owner to add a healthy replica, or to relax the budget until the upgrade is done."
)
CAUTION = "Do not delete the node or its VM: the workload that the budget protects would stop."
RULES = (
    MessageRule(
        "violate the pod's disruption budget",
        "a disruption budget refuses an eviction",
        passing=True,
    ),
)


def detect(case: PatternContext) -> Iterator[Finding]:
    yield from from_logs_alone(case, RULES, ADVICE)
    by_budget: defaultdict[tuple[str, str], list[tuple[Stuck, BlockingPod]]] = defaultdict(list)
    unexplained: list[tuple[Stuck, list[BlockingPod]]] = []
    for stuck in stuck_at(case, DeletionStage.DRAIN):
        pods = blocking_pods(case, stuck.machine)
        for holdout in pods:
            if holdout.budget:
                by_budget[holdout.namespace, _budget_name(case, holdout)].append((stuck, holdout))
        if not any(h.budget for h in pods) and not has_evicted_pods(case, stuck.machine):
            unexplained.append((stuck, pods))
    for (namespace, name), blocked in by_budget.items():
        yield _by_budget(case, namespace, name, blocked)
    in_view = {Kind.POD, Kind.BUDGET} <= case.snapshot.complete
    if in_view and just_freed(case, "drain-blocked", "pods-stuck-terminating"):
        unexplained = [(stuck, refused) for stuck, refused in unexplained if refused]
    if unexplained:
        yield _for_another_reason(case, unexplained)


def _budget_name(case: PatternContext, holdout: BlockingPod) -> str:
    if holdout.budget != "?":
        return holdout.budget
    pod = case.snapshot.pods.get(holdout.namespace, holdout.pod)
    budget = budget_for(case.snapshot, pod) if pod else None
    return budget.name if budget else ""


def _by_budget(
    case: PatternContext, namespace: str, name: str, blocked: list[tuple[Stuck, BlockingPod]]
) -> Finding:
    first = min((stuck for stuck, _ in blocked), key=lambda stuck: stuck.since)
    machines = list(dict.fromkeys(stuck.machine.name for stuck, _ in blocked))
    pods = listed(f"{namespace}/{holdout.pod}" for _, holdout in blocked)
    subject = f"PodDisruptionBudget/{namespace}/{name}" if name else first.machine.ref
    evidence = [
        Evidence(
            subject,
            f"allows {budget.allowed or 0} disruptions: {budget.healthy} healthy, {budget.needed} needed",
        )
        for budget in case.snapshot.budgets
        if (budget.namespace, budget.name) == (namespace, name)
    ]
    blocker = f"The disruption budget {namespace}/{name}" if name else "A disruption budget"
    return case.finding(
        subject,
        first.since,
        f"{blocker} blocks the eviction of {pods}, so {listed(machines)} cannot drain.{first.outlook}",
        confirmed=True,
        blocking=any(stuck.blocking for stuck, _ in blocked),
        advice=ADVICE,
        caution=CAUTION,
        evidence=[*evidence, *(item for stuck, _ in blocked for item in stuck.evidence)],
        commands=[
            kubectl.on_workload("-n", namespace, "describe", "pdb", *filter(None, [name])),
            kubectl.on_workload("-n", namespace, "get", "pods", "-o", "wide"),
        ],
        machines=machines,
    )


def _for_another_reason(case: PatternContext, drains: list[tuple[Stuck, list[BlockingPod]]]) -> Finding:
    first, refused = drains[0]
    machines = [stuck.machine.name for stuck, _ in drains]
    unseen = not {Kind.POD, Kind.BUDGET} <= case.snapshot.complete
    if refused:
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
        blocking=any(stuck.blocking for stuck, _ in drains),
        advice="Find the pods that are still on the node, and what blocks their eviction.",
        caution="Do not delete the node or its VM while pods still run there.",
        evidence=[item for stuck, _ in drains for item in stuck.evidence],
        unchecked=["The workload cluster's pods and disruption budgets."] if unseen and not refused else [],
        commands=[
            kubectl.on_workload("get", "pods", "-A", on_node),
            kubectl.on_workload("get", "pdb", "-A"),
        ],
        machines=machines,
    )


PATTERN = Pattern(
    id="drain-blocked",
    group="Leaving",
    title="A disruption budget, or something else, blocks the eviction of a pod during a drain",
    explanation="Newer controllers name the budget. For older ones, stallwatch looks for a budget that allows no "
    "disruption and selects a pod on the node. A short delay by a budget is normal.",
    detect=detect,
    grace=timedelta(minutes=6),
    rank=40,
    explains_locally=frozenset({"control-plane-pod-crashing", "remediation-blocked"}),
    phrases=phrases(*RULES),
)
