"""Lifts the pause on a Cluster, a control plane or a pool."""

from diagnosis.findings import Finding
from diagnosis.fixes.changes import Change, annotation, change_to, value_at
from diagnosis.fixes.plan import Fix, Plan, Refusal, Survey
from diagnosis.fixes.steps import Target, patch
from diagnosis.model.management import PAUSED_ANNOTATION
from diagnosis.model.meta import Resource
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT

SPEC_PAUSED = ("spec", "paused")
# Annotations that mark a pause which is not ours to lift.
NOT_OURS = {
    "tkg.tanzu.vmware.com/paused": "Tanzu paused this cluster itself, until its add-ons are updated. "
    "Resuming it by hand would skip that wait. Look at its ClusterBootstrap.",
    "clusterctl.cluster.x-k8s.io/delete-for-move": "clusterctl is moving this cluster. "
    "Resuming it would let two management clusters drive it.",
}


def plan(survey: Survey, finding: Finding) -> Plan:
    paused = _subject(survey.snapshot, finding.subject)
    if paused is None:
        raise Refusal(f"{finding.subject} is not in view.")
    target = Target.of(MANAGEMENT, paused)
    document = survey.get(target)
    for key, reason in NOT_OURS.items():
        if value_at(document, *annotation(key)) is not None:
            raise Refusal(reason)
    changes = [change_to(document, annotation(PAUSED_ANNOTATION), None)]
    if value_at(document, *SPEC_PAUSED):
        changes.append(change_to(document, SPEC_PAUSED, None))
    if all(change.is_guard for change in changes):
        raise Refusal(f"{target} is not paused. There is nothing to change.")
    guards = [Change(annotation(key), None, None) for key in NOT_OURS]
    return Plan(
        steps=(patch(target, document, *changes, *guards, undoable=True),),
        risk="The controllers carry on at once, with any rollout or remediation that is due. "
        "Make sure that nobody paused it for a backup, a move or a repair.",
        watched=(paused.ref,),
    )


def _subject(snapshot: Snapshot, ref: str) -> Resource | None:
    candidates = (snapshot.cluster, snapshot.control_plane, *snapshot.deployments)
    return next((candidate for candidate in candidates if candidate and candidate.ref == ref), None)


def awaited(snapshot: Snapshot, plan: Plan) -> str:
    (ref,) = plan.watched
    resumed = _subject(snapshot, ref)
    if resumed is None or PAUSED_ANNOTATION in resumed.annotations or getattr(resumed, "paused", False):
        return f"{ref} to show as resumed"
    condition = resumed.condition("Paused")
    return f"the controllers to take up {ref}" if condition and condition.true else ""


RESUME = Fix(
    id="resume-cluster",
    pattern="paused",
    title="Lift the pause",
    needs=(MANAGEMENT,),
    plan=plan,
    awaited=awaited,
    success="The pause is lifted.",
    undo_title="Pause it again",
    undo_risk="Rollouts and remediation stop where they are, even halfway through replacing a Machine.",
)
