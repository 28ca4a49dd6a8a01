"""Moments and mishaps that several scenarios share."""

from diagnosis.model.logs import Stream
from simulator.world.cluster import Cluster
from simulator.world.parts import Machine, Pod, Stage, Why
from simulator.world.rollout import Arrival, Script, Until, minutes, replacement, roll, start_upgrade, surge


def new_control_plane_machine(cluster: Cluster, stage: Stage, *, replaced: int = 0) -> Arrival:
    """Upgrades until a new control plane Machine has reached that stage."""
    yield from start_upgrade(cluster)
    yield from roll(cluster, cluster.control_plane, replaced)
    return (yield from surge(cluster, cluster.control_plane, stage))


def new_worker(cluster: Cluster, stage: Stage) -> Arrival:
    """Upgrades until the first new worker has reached that stage."""
    yield from start_upgrade(cluster)
    yield from roll(cluster, cluster.control_plane)
    return (yield from surge(cluster, cluster.workers[0], stage))


def stuck(length: float) -> Script:
    """Stalls for good, as if for so many minutes already."""
    yield minutes(length)
    yield Until(lambda: False)


def successor(cluster: Cluster, machine: Machine, stage: Stage) -> Arrival:
    """Waits until a user has it replaced, and until its successor has reached that stage."""
    yield from replacement(cluster, machine)
    # A learner with no name is matched to no Machine, so nothing removes it and no other can join.
    if machine.learner:
        cluster.stale_members.append(machine.address)
        yield minutes(6)
        yield Until(lambda: not cluster.stale_members)
    return (yield from surge(cluster, machine.pool, stage))


def lose_endpoint(cluster: Cluster, cause: str) -> None:
    cluster.endpoint_up = False
    cut_off(cluster, f"dial tcp {cluster.endpoint}:6443: {cause}")


def cut_off(cluster: Cluster, error: str) -> None:
    request = f'Get "https://{cluster.endpoint}:6443/api/v1/nodes?timeout=10s"'
    cluster.cut_off = (cluster.now, f"{request}: {error}")


def crash(cluster: Cluster, pod: Pod) -> None:
    container, place = pod.app.name, f"{pod.name}_{pod.app.namespace}({cluster.uid('Pod', pod.name)})"
    message = f"back-off 5m0s restarting failed container={container} pod={place}"
    pod.waiting, pod.restarts = Why("CrashLoopBackOff", message), 7
    back_off = Why("BackOff", f"Back-off restarting failed container {container} in pod {place}")
    cluster.event("Pod", pod.name, back_off, warning=True, namespace=pod.app.namespace)
    log_pod_failure(cluster, pod.machine, container, pod.waiting)


def log_pod_failure(cluster: Cluster, machine: Machine, container: str, why: Why) -> None:
    message = why.message.replace('"', '\\\\\\"')
    error = f'failed to \\"StartContainer\\" for \\"{container}\\" with {why.reason}: \\"{message}\\"'
    line = f'E<klog> pod_workers.go:1301] "Error syncing pod, skipping" err="{error}"'
    cluster.log(machine, line, stream=Stream.KUBELET)
