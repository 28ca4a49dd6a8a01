"""Resumes a paused Cluster."""

from diagnosis.fixes.actions import Fetched, Target
from diagnosis.fixes.changes import value_at
from diagnosis.fixes.plan import Fix, FixContext, FixPlan, Refusal
from diagnosis.model.field_change import Change, annotation
from diagnosis.model.findings import Finding
from diagnosis.model.management import PAUSED_ANNOTATION, Cluster
from diagnosis.model.meta import Kind
from diagnosis.model.rights import OWN_NAMESPACE, Right
from diagnosis.model.sources import MANAGEMENT
from diagnosis.rollout.controllers import PAUSE_ANNOTATIONS, TANZU_PAUSE, pauses
from diagnosis.symptoms.move import DELETE_FOR_MOVE, sign_of_move

SPEC_PAUSED = ("spec", "paused")
MOVING = (
    "clusterctl is moving this cluster. Resuming it would let two management clusters control it. "
    "Let clusterctl finish: it resumes the target itself."
)
# Annotations that mark a pause which is not ours to lift.
NOT_OURS = {
    TANZU_PAUSE: "Tanzu paused this cluster itself, until its add-ons are updated. "
    "Resuming it manually would skip that wait. Check its ClusterBootstrap.",
    DELETE_FOR_MOVE: MOVING,
}


def plan(context: FixContext, finding: Finding) -> FixPlan:
    cluster = context.snapshot.cluster
    if cluster is None or finding.subject != cluster.ref:
        raise Refusal(f"{finding.subject} is paused. This fix resumes only a Cluster.")
    current = context.get(cluster)
    for key, reason in NOT_OURS.items():
        if current.annotation(key) is not None:
            raise Refusal(reason)
    _refuse_in_a_move(context, cluster, current)
    paths = [annotation(key) for key in PAUSE_ANNOTATIONS if current.annotation(key) is not None]
    if current.at(*SPEC_PAUSED):
        paths.insert(0, SPEC_PAUSED)
    if not paths:
        raise Refusal(f"{current} is not paused. There is nothing to change.")
    changes = [current.change(path, None) for path in paths]
    guards = [Change(annotation(key), None, None) for key in NOT_OURS]
    return FixPlan(
        writes=(current.patch(*changes, *guards, undoable=True),),
        risk="The controllers continue immediately, with any rollout or remediation that is due. "
        "Confirm only if you know that nobody paused it for a backup or a repair.",
        notes={"Checked": "No sign of a clusterctl move."},
        awaited=lambda later: _awaited(later.snapshot.cluster),
    )


def _refuse_in_a_move(context: FixContext, cluster: Cluster, current: Fetched) -> None:
    context.require(Kind.MACHINE)
    if sign := sign_of_move(context.snapshot):
        raise Refusal(f"{MOVING} The sign: {sign}.")
    # clusterctl move pauses in no other way.
    if not cluster.paused:
        return
    for entry in current.at("metadata", "managedFields") or ():
        sets_pause = value_at(entry, "fieldsV1", "f:spec", "f:paused") is not None
        if sets_pause and entry.get("manager") == "clusterctl":
            raise Refusal(f"{MOVING} The sign: clusterctl set spec.paused.")
    if cluster.class_ref:
        namespace = cluster.class_ref.namespace or cluster.namespace
        target = Target(MANAGEMENT, cluster.api_version, "ClusterClass", namespace, cluster.class_ref.name)
        if value_at(context.peek(target), *annotation(PAUSED_ANNOTATION)) is not None:
            raise Refusal(f"{MOVING} The sign: {target} is paused too, as on the source.")


def _awaited(cluster: Cluster | None) -> str:
    if cluster is None or pauses(cluster):
        return "the Cluster to show as resumed"
    condition = cluster.condition("Paused")
    return "the controllers to reconcile the Cluster" if condition and condition.true else ""


RESUME = Fix(
    id="resume-cluster",
    pattern="paused",
    title="Resume the Cluster",
    risk="The controllers continue at once, with any rollout or remediation that is due.",
    needs=(MANAGEMENT,),
    rights=(Right(MANAGEMENT, "patch", "clusters", "cluster.x-k8s.io", OWN_NAMESPACE),),
    plan=plan,
    success="The Cluster is resumed.",
    undo_title="Pause the Cluster again",
    undo_risk="Rollouts and remediation stop immediately, even while a Machine is being replaced.",
)
