"""How far a rollout has come, and when it last took a step."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import asdict

from diagnosis.model.management import Machine, MachinePool, Scalable
from diagnosis.model.meta import earliest
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.versions import is_older, lags, minor, same_build, sort_key
from diagnosis.rollout.groups import MachineGroup, Role, members
from diagnosis.rollout.milestones import Milestone, asked_at, last_step
from diagnosis.rollout.readiness import Readiness, is_provisioning, is_ready, readiness
from diagnosis.rollout.waits import Wait, awaited
from diagnosis.text.format import age


@dataclass(frozen=True, slots=True)
class Counts:
    desired: int = 0
    # Finished replacements: the new Machine has come up, and the old one is gone. Never more than `desired`.
    updated: int = 0
    # Machines that are seen to be ready, old and new.
    ready: int = 0
    # Machines beyond the desired number.
    surplus: int = 0

    @property
    def words(self) -> str:
        text = f"{self.updated}/{self.desired} updated, {self.ready} ready"
        return f"{text}, {self.surplus} surplus" if self.surplus else text


class Group(MachineGroup, frozen=True, kw_only=True):
    """With how far it has come."""

    counts: Counts
    last_step: Milestone | None
    wait: Wait | None
    # It is set to a lower version than the control plane.
    behind: bool
    # When it was given its present work. None at rest, and while no object dates that.
    started: datetime | None

    @property
    def step(self) -> str:
        """The version that it is set to now, while the topology has a later one in store."""
        return self.owner.version if self.owner and self.owner.version != self.version else ""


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
    def plane(self) -> Group | None:
        return next((group for group in self.groups if group.is_control_plane), None)

    @property
    def stepped_at(self) -> datetime | None:
        return self.last_step.at if self.last_step else None

    @property
    def total(self) -> Counts:
        return _total((self.control_plane, self.workers))

    def sentences(self, now: datetime) -> Iterator[str]:
        if self.groups:
            yield f"Control plane {self.control_plane.words}. Workers {self.workers.words}."
        if self.rolling and self.waiting_for:
            yield f"Waiting for {self.waiting_for}."
        if self.rolling and self.last_step:
            yield f"Last step {age(now - self.last_step.at)} ago: {self.last_step.what}."


def measure(snapshot: Snapshot) -> Progress:
    found = snapshot.derived(members)
    running = _running_versions(snapshot, found)
    to_version = max(_wanted_versions(snapshot, found) or running, key=sort_key, default="")
    from_version = min(running, key=sort_key, default=to_version)
    groups = tuple(_measure_group(snapshot, group, to_version) for group in found)
    rolling = any(group.rolling for group in groups)
    started = _started(snapshot, groups, from_version, to_version)
    step = _step_on_the_way(groups, from_version, to_version)
    steps = [group.last_step for group in groups if group.last_step]
    return Progress(
        rolling=rolling,
        from_version=from_version,
        to_version=to_version,
        control_plane=_total(group.counts for group in groups if group.is_control_plane),
        workers=_total(group.counts for group in groups if group.role is Role.POOL),
        groups=groups,
        started=started,
        # Of an undated rollout, the last known step belongs to some earlier one.
        last_step=max(steps, key=lambda step: step.at, default=None) if started or not rolling else None,
        waiting_for=_waiting_for(foremost_wait(groups), step, to_version),
    )


def foremost_wait(groups: Iterable[Group]) -> Wait | None:
    """The control plane's, since pools wait for it; else that of a pool with a Machine in flight."""
    waits = [
        (not g.wait.queued, g.is_control_plane, g.wait.machine is not None, g.wait) for g in groups if g.wait
    ]
    return max(waits, key=lambda entry: entry[:3])[3] if waits else None


def _running_versions(snapshot: Snapshot, groups: Iterable[MachineGroup]) -> list[str]:
    versions = [machine.version for machine in snapshot.machines]
    for group in groups:
        versions += [node.kubelet_version for node in group.nodes if node.name in group.outdated]
        if group.in_place:
            versions += [machine.kubelet_version for machine in group.machines]
    if snapshot.control_plane and not snapshot.control_plane_machines:
        versions.append(snapshot.control_plane.lowest_version)
    return [version for version in versions if version]


