"""A Machine's way in or out as a ladder of stages, which shows where it stopped.

All text here is already cleaned, and on one line.
"""

from dataclasses import replace

from msgspec import Struct

from diagnosis.model.findings import Finding
from diagnosis.model.logs import LogLine, Stream
from diagnosis.model.management import Machine
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, WORKLOAD
from diagnosis.rollout import bootstrap
from diagnosis.rollout.stages.machine import stages_of
from diagnosis.rollout.stages.stage import Obstacle, Stage, StageKind, StageStatus
from diagnosis.text.sanitize import one_line
from diagnosis.view import View

DETAIL_LENGTH = 400


class Ladder(Struct, frozen=True):
    stages: tuple[Stage, ...]
    # The stage that it is at, or None if no stage is known to be open. Later ones wait for this one.
    stopped: Stage | None


class Cell(Struct, frozen=True):
    """At most seven characters for a table of Machines. Its text alone tells the status."""

    text: str
    status: StageStatus


def ladder(view: View, machine: Machine) -> Ladder:
    findings = [finding for finding in view.diagnosis.findings if machine.name in finding.machines]
    stages = stages_of(view.snapshot, machine)
    faults = _faults(view.snapshot, machine, findings)
    stages = replace(stages, arrival=tuple(faults.get(stage.kind, stage) for stage in stages.arrival))
    current, stopped, shown = stages.current, None, []
    for stage in stages.deletion or stages:
        # It seldom takes any time, so it is worth its room only while it is awaited.
        if stage.kind is StageKind.BOOTSTRAP_DATA and not stage.is_open:
            continue
        rung = replace(stage, detail=one_line(stage.detail, DETAIL_LENGTH))
        if stage is current:
            # The objects never say that a wait has lasted too long. A finding does.
            overdue = any(finding.blocking for finding in findings)
            stopped = rung = replace(rung, status=StageStatus.FAILED) if overdue else rung
        shown.append(rung)
    return Ladder(tuple(shown), stopped)


def static_pods_cell(snapshot: Snapshot, machine: Machine) -> Cell | None:
    """Reads "3/4", or "?". None for a worker."""
    stage = _control_plane_stage(snapshot, machine, StageKind.STATIC_PODS)
    if stage is None:
        return None
    statuses = [pod.status for pod in stage.parts]
    if StageStatus.UNKNOWN in statuses or _all_stale(snapshot):
        return Cell("?", StageStatus.UNKNOWN)
    worst = min(statuses, key=(StageStatus.FAILED, StageStatus.WAITING, StageStatus.DONE).index)
    return Cell(f"{statuses.count(StageStatus.DONE)}/{len(statuses)}", worst)


def etcd_cell(snapshot: Snapshot, machine: Machine) -> Cell | None:
    """Reads "ok", "none", "pending", "leaving", "failed" or "?". None where no member belongs."""
    stage = _control_plane_stage(snapshot, machine, StageKind.ETCD_MEMBER)
    if stage is None:
        return None
    if stage.status is StageStatus.UNKNOWN or snapshot.source(MANAGEMENT).failing:
        return Cell("?", StageStatus.UNKNOWN)
    if stage.status is not StageStatus.WAITING:
        return Cell("ok" if stage.done else "failed", stage.status)
    if stage.obstacle is Obstacle.NO_ETCD_MEMBER:
        return Cell("none", StageStatus.WAITING)
    return Cell("leaving" if machine.is_deleting else "pending", StageStatus.WAITING)


def _control_plane_stage(snapshot: Snapshot, machine: Machine, kind: StageKind) -> Stage | None:
    return stages_of(snapshot, machine).get(kind) if machine.is_control_plane else None


def _faults(snapshot: Snapshot, machine: Machine, findings: list[Finding]) -> dict[StageKind, Stage]:
    """The stages inside the VM that a finding shows to have failed, where no object can."""
    node_name = snapshot.node_name_of(machine)
    names = {machine.name, node_name} - {""}
    faults = []
    if line := _blamed(findings, names, Stream.CLOUD_INIT):
        faults.append(Stage(StageKind.CLOUD_INIT, StageStatus.FAILED, line.at, line.text))
    crash = next((finding for finding in findings if finding.pattern == "control-plane-pod-crashing"), None)
    if crash and not node_name:
        # A kubelet that logs a crash is running, and is not what has failed.
        faults.append(Stage(StageKind.KUBELET, StageStatus.DONE, detail="it was started"))
        faults.append(Stage(StageKind.STATIC_PODS, StageStatus.FAILED, crash.since, crash.summary))
    elif not node_name and (line := _blamed(findings, names, Stream.KUBELET)):
        faults.append(Stage(StageKind.KUBELET, StageStatus.FAILED, line.at, line.text))
    return {stage.kind: stage for stage in faults}


def _blamed(findings: list[Finding], names: set[str], stream: Stream) -> LogLine | None:
    """The first line of this node's log that a finding rests on as a fault."""
    lines = (evidence.line for finding in findings for evidence in finding.evidence)
    own = (line for line in lines if line and line.stream is stream and line.node in names)
    return next((line for line in own if not bootstrap.became_a_voter([line])), None)


def _all_stale(snapshot: Snapshot) -> bool:
    return snapshot.source(MANAGEMENT).failing and not snapshot.source(WORKLOAD).live
