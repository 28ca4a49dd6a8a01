"""Controllers that are down or too old. They would not act on the new version, or on a new Machine."""

import re

from diagnosis.knowledge.removals import removals
from diagnosis.model.kubectl import describe
from diagnosis.model.reads import ControllerRead
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.versions import minor, sort_key
from diagnosis.preflight.context import CheckContext, check
from diagnosis.text.format import listed
from diagnosis.trace.controllers import ControllerHealth, controllers_of, health
from diagnosis.trace.readiness import CORE_GROUP

_VERSIONED_WITH_CORE = ("cluster-api", "control-plane-kubeadm", "bootstrap-kubeadm")


@check("controllers", 35)
def controllers(context: CheckContext) -> str:
    states = _states(context)
    # Those that are down come first, since the rest ends the check if the versions are not known.
    for state in sorted(states, key=lambda state: not state.fault):
        if state.fault:
            context.risk(
                "controller-down",
                f"Deployment/{state.name}",
                f"The controller {state.name} {state.fault}, so the upgrade would wait for it.",
                "Get the controller running before you upgrade.",
                *state.evidence,
                certain=True,
                since=state.since,
                commands=[describe(state.link)],
            )
        elif state.deployment.provider in _VERSIONED_WITH_CORE:
            _too_old(context, state)
    return f"Running: {listed((state.deployment.name for state in states), 5)}."


def _states(context: CheckContext) -> list[ControllerHealth]:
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
    return list(found.values())


def _too_old(context: CheckContext, state: ControllerHealth) -> None:
    """A vendor's build has a suffix, and the vendor says what it supports."""
    version, (have, target) = state.deployment.version, context.step()
    if not (have < target and re.fullmatch(r"v\d+\.\d+\.\d+", version)):
        return
    wanted = min(target, max(removals().cluster_api_for))
    if wanted not in removals().cluster_api_for:
        return
    first, *backports = removals().cluster_api_for[wanted]
    needed = next((each for each in backports if minor(each) == minor(version)), first)
    if sort_key(version) < sort_key(needed):
        context.risk(
            "version-skew",
            f"Deployment/{state.name}",
            f"The controller {state.name} is Cluster API {version}. Kubernetes 1.{wanted} needs v{needed} or later.",
            "Upgrade Cluster API on the management cluster first.",
            f"its image has the tag {version}",
        )
    elif target > wanted:
        context.skip(f"Whether Cluster API {version} supports 1.{target}", "read its release notes")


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
