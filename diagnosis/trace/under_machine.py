"""The objects that a Machine's stage waits for: its bootstrap data, its infrastructure or its Node."""

from diagnosis.model.management import Machine
from diagnosis.rollout.machines import BOOTSTRAP_CONDITIONS
from diagnosis.rollout.stages.stage import StageKind
from diagnosis.trace.chain import Branch, Link, Part
from diagnosis.trace.descent import Descent


def under_machine(descent: Descent, link: Link, machine: Machine, stage: StageKind) -> Branch:
    if stage is StageKind.BOOTSTRAP_DATA:
        return _bootstrap(descent, link, machine)
    if stage is StageKind.VM_DELETION:
        return _deletion(descent, link, machine)
    if machine.is_deleting:
        return Branch.OTHER
    if stage in (StageKind.VM, StageKind.ADDRESS) or machine.has_failed:
        _infrastructure(descent, link, machine, Part.NEEDED)
        return Branch.INFRASTRUCTURE
    under_running(descent, link, machine)
    return Branch.OTHER


def under_running(descent: Descent, link: Link, machine: Machine) -> None:
    """Its VM can be deleted or stopped, and the Machine may never say so."""
    node = descent.snapshot.node_of(machine)
    if node and node.condition("Ready") and not node.ready:
        descent.add(node, link, Part.NEEDED if link.part is Part.ACTS else Part.ASIDE)
    if any(told.false for told in machine.conditions_of(*BOOTSTRAP_CONDITIONS)):
        descent.follow(machine.bootstrap_ref, link, Part.ASIDE)
    if not (node and node.ready) or any(told.false for told in machine.conditions_of("InfrastructureReady")):
        _infrastructure_machine(descent, link, machine, Part.ASIDE, Branch.OTHER)


def infrastructure_cluster(descent: Descent, parent: Link, part: Part) -> None:
    cluster = descent.snapshot.cluster
    if cluster and cluster.infrastructure_ref:
        descent.follow(cluster.infrastructure_ref, parent, part, Branch.INFRASTRUCTURE)
        return
    for item in descent.snapshot.infrastructure:
        if item.kind.endswith("Cluster"):
            descent.descend(item, parent, Part.ASIDE, Branch.INFRASTRUCTURE)


def _bootstrap(descent: Descent, link: Link, machine: Machine) -> Branch:
    config = descent.snapshot.find(machine.bootstrap_ref)
    conditions = (*machine.conditions_of(*BOOTSTRAP_CONDITIONS), *(config.conditions if config else ()))
    told = " ".join(str(condition) for condition in conditions if not condition.true)
    if "WaitingForClusterInfrastructure" in told:
        infrastructure_cluster(descent, link, Part.NEEDED)
        return Branch.INFRASTRUCTURE
    descent.follow(machine.bootstrap_ref, link, Part.NEEDED)
    its_turn = "WaitingForControlPlane" not in told and "control plane to be init" not in told
    return Branch.BOOTSTRAP if its_turn else Branch.OTHER


def _deletion(descent: Descent, link: Link, machine: Machine) -> Branch:
    snapshot = descent.snapshot
    is_left = snapshot.find(machine.infrastructure_ref) is not None
    _infrastructure(descent, link, machine, Part.NEEDED if is_left else Part.ASIDE)
    if is_left or snapshot.infrastructure_of(machine) or not machine.bootstrap_ref:
        return Branch.INFRASTRUCTURE
    if snapshot.find(machine.bootstrap_ref):
        descent.follow(machine.bootstrap_ref, link, Part.NEEDED)
    return Branch.OTHER


def _infrastructure(descent: Descent, link: Link, machine: Machine, part: Part) -> None:
    own = _infrastructure_machine(descent, link, machine, part, Branch.INFRASTRUCTURE)
    # It holds the login and the network, so its fault stops every Machine.
    infrastructure_cluster(descent, own or link, Part.ASIDE)


def _infrastructure_machine(
    descent: Descent, link: Link, machine: Machine, part: Part, branch: Branch
) -> Link | None:
    """A dump may lack the owners, or the links between. Providers name a VM after its Machine."""
    snapshot, ref = descent.snapshot, machine.infrastructure_ref
    # Once it is deleted, its absence is no fault.
    is_gone = machine.is_deleting and snapshot.find(ref) is None
    own = None if is_gone else descent.follow(ref, link, part, branch)
    names = (machine.name, ref.name if ref else "")
    namesakes = (
        item
        for item in snapshot.related
        if item.name in names and item.has_status and not (item.owners or "cluster.x-k8s.io" in item.group)
    )
    orphans = (
        item
        for item in snapshot.infrastructure
        if item.failure and not item.owners and not item.kind.endswith(("Machine", "VM"))
    )
    for item in (*snapshot.infrastructure_of(machine), *namesakes, *orphans):
        descent.descend(item, own or link, Part.NEEDED if item.deleting_since else part, branch)
    return own
