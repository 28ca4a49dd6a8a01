"""Sorts Machines into the control plane and the pools, and finds those still to be replaced."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from math import ceil, floor

from msgspec import Struct
from msgspec.structs import replace

from diagnosis.model.management import ControlPlane, Machine, MachineDeployment, MachinePool, Scalable
from diagnosis.model.meta import Kind, share_of
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.versions import lags, same_build
from diagnosis.model.workload import Node
from diagnosis.rollout.stages.machine import is_in_flight
from diagnosis.rollout.topology import asked_of, concurrency, held_by

CORE_OWNERS = ("KubeadmControlPlane", "MachineDeployment")
CLONED_FROM = "cluster.x-k8s.io/cloned-from-name"


class Role(StrEnum):
    """A group that is not a pool has this as its name."""

    CONTROL_PLANE = "control plane"
    EXTERNAL_ETCD = "external etcd"
    POOL = "pool"


class MachineGroup(Struct, frozen=True):
    """The control plane, external etcd or one pool, with the objects that it is made of."""

    name: str
    role: Role
    owner: Scalable | None
    # The version that it is to have in the end. Its owner may still have an earlier one.
    version: str
    desired: int
    machines: tuple[Machine, ...]
    # The Nodes of a MachinePool that has no Machines.
    nodes: tuple[Node, ...] = ()
    # Its Machines, or those Nodes, that are still to be replaced.
    outdated: frozenset[str] = frozenset()
    rolling: bool = False
    # It has nothing to do until the topology passes it the next version.
    queued: bool = False
    # Why it waits for a person, as in "deferred by the annotation defer-upgrade".
    hold: str = ""
    # That hold is its own OnDelete strategy.
    awaits_deletions: bool = False

    @property
    def is_control_plane(self) -> bool:
        return self.role is Role.CONTROL_PLANE

    @property
    def is_hosted(self) -> bool:
        """A control plane that runs on no Machines, such as a cloud's service or pods."""
        plane = self.owner
        if not isinstance(plane, ControlPlane) or self.machines:
            return False
        return plane.externally_managed or not (plane.template or plane.kind == "KubeadmControlPlane")

    @property
    def has_machines(self) -> bool:
        """Whether it must have a Machine for each replica."""
        return not (self.is_hosted or isinstance(self.owner, MachinePool))

    @property
    def in_place(self) -> bool:
        """Its provider asks no version of its Machines, and upgrades the Nodes that they have."""
        foreign = isinstance(self.owner, ControlPlane) and self.owner.kind not in CORE_OWNERS
        return foreign and bool(self.machines) and not any(machine.version for machine in self.machines)

    @property
    def title(self) -> str:
        if self.role is Role.POOL:
            return f"pool {self.name}"
        return f"the {self.name}" if self.is_control_plane else self.name

    @property
    def width(self) -> int:
        if self.is_control_plane or self.owner is None:
            return 1
        surge = ceil(share_of(self.owner.max_surge, self.desired))
        return max(1, surge + floor(share_of(self.owner.max_unavailable, self.desired)))


def members(snapshot: Snapshot) -> list[MachineGroup]:
    groups = [_with_work(snapshot, group) for group in _sorted_machines(snapshot)]
    # A pool that waits for deletions keeps its place among those that upgrade at once.
    waiting = [group for group in groups if group.awaits_deletions]
    places = concurrency(snapshot.cluster) if snapshot.cluster else None
    if not (places and waiting and (waiting[0].is_control_plane or len(waiting) >= places)):
        return groups
    first = waiting[0]
    hold = f"held behind the OnDelete {first.name if first.is_control_plane else first.title}"
    return [
        replace(group, rolling=False, queued=False, hold=hold)
        if group.queued and isinstance(group.owner, MachineDeployment)
        else group
        for group in groups
    ]


def _sorted_machines(snapshot: Snapshot) -> Iterator[MachineGroup]:
    deployment_of = {machine_set.name: machine_set.deployment for machine_set in snapshot.machine_sets}
    # A MachinePool and a MachineDeployment may share a name.
    pools: defaultdict[tuple[bool, str], list[Machine]] = defaultdict(list)
    etcd = []
    for machine in snapshot.machines:
        if machine.is_control_plane:
            continue
        if machine.is_etcd:
            etcd.append(machine)
        else:
            pools[bool(machine.pool), _pool_of(snapshot, machine, deployment_of)].append(machine)
    if snapshot.control_plane or snapshot.control_plane_machines:
        yield _group(snapshot, Role.CONTROL_PLANE, snapshot.control_plane, snapshot.control_plane_machines)
    for pool in snapshot.pools:
        machines = pools.pop((isinstance(pool, MachinePool), pool.name), [])
        yield _group(snapshot, Role.POOL, pool, machines, pool.name)
    if etcd:
        yield _group(snapshot, Role.EXTERNAL_ETCD, None, etcd)
    for (_, name), machines in pools.items():
        yield _group(snapshot, Role.POOL, None, machines, name or "workers")


