"""Decides which kinds a dump lists completely. Only for those does absence prove anything.

A dump seldom says how it was asked for, so its objects are checked against each other.
"""

from collections.abc import Collection

from collectors.saved.dumps import Item, models
from collectors.saved.kinds import GroupKind
from collectors.wire.codecs import api_of
from diagnosis.model.grouping import grouped
from diagnosis.model.management import Machine
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.workload import STATIC_PODS, DaemonSet, Pod

_NODE, _POD = ("", "Node"), ("", "Pod")
_CLUSTER, _MACHINE = ("cluster.x-k8s.io", "Cluster"), ("cluster.x-k8s.io", "Machine")


def complete_management_kinds(found: list[Item], snapshots: Collection[Snapshot]) -> set[GroupKind]:
    """People save these by namespace or by cluster, which is complete for those clusters."""
    kinds = {
        (item.group, item.kind)
        for item in found
        # One TKr that was asked for by name says nothing of the others.
        if not item.output.paged
        and api_of(item.group, item.kind)
        and (item.model.namespace or (item.output.is_list and not item.output.selective))
    }
    if not all(snapshot.cluster for snapshot in snapshots):
        kinds.discard(_CLUSTER)
    if not all(map(_has_its_machines, snapshots)):
        kinds.discard(_MACHINE)
    return kinds


def complete_workload_kinds(found: list[Item], snapshot: Snapshot | None) -> set[GroupKind]:
    by_kind = grouped(((item.group, item.kind), item) for item in found if not item.output.selective)
    machines = snapshot.machines if snapshot else ()
    complete = {kind for kind, listed in by_kind.items() if _is_complete(kind, listed, machines)}
    running = {daemon_set.namespace for daemon_set in models(found, DaemonSet) if daemon_set.current}
    if not running <= {pod.namespace for pod in models(found, Pod)}:
        complete.discard(_POD)
    return complete


def _is_complete(kind: GroupKind, found: list[Item], machines: Collection[Machine]) -> bool:
    in_a_list = any(item.output.is_list for item in found)
    namespaces = {item.model.namespace for item in found}
    if kind == _NODE:
        expected = {machine.node_name for machine in machines if _should_have_node(machine)}
        return expected <= {item.model.name for item in found} if expected else in_a_list
    if kind == _POD:
        return _has_static_pods(models(found, Pod))
    if namespaces == {""}:
        return in_a_list
    everywhere = any(item.output.all_namespaces for item in found)
    # What we read of DaemonSets is in kube-system.
    return everywhere or (
        in_a_list and (len(namespaces) > 1 or (kind[1] == "DaemonSet" and "kube-system" in namespaces))
    )


def has_all_machines(snapshot: Snapshot) -> bool:
    has_nodes = any(machine.node_name for machine in snapshot.machines)
    return snapshot.control_plane is not None and has_nodes and _has_its_machines(snapshot)


def _has_its_machines(snapshot: Snapshot) -> bool:
    """One fewer than the owners count is no gap: the dump may have caught a Machine as it left."""
    # A MachinePool need not have Machines.
    owners = (snapshot.control_plane, *snapshot.machine_deployments)
    counted = sum(owner.replicas or 0 for owner in owners if owner)
    return len(snapshot.machines) >= max(counted - 1, min(counted, 2))


def _should_have_node(machine: Machine) -> bool:
    troubled = any(not condition.true for condition in machine.conditions_of("NodeHealthy", "NodeReady"))
    return bool(machine.node_name) and not machine.deleting_since and not troubled


def _has_static_pods(pods: Collection[Pod]) -> bool:
    """Several components show that kube-system was listed, and not picked from by name or label."""
    names = [pod.name for pod in pods if pod.namespace == "kube-system"]
    return sum(any(name.startswith(f"{component}-") for name in names) for component in STATIC_PODS) >= 2
