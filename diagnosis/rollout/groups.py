"""Sorts Machines into the control plane and the pools, and finds those still to be replaced."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, floor

from diagnosis.model.management import POOL_LABEL, Cluster, ControlPlane, Machine, MachineDeployment, Scalable
from diagnosis.model.meta import Kind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.versions import plus_spelling, same_build, sort_key
from diagnosis.rollout.machines import is_deleting, is_provisioning, marked_unhealthy

CONTROL_PLANE = "control plane"
OWNED_LABEL = "topology.cluster.x-k8s.io/owned"
CLONED_FROM = "cluster.x-k8s.io/cloned-from-name"


@dataclass(frozen=True, slots=True)
class MachineGroup:
    """The control plane or one pool, with the objects that it is made of."""

    name: str
    is_control_plane: bool
    owner: Scalable | None
    version: str
    desired: int
    machines: tuple[Machine, ...]
    outdated: frozenset[str]
    rolling: bool

    @property
    def width(self) -> int:
        if self.is_control_plane or self.owner is None:
            return 1
        surge = ceil(_amount(self.owner.max_surge, self.desired))
        return max(1, surge + floor(_amount(self.owner.max_unavailable, self.desired)))


def members(snapshot: Snapshot) -> Iterator[MachineGroup]:
    deployment_of = {machine_set.name: machine_set.deployment for machine_set in snapshot.machine_sets}
    pools: defaultdict[str, list[Machine]] = defaultdict(list)
    for machine in snapshot.machines:
        if not machine.is_control_plane:
            pools[_pool_of(snapshot, machine, deployment_of)].append(machine)
    if snapshot.control_plane or snapshot.control_plane_machines:
        yield _group(snapshot, CONTROL_PLANE, snapshot.control_plane, snapshot.control_plane_machines)
    for deployment in snapshot.deployments:
        yield _group(snapshot, deployment.name, deployment, tuple(pools.pop(deployment.name, ())))
    for name, machines in pools.items():
        yield _group(snapshot, name or "workers", None, tuple(machines))


def _pool_of(snapshot: Snapshot, machine: Machine, deployment_of: dict[str, str]) -> str:
    if name := machine.deployment or deployment_of.get(machine.machine_set):
        return name
    prefixes = (pool.name for pool in snapshot.deployments if machine.name.startswith(f"{pool.name}-"))
    return max(prefixes, key=len, default="")


def _group(
    snapshot: Snapshot, name: str, owner: Scalable | None, machines: tuple[Machine, ...]
) -> MachineGroup:
    own_version = owner.version if owner else ""
    wanted = _asked_of(snapshot, owner) if owner else ""
    # The topology controller hands a new version on to each owner in turn.
    pending = bool(wanted) and not same_build(wanted, own_version)
    outdated = frozenset(m.name for m in machines) if pending else _outdated(snapshot, owner, machines)
    staying = sum(not is_deleting(machine) for machine in machines)
    desired = owner.desired if owner and owner.desired is not None else staying
    if snapshot.deleting_since:
        # The control plane goes last.
        its_turn = name != CONTROL_PLANE or len(machines) == len(snapshot.machines)
        rolling = bool(machines) and its_turn
        return MachineGroup(
            name, name == CONTROL_PLANE, owner, own_version, desired, machines, frozenset(), rolling
        )
    waits_for_a_person = isinstance(owner, MachineDeployment) and owner.on_delete
    rolling = (
        pending
        or (bool(outdated) and not waits_for_a_person)
        or any(_in_flight(snapshot, machine) for machine in machines)
        or (owner is not None and _counters_differ(snapshot, owner, len(machines), waits_for_a_person))
    )
    version = wanted if pending else own_version
    return MachineGroup(name, name == CONTROL_PLANE, owner, version, desired, machines, outdated, rolling)


def _in_flight(snapshot: Snapshot, machine: Machine) -> bool:
    replacing = is_deleting(machine) or machine.phase == "Updating" or marked_unhealthy(machine) is not None
    return replacing or is_provisioning(snapshot, machine)


def _counters_differ(snapshot: Snapshot, owner: Scalable, seen: int, on_delete: bool) -> bool:
    replicas = owner.replicas
    if replicas is None and Kind.MACHINE in snapshot.complete:
        replicas = seen
    if None not in (replicas, owner.desired) and replicas != owner.desired:
        return True
    if isinstance(owner, ControlPlane) and owner.lowest_version not in ("", owner.version) and not seen:
        return True
    # Old controllers show a change of the kubeadm settings in this counter alone.
    if not on_delete and owner.updated is not None and replicas and owner.updated < replicas:
        return True
    return any(condition.false for condition in owner.conditions_of("MachinesSpecUpToDate"))


def _asked_of(snapshot: Snapshot, owner: Scalable) -> str:
    """The version that the Cluster's topology, or a TanzuKubernetesCluster, has in store for this owner."""
    cluster, tanzu = snapshot.cluster, snapshot.tanzu_cluster
    if isinstance(owner, MachineDeployment):
        return cluster.topology_version if cluster and _follows(snapshot, cluster, owner) else ""
    wanted = (cluster.topology_version if cluster else "") or owner.version
    # A release's name is not always its Kubernetes build, so only a higher x.y.z counts.
    release = plus_spelling(tanzu.release_name) if tanzu else ""
    return release if wanted and sort_key(release)[:3] > sort_key(wanted)[:3] else wanted


def _follows(snapshot: Snapshot, cluster: Cluster, deployment: MachineDeployment) -> bool:
    """False for a pool outside the topology, and for one deferred itself or through a pool before it."""
    for pool in cluster.pools:
        if pool.name == deployment.pool_name:
            return not pool.hold
        if pool.hold.endswith("hold-upgrade-sequence"):
            return False
    labelled = [
        owner for owner in snapshot.owners if POOL_LABEL in owner.labels or OWNED_LABEL in owner.labels
    ]
    return deployment in labelled or not labelled


def _outdated(snapshot: Snapshot, owner: Scalable | None, machines: tuple[Machine, ...]) -> frozenset[str]:
    sets = {s.name: s for s in snapshot.machine_sets if owner and s.deployment == owner.name}
    newest = max((machine_set.revision for machine_set in sets.values()), default=0)

    def has_old_template(machine: Machine, template: str) -> bool:
        if own := sets.get(machine.machine_set):
            return 0 < own.revision < newest or (bool(template) and own.template not in ("", template))
        if not (isinstance(owner, ControlPlane) and template):
            return False
        cloned_from = (item.annotations.get(CLONED_FROM) for item in snapshot.infrastructure_of(machine)[:1])
        return any(source not in (None, template) for source in cloned_from)

    return frozenset(
        machine.name
        for machine in machines
        if any(condition.false for condition in machine.conditions_of("UpToDate"))
        or (owner and owner.version and machine.version not in ("", owner.version))
        or (owner and has_old_template(machine, owner.template))
    )


def _amount(text: str, total: int) -> float:
    """A count, or a percentage of the total."""
    number = text.removesuffix("%")[:9]
    if not number.isdecimal():
        return 0
    return int(number) * min(total, 10**9) / 100 if text.endswith("%") else int(number)
