"""Asks Cluster API to replace a Machine that never joined. It annotates, and never deletes."""

from datetime import timedelta

from diagnosis.fixes import joiner, receipts
from diagnosis.fixes.actions import Fetched, Patch, Target
from diagnosis.fixes.marking import refuse_if_marked
from diagnosis.fixes.plan import Choice, ChoiceNeeded, Fix, FixContext, FixPlan, Refusal, Temporary
from diagnosis.fixes.remediation_limits import acting_check, cluster_api_version, refuse_past_retry_limits
from diagnosis.model.field_change import Change, annotation
from diagnosis.model.findings import Finding
from diagnosis.model.management import ControlPlane, Machine, MachineSet
from diagnosis.model.marks import marks_on, outstanding
from diagnosis.model.meta import Kind
from diagnosis.model.rights import OWN_NAMESPACE, Right
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, WORKLOAD
from diagnosis.rollout.controllers import not_reconciling, pauses
from diagnosis.rollout.etcd import has_own_etcd
from diagnosis.rollout.readiness import is_ready
from diagnosis.symptoms.joiners import is_replaceable
from diagnosis.text.format import age

REMEDIATE = "cluster.x-k8s.io/remediate-machine"
REQUESTING = Change(annotation(REMEDIATE), None, "")
LEAST_AGE = timedelta(minutes=5)
# For this long a receipt alone holds others off, since its Machine is annotated by a second write.
BETWEEN_WRITES = timedelta(minutes=2)
Owner = ControlPlane | MachineSet


def plan(context: FixContext, finding: Finding) -> FixPlan:
    context.require(Kind.MACHINE, Kind.MACHINE_SET, Kind.HEALTH_CHECK, Kind.NODE)
    snapshot, machine = context.snapshot, _picked(context, finding)
    owner = _owner(snapshot, machine)
    _refuse_unless_free(snapshot, machine, owner)
    _refuse_if_joined(context, machine)
    check = acting_check(context, machine)
    context.need(Target.of(machine), Target.of(owner))
    current = context.get(machine)
    _refuse_if_changed(context, machine, current)
    receipt = _receipt(context, finding, machine, owner)
    version = cluster_api_version(
        context, "control-plane-kubeadm" if machine.is_control_plane else "cluster-api"
    )
    if version and version < (1, 7):
        raise Refusal(
            f"Cluster API v{'.'.join(map(str, version))} ignores the annotation {REMEDIATE}, which needs v1.7. "
            "stallwatch never deletes a Machine."
        )
    state = "Its join has failed, and its Node is drained first." if machine.node_name else "It has no Node."
    notes = {"Checked": f"{state} {check.ref} would act on it."}
    if isinstance(owner, ControlPlane):
        refuse_past_retry_limits(context, owner, current)
        notes["etcd"] = joiner.checked_membership(context, machine, version)
    if not version and all(condition.old_style for condition in machine.conditions):
        notes["Note"] = "Cannot read Cluster API's version. Before v1.7 this annotation does nothing."
    return FixPlan(
        writes=(receipt, current.patch(REQUESTING, undoable=True)),
        risk=f"{owner.ref} deletes this Machine and its VM, and its logs go with it. The new Machine comes from "
        "the same template, so a fault in the template or the image repeats.",
        notes=notes,
        outcome="cured" if finding.machines == (machine.name,) else "replaced",
        awaited=lambda later: _awaited(later.snapshot, snapshot, owner, machine),
    )


def _picked(context: FixContext, finding: Finding) -> Machine:
    snapshot, wanted = context.snapshot, context.request.machine
    machines = [m for m in snapshot.machines if m.name in finding.machines and wanted in ("", m.name)]
    waiting = [machine for machine in machines if not machine.node_name and not machine.is_deleting]
    if len(waiting) > 1:
        choices = (
            Choice(m.name, f"created {age(context.now - (m.created or context.now))} ago", option="machine")
            for m in waiting
        )
        raise ChoiceNeeded("Choose the Machine to replace. Only one is replaced at a time.", choices)
    if not machines:
        raise Refusal("The Machine is gone already. There is nothing to replace.")
    return (waiting or machines)[0]


def _owner(snapshot: Snapshot, machine: Machine) -> Owner:
    plane = snapshot.control_plane
    if machine.is_control_plane:
        if plane is None or plane.kind != "KubeadmControlPlane":
            raise Refusal("This fix knows how only a KubeadmControlPlane replaces a control plane Machine.")
        return plane
    owner = next((each for each in snapshot.machine_sets if each.name == machine.machine_set), None)
    if owner is None:
        raise Refusal(f"{machine.name} belongs to no MachineSet, so nothing would create another.")
    if owner.deployment and owner != snapshot.current_set(owner.deployment):
        raise Refusal(
            f"{machine.name} belongs to an old MachineSet, which remediates nothing. The rollout removes it."
        )
    if plane and (plane.updated != plane.replicas or plane.lowest_version not in ("", plane.version)):
        raise Refusal("The control plane is being upgraded, and until that ends no worker is remediated.")
    return owner


def _refuse_if_changed(context: FixContext, machine: Machine, current: Fetched) -> None:
    """The other guards have read the snapshot, which may be a moment old."""
    refuse_if_marked(context, current)
    if current.uid != machine.uid or current.at("metadata", "deletionTimestamp"):
        raise Refusal(f"{machine.name} is being replaced already.")
    if (current.at("status", "nodeRef", "name") or "") != machine.node_name:
        raise Refusal(f"{machine.name} has just got a Node, which may run pods.")