def _pool_of(snapshot: Snapshot, machine: Machine, deployment_of: dict[str, str]) -> str:
    if name := machine.pool or machine.deployment or deployment_of.get(machine.machine_set):
        return name
    names = (pool.name for pool in snapshot.machine_deployments)
    return max((name for name in names if machine.name.startswith(f"{name}-")), key=len, default="")


def _group(
    snapshot: Snapshot, role: Role, owner: Scalable | None, machines: Sequence[Machine], name: str = ""
) -> MachineGroup:
    version = (owner.version or asked_of(snapshot, owner)) if owner else ""
    staying = sum(not machine.is_deleting for machine in machines)
    desired = owner.desired if owner and owner.desired is not None else staying
    listed = owner.node_names if isinstance(owner, MachinePool) and not machines else ()
    nodes = tuple(snapshot.nodes[node] for node in listed if node in snapshot.nodes)
    return MachineGroup(name or role.value, role, owner, version, desired, tuple(machines), nodes)


def _with_work(snapshot: Snapshot, group: MachineGroup) -> MachineGroup:
    """Adds what the group has left to do, and whether it is doing that."""
    owner, machines = group.owner, group.machines
    if snapshot.deleting_since:
        # The control plane goes last.
        its_turn = not group.is_control_plane or len(machines) == len(snapshot.machines)
        return replace(group, rolling=bool(machines) and its_turn)
    outdated = _outdated(snapshot, group)
    in_flight = any(is_in_flight(snapshot, machine) for machine in machines)
    if owner is None:
        return replace(group, outdated=outdated, rolling=in_flight or bool(outdated))
    on_delete = owner.on_delete
    replacing = bool(outdated) and not on_delete
    at_work = replacing or in_flight or _counters_differ(snapshot, owner, len(machines), on_delete)
    group = replace(group, outdated=outdated, rolling=at_work)
    # The topology controller passes a new version to each owner in turn.
    wanted = asked_of(snapshot, owner)
    if wanted and not same_build(wanted, group.version):
        if hold := held_by(snapshot, owner):
            return replace(group, hold=hold)
        everything = frozenset(item.name for item in (*machines, *group.nodes))
        return replace(group, version=wanted, outdated=everything, rolling=True, queued=not at_work)
    if on_delete and (outdated or (owner.updated is not None and owner.updated < group.desired)):
        hold = "held by its OnDelete strategy until somebody deletes its old Machines"
        return replace(group, hold=hold, awaits_deletions=True)
    return group


def _counters_differ(snapshot: Snapshot, owner: Scalable, seen: int, on_delete: bool) -> bool:
    replicas = owner.replicas
    if isinstance(owner, MachinePool):
        # Its other counters are copies of these, and prove nothing.
        sizes = {len(owner.node_names), replicas, owner.desired} - {None}
        return len(sizes) > 1 or lags(owner.lowest_version, owner.version)
    hosted = isinstance(owner, ControlPlane) and owner.externally_managed
    if replicas is None and Kind.MACHINE in snapshot.complete and not hosted:
        replicas = seen
    if None not in (replicas, owner.desired) and replicas != owner.desired:
        return True
    if isinstance(owner, ControlPlane) and lags(owner.lowest_version, owner.version) and not seen:
        return True
    # Old controllers show a change of the kubeadm settings in this counter alone.
    if not on_delete and owner.updated is not None and replicas and owner.updated < replicas:
        return True
    return any(condition.false for condition in owner.conditions_of("MachinesSpecUpToDate"))


def _outdated(snapshot: Snapshot, group: MachineGroup) -> frozenset[str]:
    old = {node.name for node in group.nodes if lags(node.kubelet_version, group.version)}
    for machine in group.machines:
        reported = any(condition.false for condition in machine.conditions_of("UpToDate"))
        if reported or _has_old_version(snapshot, group, machine):
            old.add(machine.name)
    if group.owner:
        old.update(_from_old_template(snapshot, group.owner, group.machines))
    return frozenset(old)


def _has_old_version(snapshot: Snapshot, group: MachineGroup, machine: Machine) -> bool:
    owner, version = group.owner, group.version
    if group.in_place:
        return lags(snapshot.kubelet_of(machine), version)
    if not (owner and version and machine.version):
        return False
    if isinstance(owner, MachinePool):
        # Such a Machine's version is a copy of its kubelet's.
        return lags(machine.version, version)
    if owner.kind in CORE_OWNERS:
        return machine.version != version
    # Other providers may drop their own suffix, such as +k0s.0.
    return not same_build(machine.version, version)


def _from_old_template(snapshot: Snapshot, owner: Scalable, machines: Sequence[Machine]) -> Iterator[str]:
    sets = {each.name: each for each in snapshot.sets_of(owner.name)}
    newest = max((machine_set.revision for machine_set in sets.values()), default=0)
    for machine in machines:
        template, superseded = "", False
        if own := sets.get(machine.machine_set):
            template, superseded = own.template, 0 < own.revision < newest
        elif isinstance(owner, ControlPlane) and (parts := snapshot.infrastructure_of(machine)):
            template = parts[0].annotations.get(CLONED_FROM, "")
        if superseded or (template and owner.template and template != owner.template):
            yield machine.name
