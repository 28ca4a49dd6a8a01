"""What stands between a cluster and "done". Each test asks for a thing to be seen, not for no objection."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from diagnosis.model.management import (
    Cluster,
    ControlPlane,
    Machine,
    MachineDeployment,
    MachinePool,
    Scalable,
)
from diagnosis.model.meta import Condition, Kind, Resource
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import WORKLOAD, SourceState
from diagnosis.model.versions import lags
from diagnosis.rollout.controllers import cut_off, paused_by_tanzu, pauses
from diagnosis.rollout.gaps import Gap, Lack, not_read
from diagnosis.rollout.groups import CORE_OWNERS, MachineGroup
from diagnosis.rollout.machines import COMPONENT_CONDITIONS
from diagnosis.rollout.nodes import Host, hosts, hosts_after_visit
from diagnosis.rollout.progress import Progress
from diagnosis.rollout.topology import replicas_asked_of
from diagnosis.rollout.working import not_working
from diagnosis.text.format import brief, count, listed

# In any other state, the workload cluster's source says itself why there are no Nodes.
_NOT_LOADING = (SourceState.OFF, SourceState.LIVE)


def unproven(
    snapshot: Snapshot, progress: Progress, now: datetime, last_visit: Snapshot | None
) -> Iterator[Gap]:
    """What is left to show once nothing rolls."""
    groups = progress.groups
    if snapshot.deleting_since:
        yield Gap(Lack.UNFINISHED, "the Cluster is being deleted")
        return
    yield from _not_current(snapshot)
    if snapshot.cluster:
        yield from _cluster(snapshot, snapshot.cluster, groups)
    found = tuple(hosts_after_visit(snapshot, last_visit.nodes)) if last_visit else hosts(snapshot)
    for group in groups:
        if group.owner:
            yield from _owner(snapshot, group, group.owner)
            yield from _scheduled_rollout(snapshot, group, group.owner, now)
        if isinstance(group.owner, ControlPlane) and not group.hold:
            yield from _control_plane_version(group, group.owner, found)
    for machine in snapshot.machines:
        yield from _faults(machine, "InfrastructureReady", "HealthCheckSucceeded", *COMPONENT_CONDITIONS)
    yield from _hosts(snapshot, found)
    yield from not_working(last_visit or snapshot, progress.to_version, now)


def unsettled(snapshot: Snapshot, group: MachineGroup) -> Gap | None:
    """What a group at rest still lacks by its own word. No Machine is left to come or go that would mend it."""
    gaps = list(_owner(snapshot, group, group.owner)) if group.owner else []
    if isinstance(group.owner, ControlPlane):
        gaps += _control_plane_version(group, group.owner, ())
    return next((gap for gap in gaps if gap.lack in (Lack.UNFINISHED, Lack.UNHEALTHY)), None)


def topology_unsettled(snapshot: Snapshot, groups: Sequence[MachineGroup]) -> Gap | None:
    """What the topology has left to do, although it has passed everything on."""
    cluster = snapshot.cluster
    if cluster is None or pauses(cluster) or any(group.hold or group.rolling for group in groups):
        return None
    topology = cluster.condition("TopologyReconciled")
    if topology and not topology.true and "Failed" not in topology.reason:
        return _reported(Lack.UNFINISHED, cluster, topology)
    if hooks := [hook for hook in cluster.pending_hooks if "Upgrade" in hook]:
        return Gap(Lack.UNFINISHED, f"the lifecycle hook {listed(hooks)} has not passed yet")
    return None


def _not_current(snapshot: Snapshot) -> Iterator[Gap]:
    """A status speaks for a spec only if a controller has compared the two."""
    tanzu, cluster = snapshot.tanzu_cluster, snapshot.cluster
    for item in filter(None, (tanzu, cluster, *snapshot.owners)):
        # A MachineDeployment's spec.paused stops its rollouts, but not its status.
        paused = [p for p in pauses(item) if p != "spec.paused" or not isinstance(item, MachineDeployment)]
        if item is cluster and paused_by_tanzu(snapshot):
            yield Gap(Lack.UNFINISHED, "Tanzu has paused the Cluster to update its add-ons")
        elif paused:
            why = "so no controller has checked it against what is asked for"
            yield Gap(Lack.HIDDEN, f"{item.ref} is paused by {listed(paused)}, {why}")
        elif item.has_unobserved_change:
            yield Gap(Lack.UNFINISHED, f"the controllers have not yet observed a change to {item.ref}")
        elif item.deleting_since:
            yield Gap(Lack.UNFINISHED, f"{item.ref} is being deleted")
    if tanzu and tanzu.phase in ("creating", "updating"):
        yield Gap(Lack.UNFINISHED, f"{tanzu.ref} is {tanzu.phase}")


def _cluster(snapshot: Snapshot, cluster: Cluster, groups: Sequence[MachineGroup]) -> Iterator[Gap]:
    yield from _faults(cluster, "InfrastructureReady", "ManagedEtcdReady")
    if cluster.phase in ("Pending", "Provisioning"):
        yield Gap(Lack.UNFINISHED, f"{cluster.ref} is {cluster.phase}")
    if (lost := cut_off(snapshot)) and not lost.is_counter:
        yield Gap(Lack.UNHEALTHY, "the controllers cannot reach the workload cluster")
    if pauses(cluster):
        return
    if (its_class := snapshot.find(cluster.class_ref)) and its_class.has_unobserved_change:
        yield Gap(Lack.UNFINISHED, f"the controllers have not yet observed a change to {its_class.ref}")
    topology = cluster.condition("TopologyReconciled")
    if topology and "Failed" in topology.reason:
        yield from _faults(cluster, topology.type)
    yield from filter(None, [topology_unsettled(snapshot, groups)])
    # While a pool is held, the Cluster goes on saying that it rolls.
    if not any(group.hold for group in groups):
        yield from _at_work(cluster)


def _faults(item: Resource, *types: str) -> Iterator[Gap]:
    if item.failure:
        yield Gap(Lack.UNHEALTHY, f"{item.ref} has Failed", brief(item.failure))
    elif isinstance(item, Cluster | Machine | MachinePool) and item.phase == "Failed":
        yield Gap(Lack.UNHEALTHY, f"{item.ref} is Failed")
    elif bad := next((c for name in types if (c := item.condition(name)) and c.false), None):
        yield _reported(Lack.UNHEALTHY, item, bad)


def _reported(lack: Lack, item: Resource, condition: Condition) -> Gap:
    state = f"{condition.type}={condition.status} {condition.reason}".rstrip()
    return Gap(lack, f"{item.ref} reports {state}", brief(condition.message))


def _scheduled_rollout(
    snapshot: Snapshot, group: MachineGroup, owner: Scalable, now: datetime
) -> Iterator[Gap]:
    """A controller sets no timer for it, and can take ten minutes to notice that it is due."""
    after = owner.rollout_after
    if after is None or now < after or group.hold:
        return
    sets = {machine_set.name: machine_set for machine_set in snapshot.machine_sets}
    made = (sets.get(machine.machine_set, machine).created for machine in group.machines)
    if any(created and created < after for created in made):
        yield Gap(Lack.UNFINISHED, f"the scheduled rollout of {owner.ref} is due, and has not begun")


def _at_work(item: Resource) -> Iterator[Gap]:
    if (rolling := item.condition("RollingOut")) and rolling.true:
        yield _reported(Lack.UNFINISHED, item, rolling)


def _owner(snapshot: Snapshot, group: MachineGroup, owner: Scalable) -> Iterator[Gap]:
    """The Machines are the better witness, so a counter may be missing where they are all seen."""
    if not group.hold:
        yield from _at_work(owner)
    if not group.hold and (asked := replicas_asked_of(snapshot, owner)) not in (None, group.desired):
        yield Gap(
            Lack.UNFINISHED, f"{owner.ref} is set to {group.desired} replicas, not the topology's {asked}"
        )
    if isinstance(owner, MachinePool):
        yield from _faults(owner, "InfrastructureReady")
        return
    # Where it has Machines, they say better what is wrong, and its counters trail them.
    short = Lack.UNHEALTHY if group.is_hosted else Lack.UNFINISHED
    if group.is_control_plane:
        yield from _faults(owner, "Available", "EtcdClusterHealthy", *(["Ready"] if group.is_hosted else []))
    # Such a provider reports an update in place, of the workers too, with nothing but this condition.
    if group.in_place and (told := owner.condition("Ready")) and not told.true:
        yield _reported(Lack.UNFINISHED, owner, told)
    if isinstance(owner, ControlPlane) and owner.provisioned is False:
        yield Gap(short, f"{owner.ref} is not ready")
    yield from _counters(group, owner, short)


def _counters(group: MachineGroup, owner: Scalable, short: Lack) -> Iterator[Gap]:
    if not owner.desired:
        return
    if group.has_machines and len(group.machines) != owner.desired:
        found = f"{count(len(group.machines), 'Machine')} of {group.title}"
        yield Gap(Lack.UNSEEN, f"found {found}, which should have {owner.desired}")
    counters = (owner.ready, owner.available, owner.desired - (owner.unavailable or 0))
    if (ready := min(counter for counter in counters if counter is not None)) < owner.desired:
        yield Gap(short, f"{owner.ref} counts {max(0, ready)} of {owner.desired} replicas ready")
    elif group.is_hosted and None in (owner.replicas, owner.updated, owner.ready):
        yield Gap(Lack.UNSEEN, f"{owner.ref} does not report how many replicas are updated and ready")
    elif owner.replicas and owner.updated is None and owner.kind in CORE_OWNERS and not group.hold:
        # These always count, but older versions leave a zero out.
        yield Gap(Lack.UNFINISHED, f"{owner.ref} counts no updated replica")


def _control_plane_version(group: MachineGroup, plane: ControlPlane, found: Sequence[Host]) -> Iterator[Gap]:
    running = {machine.version for machine in group.machines}
    # No kubelet may be newer than the API server, so the Nodes can stand witness for it.
    witnessed = any(host.kubelet and not lags(host.kubelet, group.version) for host in found)
    if lags(plane.lowest_version, group.version):
        yield Gap(Lack.UNFINISHED, f"{plane.ref} still reports {plane.lowest_version}")
    elif len(running) > 1:
        yield Gap(Lack.UNFINISHED, f"the control plane runs {listed(sorted(filter(None, running)))}")
    elif not group.version and plane.updated is None:
        yield Gap(Lack.HIDDEN, f"{plane.ref} tells neither its version nor whether its replicas are updated")
    elif group.is_hosted and not (plane.lowest_version or (witnessed and plane.provisioned)):
        yield Gap(Lack.UNSEEN, f"{plane.ref} does not report the version that it runs")


def _hosts(snapshot: Snapshot, found: Sequence[Host]) -> Iterator[Gap]:
    if down := [host.name for host in found if host.is_down]:
        yield Gap(Lack.UNHEALTHY, f"{count(len(down), 'Node')} not Ready: {listed(down)}")
    if old := [host for host in found if host.lags]:
        names = listed(host.name for host in old if host.kubelet == old[0].kubelet)
        yield Gap(Lack.UNHEALTHY, f"the kubelet of {names} is {old[0].kubelet}, not {old[0].wanted}")
    if silent := [host.name for host in found if not (host.gone or (host.kubelet and host.ready))]:
        yield Gap(Lack.UNSEEN, f"did not find the Node status of {listed(silent)}")
    # MachinePools need not be readable if the Nodes show that there are none.
    if Kind.MACHINE_POOL in snapshot.complete or snapshot.cluster is None:
        return
    if strays := [host.name for host in found if host.group is None]:
        yield not_read(
            snapshot, Kind.MACHINE_POOL, f"the Machine or MachinePool of the Node {listed(strays)}"
        )
    elif Kind.NODE not in snapshot.complete and snapshot.source(WORKLOAD).state in _NOT_LOADING:
        yield Gap(Lack.UNSEEN, "did not find all Nodes, nor any MachinePool, so a pool may be missing")
    elif not (snapshot.machine_deployments or any(host.node or host.is_worker for host in found)):
        yield Gap(Lack.UNSEEN, "did not find any pool, nor the Nodes that would show that there is none")
