"""A controller that the rollout waits for has no replica, or has stopped renewing its Lease."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.evidence.silent import of_dead_controller
from diagnosis.evidence.standing import last_exit
from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.grouping import grouped
from diagnosis.model.meta import earliest, latest
from diagnosis.text.format import brief
from diagnosis.trace.controllers import ControllerHealth


@Pattern(
    group="Any",
    grace=timedelta(seconds=90),
    rank=19,
    explains_locally=(
        "bootstrap-not-ready",
        "infrastructure-not-deleted",
        "infrastructure-not-ready",
        "pool-preflight-blocked",
        "remediation-blocked",
        "remediation-loop",
    ),
    fixes=("restart-controller",),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """The controller is found by the provider label of the waiting object's CRD. One that runs and renews its
    Lease is never called down, and neither is one that cannot be read.
    """
    waiting = grouped(
        (link.controller.name, (chain, link, link.controller))
        for chain in case.trace.chains
        for link in reversed(chain.links)
        if link.controller and link.controller.fault
    )
    for name, found in waiting.items():
        _, link, controller = found[0]
        began = latest(controller.since, earliest(*(chain.since for chain, _, _ in found)))
        if since := case.overdue_since(name, began):
            everything = any(chain.machine is None for chain, _, _ in found)
            deployment, clue = controller.deployment, of_dead_controller(controller)
            said, crash = _why(case, controller)
            yield case.finding(
                f"Deployment/{name}",
                since,
                f"The controller {name} {controller.fault}, so nothing acts on {link.object.ref}.{said}",
                confirmed=True,
                advice=clue.advice,
                caution="Do not delete the waiting objects or their finalizers. They continue when it runs again.",
                evidence=[clue.evidence, crash, *controller.evidence],
                commands=[
                    kubectl.on_management("-n", deployment.namespace, "get", "pods", "-o", "wide"),
                    kubectl.describe(controller.link),
                    kubectl.deployment_log(deployment.namespace, deployment.name),
                ],
                fixes=detect.fixes if deployment.available else (),
                machines=() if everything else (chain.machine for chain, _, _ in found),
                blockers=[controller.link],
            )


def _why(case: PatternContext, controller: ControllerHealth) -> tuple[str, Evidence | None]:
    """A sentence for the summary, and the line that it quotes."""
    deployment = controller.deployment
    if refused := deployment.condition("ReplicaFailure"):
        return f" {brief(refused.message)}.", None
    if (
        deployment.desired
        and not deployment.available
        and (line := last_exit(case.snapshot.controller_lines))
    ):
        return f" A controller has exited with: {brief(line.message)}.", Evidence.of_line(line)
    return "", None
