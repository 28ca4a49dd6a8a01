"""Which pods a Machine's drain removes from its Node."""

from diagnosis.model.snapshot import Snapshot
from diagnosis.model.workload import Pod

DRAIN_LABEL = "cluster.x-k8s.io/drain"
EXCLUDE_FROM_DRAIN = "machine.cluster.x-k8s.io/exclude-node-draining"


def is_bound_to_node(pod: Pod) -> bool:
    """A DaemonSet's pod or a static pod, which cannot move to another Node."""
    return pod.owner is not None and pod.owner.kind in ("DaemonSet", "Node")


def is_evicted(snapshot: Snapshot, pod: Pod) -> bool:
    """Whether a drain of its Node evicts the pod and waits until it is gone."""
    if is_bound_to_node(pod) or pod.labels.get(DRAIN_LABEL) == "skip":
        return False
    machine = snapshot.machine(pod.node)
    if machine and EXCLUDE_FROM_DRAIN in machine.annotations:
        return False
    return pod.delete_by is not None or pod.phase not in ("Succeeded", "Failed")
