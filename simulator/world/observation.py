"""What the controllers notice after each step: conditions, and the control plane's preflight checks."""

from collections.abc import Iterator

from diagnosis.model.logs import Stream
from simulator.world import owner_conditions as owners
from simulator.world.cluster import Cluster
from simulator.world.conditions import old
from simulator.world.machine_conditions import COMPONENTS, ETCD_MEMBER, machine_conditions, node_readiness
from simulator.world.node_logs import etcd_retry
from simulator.world.parts import Line, Machine, Pool, Release, Stage, Why

WAITING = "Waiting for control plane to pass preflight checks"


def observe(cluster: Cluster) -> None:
    for machine in cluster.machines:
        cluster.note("Machine", machine.name, machine_conditions(cluster, machine))
        if machine.has_node:
            cluster.note("Node", machine.name, [node_readiness(machine)])
    for pod in cluster.pods:
        ready = old("Ready", "True") if pod.serving else old("Ready", "False", "ContainersNotReady")
        cluster.note("Pod", pod.name, [ready])
    cluster.note("KubeadmControlPlane", cluster.control_plane.name, owners.control_plane(cluster))
    for pool in cluster.workers:
        cluster.note(pool.kind, pool.name, owners.workers(cluster, cluster.machines_of(pool), pool.replicas))
        for release, (name, _) in pool.sets.items():
            machines, desired = members_of_set(cluster, pool, release)
            cluster.note("MachineSet", name, owners.workers(cluster, machines, desired, pool.preflight_error))
    for pool in cluster.pools:
        cluster.note("MachineHealthCheck", pool.name, owners.health_check(cluster, pool))
    cluster.note("Cluster", cluster.name, owners.whole_cluster(cluster))
    cluster.note("ClusterBootstrap", cluster.name, owners.addons(cluster))
    cluster.note("TanzuKubernetesRelease", "", owners.release(cluster))
    if not cluster.paused:
        _preflight(cluster)


def members_of_set(cluster: Cluster, pool: Pool, release: Release) -> tuple[list[Machine], int]:
    """A MachineSet's Machines, and how many it wants."""
    machines = [machine for machine in cluster.machines_of(pool) if machine.release == release]
    return machines, pool.replicas if pool.preflight_error else sum(
        not machine.leaving for machine in machines
    )


def _preflight(cluster: Cluster) -> None:
    pool = cluster.control_plane
    machines = cluster.machines_of(pool)
    subject = (
        f'KubeadmControlPlane="{cluster.namespace}/{pool.name}" Cluster="{cluster.namespace}/{cluster.name}"'
    )
    if cluster.cut_off:
        error = cluster.cut_off[1].replace('"', '\\"')
        _log(cluster, f'E<klog> controller.go:316] "Reconciler error" err="{error}" {subject}')
        return
    if cluster.etcd_dial_error:
        dial = f'connection error: desc = "transport: Error while dialing: {cluster.etcd_dial_error}"'
        error = f"code = DeadlineExceeded desc = latest balancer error: {dial}"
        _log(cluster, etcd_retry(f"etcd-{machines[0].name}", error))
    rolling = len(machines) != pool.replicas or any(machine.outdated for machine in machines)
    failures = [failure for machine in machines for failure in _failures(cluster, machine)]
    if rolling and failures and not any(machine.leaving for machine in machines):
        joined = failures[0] if len(failures) == 1 else f"[{', '.join(failures)}]"
        why = Why("ControlPlaneUnhealthy", f"{WAITING} to continue reconciliation: {joined}")
        cluster.event(pool.kind, pool.name, why, warning=True)
        quoted = joined.replace('"', '\\"')
        _log(cluster, f'I<klog> scale.go:225] "{WAITING}" {subject} failures="{quoted}"')


def _failures(cluster: Cluster, machine: Machine) -> Iterator[str]:
    if Stage.LINKED not in machine.reached:
        yield f"Machine {machine.name} does not have a corresponding Node yet (Machine.status.nodeRef not set)"
    for name, fault in owners.faults(cluster, [machine], (*COMPONENTS, ETCD_MEMBER), is_old=True):
        detail = ", ".join(filter(None, ("" if cluster.is_v1beta2 else fault.severity, fault.message)))
        yield f"Machine {name} reports {fault.type} condition is {fault.status.lower()} ({detail})"


def _log(cluster: Cluster, text: str) -> None:
    line = Line(cluster.now, Stream.CONTROLLER, text)
    if line not in cluster.controller_lines[-3:]:
        cluster.controller_lines.append(line)
