"""Whether the cluster is at rest and healthy before anything is changed."""

from collections.abc import Iterator

from diagnosis.model.findings import Finding
from diagnosis.preflight.context import Check, CheckContext
from diagnosis.rollout.status import RolloutState


def current_state(context: CheckContext) -> Iterator[Finding]:
    diagnosis = context.diagnosis
    status = diagnosis.status
    yield from (finding for finding in diagnosis.findings if finding.blocking)
    for finding in diagnosis.findings:
        # Those have a check of their own.
        if not finding.blocking and finding.pattern != "change-left-in-place":
            context.warn(f"{finding.pattern}: {finding.summary}")
    if status.verdict is RolloutState.PENDING:
        context.warn(f"The last change is not finished: {status.reason}.")
    elif status.verdict is RolloutState.HELD:
        context.warn(f"The last upgrade is held: {status.reason}.")
    elif status.verdict is RolloutState.UNKNOWN:
        context.miss("That no rollout is in progress", status.reason)
    elif status.verdict is RolloutState.DONE:
        context.passes("No rollout is in progress, and there is no finding.")


CHECKS = (Check("current state", 0, current_state),)
