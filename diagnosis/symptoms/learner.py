"""A joining control plane node whose etcd member has not become a voter."""

from datetime import datetime

from msgspec import Struct

from diagnosis.evidence.standing import lines_of
from diagnosis.framework.pattern import PatternContext
from diagnosis.model.findings import Evidence
from diagnosis.model.management import Machine
from diagnosis.model.meta import earliest
from diagnosis.rollout import bootstrap, etcd
from diagnosis.symptoms.etcd_members import joiner_of, member_list, unmatched_members
from diagnosis.symptoms.joiners import BOOT_TIME, booted_at
from diagnosis.symptoms.messages import in_conditions, in_lines, shown

STILL_A_LEARNER = "etcd-still-learner"


class LearnerWait(Struct, frozen=True):
    # Empty if nothing shows such a wait.
    evidence: list[Evidence]
    since: datetime | None = None


def learner_wait(case: PatternContext, machine: Machine) -> LearnerWait:
    """From Kubernetes 1.31 etcd can come before the Node, and then only the member shows how far the join got."""
    return _refuses_requests(case, machine) or _added_without_node(case, machine)


def _refuses_requests(case: PatternContext, machine: Machine) -> LearnerWait | None:
    lines = lines_of(case.snapshot, machine)
    refusals = in_conditions([STILL_A_LEARNER], [machine])
    if not bootstrap.became_a_voter(lines):
        # In every join the API server meets a learner for a moment.
        logged = in_lines([STILL_A_LEARNER], lines)
        refusals += [seen for seen in logged if not seen.at or case.now - seen.at < case.grace]
    if not refusals or etcd.member_is_healthy(machine):
        return None
    if listed := member_list(case):
        member = etcd.member_of(case.snapshot, machine, listed.etcd.members)
        if not (member and member.learner):
            return None
    return LearnerWait(shown(refusals), earliest(*(seen.at for seen in refusals)))


def _added_without_node(case: PatternContext, machine: Machine) -> LearnerWait:
    snapshot = case.snapshot
    if snapshot.node_name_of(machine) or not machine.has_vm:
        return LearnerWait([])
    reported = [m for m in unmatched_members(snapshot) if not m.name and joiner_of(snapshot, m) is machine]
    # The list does not say when a learner was added, and a healthy one is there for a few seconds.
    booted = booted_at(snapshot, machine)
    since = earliest(*(member.since for member in reported)) or booted
    listed = member_list(case) if reported or case.is_overdue(booted, BOOT_TIME) else None
    if listed is None:
        return LearnerWait([member.evidence for member in reported[:1]], since)
    member = etcd.member_of(snapshot, machine, listed.etcd.members)
    waits = member and (member.learner or not member.name)
    return LearnerWait([listed.evidence] if waits else [], since)
