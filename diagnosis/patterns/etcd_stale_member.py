"""etcd has a member that belongs to no Machine."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec import Struct

from diagnosis.evidence.standing import lines_of
from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model.findings import Finding
from diagnosis.model.fix_inputs import StaleMemberInputs
from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind, earliest
from diagnosis.model.probes import EtcdMember
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout import bootstrap, etcd
from diagnosis.rollout.controllers import we_are_cut_off
from diagnosis.rollout.readiness import is_provisioning
from diagnosis.symptoms.etcd_members import (
    ONE_LEARNER,
    MemberList,
    Unmatched,
    joiner_of,
    member_list,
    settled_machines,
    unmatched_members,
)
from diagnosis.symptoms.joiners import REMOVE_LEARNER
from diagnosis.symptoms.messages import (
    Message,
    in_lines,
    shown,
)
from diagnosis.symptoms.runbooks import MEMBERS, etcd_commands, remove_stale_member

ADVICE = "Take an etcd snapshot. If etcd has quorum and no node is joining, remove the member manually."
REMOVE_IT = "Remove the learner from etcd. It does not vote, so the quorum stays the same."
LIST_MACHINES = "List the control plane Machines: the member may be a joining node's."


class Signs(Struct, frozen=True):
    """What points to a stale member, short of etcd's own list."""

    joiners: list[Machine]
    failed_joins: list[bootstrap.Failure]
    # Joins that etcd refused because it has a learner already.
    refused_joins: list[Message]
    # Members that never started, in a saved member list.
    unstarted: list[Message]
    # Members that KCP cannot match with a Machine.
    reported: list[Unmatched]


class Stale(Struct, frozen=True):
    id: str
    name: str
    clause: str


@Pattern(
    group="Control plane",
    grace=timedelta(minutes=4),
    rank=28,
    explains=("remediation-blocked", "remediation-loop"),
    explains_locally=("control-plane-pod-crashing", "etcd-join-timeout", "node-never-joined"),
    fixes=(REMOVE_LEARNER,),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """etcd's member list decides. Without it: KCP's report, unless the member may be a joining node's, or a
    join that was refused for too many learners. A fix removes a learner, and never a voter.
    """
    snapshot, plane = case.snapshot, case.snapshot.control_plane
    if plane is None or case.not_reconciling or not etcd.has_own_etcd(snapshot):
        return
    signs = _signs(snapshot)
    listed = member_list(case) if _worth_listing(case, signs) else None
    orphans = _orphans(snapshot, listed) if listed else []
    # The list is newer than any log line or condition.
    if listed and not orphans and Kind.MACHINE in snapshot.complete:
        return
    since = _stale_since(case, signs, orphans)
    if since is None:
        return
    stale, sees_machines = _stale_member(signs, orphans), bool(snapshot.control_plane_machines)
    id, name = stale.id, stale.name
    is_learner = bool(orphans) and orphans[0].learner
    advice = REMOVE_IT if is_learner else ADVICE
    yield case.finding(
        f"EtcdMember/{name or id}" if name or id else plane.ref,
        since,
        f"The control plane cannot change: {stale.clause}.",
        # An unseen Machine may own the member. And a lost API shows that the line is not the latest news.
        confirmed=sees_machines and (bool(orphans or signs.reported) or not we_are_cut_off(snapshot)),
        advice=advice if sees_machines else LIST_MACHINES,
        caution="Do not remove a member without quorum, or one whose peer URL is a healthy node's.",
        evidence=[
            listed.evidence if listed else None,
            *(member.evidence for member in signs.reported[:2]),
            *shown([*signs.unstarted, *signs.refused_joins]),
        ],
        unchecked=[] if listed else ["etcd's member list, which shows whether the member is still there."],
        commands=etcd_commands(snapshot, settled_machines(snapshot)[:1], MEMBERS),
        machines=signs.joiners,
        blockers=signs.joiners,
        runbook=remove_stale_member(snapshot, listed, id, name),
        fixes=detect.fixes if is_learner else (),
        inputs=StaleMemberInputs(id=id),
    )


def _signs(snapshot: Snapshot) -> Signs:
    joiners = [machine for machine in snapshot.control_plane_machines if is_provisioning(snapshot, machine)]
    failures = [failure for machine in joiners if (failure := bootstrap.failure(lines_of(snapshot, machine)))]
    lines = (line for line in snapshot.log_lines if not _names_a_machine(snapshot, line.text))
    return Signs(
        joiners,
        failed_joins=failures,
        refused_joins=in_lines([ONE_LEARNER], (failure.error for failure in failures)),
        unstarted=in_lines(["etcd-member-unstarted"], lines),
        reported=[member for member in unmatched_members(snapshot) if not joiner_of(snapshot, member)],
    )


def _worth_listing(case: PatternContext, signs: Signs) -> bool:
    if signs.reported or signs.failed_joins or signs.unstarted:
        return True
    rolling = any(group.is_control_plane and group.rolling for group in case.progress.groups)
    return rolling and case.has_no_recent_step()


def _stale_since(case: PatternContext, signs: Signs, orphans: list[EtcdMember]) -> datetime | None:
    began = earliest(*(member.since for member in signs.reported), *(seen.at for seen in signs.refused_joins))
    if orphans or signs.refused_joins:
        return case.first_seen("member", began)
    # The member that a failed join leaves behind is that failure's effect.
    if any(failure.in_etcd_phase for failure in signs.failed_joins):
        return None
    if signs.unstarted:
        return case.first_seen("member", began)
    return case.stalled_since("member", began) if signs.reported else None


def _stale_member(signs: Signs, orphans: list[EtcdMember]) -> Stale:
    if orphans:
        orphan = orphans[0]
        kind = "learner" if orphan.learner else "member"
        described = f"{kind} {orphan.name or orphan.id} ({', '.join(orphan.peer_urls)})"
        return Stale(orphan.id, orphan.name, f"the etcd {described} belongs to no Machine")
    if signs.reported:
        member = signs.reported[0]
        return Stale(
            member.id, member.name, f"the etcd member {member.name or member.id} belongs to no Machine"
        )
    logged = (signs.unstarted or signs.refused_joins)[0]
    if id := logged.groups.get("id", ""):
        return Stale(id, "", f"the etcd member {id} never started")
    return Stale("", "", "a leftover learner blocks every new etcd member")


def _orphans(snapshot: Snapshot, listed: MemberList) -> list[EtcdMember]:
    """A member with no name yet is an orphan only if we know every Machine's address."""
    machines = snapshot.control_plane_machines
    if Kind.MACHINE not in snapshot.complete:
        return []
    all_placed, all_named = all(map(snapshot.address_of, machines)), all(m.node_name for m in machines)
    return [
        member
        for member in listed.etcd.members
        if (all_placed or (member.name and all_named))
        and not any(etcd.member_of(snapshot, machine, [member]) for machine in machines)
    ]


def _names_a_machine(snapshot: Snapshot, text: str) -> bool:
    addresses = (snapshot.address_of(machine) for machine in snapshot.control_plane_machines)
    return any(address and f"{address}:2380" in text.replace("]", "") for address in addresses)
