"""Whether a rollout is over, for those who act on the answer unseen: `wait` and the notifications."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from diagnosis.model.findings import Confidence, Finding, State
from diagnosis.model.meta import Kind, Resource
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, SourceState
from diagnosis.model.versions import same_build, sort_key
from diagnosis.rollout.controllers import pauses
from diagnosis.text.format import listed
from diagnosis.view import View

# Without a ClusterClass, a script raises the pools once it has seen the control plane finish. Nothing
# in the objects says whether it will, so pools that are left behind get this long.
POOLS_FOLLOW_WITHIN = timedelta(seconds=90)

_NEEDED = frozenset({Kind.CLUSTER, Kind.MACHINE})


class RolloutState(StrEnum):
    DONE = "done"
    STALLED = "stalled"
    PENDING = "pending"


@dataclass(frozen=True, slots=True)
class RolloutStatus:
    verdict: RolloutState
    # Why it is pending, or what is left over although it is done.
    reason: str = ""
    finding: Finding | None = None
    # When the verdict changes even if nothing else does.
    until: datetime | None = None


def outcome(view: View, now: datetime) -> RolloutStatus:
    snapshot, diagnosis = view.snapshot, view.diagnosis
    management = snapshot.source(MANAGEMENT)
    for finding in diagnosis.findings:
        # On stale objects, any wait seems to go on for ever.
        if finding.blocking and (finding.confidence is Confidence.CONFIRMED or not management.failing):
            return RolloutStatus(RolloutState.STALLED, finding=finding)
    if management.failing:
        return RolloutStatus(RolloutState.PENDING, f"the management cluster is {management.state}")
    if not snapshot.complete >= _NEEDED:
        return RolloutStatus(RolloutState.PENDING, "Clusters and Machines are not yet wholly listed")
    if diagnosis.progress.rolling:
        waiting_for = diagnosis.progress.waiting_for
        return RolloutStatus(RolloutState.PENDING, f"waiting for {waiting_for}" if waiting_for else "rolling")
    if to_come := _still_to_come(snapshot):
        return RolloutStatus(RolloutState.PENDING, to_come)
    # A workload cluster that we may not read is no obstacle, but one that has fallen silent is.
    if (state := snapshot.source(WORKLOAD).state) in (SourceState.STALE, SourceState.UNREACHABLE):
        return RolloutStatus(RolloutState.PENDING, f"the workload cluster is {state}")
    if diagnosis.state is State.UNKNOWN:
        return RolloutStatus(RolloutState.PENDING, "it has no control plane or Machines in view")
    return _done_unless_pools_follow(snapshot, now)


def _still_to_come(snapshot: Snapshot) -> str:
    """A change that has been asked for, and that the controllers have not yet passed on."""
    cluster, control_plane, tanzu = snapshot.cluster, snapshot.control_plane, snapshot.tanzu_cluster
    if cluster is None:
        return "the Cluster is not in view"
    if cluster.deleting_since:
        return "the Cluster is being deleted"
    if (
        control_plane is None
        and cluster.control_plane_ref
        and cluster.control_plane_ref.kind == "KubeadmControlPlane"
    ):
        return "the control plane is not in view"
    for item in filter(None, (tanzu, cluster, control_plane, *snapshot.deployments)):
        # Pausing is itself a change, and one that no controller takes note of.
        if _unnoticed(item) and not pauses(item):
            return f"the controllers have not yet noticed a change to {item.ref}"
    if tanzu and tanzu.phase in ("creating", "updating"):
        return f"{tanzu.ref} is {tanzu.phase}"
    return ""


def _unnoticed(item: Resource) -> bool:
    return item.observed_generation is not None and 0 < item.observed_generation < item.generation


def _done_unless_pools_follow(snapshot: Snapshot, now: datetime) -> RolloutStatus:
    target = snapshot.control_plane.version if snapshot.control_plane else ""
    behind = [
        pool.name
        for pool in snapshot.deployments
        if pool.version and sort_key(pool.version) < sort_key(target) and not same_build(pool.version, target)
    ]
    if not behind:
        return RolloutStatus(RolloutState.DONE)
    reason = f"{target} has not been asked of {listed(behind)}"
    finished = _control_plane_finished(snapshot)
    if finished and now < finished + POOLS_FOLLOW_WITHIN:
        return RolloutStatus(
            RolloutState.PENDING,
            f"the control plane is done; {reason} yet",
            until=finished + POOLS_FOLLOW_WITHIN,
        )
    return RolloutStatus(RolloutState.DONE, reason)


def _control_plane_finished(snapshot: Snapshot) -> datetime | None:
    conditions = snapshot.control_plane.conditions if snapshot.control_plane else ()
    times = [
        *(left.at for left in snapshot.departures if left.machine.is_control_plane),
        *(machine.born for machine in snapshot.control_plane_machines),
        *(
            c.since
            for c in conditions
            if c.type in ("MachinesUpToDate", "MachinesSpecUpToDate", "RollingOut")
        ),
    ]
    return max(filter(None, times), default=None)
