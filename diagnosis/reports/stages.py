"""A Machine's way in or out as a ladder of stages, which shows where it stopped.

All text here is already cleaned, and on one line.
"""

from dataclasses import replace

from msgspec import Struct

from diagnosis.model.findings import Finding
from diagnosis.model.logs import RECOVERIES, LogLine, Stream
from diagnosis.model.management import Machine
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, WORKLOAD
from diagnosis.rollout.etcd import has_own_etcd
from diagnosis.rollout.machines import is_deleting, is_etcd
from diagnosis.rollout.stages import control_plane, provisioning
from diagnosis.rollout.stages.deleting import deleting_stages
from diagnosis.rollout.stages.stage import Stage, StageStatus
from diagnosis.symptoms import bootstrap
from diagnosis.symptoms.bootstrap import Step
from diagnosis.symptoms.messages import lines_of
from diagnosis.text.sanitize import one_line
from diagnosis.view import View

DETAIL_LENGTH = 400
_VOTER = "kubeadm made it a voter"


class Ladder(Struct, frozen=True):
    leaving: bool
    stages: tuple[Stage, ...]
    # The stage that it is at, or None if no stage is known to be open. Later ones wait for this one.
    stopped: Stage | None


class Cell(Struct, frozen=True):
    """At most seven characters for a table of Machines. Its text alone tells the status."""

    text: str
    status: StageStatus


def ladder(view: View, machine: Machine) -> Ladder:
    snapshot = view.snapshot
    findings = [finding for finding in view.diagnosis.findings if machine.name in finding.machines]
    leaving = is_deleting(machine)
    stages = (
        deleting_stages(snapshot, machine) if leaving else _provisioning_stages(snapshot, machine, findings)
    )
    stages = [replace(stage, detail=one_line(stage.detail, DETAIL_LENGTH)) for stage in stages]
    index = _stopped_at(stages)
    if index is None:
        return Ladder(leaving, tuple(stages), None)
    # The objects never say that a wait has lasted too long. A finding does.
    if stages[index].status is StageStatus.WAITING and any(finding.blocking for finding in findings):
        stages[index] = replace(stages[index], status=StageStatus.FAILED)
    return Ladder(leaving, tuple(stages), stages[index])


def static_pods_cell(snapshot: Snapshot, machine: Machine) -> Cell | None:
    """Reads "3/4", or "?". None for a worker."""
    if not machine.is_control_plane:
        return None
    pods = control_plane.static_pods(snapshot, machine)
    statuses = [pod.status for pod in pods]
    if StageStatus.UNKNOWN in statuses or _all_stale(snapshot):
        return Cell("?", StageStatus.UNKNOWN)
    worst = min(statuses, key=(StageStatus.FAILED, StageStatus.WAITING, StageStatus.DONE).index)
    return Cell(f"{statuses.count(StageStatus.DONE)}/{len(pods)}", worst)


def etcd_cell(snapshot: Snapshot, machine: Machine) -> Cell | None:
    """Reads "ok", "none", "pending", "leaving", "failed" or "?". None where no member belongs."""
    if not (machine.is_control_plane and has_own_etcd(snapshot)):
        return None
    stage = control_plane.etcd_stage(snapshot, machine)
    if stage.status is StageStatus.UNKNOWN or snapshot.source(MANAGEMENT).failing:
        return Cell("?", StageStatus.UNKNOWN)
    if stage.status is not StageStatus.WAITING:
        return Cell("ok" if stage.done else "failed", stage.status)
    if stage.detail == control_plane.NO_MEMBER:
        return Cell("none", StageStatus.WAITING)
    return Cell("leaving" if is_deleting(machine) else "pending", StageStatus.WAITING)


