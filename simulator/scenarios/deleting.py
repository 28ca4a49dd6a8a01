"""An old Machine that cannot be deleted."""

from simulator.objects.workload import persistent_volume, volume_attachment
from simulator.scenarios.common import new_control_plane_machine, new_worker, stuck
from simulator.scenarios.registry import TKGM, VKS, scenario
from simulator.world.cluster import Cluster
from simulator.world.parts import App, Object, Stage, Why
from simulator.world.rollout import Script, Until, leave, minutes
from simulator.world.scheduler import application


@scenario()
def drain_blocked(cluster: Cluster) -> Script:
    """A disruption budget needs both replicas of an application, so neither can be evicted."""
    checkout = application("Deployment", cluster.name, "checkout", replicas=2)
    yield from _drain_under(cluster, checkout, {"minAvailable": 2})


@scenario(VKS, of="drain-blocked")
def budget_allows_nothing(cluster: Cluster) -> Script:
    """A database's budget has maxUnavailable 0, so no extra replica can unblock the drain."""
    database = application("StatefulSet", cluster.name, "postgres", replicas=2)
    yield from _drain_under(cluster, database, {"maxUnavailable": 0})


def _drain_under(cluster: Cluster, app: App, budget: Object) -> Script:
    """The rollout itself then waits at each drain, for as long as the budget refuses."""
    app.budget = budget
    cluster.apps.append(app)
    yield from new_worker(cluster, Stage.READY)
    yield from leave(cluster, cluster.machines_of(cluster.workers[0])[0], Stage.DRAINING)
    yield minutes(22)


@scenario(VKS)
def pods_stuck_terminating(cluster: Cluster) -> Script:
    """An evicted pod's finalizer has no controller left to remove it."""
    yield from new_worker(cluster, Stage.READY)
    old = cluster.machines_of(cluster.workers[0])[0]
    cluster.pod("web", old).finalizers.append("mesh.example.com/deregister")
    yield from leave(cluster, old, Stage.DRAINING)
    yield from stuck(21)


@scenario()
def volume_detach_wait(cluster: Cluster) -> Script:
    """A drained worker's VM has shut down, and its volume does not detach."""
    yield from new_worker(cluster, Stage.READY)
    old, volume = cluster.machines_of(cluster.workers[0])[0], cluster.uid("volume")
    old.volumes.append(volume)
    yield from leave(cluster, old, Stage.DETACHING)
    error = f'rpc error: code = Internal desc = failed to detach disk "{volume}": it is in use'
    attachment = volume_attachment(cluster, old, volume, error)
    cluster.extras += attachment, persistent_volume(cluster, volume, "data-postgres-0")
    old.powered_off = old.silent = True
    yield minutes(24)

    def is_out_of_service() -> bool:
        nodes = (n for n in cluster.read_workload("Node") if n["metadata"]["name"] == old.name)
        taints = (taint for node in nodes for taint in node["spec"].get("taints") or ())
        return any(taint["key"] == "node.kubernetes.io/out-of-service" for taint in taints)

    yield Until(is_out_of_service)
    old.volumes.clear()
    cluster.extras.remove(attachment)


@scenario(VKS)
def deletion_hook(cluster: Cluster) -> Script:
    """A backup tool's pre-drain hook is never removed from an old Machine."""
    old = cluster.machines[0]
    old.annotations["pre-drain.delete.hook.machine.cluster.x-k8s.io/backup"] = "etcd-backup-operator"
    yield from new_control_plane_machine(cluster, Stage.READY)
    yield from leave(cluster, old, Stage.DOOMED)
    yield from stuck(19)


@scenario(TKGM)
def infrastructure_not_deleted(cluster: Cluster) -> Script:
    """vCenter refuses to delete a drained worker's VM."""
    yield from new_worker(cluster, Stage.READY)
    old = cluster.machines_of(cluster.workers[0])[0]
    yield from leave(cluster, old, Stage.POWERING_OFF)
    old.vm_error = Why("DeletionFailed", "ServerFaultCode: Permission to perform this operation was denied.")
    yield from stuck(24)
