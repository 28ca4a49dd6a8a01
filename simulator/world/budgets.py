"""What a disruption budget allows, as the disruption controller and the eviction API work it out."""

from typing import NamedTuple

from simulator.world.cluster import Cluster
from simulator.world.parts import Budget, Pod


class Allowance(NamedTuple):
    expected: int
    healthy: int
    needed: int

    @property
    def disruptions(self) -> int:
        return max(0, self.healthy - self.needed)


def allowance(cluster: Cluster, budget: Budget) -> Allowance:
    expected, rule = budget.app.replicas, budget.rule
    healthy = sum(_is_healthy(pod) for pod in cluster.pods if pod.app is budget.app)
    if "maxUnavailable" in rule:
        return Allowance(expected, healthy, max(0, expected - _pods(rule["maxUnavailable"], expected)))
    return Allowance(expected, healthy, _pods(rule.get("minAvailable", 0), expected))


def refusal(cluster: Cluster, pod: Pod) -> str:
    """Why the pod may not be evicted now, in the API server's words. Empty if it may."""
    budget = next((budget for budget in cluster.budgets if budget.app is pod.app), None)
    if budget is None or pod.evicted or pod.ready_since is None:
        return ""
    counts = allowance(cluster, budget)
    always = budget.rule.get("unhealthyPodEvictionPolicy") == "AlwaysAllow"
    if counts.disruptions if _is_healthy(pod) else always or counts.healthy >= counts.needed:
        return ""
    return f"The disruption budget {pod.app.name} needs {counts.needed} healthy pods and has {counts.healthy} currently"


def _is_healthy(pod: Pod) -> bool:
    return pod.ready and not pod.evicted and not pod.machine.silent


def _pods(amount: int | str, expected: int) -> int:
    """A percentage is rounded up."""
    return amount if isinstance(amount, int) else -(-int(amount.rstrip("%")) * expected // 100)
