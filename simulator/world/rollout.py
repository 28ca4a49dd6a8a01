"""Cluster API's rollout, as a script: one Machine at a time, the control plane first."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from datetime import timedelta

from simulator.world import node_logs
from simulator.world.budgets import refusal
from simulator.world.cluster import Cluster
from simulator.world.observation import observe
from simulator.world.parts import Machine, Pod, Pool, Stage, Why
from simulator.world.scheduler import schedule, usual_apps


@dataclass(frozen=True)
class Until:
    """Nothing moves until this holds. A script's first one is its stall."""

    holds: Callable[[], object]


# A script yields the time that passes before its next step, or what it waits for.
Script = Iterator[timedelta | Until]
# A part of a script that adds a Machine, and returns it.
Arrival = Generator[timedelta | Until, None, Machine]

# About how many seconds it takes to reach each stage on vSphere.
SECONDS = {
    Stage.CLONING: 6,
    Stage.BOOTED: 95,
    Stage.REGISTERED: 45,
    Stage.LINKED: 8,
    Stage.NETWORKED: 18,
    Stage.MEMBER: 14,
    Stage.READY: 16,
    Stage.DOOMED: 15,
    Stage.DRAINING: 2,
    Stage.DETACHING: 25,
    Stage.TERMINATING: 5,
    Stage.POWERING_OFF: 4,
}
VM_DELETION = timedelta(seconds=20)
WORKER_JOIN = (Stage.CLONING, Stage.BOOTED, Stage.REGISTERED, Stage.LINKED, Stage.NETWORKED, Stage.READY)
NODE_FIRST_JOIN = (*WORKER_JOIN[:-1], Stage.MEMBER, Stage.READY)
ETCD_FIRST_JOIN = (*WORKER_JOIN[:2], Stage.MEMBER, *WORKER_JOIN[2:])
REMEDIATE = "cluster.x-k8s.io/remediate-machine"


def minutes(count: float) -> timedelta:
    return timedelta(minutes=count)


def found(cluster: Cluster) -> None:
    """Creates the cluster, and lets it grow as old as its plan says."""
    for pool in cluster.pools:
        for _ in range(pool.replicas):
            for wait in arrive(cluster, cluster.add_machine(pool)):
                cluster.skipped += wait
    cluster.apps = usual_apps(cluster)
    schedule(cluster)
    observe(cluster)
    cluster.skipped += cluster.plan.age
    cluster.events.clear()


def request_upgrade(cluster: Cluster) -> Iterator[timedelta]:
    yield timedelta(seconds=5)
    cluster.release = cluster.plan.target


def start_upgrade(cluster: Cluster) -> Iterator[timedelta]:
    yield from request_upgrade(cluster)
    _hand_over(cluster, cluster.control_plane)


def finish(cluster: Cluster) -> Script:
    """Carries on from wherever the rollout stands."""
    for pool in cluster.pools:
        yield from roll(cluster, pool)


def upgrade(cluster: Cluster) -> Script:
    yield from start_upgrade(cluster)
    yield from finish(cluster)


def roll(cluster: Cluster, pool: Pool, limit: int = 1000) -> Script:
    """Replaces a pool's outdated Machines, or the first `limit` of them."""
    _hand_over(cluster, pool)
    for machine in cluster.machines_of(pool):
        yield from leave(cluster, machine) if machine.leaving else arrive(cluster, machine)
    outdated = [machine for machine in cluster.machines_of(pool) if machine.outdated]
    for old in outdated[:limit]:
        if len(cluster.machines_of(pool)) <= pool.replicas:
            yield from _while_paused(cluster, pool)
            yield from surge(cluster, pool)
        yield from _while_paused(cluster, pool)
        yield from leave(cluster, old)
    while len(cluster.machines_of(pool)) < pool.replicas:
        yield from surge(cluster, pool)


def surge(cluster: Cluster, pool: Pool, until: Stage = Stage.READY) -> Arrival:
    yield _time_to(cluster, Stage.CLONING)
    _hand_over(cluster, pool)
    machine = cluster.add_machine(pool)
    if not pool.is_control_plane:
        created = Why("SuccessfulCreate", f'Created machine "{machine.name}"')
        cluster.event("MachineSet", pool.sets[pool.release][0], created)
    yield from arrive(cluster, machine, until)
    return machine


