"""How far a rollout has come, and when it last took a step."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from msgspec import Struct

from diagnosis.model.management import MachinePool
from diagnosis.model.meta import earliest
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.versions import is_older, lags, minor, same_build, sort_key
from diagnosis.rollout.groups import CONTROL_PLANE, EXTERNAL_ETCD, MachineGroup, members
from diagnosis.rollout.machines import is_deleting, is_ready, is_updating, update_in_place
from diagnosis.rollout.milestones import Milestone, Wait, asked_at, awaited, last_step


@dataclass(frozen=True, slots=True)
class Counts:
    desired: int = 0
    # Machines with the wanted version and template, whether or not they are ready.
    updated: int = 0
    # Ready Machines, old and new.
    ready: int = 0
    # Machines that are both updated and ready. Never more than `desired`.
    done: int = 0


class Group(Struct, frozen=True):
    """The control plane or one worker pool."""

    name: str
    is_control_plane: bool
    version: str
    counts: Counts
    machines: tuple[str, ...]
    # Its Machines that are still to be replaced.
    outdated: tuple[str, ...]
    # How many Machines it replaces at a time.
    width: int
    rolling: bool
    last_step: Milestone | None = None
    wait: Wait | None = None
    # It is set to a lower version than the control plane.
    behind: bool = False
    # Why it waits for a person, as in "deferred by the annotation defer-upgrade".
    hold: str = ""
    # When it was given its present work. None at rest, and while no object dates that.
    started: datetime | None = None
    # The version that it is set to now, while the topology has a later one in store.
    step: str = ""


@dataclass(frozen=True, slots=True)
class Progress:
    rolling: bool = False
    from_version: str = ""
    to_version: str = ""
    control_plane: Counts = Counts()
    workers: Counts = Counts()
    groups: tuple[Group, ...] = ()
    # None while no object dates the rollout, as in the moment before the controllers notice it.
    started: datetime | None = None
    last_step: Milestone | None = None
    # What the rollout is waiting for, as in "shop-cp-x7k2p to join etcd".
    waiting_for: str = ""
    # In an upgrade over several minor versions, the one on the way that the control plane is set to.
    step: str = ""
    # The same groups, with their objects.
    members: tuple[MachineGroup, ...] = field(default=(), compare=False, repr=False)

    @property
    def total(self) -> Counts:
        return _total((self.control_plane, self.workers))


def measure(snapshot: Snapshot) -> Progress:
    found = snapshot.derived(members)
    running = [machine.version for machine in snapshot.machines if machine.version]
    running += [
        node.kubelet_version for group in found for node in group.nodes if node.name in group.outdated
    ]
    running += [m.kubelet_version for g in found if g.in_place for m in g.machines if m.kubelet_version]
    if snapshot.control_plane and not snapshot.control_plane_machines:
        running += filter(None, [snapshot.control_plane.lowest_version])
    wanted = [group.version for group in found if group.version]
    if not wanted and snapshot.cluster and snapshot.cluster.topology_version:
        wanted = [snapshot.cluster.topology_version]
    leading = [group.version for group in found if group.is_control_plane and group.version]
    to_version = max(leading or wanted or running, key=sort_key, default="")
    from_version = min(running, key=sort_key, default=to_version)

    groups = tuple(_measure_group(snapshot, group, to_version) for group in found)
    rolling = [group for group in found if group.rolling]
    started = earliest(*(group.started for group in groups))
    steps = [group.last_step for group in groups if group.last_step]
    in_place = any(map(is_updating, snapshot.machines))
    if started and from_version != to_version and not in_place:
        new = (m for m in snapshot.machines if m.version == to_version and not update_in_place(m))
        started = earliest(started, *(machine.existed_since for machine in new))
    step = next((group.step for group in groups if group.is_control_plane), "")
    step = step if minor(step) not in (minor(from_version), minor(to_version)) else ""
    wait = foremost_wait(groups)
    on_the_way = f", at {step} on the way to {to_version}" if step and wait and not wait.queued else ""
    return Progress(
        rolling=bool(rolling),
        from_version=from_version,
        to_version=to_version,
        control_plane=_total(group.counts for group in groups if group.is_control_plane),
        workers=_total(group.counts for group in groups if group.name not in (CONTROL_PLANE, EXTERNAL_ETCD)),
        groups=groups,
        started=started,
        # Of an undated rollout, the last known step belongs to some earlier one.
        last_step=max(steps, key=lambda step: step.at, default=None) if started or not rolling else None,
        waiting_for=wait.what + on_the_way if wait else "",
        step=step,
        members=tuple(found),
    )


def foremost_wait(groups: Iterable[Group]) -> Wait | None:
    """The control plane's, since pools wait for it; else that of a pool with a Machine in flight."""
    waits = [
        (not g.wait.queued, g.is_control_plane, g.wait.machine is not None, g.wait) for g in groups if g.wait
    ]
    return max(waits, key=lambda entry: entry[:3])[3] if waits else None


def _counts(snapshot: Snapshot, group: MachineGroup, to_version: str, behind: bool) -> Counts:
    """A pool that has not been given the control plane's version yet counts as not updated."""
    owner = group.owner
    if owner and not (group.machines or group.nodes):
        stale = behind or owner.version != group.version or lags(owner.lowest_version, group.version)
        # A MachinePool's own count of updated replicas is a copy of the number that it wants.
        unproven = isinstance(owner, MachinePool) and not owner.lowest_version
        new, running = 0 if stale or unproven else owner.updated or 0, owner.ready or 0
        return Counts(group.desired, new, running, min(new, running, group.desired))
    ready = {machine.name for machine in group.machines if is_ready(snapshot, machine)}
    ready |= {node.name for node in group.nodes if node.ready}
    current = {
        machine.name
        for machine in group.machines
        if not (is_deleting(machine) or is_updating(machine))
        and (group.version or not machine.version or same_build(machine.version, to_version))
    } | {node.name for node in group.nodes}
    updated = set() if behind else current - group.outdated
    return Counts(group.desired, len(updated), len(ready), min(len(updated & ready), group.desired))


def _measure_group(snapshot: Snapshot, group: MachineGroup, to_version: str) -> Group:
    # Machines with no owner are each set to their own version.
    versions = [group.version] if group.owner else [machine.version for machine in group.machines]
    behind = any(is_older(version, to_version) for version in versions)
    own_version = group.owner.version if group.owner else ""
    return Group(
        name=group.name,
        is_control_plane=group.is_control_plane,
        version=group.version,
        counts=_counts(snapshot, group, to_version, behind and group.owner is not None),
        machines=tuple(machine.name for machine in group.machines),
        outdated=tuple(machine.name for machine in group.machines if machine.name in group.outdated),
        width=group.width,
        rolling=group.rolling,
        last_step=last_step(snapshot, group),
        wait=awaited(snapshot, group) if group.rolling else None,
        behind=behind,
        hold=group.hold,
        started=asked_at(snapshot, group) if group.rolling else None,
        step="" if own_version == group.version else own_version,
    )


def _total(counts: Iterable[Counts]) -> Counts:
    parts = [(count.desired, count.updated, count.ready, count.done) for count in counts]
    return Counts(*map(sum, zip(*parts, strict=True)))
