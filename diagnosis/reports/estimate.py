"""When a rollout will end, as a range, from the replacements that it has made so far.

The time from one new Machine's creation to the next one's is a whole replacement, drain and all.
Creation times never change and outlive the old Machines, so this works when we start late.
"""

import heapq
from datetime import datetime, timedelta
from math import ceil, sqrt
from statistics import fmean, median_low

from msgspec import Struct

from diagnosis.model.findings import State
from diagnosis.model.management import Machine
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT
from diagnosis.model.versions import minor, same_build
from diagnosis.reports.timeline import START_SLACK
from diagnosis.rollout.progress import Group, Progress
from diagnosis.rollout.readiness import Lifecycle
from diagnosis.rollout.topology import concurrency
from diagnosis.text.format import count, listed
from diagnosis.text.sanitize import one_line
from diagnosis.view import View

# Machines made closer together than this were made side by side, not one after the other.
SHORTEST_SECONDS = 5
# A replacement this many times the usual was held up, and says nothing about the next.
OUTLIER = 3
# The margin around one sample. It narrows with the square root of their number.
MARGIN = 0.4
# Workers drain applications and a control plane does not, so one's pace is a poor guide to the other's.
BORROWED_LOW, BORROWED_HIGH = 0.7, 1.6


class Estimate(Struct, frozen=True):
    # Short, for the verdict: "12-18 min left", or why there is no range.
    text: str
    # One sentence on what it rests on.
    basis: str
    # The time left. Both are None when there is no range.
    low: timedelta | None = None
    high: timedelta | None = None
    # The range for a table cell: "12-18m left".
    short: str = ""


class _Work(Struct, frozen=True):
    """What one group has done and has left, in seconds."""

    group: Group
    samples: list[float]
    # The age of each replacement under way.
    under_way: list[float]
    to_start: int

    @property
    def finished(self) -> bool:
        return not self.under_way and not self.to_start


def estimate(view: View, now: datetime) -> Estimate | None:
    """None when nothing is rolling."""
    snapshot, progress = view.snapshot, view.diagnosis.progress
    if not progress.rolling:
        return None
    if view.diagnosis.state is State.STALLED:
        return Estimate("no estimate while stalled", "The estimate returns when the rollout moves again.")
    if snapshot.source(MANAGEMENT).failing:
        return Estimate("no estimate", "The management cluster is not responding.")
    held = _held(snapshot, progress)
    work = [_work(snapshot, progress, group, now) for group in progress.groups if group.name not in held]
    left = [item for item in work if not item.finished]
    aside = f" Not counted: {one_line(listed(held))} (paused, deferred or OnDelete)." if held else ""
    any_outdated = any(group.outdated for group in progress.groups)
    if not left or (progress.total.updated >= progress.total.desired and not any_outdated):
        return Estimate("no estimate", f"No Machine is left to replace.{aside}")
    seen = sum(len(item.samples) for item in work)
    if not seen:
        return Estimate("too early to estimate", f"No Machine has been replaced yet.{aside}")

    paces = [_pace(item, work) for item in left]
    for item, (_, slow) in zip(left, paces, strict=True):
        if any(age > OUTLIER * slow for age in item.under_way):
            why = f"A replacement in {one_line(item.group.name)} is much slower than the earlier ones."
            return Estimate("slower than before", why)
    side_by_side = _side_by_side(snapshot, left)
    low = _total(left, [fast for fast, _ in paces], side_by_side, overrun=0.0)
    high = _total(left, [slow for _, slow in paces], side_by_side, overrun=0.5)
    basis = f"From {count(seen, 'replacement')} so far.{aside}"
    text, short = _words(low, high), _words(low, high, under="<", minutes="m")
    return Estimate(text, basis, timedelta(seconds=low), timedelta(seconds=high), short)


def _held(snapshot: Snapshot, progress: Progress) -> list[str]:
    """Pools that wait for a person, and so for no time that we could know."""
    paused = {pool.name for pool in snapshot.pools if pool.paused or pool.on_delete}
    by_class = bool(snapshot.cluster and snapshot.cluster.topology_version)
    return [
        group.name
        for group in progress.groups
        if group.hold
        or (group.name in paused and group.outdated)
        or (by_class and group.behind and not group.rolling)
    ]


def _work(snapshot: Snapshot, progress: Progress, group: Group, now: datetime) -> _Work:
    desired = group.counts.desired
    if group.behind and not group.rolling:
        # Without a ClusterClass, a script sets the pool's version after the control plane is done.
        return _Work(group, [], [], desired)
    machines = [machine for machine in group.machines if not machine.is_deleting]
    updating = sum(m.is_updating for m in machines)
    current = [
        machine
        for machine in machines
        if not machine.is_updating
        and (same_build(machine.version, group.step) if group.step else machine.name not in group.outdated)
    ]
    # An update in place ends as the next one begins, so its end stands for a creation.
    times = [update.since if (update := m.update_in_place) else m.existed_since for m in current]
    times += [node.existed_since for node in group.nodes if node.name not in group.outdated]
    began = progress.started - START_SLACK if progress.started else None
    made = sorted(at for at in times if at and began and at >= began)
    width = max(1, group.width)
    turns = list(zip(made, made[width:], strict=False))
    if not group.rolling and not group.outdated:
        if made and machines and not turns:
            turns = _only_turn(snapshot, machines, made[-1])
        return _Work(group, _samples(snapshot, turns), [], 0)
    later = desired * _further_rounds(group)
    if group.queued:
        return _Work(group, _samples(snapshot, turns), [], later)
    under_way = [max(0.0, (now - at).total_seconds()) for at in made[-width:]]
    return _Work(group, _samples(snapshot, turns), under_way, max(0, desired - len(times) - updating) + later)