def _provisioning_stages(snapshot: Snapshot, machine: Machine, findings: list[Finding]) -> list[Stage]:
    names = {machine.name, snapshot.node_name_of(machine)} - {""}
    vm = provisioning.vm_stage(snapshot, machine)
    lines = lines_of(snapshot, machine)
    failure, steps = bootstrap.failure(lines), bootstrap.steps_taken(lines)
    stages = [
        vm,
        provisioning.address_stage(snapshot, machine, vm),
        provisioning.cloud_init_stage(snapshot, machine, vm, _blamed(findings, names, Stream.CLOUD_INIT)),
        provisioning.kubelet_stage(snapshot, machine, vm, _blamed(findings, names, Stream.KUBELET)),
    ]
    # Until the Node exists, only the log shows how far the node has come. etcd runs only under a working kubelet.
    if Step.KUBELET_STARTED in steps:
        stages[2] = _if_unknown(stages[2], StageStatus.DONE, "it started the kubelet")
        runs = steps & {Step.KUBELET_HEALTHY, Step.MEMBER_VOTES} or any(map(_shows_kubelet_running, lines))
        stages[3] = _if_unknown(
            stages[3], StageStatus.DONE if runs else StageStatus.WAITING, "it was started"
        )
    if is_etcd(machine):
        return stages[:2] if vm.done and machine.phase == "Running" else stages[:3]
    node, ready = provisioning.node_stage(snapshot, machine, vm), provisioning.ready_stage(snapshot, machine)
    if not machine.is_control_plane:
        return [*stages, node, ready]
    etcd = [control_plane.etcd_stage(snapshot, machine)] if has_own_etcd(snapshot) else []
    pods, role = (
        control_plane.static_pods_stage(snapshot, machine),
        control_plane.role_stage(snapshot, machine),
    )
    in_etcd_phase = failure.error if failure and failure.in_etcd_phase else None
    registered = provisioning.has_registered(snapshot, machine)
    told = machine.condition("EtcdMemberHealthy")
    if etcd and registered and (told is None or told.message.startswith("Waiting for")):
        # KCP reports on a member some time after its Node has registered.
        voted = bootstrap.steps_taken(line for line in snapshot.log_lines if line.node in names)
        etcd = [Stage(etcd[0].name, StageStatus.DONE, detail=_VOTER)] if Step.MEMBER_VOTES in voted else etcd
    if not (control_plane.etcd_comes_first(snapshot, machine) or (etcd and in_etcd_phase and not registered)):
        return [*stages, node, *etcd, pods, role, ready]
    if not registered:
        etcd = [control_plane.early_etcd_stage(snapshot, machine, in_etcd_phase)]
        if Step.MEMBER_VOTES in steps:
            etcd = [_if_unknown(etcd[0], StageStatus.DONE, _VOTER)]
        elif steps:
            etcd = [_if_unknown(etcd[0], StageStatus.WAITING, "added" * (Step.MEMBER_ADDED in steps))]
        crash = next((f for f in findings if f.pattern == "control-plane-pod-crashing"), None)
        # With no Node the API has none of its pods.
        if crash:
            pods = Stage(pods.name, StageStatus.FAILED, crash.since, crash.summary)
        elif vm.done:
            pods = Stage(
                pods.name,
                StageStatus.WAITING if steps and not failure else StageStatus.UNKNOWN,
                detail="not in the API until the Node is",
            )
        # A kubelet that logs a crash is running, and is not what has failed.
        if crash or in_etcd_phase:
            stages[-1] = Stage(stages[-1].name, StageStatus.DONE, detail="it was started")
    return [*stages, *etcd, pods, node, role, ready]


def _if_unknown(stage: Stage, status: StageStatus, detail: str) -> Stage:
    return Stage(stage.name, status, detail=detail) if stage.status is StageStatus.UNKNOWN else stage


def _shows_kubelet_running(line: LogLine) -> bool:
    return line.stream is Stream.KUBELET and any(phrase in line.text.lower() for phrase in RECOVERIES)


def _blamed(findings: list[Finding], names: set[str], stream: Stream) -> LogLine | None:
    """The first line of this node's log that a finding rests on as a fault."""
    lines = (evidence.line for finding in findings for evidence in finding.evidence)
    own = (line for line in lines if line and line.stream is stream and line.node in names)
    return next((line for line in own if not bootstrap.became_a_voter([line])), None)


def _stopped_at(stages: list[Stage]) -> int | None:
    is_open = [
        i for i, stage in enumerate(stages) if stage.status in (StageStatus.WAITING, StageStatus.FAILED)
    ]
    # The whole join runs inside cloud-init, so once the kubelet runs a later stage says better where it broke.
    if len(is_open) > 1 and any(stage.name == "kubelet" and stage.done for stage in stages):
        is_open = [index for index in is_open if stages[index].name != "cloud-init"]
    return is_open[0] if is_open else None


def _all_stale(snapshot: Snapshot) -> bool:
    return snapshot.source(MANAGEMENT).failing and not snapshot.source(WORKLOAD).live