def arrive(cluster: Cluster, machine: Machine, until: Stage = Stage.READY) -> Iterator[timedelta]:
    control_plane = ETCD_FIRST_JOIN if machine.local_kubelet else NODE_FIRST_JOIN
    order = control_plane if machine.is_control_plane else WORKER_JOIN
    for stage in order[: order.index(until) + 1]:
        if stage not in machine.reached:
            yield _time_to(cluster, stage)
            _reach(cluster, machine, stage)


def leave(cluster: Cluster, machine: Machine, until: Stage | None = None) -> Script:
    for stage in Stage:
        needed = machine.has_node or stage in (Stage.DOOMED, Stage.POWERING_OFF)
        if needed and max(machine.stage, Stage.READY) < stage <= (until or stage):
            yield _time_to(cluster, stage)
            if stage is Stage.DETACHING:
                yield from _drain(cluster, machine)
            _reach(cluster, machine, stage)
    if until is None:
        yield VM_DELETION
        cluster.machines.remove(machine)
        cluster.departures += 1


def remediate(cluster: Cluster, machine: Machine, verdict: Why) -> Script:
    """A health check gives up on a Machine, and its owner deletes it."""
    machine.unhealthy = verdict
    pool, place = machine.pool, cluster.namespace
    message = f"Machine {place}/{machine.name} has been marked as unhealthy by {place}/{pool.name}"
    cluster.event("Machine", machine.name, Why("MachineMarkedUnhealthy", message))
    pool.remediated = (machine.name, cluster.now, pool.remediated[2] + 1 if pool.remediated else 0)
    yield from leave(cluster, machine)


def replacement(cluster: Cluster, machine: Machine) -> Script:
    """Waits until a user asks for it, and ends when the Machine is gone."""
    pool = machine.pool
    # The annotation is only a request to the health check, which must be running.
    yield Until(lambda: machine.replacement_asked and not (cluster.paused or pool.check_paused))
    verdict = Why("HasRemediateAnnotation", f"Marked for remediation via {REMEDIATE} annotation")
    yield from remediate(cluster, machine, verdict)


def _while_paused(cluster: Cluster, pool: Pool) -> Script:
    """A pause stops the shift from old Machines to new ones. What has begun goes on."""
    if pool.paused or cluster.paused:
        yield Until(lambda: not (pool.paused or cluster.paused))


def _drain(cluster: Cluster, machine: Machine) -> Script:
    def staying() -> list[Pod]:
        return [pod for pod in cluster.pods_on(machine) if not pod.evicted and not pod.app.per_node]

    while staying():
        yield Until(lambda: not staying() or not all(refusal(cluster, pod) for pod in staying()))


def _hand_over(cluster: Cluster, pool: Pool) -> None:
    """The topology controller passes the Cluster's version on to a pool."""
    if pool.release != cluster.release:
        change = f"with version change from {pool.release.version} to {cluster.release.version}"
        message = f'Updated {pool.kind} "{cluster.namespace}/{pool.name}" {change}'
        if cluster.plan.has_class:
            cluster.event("Cluster", cluster.name, Why("TopologyUpdate", message))
        pool.release, pool.unseen_release = cluster.release, None


def _time_to(cluster: Cluster, stage: Stage) -> timedelta:
    return timedelta(seconds=round(SECONDS[stage] * cluster.random.uniform(0.8, 1.25)))


def _reach(cluster: Cluster, machine: Machine, stage: Stage) -> None:
    machine.reached[stage] = cluster.now
    node_logs.write(cluster, machine, stage)
    node = f'Machine\'s node "{machine.name}"'
    events = {
        Stage.LINKED: Why("SuccessfulSetNodeRef", machine.name),
        Stage.DETACHING: Why("SuccessfulDrainNode", f"success draining {node}"),
        Stage.TERMINATING: Why("NodeVolumesDetached", f"success waiting for node volumes detaching {node}"),
    }
    if stage in events:
        cluster.event("Machine", machine.name, events[stage])
