"""Removes the etcd learner that a failed join has left behind. It never removes a voter."""

from diagnosis.evidence.standing import lines_of
from diagnosis.fixes.actions import RemoveLearner
from diagnosis.fixes.etcd_members import Membership, read_members
from diagnosis.fixes.plan import CannotSee, Fix, FixContext, FixPlan, Refusal
from diagnosis.model.findings import Finding
from diagnosis.model.fix_inputs import StaleMemberInputs
from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind
from diagnosis.model.probes import Containers, EtcdMember, ProbeKind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT
from diagnosis.rollout import bootstrap, etcd
from diagnosis.symptoms.etcd_members import settled_machines
from diagnosis.text.format import count, listed


def plan(context: FixContext, finding: Finding) -> FixPlan:
    context.require(Kind.MACHINE)
    snapshot = context.snapshot
    settled = [machine for machine in settled_machines(snapshot) if machine.name not in finding.machines]
    membership = read_members(context, settled)
    member = _meant(snapshot, finding, membership)
    refuse_unless_removable(member.id, membership.members)
    ended = _why_its_join_is_over(snapshot, member)
    return FixPlan(
        removals=(_removal(context, membership, member),),
        risk="There is no undo: that node can join etcd only with a new join. A learner does not vote, so the "
        "quorum stays the same.",
        notes={"Checked": f"etcd has {count(len(membership.voters), 'voter')}, all healthy. {ended}"},
        outcome="unblocked",
        awaited=lambda later: _awaited(later, membership.source, member),
    )


def refuse_unless_removable(id: str, members: tuple[EtcdMember, ...]) -> None:
    member = next((member for member in members if member.id == id), None)
    if member is None:
        raise Refusal(f"etcd has no member {id}. There is nothing to remove.")
    if not member.learner:
        raise Refusal(
            f"The etcd member {member.name or id} votes, and this fix never removes a voter. Follow the finding's "
            "runbook."
        )
    if unwell := [each.name or each.id for each in members if not each.learner and each.healthy is not True]:
        raise Refusal(f"The etcd voter {listed(unwell)} is not healthy. Repair it first.")


def _meant(snapshot: Snapshot, finding: Finding, membership: Membership) -> EtcdMember:
    if isinstance(inputs := finding.inputs, StaleMemberInputs):
        member = next((member for member in membership.members if member.id == inputs.id), None)
    else:
        machine = snapshot.machine(finding.machines[0]) if finding.machines else None
        member = etcd.member_of(snapshot, machine, membership.members) if machine else None
    if member is None:
        raise Refusal(f"etcd's list has no member for {finding.subject}. There is nothing to remove.")
    return member


def _why_its_join_is_over(snapshot: Snapshot, learner: EtcdMember) -> str:
    """Refuses unless that was seen. A learner that is catching up looks just like one that was left."""
    machines = snapshot.control_plane_machines
    owners = [machine for machine in machines if etcd.member_of(snapshot, machine, [learner])]
    if joining := [machine.name for machine in owners if not bootstrap.failure(lines_of(snapshot, machine))]:
        raise CannotSee(
            f"{listed(joining)} may still be joining: no log shows that kubeadm has given up. Wait for that. "
            "Reading its log needs SSH."
        )
    if owners:
        return f"kubeadm has given up on {listed(machine.name for machine in owners)}."
    if unplaced := [machine.name for machine in machines if not snapshot.address_of(machine)]:
        raise Refusal(
            f"{listed(unplaced)} has no address yet, so the learner may be its member. Wait for it."
        )
    return "The learner belongs to no Machine."


def _removal(context: FixContext, membership: Membership, member: EtcdMember) -> RemoveLearner:
    snapshot, machine, container = context.snapshot, membership.source, ""
    if membership.probe is ProbeKind.ETCD:
        containers = context.probe(ProbeKind.CONTAINERS, machine.name, Containers)
        running = containers.running("etcd") if containers else None
        if running is None:
            raise CannotSee(f"Cannot find the etcd container on {machine.name}. Try again.")
        container = running.id
    learner = EtcdMember(member.id, member.name, member.peer_urls, learner=True)
    return RemoveLearner.on(snapshot, machine, container, member=learner)


def _awaited(context: FixContext, voter: Machine, learner: EtcdMember) -> str:
    stays = any(member.id == learner.id for member in read_members(context, [voter]).members)
    return "the learner to leave etcd's member list" if stays else ""


REMOVE = Fix(
    id="remove-etcd-learner",
    pattern="etcd-join-timeout",
    title="Remove the etcd learner of the failed join",
    risk="There is no undo. A learner does not vote, so the quorum stays the same.",
    needs=(MANAGEMENT,),
    plan=plan,
    success="The learner has left etcd, so another node can join.",
    then=("replace-machine",),
    disruptive=True,
)
