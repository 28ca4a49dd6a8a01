"""Whether a cluster is steady and its rollout is done. Commands, screens and notifications all read this."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from diagnosis.model.findings import Confidence, Finding, State
from diagnosis.model.meta import Kind, Resource, latest
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, SourceState
from diagnosis.rollout.controllers import pauses
from diagnosis.rollout.machines import UP_TO_DATE_CONDITIONS
from diagnosis.rollout.progress import Progress
from diagnosis.text.format import listed

# Without a ClusterClass, a script upgrades the pools after the control plane. No object says whether
# it will, so pools that are behind get this long.
POOLS_FOLLOW_WITHIN = timedelta(seconds=90)


class RolloutState(StrEnum):
    DONE = "done"
    PENDING = "pending"
    STALLED = "stalled"
    # Nothing rolls, but a pool that is not upgraded waits for a person.
    HELD = "held"
    # Something that "done" depends on cannot be read.
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class RolloutStatus:
    verdict: RolloutState
    # Why it is not done, or what is left although it is done.
    reason: str = ""
    finding: Finding | None = None
    # When the verdict changes even if nothing else does.
    until: datetime | None = None


def status(
    snapshot: Snapshot, progress: Progress, findings: Sequence[Finding], now: datetime
) -> RolloutStatus:
    management = snapshot.source(MANAGEMENT)
    for finding in findings:
        # On stale objects, every wait looks too long.
        if finding.blocking and (finding.confidence is Confidence.CONFIRMED or not management.failing):
            return RolloutStatus(RolloutState.STALLED, finding=finding)
    if management.failing:
        return RolloutStatus(RolloutState.PENDING, f"the management cluster is {management.state}")
    if progress.rolling:
        waiting_for = progress.waiting_for
        return RolloutStatus(RolloutState.PENDING, f"waiting for {waiting_for}" if waiting_for else "rolling")
    if reason := _not_started(snapshot) or _unread(snapshot, progress):
        return RolloutStatus(RolloutState.PENDING, reason)
    return _done_unless_pools_follow(snapshot, progress, now)


def cluster_state(snapshot: Snapshot, progress: Progress, findings: Sequence[Finding]) -> State:
    """The one word for a cluster on a screen and in JSON."""
    if progress.rolling and any(finding.blocking for finding in findings):
        return State.STALLED
    if snapshot.source(MANAGEMENT).failing:
        return State.DEGRADED if findings and not progress.rolling else State.UNKNOWN
    if progress.rolling:
        return State.UPGRADING
    if findings:
        return State.DEGRADED
    if _not_started(snapshot):
        return State.UPGRADING
    return State.UNKNOWN if _nothing_to_judge(snapshot, progress) else State.STEADY


def with_risks(state: State, findings: Sequence[Finding], conclusive: bool) -> State:
    """A cluster's state once the preflight checks have added their findings."""
    if state not in (State.STEADY, State.DEGRADED):
        return state
    return State.DEGRADED if findings else State.STEADY if conclusive else State.UNKNOWN


def is_conclusive(snapshot: Snapshot, progress: Progress) -> bool:
    """Whether enough was read for "no finding" to mean that nothing is wrong."""
    sources = (snapshot.source(MANAGEMENT), snapshot.source(WORKLOAD))
    if any(source.failing or source.state is SourceState.CONNECTING for source in sources):
        return False
    # The owners' counters can show that nothing is rolling, but not that a rollout is healthy.
    return not (_groups_unseen(snapshot) or (snapshot.machines_unseen and progress.rolling))


def _groups_unseen(snapshot: Snapshot) -> bool:
    """Without the Machines, every owner must be read and report all its replicas ready."""
    pools_seen = bool(snapshot.deployments) or Kind.MACHINE_DEPLOYMENT in snapshot.complete
    short = any(owner.ready is not None and owner.ready < (owner.desired or 0) for owner in snapshot.owners)
    return snapshot.machines_unseen and (short or not (snapshot.control_plane and pools_seen))


def _nothing_to_judge(snapshot: Snapshot, progress: Progress) -> str:
    if (state := snapshot.source(WORKLOAD).state) in (SourceState.STALE, SourceState.UNREACHABLE):
        return f"the workload cluster is {state}"
    if not progress.groups or _groups_unseen(snapshot):
        return "no control plane or Machines were found"
    return ""


def _unread(snapshot: Snapshot, progress: Progress) -> str:
    cluster = snapshot.cluster
    if not snapshot.complete >= {Kind.CLUSTER, Kind.MACHINE}:
        return "still loading Clusters and Machines"
    if cluster is None:
        return "the Cluster was not found"
    if cluster.deleting_since:
        return "the Cluster is being deleted"
    reference = cluster.control_plane_ref
    if snapshot.control_plane is None and reference and reference.kind == "KubeadmControlPlane":
        return f"cannot read {reference}"
    return _nothing_to_judge(snapshot, progress)


def _not_started(snapshot: Snapshot) -> str:
    """A change that was requested, and that the controllers have not yet acted on."""
    tanzu = snapshot.tanzu_cluster
    for item in filter(None, (tanzu, snapshot.cluster, *snapshot.owners)):
        # A pause is itself a change, and no controller observes it.
        if _unobserved(item) and not pauses(item):
            return f"the controllers have not yet observed a change to {item.ref}"
    if tanzu and tanzu.phase in ("creating", "updating"):
        return f"{tanzu.ref} is {tanzu.phase}"
    return ""


def _unobserved(item: Resource) -> bool:
    return item.observed_generation is not None and 0 < item.observed_generation < item.generation


def _done_unless_pools_follow(snapshot: Snapshot, progress: Progress, now: datetime) -> RolloutStatus:
    behind = [group.name for group in progress.groups if group.behind]
    if not behind:
        return RolloutStatus(RolloutState.DONE)
    reason = f"{listed(behind)} {'are' if behind[1:] else 'is'} not set to {progress.to_version}"
    finished = _control_plane_finished(snapshot)
    if finished and now < finished + POOLS_FOLLOW_WITHIN:
        return RolloutStatus(
            RolloutState.PENDING,
            f"the control plane is done; {reason} yet",
            until=finished + POOLS_FOLLOW_WITHIN,
        )
    return RolloutStatus(RolloutState.DONE, reason)


def _control_plane_finished(snapshot: Snapshot) -> datetime | None:
    plane = snapshot.control_plane
    return latest(
        *(left.at for left in snapshot.departures if left.machine.is_control_plane),
        *(machine.existed_since for machine in snapshot.control_plane_machines),
        *(condition.since for condition in (plane.conditions_of(*UP_TO_DATE_CONDITIONS) if plane else ())),
    )
