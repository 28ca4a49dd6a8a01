"""Each node of a cluster as the proof of "done" needs it: its kubelet's version, and whether it is Ready."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from diagnosis.model.findings import Evidence
from diagnosis.model.management import Machine, MachinePool
from diagnosis.model.meta import Condition, Kind, Resource, latest
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.versions import lags, sort_key
from diagnosis.model.workload import Node
from diagnosis.rollout.groups import MachineGroup, members
from diagnosis.rollout.progress import Progress
from diagnosis.rollout.readiness import Lifecycle

_VIRTUAL = (("type", "virtual-kubelet"), ("eks.amazonaws.com/compute-type", "fargate"))


@dataclass(frozen=True, slots=True)
class Host:
    """What a Node says of itself, or else what its Machine has copied from it."""

    name: str
    # None for a Node that no Machine or MachinePool claims.
    group: MachineGroup | None
    machine: Machine | None
    node: Node | None
    # Each is empty when nothing reports it.
    kubelet: str
    wanted: str
    ready: Condition | None
    # The Nodes were listed, and this one is not among them.
    gone: bool = False

    @property
    def lags(self) -> bool:
        return lags(self.kubelet, self.wanted)

    @property
    def is_down(self) -> bool:
        return self.gone or (self.ready is not None and not self.ready.true)

    @property
    def is_worker(self) -> bool:
        if self.group:
            return not self.group.is_control_plane
        return not (self.node and self.node.has_control_plane_role)

    @property
    def reporter(self) -> Resource | None:
        return self.node or self.machine

    @property
    def down_since(self) -> datetime | None:
        return self.ready.since if self.ready and not self.gone else None

    @property
    def evidence(self) -> Evidence:
        """Of whether it is Ready."""
        if self.reporter and self.ready and not self.gone:
            return Evidence.of_condition(self.reporter, self.ready)
        return Evidence(f"Node/{self.name}", "is not among the workload cluster's Nodes")

    @property
    def changed_at(self) -> datetime | None:
        """When it last came by its version."""
        updates = (c.since for c in self.machine.conditions_of("Updating")) if self.machine else ()
        edited = self.machine.edited if self.machine else None
        return latest(self.reporter.existed_since if self.reporter else None, edited, *updates)

    def dated(self, since: datetime | None, progress: Progress) -> datetime | None:
        """A Node can outlive its Machine for a moment, so without one it counts from the last step."""
        return since if self.group else latest(since, progress.stepped_at)


def is_virtual(node: Node) -> bool:
    """It stands for a service, such as a virtual kubelet. No upgrade changes its version."""
    return any(node.labels.get(key) == value for key, value in _VIRTUAL)


def hosts(snapshot: Snapshot) -> tuple[Host, ...]:
    return snapshot.derived(_present_hosts)


def _present_hosts(snapshot: Snapshot) -> tuple[Host, ...]:
    return tuple(hosts_after_visit(snapshot, {}))


def hosts_after_visit(snapshot: Snapshot, last_visit: Mapping[str, Node]) -> Iterator[Host]:
    """`last_visit` has Nodes that are not current. They tell only what no Machine does."""
    known = snapshot.nodes or last_visit
    listed = Kind.NODE in snapshot.complete
    unclaimed, versions = dict(known), []
    for group in snapshot.derived(members):
        own = (group.owner.version if group.owner else "") or group.version
        versions += [own, *(machine.version for machine in group.machines)]
        for machine in group.machines:
            if machine.is_etcd:
                continue
            node, name = snapshot.node_of(machine), snapshot.node_name_of(machine) or machine.name
            earlier = unclaimed.pop(name, None)
            yield Host(
                name,
                group,
                machine,
                node,
                snapshot.kubelet_of(machine) or (earlier.kubelet_version if earlier else ""),
                machine.version or own,
                Lifecycle(snapshot, machine).node_condition
                or (earlier.condition("Ready") if earlier else None),
                gone=listed and node is None and bool(machine.node_name),
            )
        if isinstance(group.owner, MachinePool):
            covered = {machine.node_name for machine in group.machines}
            for name in (name for name in group.owner.node_names if name not in covered):
                node = unclaimed.pop(name, None)
                yield (
                    _of_node(node, group, own)
                    if node
                    else Host(name, group, None, None, "", own, None, listed)
                )
    lowest = min(filter(None, versions), key=sort_key, default="")
    for node in unclaimed.values():
        if not (node.deleting_since or is_virtual(node)):
            yield _of_node(node, None, lowest)


def _of_node(node: Node, group: MachineGroup | None, wanted: str) -> Host:
    return Host(node.name, group, None, node, node.kubelet_version, wanted, node.condition("Ready"))
