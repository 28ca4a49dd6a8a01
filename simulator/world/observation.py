"""What the controllers notice after each step: conditions, and the control plane's preflight checks."""

from collections.abc import Iterator

from diagnosis.model.logs import Stream
from simulator.world import owner_conditions
from simulator.world.cluster import Cluster
from simulator.world.machine_conditions import COMPONENTS, ETCD_MEMBER, machine_report
from simulator.world.node_logs import etcd_retry
from simulator.world.parts import Condition, Line, Machine, Pool, Release, Report, Stage, Why

WAITING = "Waiting for control plane to pass preflight checks"


def observe(cluster: Cluster) -> None:
    cluster.reports.clear()
    for machine in cluster.machines:
        _note(cluster, "Machine", machine.name, machine_report(cluster, machine))
        cluster.since(("Node", machine.name), node_readiness(machine))
    for pod in cluster.pods:
        cluster.since(("Pod", pod.name), Condition("Ready", str(pod.ready and not pod.machine.silent)))
    pool = cluster.control_plane
    _note(cluster, pool.kind, pool.name, owner_conditions.control_plane_report(cluster))
    for pool in cluster.workers:
        report = owner_conditions.deployment_report(cluster, cluster.machines_of(pool), pool.replicas)
        _note(cluster, "MachineDeployment", pool.name, report)
        for release, (name, _) in pool.sets.items():
            machines = machines_in_set(cluster, pool, release)
            report = owner_conditions.deployment_report(cluster, machines, desired_in_set(pool, machines))
            _note(cluster, "MachineSet", name, _with_preflight_error(report, pool.preflight_error))
    for pool in cluster.pools:
        _note(cluster, "MachineHealthCheck", pool.name, owner_conditions.health_check_report(cluster, pool))
    _note(cluster, "Cluster", cluster.name, owner_conditions.cluster_report(cluster))
    _note(cluster, "ClusterBootstrap", cluster.name, owner_conditions.addon_report(cluster))
    for release in (cluster.plan.release, cluster.plan.target):
        _note(cluster, "Release", release.version, owner_conditions.release_report(cluster, release))
    if not cluster.paused:
        _preflight(cluster)


def machines_in_set(cluster: Cluster, pool: Pool, release: Release) -> list[Machine]:
    return [machine for machine in cluster.machines_of(pool) if machine.release == release]


def desired_in_set(pool: Pool, machines: list[Machine]) -> int:
    return pool.replicas if pool.preflight_error else sum(not machine.leaving for machine in machines)


def _with_preflight_error(report: Report, error: str) -> Report:
    if not error:
        return report
    blocked = f" is blocked because:\n* {error}"
    new = [c._replace(message=c.message + blocked) if c.type == "ScalingUp" else c for c in report.new]
    return Report(
        new, [*report.old, Condition("MachinesCreated", "False", "PreflightCheckFailed", error, "Error")]
    )


def node_readiness(machine: Machine) -> Condition:
    return Condition(
        "Ready", "Unknown" if machine.silent else str(machine.node_ready) if machine.has_node else ""
    )


def _note(cluster: Cluster, kind: str, name: str, report: Report) -> None:
    cluster.reports[kind, name] = report
    for style, conditions in report._asdict().items():
        for condition in conditions:
            cluster.since((kind, name, style), condition)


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
    rolling = len(machines) != pool.replicas or any(machine.release != pool.release for machine in machines)
    failures = [failure for machine in machines for failure in _failures(cluster, machine)]
    if rolling and failures and not any(machine.leaving for machine in machines):
        joined = failures[0] if len(failures) == 1 else f"[{', '.join(failures)}]"
        why = Why("ControlPlaneUnhealthy", f"{WAITING} to continue reconciliation: {joined}")
        cluster.event(pool.kind, pool.name, why, warning=True)
        quoted = joined.replace('"', '\\"')
        _log(cluster, f'I<klog> scale.go:225] "{WAITING}" {subject} failures="{quoted}"')


def _failures(cluster: Cluster, machine: Machine) -> Iterator[str]:
    if Stage.LINKED not in machine.reached:
        cause = "Machine.status.nodeRef not set"
        yield f"Machine {machine.name} does not have a corresponding Node yet ({cause})"
    for old in cluster.reports["Machine", machine.name].old:
        if old.type in (*COMPONENTS, ETCD_MEMBER) and old.status != "True":
            detail = ", ".join(
                filter(None, (old.severity if cluster.plan.api == "v1beta1" else "", old.message))
            )
            yield f"Machine {machine.name} reports {old.type} condition is {old.status.lower()} ({detail})"


def _log(cluster: Cluster, text: str) -> None:
    line = Line(cluster.now, Stream.CONTROLLER, text)
    if line not in cluster.controller_lines[-3:]:
        cluster.controller_lines.append(line)
