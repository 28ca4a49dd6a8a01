"""Whether the cluster is at rest and healthy before anything is changed."""

from diagnosis.evidence import reported
from diagnosis.evidence.clue import Strength
from diagnosis.model.marks import LEFT_IN_PLACE
from diagnosis.preflight.context import CheckContext, check
from diagnosis.rollout.status import RolloutState


@check("current state", 0)
def current_state(context: CheckContext) -> str:
    status = context.diagnosis.status
    for finding in context.diagnosis.findings:
        if finding.blocking:
            context.risks.append(finding)
        # Those have a check of their own.
        elif finding.pattern not in (LEFT_IN_PLACE, "cluster-reports-fault"):
            context.warn(f"{finding.pattern}: {finding.summary}")
    if status.verdict is RolloutState.PENDING:
        context.warn(f"The last change is not finished: {status.reason}.")
    elif status.verdict is RolloutState.HELD:
        context.warn(f"The last upgrade is held: {status.reason}.")
    elif status.verdict is RolloutState.UNKNOWN:
        context.skip("That no rollout is in progress", status.reason)
    return (
        "No rollout is in progress, and there is no finding." if status.verdict is RolloutState.DONE else ""
    )


@check("vendor conditions", 5)
def vendor_conditions(context: CheckContext) -> str:
    """A vendor's webhook can refuse an upgrade for a condition that Cluster API does not know."""
    snapshot = context.snapshot
    if snapshot.cluster is None:
        context.skip("The vendor's conditions", "the Cluster was not read")
    for item in filter(None, (snapshot.cluster, snapshot.tanzu_cluster)):
        for condition, clue in reported.vendor_conditions(context.case.inquiry.scene, item):
            if clue.strength is Strength.HINT and condition.false:
                context.warn(f"{item.ref} has the condition {condition}.")
            elif clue.strength > Strength.ROUTINE and condition.status != "Unknown":
                context.risk(
                    "cluster-reports-fault",
                    item,
                    f"{item.ref} has the condition {str(condition).rstrip('.')}. The upgrade may be refused, or wait.",
                    f"Change or remove what {condition.type} names, and wait until the condition changes.",
                    condition=condition,
                )
            elif clue.strength > Strength.ROUTINE:
                context.skip(f"{condition.type} of {item.ref}", str(condition))
    return "The Cluster has no bad condition of a vendor."