def _wanted_versions(snapshot: Snapshot, groups: Iterable[MachineGroup]) -> list[str]:
    """The control plane's; else the pools'; else the topology's."""
    versioned = [group for group in groups if group.version]
    if leading := [group for group in versioned if group.is_control_plane] or versioned:
        return [group.version for group in leading]
    cluster = snapshot.cluster
    return [cluster.topology_version] if cluster and cluster.topology_version else []


def _started(
    snapshot: Snapshot, groups: Iterable[Group], from_version: str, to_version: str
) -> datetime | None:
    """A group that has finished no longer dates the rollout, but its new Machines do."""
    started = earliest(*(group.started for group in groups))
    if started is None or from_version == to_version or any(m.is_updating for m in snapshot.machines):
        return started
    new = (m for m in snapshot.machines if m.version == to_version and not m.update_in_place)
    return earliest(started, *(machine.existed_since for machine in new))


def _step_on_the_way(groups: Iterable[Group], from_version: str, to_version: str) -> str:
    """In an upgrade over several minor versions, the one on the way that the control plane is set to."""
    step = next((group.step for group in groups if group.is_control_plane), "")
    return "" if minor(step) in (minor(from_version), minor(to_version)) else step


def _waiting_for(wait: Wait | None, step: str, to_version: str) -> str:
    if wait is None:
        return ""
    return f"{wait.what}, at {step} on the way to {to_version}" if step and not wait.queued else wait.what


def _counts(snapshot: Snapshot, group: MachineGroup, to_version: str, behind: bool) -> Counts:
    """A pool that has not been given the control plane's version yet counts as not updated."""
    if group.owner and not (group.machines or group.nodes):
        return _reported_counts(group, group.owner, behind)
    new_machines = [machine for machine in group.machines if _is_new(group, machine, to_version)]
    new_nodes = [node for node in group.nodes if node.name not in group.outdated]
    present = len(group.machines) + len(group.nodes)
    old = present - len(new_machines) - len(new_nodes)
    up = sum(_has_come_up(snapshot, machine) for machine in new_machines)
    up += sum(node.ready for node in new_nodes)
    ready = sum(is_ready(snapshot, machine) for machine in group.machines)
    ready += sum(node.ready for node in group.nodes)
    updated = 0 if behind else max(0, min(up, group.desired - old))
    return Counts(group.desired, updated, ready, max(0, present - group.desired))


def _reported_counts(group: MachineGroup, owner: Scalable, behind: bool) -> Counts:
    """By the owner's counters, where no Machine or Node is seen."""
    present, new, ready = owner.replicas or 0, owner.updated or 0, owner.ready or 0
    stale = behind or owner.version != group.version or lags(owner.lowest_version, group.version)
    # A MachinePool's own count of updated replicas is a copy of the number that it wants.
    unproven = isinstance(owner, MachinePool) and not owner.lowest_version
    old = max(0, present - new)
    # The ready ones may be the old ones.
    updated = 0 if stale or unproven else max(0, min(new, ready - old, group.desired - old))
    return Counts(group.desired, updated, ready, max(0, present - group.desired))


def _is_new(group: MachineGroup, machine: Machine, to_version: str) -> bool:
    if machine.name in group.outdated or machine.is_updating:
        return False
    return bool(group.version) or not machine.version or same_build(machine.version, to_version)


def _has_come_up(snapshot: Snapshot, machine: Machine) -> bool:
    """It is ready, or it was before it failed."""
    if machine.is_deleting or is_provisioning(snapshot, machine):
        return False
    return readiness(snapshot, machine) is not Readiness.UNKNOWN


def _measure_group(snapshot: Snapshot, group: MachineGroup, to_version: str) -> Group:
    # Machines with no owner are each set to their own version.
    versions = [group.version] if group.owner else [machine.version for machine in group.machines]
    behind = any(is_older(version, to_version) for version in versions)
    return Group(
        **asdict(group),
        counts=_counts(snapshot, group, to_version, behind and group.owner is not None),
        last_step=last_step(snapshot, group),
        wait=awaited(snapshot, group) if group.rolling else None,
        behind=behind,
        started=asked_at(snapshot, group) if group.rolling else None,
    )


def _total(counts: Iterable[Counts]) -> Counts:
    parts = [(count.desired, count.updated, count.ready, count.surplus) for count in counts]
    return Counts(*map(sum, zip(*parts, strict=True)))
