"""Whether a cluster is steady and its rollout is done. Commands, screens and notifications all read this."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum

from msgspec import Struct

from diagnosis.model.findings import Confidence, Finding, State
from diagnosis.model.meta import earliest, latest
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, SourceState
from diagnosis.model.versions import lags
from diagnosis.rollout.gaps import Gap, Lack, unread
from diagnosis.rollout.machines import UP_TO_DATE_CONDITIONS
from diagnosis.rollout.nodes import hosts
from diagnosis.rollout.progress import Progress
from diagnosis.rollout.proof import unproven
from diagnosis.text.sanitize import one_line

# Without a ClusterClass, a script upgrades the pools after the control plane. No object says whether
# it will, so pools that are behind get this long before they count as held.
POOLS_FOLLOW_WITHIN = timedelta(seconds=90)
MOST_REASONS = 5


class RolloutState(StrEnum):
    DONE = "done"
    PENDING = "pending"
    STALLED = "stalled"
    # Nothing rolls, but a pool that is not upgraded waits for a person.
    HELD = "held"
    # Something that "done" depends on cannot be read.
    UNKNOWN = "unknown"


class Hold(Struct, frozen=True):
    pool: str
    # As in "deferred by the annotation defer-upgrade".
    why: str


@dataclass(frozen=True, slots=True)
class RolloutStatus:
    """All text is already cleaned."""

    verdict: RolloutState
    # Why it is not done, or what is left although it is done.
    reasons: tuple[str, ...] = ()
    # What could not be read. It can stand beside any verdict but "done" and "held".
    missing: tuple[str, ...] = ()
    # It is unknown, and waiting will not change that.
    permanent: bool = False
    held: tuple[Hold, ...] = ()
    finding: Finding | None = None
    # When the verdict changes even if nothing else does.
    until: datetime | None = None
    # The one word for the cluster on a screen and in JSON.
    state: State = State.UNKNOWN
    # Whether "no finding" means that nothing is wrong.
    conclusive: bool = False

    @property
    def reason(self) -> str:
        return "; ".join(self.reasons)


def status(
    snapshot: Snapshot,
    progress: Progress,
    findings: Sequence[Finding],
    now: datetime,
    errors: Sequence[str] = (),
    last_visit: Snapshot | None = None,
) -> RolloutStatus:
    """`errors` are checks that failed. `last_visit` has the workload objects of a cluster that is not watched now."""
    blind = snapshot.source(MANAGEMENT).failing
    gaps = [*unread(snapshot, progress.groups), *(Gap(Lack.HIDDEN, f"a check failed: {e}") for e in errors)]
    if not (progress.rolling or blind):
        gaps += unproven(snapshot, progress, now, last_visit)
    lacks = {gap.lack for gap in gaps}
    missing = _texts(gaps, Lack.HIDDEN, Lack.UNSEEN)
    held = tuple(Hold(one_line(group.name), one_line(group.hold)) for group in progress.groups if group.hold)
    # On stale objects, every wait looks too long.
    sure = (f for f in findings if f.blocking and (f.confidence is Confidence.CONFIRMED or not blind))

    if finding := next(sure, None):
        result = RolloutStatus(RolloutState.STALLED, finding=finding)
    elif progress.rolling and not blind:
        waiting = f"waiting for {progress.waiting_for}" if progress.waiting_for else "rolling"
        result = RolloutStatus(RolloutState.PENDING, (one_line(waiting),))
    elif Lack.HIDDEN not in lacks and (left := _texts(gaps, Lack.UNHEALTHY, Lack.UNFINISHED)):
        result = RolloutStatus(RolloutState.PENDING, left)
    elif missing:
        result = _unknown(gaps)
    else:
        result = _at_rest(snapshot, progress, held, now)
        result = replace(result, reasons=(*result.reasons, *_texts(gaps, Lack.TOLERATED)))
    state = _state(result.verdict, progress, findings, lacks, blind)
    # A visit that has begun may yet bring a finding.
    visiting = snapshot.source(WORKLOAD).state is SourceState.CONNECTING
    conclusive = not (missing or visiting or Lack.UNHEALTHY in lacks)
    return replace(result, missing=missing, held=result.held or held, state=state, conclusive=conclusive)


def while_loading(result: RolloutStatus) -> RolloutStatus:
    """For a command that ran out of time. What has not arrived could still bring a finding."""
    missing = result.missing or ("some data is still loading",)
    if result.verdict is RolloutState.DONE:
        result = replace(result, verdict=RolloutState.UNKNOWN, reasons=missing)
    state = State.UNKNOWN if result.state is State.STEADY else result.state
    return replace(result, missing=missing, state=state, conclusive=False)


def with_risks(result: RolloutStatus, findings: Sequence[Finding], conclusive: bool) -> RolloutStatus:
    """Once the preflight checks have added their findings."""
    state = result.state
    if findings and state not in (State.STALLED, State.UPGRADING):
        state = State.DEGRADED
    elif state is State.STEADY and not conclusive:
        state = State.UNKNOWN
    return replace(result, state=state, conclusive=conclusive)


def _texts(gaps: Iterable[Gap], *lacks: Lack) -> tuple[str, ...]:
    chosen = sorted((gap for gap in gaps if gap.lack in lacks), key=lambda gap: lacks.index(gap.lack))
    return tuple(map(one_line, list(dict.fromkeys(gap.text for gap in chosen))[:MOST_REASONS]))


def _unknown(gaps: Sequence[Gap]) -> RolloutStatus:
    lacks = {gap.lack for gap in gaps}
    reasons = _texts(gaps, Lack.HIDDEN, Lack.UNHEALTHY, Lack.UNFINISHED, Lack.UNSEEN)
    # While the controllers have work left, a rollout may yet start, and that is worth watching.
    permanent = Lack.HIDDEN in lacks and Lack.UNFINISHED not in lacks
    return RolloutStatus(RolloutState.UNKNOWN, reasons, permanent=permanent)


def _state(
    verdict: RolloutState, progress: Progress, findings: Sequence[Finding], lacks: set[Lack], blind: bool
) -> State:
    if progress.rolling and any(finding.blocking for finding in findings):
        return State.STALLED
    if progress.rolling:
        return State.UNKNOWN if blind else State.UPGRADING
    if findings or Lack.UNHEALTHY in lacks:
        return State.DEGRADED
    if verdict is RolloutState.DONE:
        return State.STEADY
    return State.UNKNOWN if lacks & {Lack.UNSEEN, Lack.HIDDEN} else State.UPGRADING


def _left_behind(snapshot: Snapshot, progress: Progress) -> list[Hold]:
    """The pools that nothing will upgrade until somebody gives them the control plane's version."""
    target = progress.to_version
    found = {
        group.name: f"not set to {target}" for group in progress.groups if group.behind and not group.hold
    }
    for host in hosts(snapshot):
        if host.group and host.is_worker and not host.wanted and lags(host.kubelet, target):
            found.setdefault(host.group.name, f"set to no version, and runs {host.kubelet}")
    return [Hold(one_line(name), one_line(why)) for name, why in found.items()]


