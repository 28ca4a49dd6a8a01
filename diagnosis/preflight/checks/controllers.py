"""Controllers that are down. They would not act on the new version, or on a new Machine."""

from collections.abc import Iterator

from diagnosis.model.findings import Finding
from diagnosis.model.kubectl import on_management
from diagnosis.model.reads import ControllerRead
from diagnosis.model.snapshot import Snapshot
from diagnosis.preflight.context import Check, CheckContext
from diagnosis.text.format import listed
from diagnosis.trace.complaints import CORE_GROUP
from diagnosis.trace.controllers import ControllerHealth, controllers_of, health


def controllers(context: CheckContext) -> Iterator[Finding]:
    snapshot = context.snapshot
    found: dict[str, ControllerHealth] = {}
    unseen: dict[str, list[str]] = {}
    for read in _needed(snapshot):
        problem = context.problem_of(read)
        deployments = controllers_of(snapshot, read.kind, read.group)
        if not deployments:
            unseen.setdefault(problem or "no Deployment was found for it", []).append(read.kind)
        result = snapshot.reads.get(read)
        states = [health(snapshot, each, result.at if result else context.case.now) for each in deployments]
        # Of several that serve one kind, any that runs may be this cluster's.
        running = [state for state in states if not state.fault]
        found |= {state.name: state for state in running or states}
    for why, kinds in unseen.items():
        context.skip(f"The controller of {listed(kinds, 5)}", why)
    context.passes(f"Running: {listed((state.deployment.name for state in found.values()), 5)}.")
    for state in (state for state in found.values() if state.fault):
        deployment = state.deployment
        yield context.risk(
            "controller-down",
            f"Deployment/{state.name}",
            f"The controller {state.name} {state.fault}, so the upgrade would wait for it.",
            "Get the controller running before you upgrade.",
            state.evidence,
            certain=True,
            since=state.since,
            commands=[on_management("-n", deployment.namespace, "describe", "deployment", deployment.name)],
        )


def _needed(snapshot: Snapshot) -> list[ControllerRead]:
    cluster = snapshot.cluster
    references = [cluster.control_plane_ref, cluster.infrastructure_ref] if cluster else []
    references += [
        ref for machine in snapshot.machines for ref in (machine.bootstrap_ref, machine.infrastructure_ref)
    ]
    # An address claim is served by the provider of its pool.
    references += [
        ref for item in snapshot.management_objects for ref in item.references if ref.field == "spec.poolRef"
    ]
    kinds = [("Cluster", CORE_GROUP), *((ref.kind, ref.group) for ref in references if ref)]
    return [ControllerRead(*kind) for kind in dict.fromkeys(kinds)]


CHECKS = (Check("controllers", 35, controllers),)
