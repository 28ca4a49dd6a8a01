"""An unhealthy control plane, and health checks that cannot fix it."""

from dataclasses import replace
from datetime import timedelta

from simulator.scenarios.common import crash, cut_off, lose_endpoint, new_control_plane_machine, stuck
from simulator.scenarios.registry import SUPERVISOR, TKGM, VKS, scenario
from simulator.world.cluster import Cluster
from simulator.world.parts import Stage, Why
from simulator.world.rollout import (
    Script,
    Until,
    arrive,
    leave,
    minutes,
    remediate,
    roll,
    start_upgrade,
    surge,
)


@scenario()
def etcd_unreachable(cluster: Cluster) -> Script:
    """The port-forward to etcd opens, but etcd rejects the controller's certificate."""
    yield from start_upgrade(cluster)
    cluster.etcd_dial_error = "remote error: tls: bad certificate"
    yield from stuck(14)


@scenario()
def etcd_stale_member(cluster: Cluster) -> Script:
    """A learner left over from a failed join is still in etcd's member list."""
    yield minutes(1)
    cluster.stale_members.append(cluster.next_address())
    yield from start_upgrade(cluster)
    yield minutes(18)
    yield Until(lambda: not cluster.stale_members)


@scenario(TKGM)
def etcd_quorum_lost(cluster: Cluster) -> Script:
    """A host with two of the three etcd members fails, and the VIP is lost."""
    yield from new_control_plane_machine(cluster, Stage.BOOTED)
    for member in cluster.members[1:]:
        member.powered_off = True
    lose_endpoint(cluster, "connect: no route to host")
    yield from stuck(11)


@scenario(VKS)
def api_endpoint_down(cluster: Cluster) -> Script:
    """The load balancer in front of the API servers stops answering."""
    yield from new_control_plane_machine(cluster, Stage.BOOTED, replaced=1)
    lose_endpoint(cluster, "connect: connection refused")
    yield minutes(6)
    yield from stuck(5)


@scenario(replace(TKGM, age=timedelta(days=365)))
def certificate_expired(cluster: Cluster) -> Script:
    """The control plane's certificates expired two hours before the upgrade."""
    yield minutes(1)
    cluster.certificates_expired = True
    cut_off(cluster, "tls: failed to verify certificate: x509: certificate has expired or is not yet valid")
    yield minutes(110)
    yield from start_upgrade(cluster)
    yield from stuck(12)


@scenario(VKS)
def control_plane_pod_crashing(cluster: Cluster) -> Script:
    """The new API server exits on a feature gate that its version has removed."""
    machine = yield from new_control_plane_machine(cluster, Stage.READY)
    api_server = cluster.pod("kube-apiserver", machine)
    api_server.last_words = "Error: unrecognized feature gate: CSIMigrationvSphere"
    crash(cluster, api_server)
    yield from stuck(14)


@scenario()
def remediation_loop(cluster: Cluster) -> Script:
    """New control plane nodes need 14 minutes to join, and the health check gives them 10."""
    pool = cluster.control_plane
    pool.startup_timeout = minutes(10)
    late = Why("NodeStartupTimeout", "Node failed to report startup in 10m0s")
    yield from start_upgrade(cluster)
    for old in cluster.machines_of(pool):
        while True:
            joiner = yield from surge(cluster, pool, Stage.BOOTED)
            cluster.log(joiner, "[preflight] Pulling images required for setting up a Kubernetes cluster")
            deadline = joiner.created + pool.startup_timeout
            if pool.remediated is None or pool.remediated[2] < 2:
                yield deadline - cluster.now
            else:
                yield Until(lambda end=deadline: pool.check_paused or cluster.now >= end)  # type: ignore[misc]
            if pool.check_paused:
                yield max(minutes(0), joiner.created + minutes(13) - cluster.now)
            # Its timeout ran on during a pause, so a health check that is resumed too early marks it at once.
            if pool.check_paused:
                break
            yield from remediate(cluster, joiner, late)
        yield from arrive(cluster, joiner)
        yield from leave(cluster, old)


@scenario(replace(SUPERVISOR, workers=(4,)))
def remediation_blocked(cluster: Cluster) -> Script:
    """More workers are unhealthy than their health check may replace."""
    pool = cluster.workers[0]
    pool.max_unhealthy = "40%"
    yield from start_upgrade(cluster)
    yield from roll(cluster, cluster.control_plane)
    lost = cluster.machines_of(pool)[2:]
    for worker in lost:
        worker.silent = worker.powered_off = True
    yield minutes(5)
    pool.remediation_refused = (
        "Remediation is not allowed, the number of not started or unhealthy machines exceeds maxUnhealthy "
        "(total: 4, unhealthy: 2, maxUnhealthy: 40%)"
    )
    silent = Why("UnhealthyNode", "Condition Ready on node is reporting status Unknown for more than 5m0s")
    for worker in lost:
        worker.unhealthy = silent
    restricted = Why("RemediationRestricted", pool.remediation_refused)
    cluster.event("MachineHealthCheck", pool.name, restricted, warning=True)
    yield from stuck(16)


@scenario(VKS)
def etcd_alarm(cluster: Cluster) -> Script:
    """etcd's database has reached its quota, so it takes no more writes."""
    yield minutes(1)
    cluster.etcd_alarms.append("NOSPACE")
    yield from start_upgrade(cluster)
    yield from stuck(14)
