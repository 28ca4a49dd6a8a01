"""What a disruption budget allows, as the disruption controller and the eviction API work it out."""

from simulator.world.cluster import Cluster
from simulator.world.parts import App, Pod


def allowance(cluster: Cluster, app: App) -> tuple[int, int]:
    """How many of its pods are healthy, and how many must be."""
    expected, rule = app.replicas, app.budget or {}
    healthy = sum(pod.serving for pod in cluster.pods_of(app))
    if "maxUnavailable" in rule:
        return healthy, max(0, expected - _pods(rule["maxUnavailable"], expected))
    return healthy, _pods(rule.get("minAvailable", 0), expected)


def refusal(cluster: Cluster, pod: Pod) -> str:
    """Why the pod may not be evicted now, in the API server's words. Empty if it may."""
    if pod.app.budget is None or pod.evicted or pod.ready_since is None:
        return ""
    healthy, needed = allowance(cluster, pod.app)
    always = pod.app.budget.get("unhealthyPodEvictionPolicy") == "AlwaysAllow"
    if healthy > needed if pod.serving else always or healthy >= needed:
        return ""
    return f"The disruption budget {pod.app.name} needs {needed} healthy pods and has {healthy} currently"


def _pods(amount: int | str, expected: int) -> int:
    """A percentage is rounded up."""
    return amount if isinstance(amount, int) else -(-int(amount.rstrip("%")) * expected // 100)