def _further_rounds(group: Group) -> int:
    """The control plane stops at every minor version. Pools stop only where the skew policy makes them."""
    if not group.step:
        return 0
    here, there = minor(group.step), minor(group.version)
    minors = there[1] - here[1] if here and there else 1
    return max(1, minors if group.is_control_plane else ceil(minors / 3))


def _only_turn(
    snapshot: Snapshot, machines: list[Machine], made: datetime
) -> list[tuple[datetime, datetime]]:
    """A group that was done in one turn has no next Machine to mark the end of it."""
    peer = machines[0]
    ends = [
        left.at
        for left in snapshot.departures
        if (left.machine.is_control_plane, left.machine.deployment)
        == (peer.is_control_plane, peer.deployment)
    ]
    ends += filter(None, (Lifecycle(snapshot, machine).ready_at for machine in machines))
    return [(made, max(ends))] if ends else []


def _samples(snapshot: Snapshot, turns: list[tuple[datetime, datetime]]) -> list[float]:
    unaided = [
        (start, end) for start, end in turns if not any(start < fix.at < end for fix in snapshot.fixes)
    ]
    lengths = [(end - start).total_seconds() for start, end in unaided]
    return [length for length in lengths if length >= SHORTEST_SECONDS]


def _pace(item: _Work, work: list[_Work]) -> tuple[float, float]:
    """The fast and the slow end of one replacement in this group."""
    alike = (other for other in work if other.group.is_control_plane == item.group.is_control_plane)
    kin = [sample for other in alike for sample in other.samples]
    samples = item.samples or kin or [sample for other in work for sample in other.samples]
    usual = median_low(samples)
    samples = [sample for sample in samples if sample <= OUTLIER * usual]
    mean, narrowing = fmean(samples), sqrt(len(samples))
    fast = mean - max(MARGIN * mean, mean - min(samples)) / narrowing
    slow = mean + max(MARGIN * mean, max(samples) - mean) / narrowing
    return (fast, slow) if kin else (fast * BORROWED_LOW, slow * BORROWED_HIGH)


def _side_by_side(snapshot: Snapshot, left: list[_Work]) -> int:
    """How many pools roll at once. A ClusterClass upgrades one at a time unless told otherwise."""
    cluster = snapshot.cluster
    waiting = [pool for pool in snapshot.pools if cluster and pool.version != cluster.topology_version]
    if cluster is None or not cluster.topology_version or not waiting:
        return len(left)
    active = sum(bool(item.under_way) for item in left if not item.group.is_control_plane)
    return max(active, concurrency(cluster))


def _total(left: list[_Work], paces: list[float], side_by_side: int, overrun: float) -> float:
    lengths = [(item, _length(item, pace, overrun)) for item, pace in zip(left, paces, strict=True)]
    control_plane = sum(length for item, length in lengths if item.group.is_control_plane)
    pools = [(item, length) for item, length in lengths if not item.group.is_control_plane]
    # A pool that has not begun waits for the control plane, and then for a place.
    begun = [length for item, length in pools if item.under_way]
    places = [max(length, control_plane) for length in begun]
    places += [control_plane] * max(0, side_by_side - len(begun))
    return max(control_plane, _finish(places, [length for item, length in pools if not item.under_way]))


def _length(item: _Work, pace: float, overrun: float) -> float:
    # A replacement that is past its time ends at once in the best case, and not in the worst.
    lanes = [max(pace - age, min(overrun * pace, age)) for age in item.under_way]
    lanes += [0.0] * (min(max(1, item.group.width), item.to_start + len(lanes)) - len(lanes))
    lanes.sort()
    # Every turn takes as long, so the last Machine falls to the lanes in rotation.
    turns, extra = divmod(item.to_start, len(lanes))
    return max(free + (turns + (index < extra)) * pace for index, free in enumerate(lanes))


def _finish(free_at: list[float], jobs: list[float]) -> float:
    """When the last job ends, if each takes the first place that comes free."""
    heapq.heapify(free_at)
    for job in jobs:
        heapq.heapreplace(free_at, free_at[0] + job)
    return max(free_at, default=0.0)


def _words(low: float, high: float, under: str = "under ", minutes: str = " min") -> str:
    least, most = int(low // 60), max(1, ceil(high / 60))
    if least == 0:
        return f"{under}{most}{minutes} left"
    if most <= 120:
        return f"{least}-{most}{minutes} left"
    if least < 30:
        return f"{under}{ceil(most / 60)} h left"
    return f"{least // 30 / 2:g}-{ceil(most / 30) / 2:g} h left"
