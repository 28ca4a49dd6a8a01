"""What a Machine waits for at each stage: its bootstrap data, its infrastructure or its Node."""

from diagnosis.model.findings import Evidence
from diagnosis.model.management import Machine
from diagnosis.model.trace import ObjectLink
from diagnosis.rollout.machines import (
    COMPONENT_CONDITIONS,
    DeletionStage,
    has_vm,
    is_updating,
    marked_unhealthy,
)
from diagnosis.trace.chain import Branch, Link
from diagnosis.trace.complaints import Complaint, Weight
from diagnosis.trace.descent import Descent, Path, most, strongest

Fork = tuple[Branch, Path]
_AT_STAGE = {
    DeletionStage.PRE_DRAIN: "its pre-drain hooks",
    DeletionStage.DRAIN: "its drain",
    DeletionStage.VOLUMES: "its volumes to detach",
    DeletionStage.PRE_TERMINATE: "its pre-terminate hooks",
    DeletionStage.VM: "its infrastructure to be deleted",
}


def awaited_by(machine: Machine, stage: DeletionStage | None, branch: Branch) -> str:
    if stage:
        return _AT_STAGE[stage]
    if is_updating(machine):
        return "its update in place"
    if marked_unhealthy(machine) or has_failed(machine):
        return "its replacement"
    if branch is not Branch.OTHER:
        return "its bootstrap data" if branch is Branch.BOOTSTRAP else "its infrastructure"
    if not machine.node_name:
        return "its Node" if has_vm(machine) else "the control plane"
    failing = any(condition.false for condition in machine.conditions_of(*COMPONENT_CONDITIONS))
    return "its etcd member and static pods" if failing else "its Node to be Ready"


def has_failed(machine: Machine) -> bool:
    return bool(machine.failure) or machine.phase == "Failed"


def under_machine(descent: Descent, machine: Machine, stage: DeletionStage | None) -> Fork:
    snapshot = descent.snapshot
    if stage not in (None, DeletionStage.VM):
        return Branch.OTHER, ()
    provisioned = has_vm(machine) or snapshot.node_of(machine) is not None
    if stage is None and not provisioned and _lacks_bootstrap(machine):
        told = " ".join(str(c) for c in machine.conditions_of("BootstrapConfigReady", "BootstrapReady"))
        if "WaitingForClusterInfrastructure" in told:
            return Branch.INFRASTRUCTURE, infrastructure_cluster(descent)
        path = descent.follow(machine.bootstrap_ref) if machine.bootstrap_ref else ()
        told += " ".join(c.evidence.text for link in path for c in link.complaints)
        its_turn = "WaitingForControlPlane" not in told and "control plane to be init" not in told
        return Branch.BOOTSTRAP if its_turn else Branch.OTHER, path
    if stage or not provisioned or has_failed(machine):
        path = _infrastructure_machine(descent, machine, required=stage is None)
        # It holds the login and the network, so its fault stops every Machine.
        shared = infrastructure_cluster(descent)
        if most(shared) >= Weight.STATED and most(path) < Weight.FAILURE:
            path = (*path, *shared)
        if stage and not path and machine.bootstrap_ref:
            return Branch.OTHER, descent.follow(machine.bootstrap_ref, required=False)
        return Branch.INFRASTRUCTURE, path
    return Branch.OTHER, under_running(descent, machine)


def under_running(descent: Descent, machine: Machine) -> Path:
    """Its configuration or its infrastructure can turn unready after it was provisioned."""
    refs = (
        (machine.bootstrap_ref, machine.condition("BootstrapConfigReady", "BootstrapReady")),
        (machine.infrastructure_ref, machine.condition("InfrastructureReady")),
    )
    paths = [descent.follow(ref) for ref, told in refs if ref and told and told.false]
    return strongest([*paths, _unready_node(descent, machine)])


def _infrastructure_machine(descent: Descent, machine: Machine, required: bool) -> Path:
    """A dump may lack the owners, or the links between. Providers name a VM after its Machine."""
    known = descent.snapshot.infrastructure_of(machine)
    ref = machine.infrastructure_ref
    path = descent.follow(ref, required=required or bool(descent.snapshot.find(ref))) if ref else ()
    orphans = (item for item in descent.snapshot.infrastructure if item.failure and not item.owners)
    names = (machine.name, ref.name if ref else "")
    namesakes = (
        item
        for item in descent.snapshot.related
        if item.name in names and item.has_status and not (item.owners or "cluster.x-k8s.io" in item.group)
    )
    strays = (*known, *namesakes, *(item for item in orphans if not item.kind.endswith(("Machine", "VM"))))
    stray = strongest([descent.descend(item, expects_status=True, depth=1) for item in strays])
    return (*path[:1], *stray) if most(stray) > most(path[1:]) else path


def infrastructure_cluster(descent: Descent) -> Path:
    cluster = descent.snapshot.cluster
    ref = cluster.infrastructure_ref if cluster else None
    if ref is None:
        found = (item for item in descent.snapshot.infrastructure if item.kind.endswith("Cluster"))
        return strongest([descent.descend(item, expects_status=False) for item in found])
    return descent.follow(ref, required=cluster is not None and not cluster.deleting_since)


def _unready_node(descent: Descent, machine: Machine) -> Path:
    node = descent.snapshot.node_of(machine)
    told = node.condition("Ready") if node else None
    if node is None or told is None or told.true:
        return ()
    said = Complaint(
        Weight.STATED, told.message or told.reason, Evidence.of_condition(node, told), told.since
    )
    return (Link(ObjectLink("Node", node.name, workload=True), node, (said,)),)


def _lacks_bootstrap(machine: Machine) -> bool:
    told = machine.condition("BootstrapConfigReady", "BootstrapReady")
    if machine.bootstrap_ready or machine.failure or (told and told.true):
        return False
    waits = (c.reason.startswith("WaitingForBootstrap") for c in machine.conditions_of("InfrastructureReady"))
    return told is not None or machine.phase == "Pending" or any(waits)
