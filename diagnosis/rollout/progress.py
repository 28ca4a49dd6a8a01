"""How far a rollout has come, and when it last took a step."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from diagnosis.model.meta import earliest
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.versions import is_older, same_build, sort_key
from diagnosis.rollout.groups import MachineGroup, members
from diagnosis.rollout.machines import is_deleting, is_ready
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


@dataclass(frozen=True, slots=True)
class Group:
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

    @property
    def total(self) -> Counts:
        return _total((self.control_plane, self.workers))


def measure(snapshot: Snapshot) -> Progress:
    found = list(members(snapshot))
    running = [machine.version for machine in snapshot.machines if machine.version]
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
    started = earliest(*(asked_at(snapshot, group) for group in rolling))
    steps = [group.last_step for group in groups if group.last_step]
    if started and from_version != to_version:
        started = earliest(started, *(m.existed_since for m in snapshot.machines if m.version == to_version))
    return Progress(
        rolling=bool(rolling),
        from_version=from_version,
        to_version=to_version,
        control_plane=_total(group.counts for group in groups if group.is_control_plane),
        workers=_total(group.counts for group in groups if not group.is_control_plane),
        groups=groups,
        started=started,
        # Of an undated rollout, the last known step belongs to some earlier one.
        last_step=max(steps, key=lambda step: step.at, default=None) if started or not rolling else None,
        waiting_for=wait.what if (wait := foremost_wait(groups)) else "",
    )


def foremost_wait(groups: Iterable[Group]) -> Wait | None:
    """The control plane's, since pools wait for it; else that of a pool with a Machine in flight."""
    waits = [(group.is_control_plane, group.wait) for group in groups if group.wait]
    return max(waits, key=lambda pair: (pair[0], pair[1].machine is not None), default=(False, None))[1]


def _measure_group(snapshot: Snapshot, group: MachineGroup, to_version: str) -> Group:
    """A pool that has not been given the control plane's version yet counts as not updated."""
    behind = is_older(group.version, to_version)
    ready = {machine.name for machine in group.machines if is_ready(snapshot, machine)}
    updated = {
        machine.name
        for machine in group.machines
        if not (behind or machine.name in group.outdated or is_deleting(machine))
        and (group.version or same_build(machine.version, to_version))
    }
    counts = Counts(group.desired, len(updated), len(ready), min(len(updated & ready), group.desired))
    if group.owner and not group.machines:
        stale = behind or group.owner.version != group.version
        new, running = 0 if stale else group.owner.updated or 0, group.owner.ready or 0
        counts = Counts(group.desired, new, running, min(new, running, group.desired))
    return Group(
        name=group.name,
        is_control_plane=group.is_control_plane,
        version=group.version,
        counts=counts,
        machines=tuple(machine.name for machine in group.machines),
        outdated=tuple(machine.name for machine in group.machines if machine.name in group.outdated),
        width=group.width,
        rolling=group.rolling,
        last_step=last_step(snapshot, group),
        wait=awaited(snapshot, group) if group.rolling else None,
        behind=behind,
    )


def _total(counts: Iterable[Counts]) -> Counts:
    parts = [(count.desired, count.updated, count.ready, count.done) for count in counts]
    return Counts(*map(sum, zip(*parts, strict=True)))
