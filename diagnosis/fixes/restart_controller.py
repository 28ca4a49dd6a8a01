"""One rolling restart of a Cluster API controller that runs, but has stopped working."""

from datetime import timedelta

from diagnosis.fixes import receipts
from diagnosis.fixes.actions import Fetched, Target
from diagnosis.fixes.changes import Json, value_at
from diagnosis.fixes.plan import Fix, FixContext, FixPlan, Refusal
from diagnosis.model.controllers import Controller, Lease
from diagnosis.model.findings import Confidence, Finding
from diagnosis.model.meta import latest, share_of
from diagnosis.model.rights import Right
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT
from diagnosis.rollout.controllers import not_reconciling, pauses
from diagnosis.symptoms.move import is_being_moved
from diagnosis.text.times import parse_time, spelled

RESTARTED_AT = ("spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt")
# A controller that is stuck again this soon has a fault that a restart does not fix.
ONCE_IN = timedelta(hours=1)
# Longer than the time between two of our reads of a Lease.
SILENCE = timedelta(minutes=1)
READ_ITS_LOG = "Read its log and its pod's events."


def plan(context: FixContext, finding: Finding) -> FixPlan:
    snapshot = context.snapshot
    if snapshot.cluster is None or snapshot.cluster.on_supervisor:
        raise Refusal("The vendor manages a Supervisor's controllers. Contact the vendor's support.")
    links = [link for link in finding.blockers if link.kind == "Deployment" and not link.workload]
    if not links or not (_is_down(finding) or _is_ignored(snapshot, finding)):
        raise Refusal(f"Nothing proves that a controller is stuck, so none is restarted. {READ_ITS_LOG}")
    if is_being_moved(snapshot):
        raise Refusal("clusterctl is moving this cluster. Do not restart a controller until it has finished.")
    deployment = context.get(Target.at(links[0], "apps/v1"))
    _refuse_a_second_time(context, deployment)
    _refuse_unless_rolling(deployment)
    holder = _stuck_leader(context, deployment.target)
    restart = deployment.patch(deployment.change(RESTARTED_AT, spelled(context.now)))
    return FixPlan(
        writes=(receipts.with_receipt(context, restart, receipts.RESTARTED),),
        risk="This controller serves every cluster of this management cluster. Its work stops for up to a minute, "
        "and it then reconciles them all again. There is no undo.",
        notes={"Limits": "A restart does not fix a bad spec, credential or certificate."},
        awaited=lambda later: _awaited(later, deployment.target, holder),
    )


def _is_down(finding: Finding) -> bool:
    return finding.pattern == RESTART.pattern and finding.confidence is Confidence.CONFIRMED


def _is_ignored(snapshot: Snapshot, finding: Finding) -> bool:
    """An object of the finding has no status, or one for an older spec. A controller that reports errors works."""
    named = {finding.subject, *(link.ref for link in finding.blockers)}
    return not not_reconciling(snapshot) and any(
        not item.has_status or item.has_unobserved_change
        for item in snapshot.management_objects
        if item.ref in named and not isinstance(item, Controller) and not pauses(item)
    )


def _refuse_a_second_time(context: FixContext, deployment: Fetched) -> None:
    at = parse_time(str(deployment.at(*RESTARTED_AT)))
    if at and context.now - at < ONCE_IN:
        receipt = receipts.receipt_in(deployment.document, receipts.RESTARTED)
        origin = receipt.origin if receipt and receipt.at == at else f"at {at:%Y-%m-%d %H:%M %Z}"
        raise Refusal(
            f"{deployment} was already restarted {origin}. A second restart would not help. {READ_ITS_LOG}"
        )


def _refuse_unless_rolling(deployment: Fetched) -> None:
    """The pod also serves the webhooks, so the old one must stay until the new one is Ready."""
    spec, replicas = deployment.at("spec") or {}, deployment.at("spec", "replicas")
    if spec.get("paused"):
        raise Refusal(f"{deployment} is paused, so a restart would not begin. Find out who paused it.")
    if not replicas:
        raise Refusal(
            f"{deployment} is scaled to 0, as during `clusterctl upgrade`. Find out who scaled it down."
        )
    if not deployment.at("status", "availableReplicas"):
        raise Refusal(
            f"{deployment} has no available pod, and a new one would fail in the same way. {READ_ITS_LOG}"
        )
    if not _is_rolled_out(deployment):
        raise Refusal(f"{deployment} is being updated already. Wait until that has finished.")
    most = value_at(spec, "strategy", "rollingUpdate", "maxUnavailable") or 0
    if value_at(spec, "strategy", "type") == "Recreate" or share_of(most, replicas) >= replicas:
        raise Refusal(
            f"The strategy of {deployment} stops the old pod before the new one is Ready. Until then its webhooks "
            "would refuse writes for every cluster."
        )


def _is_rolled_out(deployment: Fetched) -> bool:
    status, wanted = deployment.at("status") or {}, deployment.at("spec", "replicas")
    current = status.get("observedGeneration", 0) >= (deployment.at("metadata", "generation") or 0)
    return current and all(
        status.get(f) == wanted for f in ("replicas", "updatedReplicas", "availableReplicas")
    )


def _leases(context: FixContext, target: Target) -> list[Json]:
    listing = context.get(Target(MANAGEMENT, "coordination.k8s.io/v1", "Lease", target.namespace))
    controller = Controller(kind=target.kind, name=target.name, namespace=target.namespace)
    return [
        item["spec"]
        for item in listing.at("items") or ()
        if (holder := value_at(item, "spec", "holderIdentity"))
        and Lease(kind="Lease", name="", namespace=target.namespace, holder=holder).is_held_by(controller)
    ]


def _stuck_leader(context: FixContext, target: Target) -> str:
    """The finding may be half a minute old, so its Lease is read again."""
    leases = _leases(context, target)
    if not leases:
        raise Refusal(f"{target} holds no Lease, so nothing shows that it is stuck. {READ_ITS_LOG}")
    newest = max(leases, key=lambda lease: lease.get("renewTime") or "")
    renewed = parse_time(newest.get("renewTime") or "")
    controller = Controller(kind=target.kind, name=target.name, namespace=target.namespace)
    seen = latest(*(lease.renewed for lease in context.snapshot.leases if lease.is_held_by(controller)))
    if seen and renewed and renewed - seen > SILENCE:
        raise Refusal(f"{target} has begun to renew its Lease again, so it needs no restart.")
    return str(newest["holderIdentity"])


def _awaited(context: FixContext, target: Target, old_leader: str) -> str:
    if not _is_rolled_out(context.get(target)):
        return f"the new pod of {target} to be available"
    taken = (lease for lease in _leases(context, target) if lease["holderIdentity"] != old_leader)
    renews = any(lease.get("renewTime") != lease.get("acquireTime") for lease in taken)
    return "" if renews else "the new pod to take the Lease and renew it"


RESTART = Fix(
    id="restart-controller",
    pattern="controller-down",
    title="Restart the controller, once",
    risk="It serves every cluster here, and stops work for up to a minute. There is no undo.",
    needs=(MANAGEMENT,),
    rights=(Right(MANAGEMENT, "patch", "deployments", "apps"),),
    plan=plan,
    success="A new pod leads, and renews its Lease.",
    otherwise=f"Do not restart it again. {READ_ITS_LOG}",
    disruptive=True,
)
