"""A drained node's volumes do not detach."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.meta import Kind, Ref
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.trace import ObjectLink
from diagnosis.rollout.stages.stage import StageKind
from diagnosis.symptoms.drains import Stuck, just_freed, stuck_at
from diagnosis.symptoms.messages import Message, in_events, recent_warnings, shown
from diagnosis.symptoms.release_runbooks import mark_out_of_service
from diagnosis.symptoms.traced import with_cause
from diagnosis.symptoms.vsphere import for_vsphere_team
from diagnosis.text.format import listed

FAILED_CHECK = "machine-volumes-unreadable"


@Pattern(
    group="Leaving",
    grace=timedelta(minutes=6),
    rank=42,
    explains_locally=("control-plane-pod-crashing", "infrastructure-not-deleted", "remediation-blocked"),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """It names the volumes from the Node and its VolumeAttachments, and says so when only the controller's
    check of them fails.
    """
    waiting, failed_checks = [], []
    for stuck in stuck_at(case, StageKind.VOLUMES, StageKind.VM_DELETION):
        failed = in_events(
            [FAILED_CHECK], recent_warnings(case, case.snapshot.events_of("Machine", stuck.machine.name))
        )
        if stuck.step is StageKind.VOLUMES or failed:
            waiting.append(stuck)
            failed_checks += failed
    if waiting:
        case.ask_list(Kind.VOLUME_ATTACHMENT, Kind.VOLUME)
        yield from _findings(case, waiting, failed_checks)


def _findings(case: PatternContext, waiting: list[Stuck], failed_checks: list[Message]) -> Iterator[Finding]:
    snapshot = case.snapshot
    first, machines = waiting[0], [stuck.machine.name for stuck in waiting]
    node_name = first.machine.node_name
    nodes = {stuck.machine.node_name for stuck in waiting}
    attachments = [attachment for attachment in snapshot.volume_attachments if attachment.node in nodes]
    attached = [
        (node, v) for node in snapshot.nodes.values() if node.name in nodes for v in node.volumes_attached
    ]
    volumes = [a.volume or a.name for a in attachments] or [
        volume.rpartition("^")[2] for _, volume in attached
    ]
    if not volumes and Kind.NODE in snapshot.complete and just_freed(case, case.pattern_id):
        return
    cause = f"{'volume ' + listed(volumes) if volumes else 'its volumes'} to detach"
    if failed_checks and not volumes:
        cause = "a check of its volumes that keeps failing. The volumes may be detached already"
    names = [attachment.name for attachment in attachments if attachment.node == node_name]
    listing = kubectl.on_workload("get", "volumeattachments", *names)
    finding = case.finding(
        first.machine.ref,
        first.since,
        f"{listed(machines)} is drained, but waits for {cause}.{_claims(snapshot, volumes)}{first.outlook}",
        confirmed=bool(volumes),
        blocking=any(stuck.blocking for stuck in waiting),
        advice=failed_checks[-1].advice(snapshot)
        if failed_checks and not volumes
        else f"Get the CSI controller running, and end any pod on {node_name} that still mounts a volume.",
        caution="Do not delete the VM with a disk attached: a provider may delete the volume with it.",
        evidence=[
            *(Evidence(a.ref, f"{a.volume} is on {a.node}") for a in attachments),
            *(Evidence(node.ref, f"still has {volume} attached") for node, volume in attached),
            *shown(failed_checks),
            *(item for stuck in waiting for item in stuck.evidence),
        ],
        unchecked=[] if volumes else ["Which volumes are attached to that node."],
        commands=[kubectl.on_workload("describe", "volumeattachments", *names) if names else listing],
        machines=machines,
        blockers=[ObjectLink(a.kind, a.name, group=a.group, workload=True) for a in attachments],
        runbook=mark_out_of_service(node_name, listing) if volumes else None,
    )
    finding = with_cause(case.ranking_for(finding), finding)
    if failed := next((attachment for attachment in attachments if attachment.failure), None):
        ask = f"Please clear what keeps the volume {failed.volume} on this VM. Do not delete the VM or the disk."
        machine = snapshot.machine(failed.node)
        finding = for_vsphere_team(case.inquiry.scene, finding, machine, failed.failure, ask)
    yield finding


def _claims(snapshot: Snapshot, volumes: list[str]) -> str:
    claims = [
        f"{claim.namespace}/{claim.name}{_of_application(snapshot, volume.name, claim)}"
        for volume in snapshot.volumes
        if volume.name in volumes and (claim := volume.claim)
    ]
    return f" The {'claims are' if claims[1:] else 'claim is'} {listed(claims)}." if claims else ""


def _of_application(snapshot: Snapshot, volume: str, claim: Ref) -> str:
    """A StatefulSet names its claims after its pods. Any other pod has an Event while it waits for the volume."""
    waiting = {event.about.name for event in snapshot.workload_events if volume in event.message}
    for pod in snapshot.pods.unhealthy:
        if pod.namespace == claim.namespace and (pod.name in waiting or claim.name.endswith(f"-{pod.name}")):
            return f" of {pod.owner or pod.ref}"
    return ""
