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
from diagnosis.rollout.etcd import has_own_etcd
from diagnosis.rollout.machines import Lifecycle, deletion_started, is_deleting, is_etcd, update_in_place
from diagnosis.rollout.stages import control_plane, provisioning
from diagnosis.rollout.stages.deleting import deleting_stages
from diagnosis.rollout.stages.stage import Stage, StageStatus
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


_Steps = list[tuple[TimelinePhase, Stage]]
_OPEN = (StageStatus.WAITING, StageStatus.FAILED)
_LEAVING_PHASES = (
    TimelinePhase.HOOKS,
    TimelinePhase.DRAIN,
    TimelinePhase.VOLUMES,
    TimelinePhase.HOOKS,
    TimelinePhase.DELETE,
)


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
    is_control_plane: bool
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
        found += [_arrival(snapshot, machine, now), _departure(snapshot, machine, end, gone=gone)]
    kept = [
        replace(bar, stalled=bar.open and bar.machine in blamed)
        for bar in found
        # An old Machine that has turned unhealthy has not been arriving ever since it was made.
        if bar and (began is None or bar.start >= began or (bar.open and bar.leaving))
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
            if (update := update_in_place(machine)) and update.since and update.since >= progress.started:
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
    def moment(at: datetime, text: str) -> Moment:
        return Moment(at, "machine", bar.machine, text)

    if bar.leaving:
        yield moment(bar.start, "deletion started")
        endings = {TimelinePhase.DRAIN: "drained", TimelinePhase.DELETE: "gone"}
    else:
        yield moment(bar.start, f"created at {bar.version}" if bar.version else "created")
        endings = {
            TimelinePhase.PROVISION: "VM ready",
            TimelinePhase.BOOT: "Node registered",
            TimelinePhase.JOIN: "ready",
        }
    for span in bar.spans[:-1] if bar.cut_short else bar.spans:
        if not span.open and span.phase in endings:
            yield moment(span.end, endings[span.phase])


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


def _arrival(snapshot: Snapshot, machine: Machine, now: datetime) -> Bar | None:
    created, left = machine.existed_since, _left_at(machine)
    if created is None:
        return None
    vm = provisioning.vm_stage(snapshot, machine)
    node = provisioning.node_stage(snapshot, machine, vm)
    steps = [(TimelinePhase.PROVISION, vm), (TimelinePhase.BOOT, node)]
    if is_etcd(machine) and machine.phase == "Running":
        running = (TimelinePhase.BOOT, Stage("", StageStatus.DONE, machine.phase_since))
        return _bar(machine, created, [steps[0], running], now, leaving=False)
    if left:
        # Deletion overwrites the conditions that dated its arrival, so only the two ends are sure.
        before_node = TimelinePhase.BOOT if vm.done else TimelinePhase.PROVISION
        end = (TimelinePhase.JOIN if machine.node_name else before_node, Stage("", StageStatus.DONE, left))
        known = [(phase, stage) for phase, stage in steps if stage.done]
        bar = _bar(machine, created, [*known, end], now, leaving=False)
        return bar and replace(bar, cut_short=True)
    joining = [provisioning.ready_stage(snapshot, machine)]
    if machine.is_control_plane:
        joining.append(control_plane.static_pods_stage(snapshot, machine))
        if has_own_etcd(snapshot):
            joining.append(control_plane.etcd_stage(snapshot, machine))
    steps.append((TimelinePhase.JOIN, _joined(snapshot, machine, joining)))
    return _bar(machine, created, steps, now, leaving=False)


def _joined(snapshot: Snapshot, machine: Machine, stages: list[Stage]) -> Stage:
    life = Lifecycle(snapshot, machine)
    if not life.succeeded_at and any(stage.status in _OPEN for stage in stages):
        return Stage("join", StageStatus.WAITING)
    return Stage("join", StageStatus.DONE, life.ready_at)


def _departure(snapshot: Snapshot, machine: Machine, now: datetime, *, gone: bool) -> Bar | None:
    left = _left_at(machine)
    if left is None:
        return None
    *before, vm = deleting_stages(snapshot, machine)
    if gone:
        before = [
            stage if stage.done else replace(stage, status=StageStatus.DONE, at=None) for stage in before
        ]
    # The last span lasts until the Machine itself is gone, not just its VM.
    vm = replace(vm, status=StageStatus.DONE if gone else StageStatus.WAITING, at=now)
    steps = list(zip(_LEAVING_PHASES, [*before, vm], strict=True))
    return _bar(machine, left, steps, now, leaving=True)


def _left_at(machine: Machine) -> datetime | None:
    return deletion_started(machine) if is_deleting(machine) else None


def _bar(machine: Machine, start: datetime, steps: _Steps, now: datetime, *, leaving: bool) -> Bar | None:
    spans = []
    for phase, stage in steps:
        if stage.status in _OPEN:
            spans.append(TimeSpan(phase, start, max(start, now), open=True))
            break
        # A stage with no time of its own is drawn as part of the next.
        if stage.done and stage.at:
            spans.append(TimeSpan(phase, start, max(start, stage.at)))
            start = spans[-1].end
    if not spans:
        return None
    return Bar(
        one_line(machine.name), machine.is_control_plane, one_line(machine.version), leaving, tuple(spans)
    )
