"""Resumes a paused Cluster."""

from msgspec.structs import replace

from diagnosis.fixes.actions import Target, patch
from diagnosis.fixes.changes import Change, annotation, change_to, value_at
from diagnosis.fixes.plan import Fix, FixContext, FixPlan, Refusal
from diagnosis.model.findings import Finding
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT
from diagnosis.rollout.controllers import TANZU_PAUSE, pauses

SPEC_PAUSED = ("spec", "paused")
# Annotations that mark a pause which is not ours to lift.
NOT_OURS = {
    TANZU_PAUSE: "Tanzu paused this cluster itself, until its add-ons are updated. "
    "Resuming it manually would skip that wait. Check its ClusterBootstrap.",
    "clusterctl.cluster.x-k8s.io/delete-for-move": "clusterctl is moving this cluster. "
    "Resuming it would let two management clusters control it.",
}


def plan(context: FixContext, finding: Finding) -> FixPlan:
    cluster = context.snapshot.cluster
    if cluster is None or finding.subject != cluster.ref:
        command = f" If that is safe, run: {finding.commands[0]}" if finding.commands else ""
        raise Refusal(f"{finding.subject} is paused. This fix resumes only a Cluster.{command}")
    target = Target.of(MANAGEMENT, cluster)
    document = context.get(target)
    for key, reason in NOT_OURS.items():
        if value_at(document, *annotation(key)) is not None:
            raise Refusal(reason)
    fresh = replace(
        cluster,
        paused=bool(value_at(document, *SPEC_PAUSED)),
        annotations=value_at(document, "metadata", "annotations") or {},
    )
    paths = [SPEC_PAUSED if pause == "spec.paused" else annotation(pause) for pause in pauses(fresh)]
    if not paths:
        raise Refusal(f"{target} is not paused. There is nothing to change.")
    changes = [change_to(document, path, None) for path in paths]
    guards = [Change(annotation(key), None, None) for key in NOT_OURS]
    return FixPlan(
        steps=(patch(target, document, *changes, *guards, undoable=True),),
        risk="The controllers continue immediately, with any rollout or remediation that is due. "
        "Make sure that nobody paused it for a backup, a move or a repair.",
    )


def awaited(snapshot: Snapshot, plan: FixPlan) -> str:
    if snapshot.cluster is None or pauses(snapshot.cluster):
        return "the Cluster to show as resumed"
    condition = snapshot.cluster.condition("Paused")
    return "the controllers to reconcile the Cluster" if condition and condition.true else ""


RESUME = Fix(
    id="resume-cluster",
    pattern="paused",
    title="Resume the Cluster",
    needs=(MANAGEMENT,),
    plan=plan,
    awaited=awaited,
    success="The Cluster is resumed.",
    undo_title="Pause the Cluster again",
    undo_risk="Rollouts and remediation stop immediately, even while a Machine is being replaced.",
)
