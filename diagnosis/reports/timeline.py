"""The rollout over time: each Machine's stages as spans for bars, and a list of dated events.

Both come from the objects' own timestamps, so they reach back before we started to watch.
Only Machines that left before then are missing. All text is already cleaned.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import pairwise

from msgspec import Struct

from diagnosis.model.management import Machine
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.readiness import Lifecycle
from diagnosis.rollout.stages.deleting import deletion_stages
from diagnosis.rollout.stages.machine import stages_of
from diagnosis.rollout.stages.stage import StageKind
from diagnosis.text.sanitize import one_line
from diagnosis.view import View

# With no rollout under way, Machines made further apart than this belong to different ones.
ROLLOUT_GAP = timedelta(hours=2)
# A rollout's start is read from a condition, which can be set just after its first Machine is made.
START_SLACK = timedelta(seconds=10)


class TimelinePhase(StrEnum):
    # On the way in: until the VM is ready, until the Node exists, until it is a ready member.
    PROVISION = "provision"
    BOOT = "boot"
    JOIN = "join"
    # On the way out.
    HOOKS = "hooks"
    DRAIN = "drain"
    VOLUMES = "volumes"
    DELETE = "delete"


# The stage that each phase ends with. The stages of a join overlap, so they are drawn as one.
_PHASES = {
    StageKind.VM: TimelinePhase.PROVISION,
    StageKind.NODE: TimelinePhase.BOOT,
    StageKind.EXTERNAL_ETCD: TimelinePhase.BOOT,
    StageKind.PRE_DRAIN: TimelinePhase.HOOKS,
    StageKind.DRAIN: TimelinePhase.DRAIN,
    StageKind.VOLUMES: TimelinePhase.VOLUMES,
    StageKind.PRE_TERMINATE: TimelinePhase.HOOKS,
}
_ENDINGS = {
    TimelinePhase.PROVISION: "VM ready",
    TimelinePhase.BOOT: "Node registered",
    TimelinePhase.JOIN: "ready",
    TimelinePhase.DRAIN: "drained",
    TimelinePhase.DELETE: "gone",
}
_JOIN = (StageKind.ETCD_MEMBER, StageKind.STATIC_PODS, StageKind.READY)


class _Step(Struct, frozen=True):
    phase: TimelinePhase
    ended: datetime | None
    open: bool = False


class TimeSpan(Struct, frozen=True):
    phase: TimelinePhase
    start: datetime
    end: datetime
    # Still going on, so its end is now.
    open: bool = False

    @property
    def length(self) -> timedelta:
        return self.end - self.start


@dataclass(frozen=True, slots=True)
class Bar:
    """One Machine's arrival or departure. One that came and went has two bars."""

    machine: str
    version: str
    leaving: bool
    # In order, end to end, and never empty.
    spans: tuple[TimeSpan, ...]
    # A blocking finding names this Machine, and the bar is still open.
    stalled: bool = False
    # An arrival that ended with the Machine's deletion.
    cut_short: bool = False

    @property
    def start(self) -> datetime:
        return self.spans[0].start

    @property
    def end(self) -> datetime:
        return self.spans[-1].end

    @property
    def open(self) -> bool:
        return self.spans[-1].open


@dataclass(frozen=True, slots=True)
class Moment:
    at: datetime
    # "rollout", "machine", "finding" or "fix".
    kind: str
    subject: str
    text: str


def bars(view: View, now: datetime) -> tuple[Bar, ...]:
    """The Machines of this rollout, or of the latest one, oldest bar first."""
    snapshot = view.snapshot
    began = _beginning(view)
    blamed = {name for finding in view.diagnosis.findings if finding.blocking for name in finding.machines}
    ends = [(machine, now, False) for machine in snapshot.machines]
    ends += [(left.machine, left.at, True) for left in snapshot.departures]
    found: list[Bar | None] = []
    for machine, end, gone in ends:
        created = machine.existed_since
        # An old Machine that has turned unhealthy has not been arriving ever since it was made.
        if created and (began is None or created >= began):
            found.append(_arrival(snapshot, machine, created, now))
        found.append(_departure(snapshot, machine, end, gone=gone))
    kept = [
        replace(bar, stalled=bar.open and bar.machine in blamed)
        for bar in found
        if bar and (began is None or bar.start >= began or bar.open)
    ]
    return tuple(sorted(kept, key=lambda bar: (bar.start, bar.leaving, bar.machine)))


