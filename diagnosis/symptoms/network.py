"""Nodes that have no pod network."""

from diagnosis.model.snapshot import Snapshot
from diagnosis.model.workload import CNI_NAMES, Pod
from diagnosis.rollout.machines import lacks_network
from diagnosis.rollout.nodes import Host, hosts


def unnetworked(snapshot: Snapshot) -> list[Host]:
    found = (
        host for host in hosts(snapshot) if host.ready and host.ready.false and lacks_network(host.ready)
    )
    return [host for host in found if not (host.machine and host.machine.is_deleting)]


def cni_pod(snapshot: Snapshot, node: str) -> Pod | None:
    pods = snapshot.pods.on_node(node) if node else ()
    return next((pod for pod in pods if pod.name.startswith(CNI_NAMES) and "operator" not in pod.name), None)
