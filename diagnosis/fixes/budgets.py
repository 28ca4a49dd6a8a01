"""The disruption budget that blocks a drain, read afresh, and the proof that it no longer does."""

import re
from dataclasses import dataclass
from math import ceil
from typing import Any

from diagnosis.fixes.actions import Eviction, Fetched, Target
from diagnosis.fixes.plan import FixContext, Refusal
from diagnosis.fixes.workloads import keepers
from diagnosis.model.findings import Finding
from diagnosis.model.meta import Kind, share_of
from diagnosis.model.sources import WORKLOAD
from diagnosis.model.workload import Pod
from diagnosis.text.format import brief, count, listed


@dataclass(frozen=True)
class BlockingBudget(Fetched):
    # Those whose eviction it refuses.
    pods: tuple[Pod, ...]

    @property
    def healthy(self) -> int:
        return int(self.at("status", "currentHealthy") or 0)

    @property
    def expected(self) -> int:
        return int(self.at("status", "expectedPods") or 0)

    @property
    def field(self) -> str:
        return "minAvailable" if self.at("spec", "maxUnavailable") is None else "maxUnavailable"

    @property
    def amount(self) -> Any:
        return self.at("spec", self.field)

    @property
    def with_rule(self) -> str:
        return f"{self} ({self.field}: {self.amount})"

    def needed(self, expected: int) -> int:
        """How many healthy pods it demands, of that many. Kubernetes rounds a percentage up."""
        pods = ceil(share_of(self.amount, expected))
        return pods if self.field == "minAvailable" else max(expected - pods, 0)


def is_amount(value: object) -> bool:
    if isinstance(value, str):
        return re.fullmatch(r"(100|[0-9]{1,2})%", value) is not None
    return type(value) is int and 0 <= value < 2**31


def named_budget(context: FixContext, finding: Finding) -> Fetched:
    links = [link for link in finding.blockers if link.kind == "PodDisruptionBudget"]
    if not links:
        raise Refusal(f"The finding does not name a disruption budget. {finding.advice}".strip())
    return context.get(Target(WORKLOAD, "policy/v1", links[0].kind, links[0].namespace, links[0].name))


def blocking_budget(context: FixContext, finding: Finding) -> BlockingBudget:
    context.require(Kind.POD, Kind.BUDGET)
    snapshot, named = context.snapshot, named_budget(context, finding)
    found = (snapshot.pods.get(link.namespace, link.name) for link in finding.blockers if link.kind == "Pod")
    pods = tuple(pod for pod in found if pod and not pod.delete_by)
    if not pods:
        raise Refusal(f"The pods that {named} protected have left the node. There is nothing to change.")
    for pod in pods:
        selecting = [budget.name for budget in snapshot.budgets if budget.covers(pod)]
        if len(selecting) > 1:
            raise Refusal(
                f"The budgets {listed(selecting)} each select {pod.name}. Kubernetes refuses to evict such a pod, "
                "whatever they allow. Ask their owner to change the selectors so that only one matches."
            )
    return BlockingBudget(named.target, named.document, pods)


def refuse_unless_settled(budget: BlockingBudget) -> None:
    status = budget.document.get("status") or {}
    generation = budget.at("metadata", "generation") or 0
    if status.get("observedGeneration", generation) < generation:
        raise Refusal(f"The status of {budget} is out of date. Try again in a moment.")
    if not budget.expected or not is_amount(budget.amount):
        raise Refusal(f"Kubernetes cannot count the pods of {budget}. Read its conditions and events.")
    if status.get("disruptionsAllowed"):
        raise Refusal(f"{budget} allows an eviction now. The drain tries again every 20 seconds.")


def refuse_if_others_unready(budget: BlockingBudget) -> None:
    if budget.healthy < budget.expected:
        raise Refusal(
            f"Only {budget.healthy} of {count(budget.expected, 'pod')} under {budget} are healthy, so the "
            "budget is protecting the application. Find out why the others are not Ready."
        )


def refuse_if_kept(item: Fetched) -> None:
    if found := keepers(item):
        raise Refusal(
            f"{item} is managed by {listed(found)}, which would put it back. Make the change there."
        )


def evictable(context: FixContext, blocked: tuple[Pod, ...]) -> str:
    """A dry-run eviction runs admission and the budget's check, and stores nothing. The drain may come first."""
    if Kind.POD not in context.snapshot.complete:
        return "a fresh list of pods"
    for pod in blocked:
        now = context.snapshot.pods.get(pod.namespace, pod.name)
        if now is None or now.uid != pod.uid or now.delete_by:
            return ""
    refusal = ""
    for pod in blocked:
        reply = context.peek(Eviction(Target(WORKLOAD, "v1", "Pod", pod.namespace, pod.name)))
        if reply and reply["status"] in (200, 201, 404):
            return ""
        if reply is None or reply["status"] == 403:
            return f"the drain to evict {pod.name} (a dry-run eviction is not possible)"
        refusal = f"a dry-run eviction of {pod.name} to pass ({brief(reply['message'])})"
    return refusal