def moments(view: View, now: datetime) -> tuple[Moment, ...]:
    """What happened, oldest first: the rollout's steps, the findings that hold now, and our fixes."""
    progress = view.diagnosis.progress
    found = []
    if progress.rolling and progress.started:
        target = f" to {progress.to_version}" if progress.to_version else ""
        found.append(Moment(progress.started, "rollout", str(view.key), f"rollout{target} started"))
        for machine in view.snapshot.machines:
            if (update := machine.update_in_place) and update.since and update.since >= progress.started:
                text = f"update in place {'started' if update.true else 'finished'}"
                found.append(Moment(update.since, "machine", machine.name, text))
    found += [moment for bar in bars(view, now) for moment in _moments_of(bar)]
    found += [
        Moment(finding.since, "finding", finding.subject, f"{finding.pattern} began")
        for finding in view.diagnosis.findings
    ]
    found += [Moment(fix.at, "fix", fix.fix, f"{fix.outcome}: {fix.summary}") for fix in view.snapshot.fixes]
    cleaned = [replace(item, subject=one_line(item.subject), text=one_line(item.text)) for item in found]
    return tuple(sorted(cleaned, key=lambda moment: moment.at))


def _moments_of(bar: Bar) -> Iterator[Moment]:
    created = f"created at {bar.version}" if bar.version else "created"
    yield Moment(bar.start, "machine", bar.machine, "deletion started" if bar.leaving else created)
    for span in bar.spans[:-1] if bar.cut_short else bar.spans:
        if not span.open and span.phase in _ENDINGS:
            yield Moment(span.end, "machine", bar.machine, _ENDINGS[span.phase])


def _beginning(view: View) -> datetime | None:
    progress, snapshot = view.diagnosis.progress, view.snapshot
    if progress.rolling and progress.started:
        return progress.started - START_SLACK
    # A Machine that has left was replaced by the rollout, so its own arrival is from an earlier one.
    times = sorted(
        (machine.existed_since for machine in snapshot.machines if machine.existed_since), reverse=True
    )
    for later, earlier in pairwise(times):
        if later - earlier > ROLLOUT_GAP:
            return later
    return times[-1] if times else None


def _arrival(snapshot: Snapshot, machine: Machine, created: datetime, now: datetime) -> Bar | None:
    stages = stages_of(snapshot, machine).arrival
    steps = [_Step(_PHASES[s.kind], s.ended, s.is_open) for s in stages if s.kind in _PHASES]
    if left := _left_at(machine):
        # Deletion overwrites the conditions that dated its arrival, so only the two ends are sure.
        reached = next((step.phase for step in steps if step.open), TimelinePhase.JOIN)
        last = _Step(TimelinePhase.JOIN if machine.node_name else reached, left)
        bar = _bar(machine, created, [*(step for step in steps if not step.open), last], now, leaving=False)
        return bar and replace(bar, cut_short=True)
    if joining := [stage for stage in stages if stage.kind in _JOIN]:
        life = Lifecycle(snapshot, machine)
        unfinished = not life.succeeded_at and any(stage.is_open for stage in joining)
        steps.append(_Step(TimelinePhase.JOIN, life.ready_at, unfinished))
    return _bar(machine, created, steps, now, leaving=False)


def _departure(snapshot: Snapshot, machine: Machine, now: datetime, *, gone: bool) -> Bar | None:
    left = _left_at(machine)
    if left is None:
        return None
    stages = [stage for stage in deletion_stages(snapshot, machine) if stage.kind in _PHASES]
    steps = [_Step(_PHASES[stage.kind], stage.ended, stage.is_open and not gone) for stage in stages]
    # The last span lasts until the Machine itself is gone, not just its VM.
    return _bar(machine, left, [*steps, _Step(TimelinePhase.DELETE, now, not gone)], now, leaving=True)


def _left_at(machine: Machine) -> datetime | None:
    return machine.deletion_started if machine.is_deleting else None


def _bar(
    machine: Machine, start: datetime, steps: list[_Step], now: datetime, *, leaving: bool
) -> Bar | None:
    spans = []
    for step in steps:
        if step.open:
            spans.append(TimeSpan(step.phase, start, max(start, now), open=True))
            break
        # A step with no time of its own is drawn as part of the next.
        if step.ended:
            spans.append(TimeSpan(step.phase, start, max(start, step.ended)))
            start = spans[-1].end
    if not spans:
        return None
    return Bar(one_line(machine.name), one_line(machine.version), leaving, tuple(spans))