def _refuse_if_joined(context: FixContext, machine: Machine) -> None:
    """A Node that Cluster API has not matched can run pods, and would get no drain."""
    snapshot = context.snapshot
    addresses = set(snapshot.addresses_of(machine))
    twins = (node.name for node in snapshot.nodes.values() if addresses.intersection(node.addresses))
    name = snapshot.node_name_of(machine) or next(twins, "")
    if name and not (machine.node_name and is_replaceable(snapshot, machine)):
        raise Refusal(
            f"{machine.name} has the Node {name}, which may run pods. This fix is only for a Machine that never joined."
        )
    if machine.created is None or context.now - machine.created < LEAST_AGE:
        raise Refusal(f"{machine.name} may still be starting. Try again when it is {age(LEAST_AGE)} old.")


def _refuse_unless_free(snapshot: Snapshot, machine: Machine, owner: Owner) -> None:
    pools = (pool for pool in snapshot.machine_deployments if pool.name == machine.deployment)
    if paused := next((item for item in (machine, owner, *pools) if pauses(item)), None):
        raise Refusal(f"{paused.ref} is paused. Resume it first.")
    if not_reconciling(snapshot):
        raise Refusal(
            "The Cluster is paused, or its controllers cannot reach it, so nothing would be replaced."
        )
    if machine.unhealthy_mark:
        raise Refusal(
            f"A health check has marked {machine.name} already. Read why {owner.ref} has not replaced it."
        )
    for other in snapshot.machines:
        if REMEDIATE in other.annotations:
            origin = "".join(f", as requested {mark.origin}" for mark in marks_on(other)[:1])
            raise Refusal(f"{other.name} is being replaced{origin}. Only one Machine is replaced at a time.")


def _receipt(context: FixContext, finding: Finding, machine: Machine, owner: Owner) -> Patch:
    """On the owner, which outlives the Machine. A corrected template makes a new MachineSet or generation."""
    current, generation = context.get(owner), owner.generation if machine.is_control_plane else 0
    last = receipts.last_replacement(current)
    if last and last.machine != machine.name:
        if context.snapshot.machine(last.machine) and context.now - last.at < BETWEEN_WRITES:
            raise Refusal(
                f"{last.machine} is being replaced, as requested {last.origin}. Wait for its replacement."
            )
        same_cause = (last.cause, last.generation) == (finding.pattern, generation)
        if same_cause and _did_not_help(context.snapshot, last, machine):
            raise Refusal(
                f"{last.machine} was replaced {last.origin}, and its replacement has failed in the same way. "
                f"Correct the cause first. If that needs no new template, then remove the annotation "
                f"{receipts.REPLACED} from {current}."
            )
    facts = machine.name, finding.pattern, generation
    return receipts.with_receipt(context, current.patch(), receipts.REPLACED, *facts)


def _did_not_help(snapshot: Snapshot, last: receipts.Receipt, machine: Machine) -> bool:
    """No Machine has joined since, and no fix, such as a scale-down, has changed the workload cluster."""
    newer = [m for m in _siblings(snapshot, machine.machine_set) if m.created and m.created >= last.at]
    joined = any(m.node_name and m is not machine for m in newer)
    changed = any(
        mark.link.workload and mark.at and mark.at > last.at for mark in outstanding(snapshot).changes
    )
    return snapshot.machine(last.machine) is None and bool(newer) and not (joined or changed)


def _siblings(snapshot: Snapshot, machine_set: str) -> list[Machine]:
    """Of the control plane, if there is no MachineSet."""
    return [
        m for m in snapshot.machines if (m.machine_set == machine_set if machine_set else m.is_control_plane)
    ]


def _awaited(snapshot: Snapshot, before: Snapshot, owner: Owner, old: Machine) -> str:
    if Kind.MACHINE not in snapshot.complete or any(m.uid == old.uid for m in snapshot.machines):
        return f"{owner.kind} {owner.name} to delete {old.name}"
    siblings = _siblings(snapshot, "" if old.is_control_plane else owner.name)
    new = [machine for machine in siblings if all(machine.name != m.name for m in before.machines)]
    if not new:
        return f"{owner.kind} {owner.name} to create a new Machine"
    return "" if any(_has_joined(snapshot, each) for each in new) else f"{new[0].name} to join and be Ready"


def _has_joined(snapshot: Snapshot, machine: Machine) -> bool:
    has_member = machine.is_control_plane and has_own_etcd(snapshot)
    votes = any(condition.true for condition in machine.conditions_of("EtcdMemberHealthy"))
    return bool(machine.node_name and is_ready(snapshot, machine)) and (votes or not has_member)


def _undo(context: FixContext, plan: FixPlan) -> FixPlan:
    uids = [step.uid for step in plan.patches]
    for machine in context.snapshot.machines:
        if machine.uid in uids and (machine.unhealthy_mark or machine.is_deleting):
            raise Refusal(
                f"The health check has marked {machine.name}, and never unmarks a Machine with no Node."
            )
    return plan


REPLACE = Fix(
    id="replace-machine",
    pattern="node-never-joined",
    title="Have the Machine replaced",
    risk="Its VM and logs are deleted. A fault in the template repeats on the new Machine.",
    needs=(MANAGEMENT, WORKLOAD),
    rights=tuple(
        Right(MANAGEMENT, "patch", resource, "cluster.x-k8s.io", OWN_NAMESPACE)
        for resource in ("machines", "machinesets")
    ),
    options=("machine",),
    plan=plan,
    success="A new Machine has joined, and is Ready.",
    otherwise="If the new Machine fails in the same way, correct the cause: this fix will not replace it again.",
    disruptive=True,
    temporary=Temporary(MANAGEMENT, ("machines.cluster.x-k8s.io",), lambda change: change == REQUESTING),
    undo_title="Withdraw the request to replace the Machine",
    undo_risk="The Machine stays, unless the health check marks it first.",
    undo=_undo,
)