def _at_rest(snapshot: Snapshot, progress: Progress, held: tuple[Hold, ...], now: datetime) -> RolloutStatus:
    """Once the proof lacks nothing."""
    behind = _left_behind(snapshot, progress)
    reasons = tuple(f"{hold.pool} is {hold.why}" for hold in (*held, *behind))
    # A pool with no replicas runs nothing old. It is only named.
    empty = {group.name for group in progress.groups if not (group.desired or group.machines)}
    holds = (*held, *(hold for hold in behind if hold.pool not in empty))
    if not holds:
        scheduled = (owner.rollout_after for owner in snapshot.owners)
        return RolloutStatus(
            RolloutState.DONE, reasons, until=earliest(*(at for at in scheduled if at and at > now))
        )
    finished = _control_plane_finished(snapshot)
    if not held and finished and now < finished + POOLS_FOLLOW_WITHIN:
        reasons = ("the control plane is done", *reasons)
        return RolloutStatus(RolloutState.PENDING, reasons, until=finished + POOLS_FOLLOW_WITHIN)
    return RolloutStatus(RolloutState.HELD, reasons, held=holds)


def _control_plane_finished(snapshot: Snapshot) -> datetime | None:
    plane = snapshot.control_plane
    return latest(
        *(left.at for left in snapshot.departures if left.machine.is_control_plane),
        *(machine.existed_since for machine in snapshot.control_plane_machines),
        *(condition.since for condition in (plane.conditions_of(*UP_TO_DATE_CONDITIONS) if plane else ())),
    )
