"""A majority of etcd's members is down."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec import Struct

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model.findings import Evidence, Finding, Runbook
from diagnosis.model.management import Machine
from diagnosis.model.meta import Resource, latest
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import WORKLOAD, SourceState, ssh_source
from diagnosis.rollout import etcd
from diagnosis.symptoms.crashes import why_it_stops
from diagnosis.symptoms.endpoint import outage
from diagnosis.symptoms.etcd_members import ask_etcd, ask_members
from diagnosis.symptoms.messages import in_lines, lines_since, shown
from diagnosis.symptoms.runbooks import HEALTH, etcd_commands, rebuild_quorum, restore_members
from diagnosis.text.format import brief, listed

ADVICE = "Read etcd's health on each control plane node, to find the members that are down."
CAUTION = "Do not delete any control plane Machine, VM or etcd member, and do not restart the running nodes."
_SILENT = (SourceState.UNREACHABLE, SourceState.STALE)
# An API server that restarts without etcd cannot load RBAC, and forbids nearly everybody.
_FORBIDS_ALL = Evidence("workload API", "may answer 403 until etcd is back, whatever your rights are")
_NO_QUORUM = re.compile(r"required for etcd quorum", re.IGNORECASE)


class Loss(Struct, frozen=True):
    # etcd's own answers, or an API server's.
    proof: list[Evidence]
    reported: list[Evidence]
    began: datetime | None


class Recovery(Struct, frozen=True):
    # Which members are missing, as a clause.
    missing: str
    advice: str
    runbook: Runbook | None
    down: list[Machine]
    evidence: tuple[Evidence, ...] = ()


@Pattern(
    group="Control plane",
    grace=timedelta(minutes=2),
    rank=14,
    explains=(
        "api-endpoint-down",
        "control-plane-pod-crashing",
        "etcd-portforward-blocked",
        "etcd-unreachable",
        "kube-vip-lost",
        "node-never-joined",
        "remediation-blocked",
    ),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """No reachable member is healthy, or KCP reports too few healthy ones. A control plane that grows from
    one node reports the same briefly, so the pattern waits.
    """
    snapshot = case.snapshot
    owner = snapshot.control_plane or snapshot.cluster
    if owner is None or not etcd.has_own_etcd(snapshot):
        return
    loss = _loss(case)
    if loss and (since := case.overdue_or_undated_since("quorum", loss.began)):
        yield _finding(case, owner, loss, since)


def _loss(case: PatternContext) -> Loss | None:
    snapshot = case.snapshot
    reported, began = _reported(snapshot)
    proof: list[Evidence] = []
    if down := outage(case):
        if down.quorum or any(api.etcd_ok for _, api in down.apis):
            return None
        began, proof = down.since or began, down.without_quorum
        reported = [*shown(in_lines([case.pattern_id], lines_since(snapshot, began))), *reported]
        return Loss(proof, [*reported, *down.evidence], began) if proof or reported else None
    if _we_lost_the_api(case) or reported:
        members = ask_members(case, [m for m in snapshot.control_plane_machines if m.node_name])
        quorum = etcd.quorum(snapshot, members)
        if quorum:
            return None
        if quorum is False:
            proof = [etcd.describe(*answer) for answer in members]
    return Loss(proof, reported, began) if proof or reported else None


def _we_lost_the_api(case: PatternContext) -> bool:
    """The controllers can be slow to report it. An API that never answered us may just be closed to us."""
    workload = case.snapshot.source(WORKLOAD)
    if not workload.failing:
        return False
    return bool(workload.last_seen) or (case.progress.rolling and case.has_no_recent_step())


def _finding(case: PatternContext, owner: Resource, loss: Loss, since: datetime) -> Finding:
    snapshot, confirmed = case.snapshot, bool(loss.proof)
    machines, recovery = snapshot.control_plane_machines, _recovery(case)
    denied = confirmed and snapshot.source(WORKLOAD).state is SourceState.DENIED
    return case.finding(
        owner.ref,
        since,
        f"etcd has {'' if confirmed else 'probably '}lost its quorum, so no API server can work"
        f"{': ' + recovery.missing if recovery.missing else ''}.",
        confirmed,
        advice=recovery.advice,
        caution=CAUTION,
        evidence=[*recovery.evidence, *loss.proof, _FORBIDS_ALL if denied else None, *loss.reported],
        unchecked=[] if confirmed else ["etcd's own health, read on each control plane node."],
        commands=etcd_commands(snapshot, machines, HEALTH),
        machines=machines,
        blockers=recovery.down,
        runbook=recovery.runbook,
    )


def _recovery(case: PatternContext) -> Recovery:
    """Tells a stopped etcd on a running node from a node that is silent, and from a member with no Machine."""
    snapshot = case.snapshot
    machines, gone = _voters(case)
    answers = [(machine, ask_etcd(case, machine)) for machine in machines]
    running = [machine for machine, answer in answers if answer and answer.running]
    stopped = [machine for machine, answer in answers if answer and not answer.running]
    unread = [machine for machine, answer in answers if answer is None]
    # A node that refuses our login, or that we have yet to try, may be running well.
    silent = [m for m in unread if snapshot.source(ssh_source(m.name)).state in _SILENT]
    runbook = restore_members(snapshot, [*running, *stopped, *unread], stopped)
    if stopped:
        return _of_stopped(case, stopped, runbook)
    if not running or silent != unread:
        return Recovery("", ADVICE, runbook, [])
    if not (silent or gone):
        advice = "etcd runs on every node. Check the peer port 2380 between them, and their disks."
        return Recovery("its members run, but do not agree", advice, runbook, [])
    lost = listed([*(machine.name for machine in silent), *gone])
    return Recovery(
        f"{lost} cannot be reached" if silent else f"the voter {lost} has no Machine",
        f"Check whether the VM of {lost} still exists. If it is stopped, start it.",
        rebuild_quorum(snapshot, running[0], lost) if len(running) == 1 else runbook,
        silent,
    )


def _voters(case: PatternContext) -> tuple[list[Machine], list[str]]:
    """The Machines that may vote, and the names of the voters that have no Machine."""
    snapshot = case.snapshot
    joined = [machine for machine in snapshot.control_plane_machines if machine.node_name]
    voters = {m for _, answer in ask_members(case, joined) for m in answer.members if not m.learner}
    # A joiner can vote before it has a Node.
    machines = [
        m for m in snapshot.control_plane_machines if m.node_name or etcd.member_of(snapshot, m, voters)
    ]
    gone = (m for m in voters if not any(etcd.member_of(snapshot, one, [m]) for one in machines))
    return machines, sorted(member.name or member.id for member in gone)


def _of_stopped(case: PatternContext, stopped: list[Machine], runbook: Runbook | None) -> Recovery:
    names = listed(machine.name for machine in stopped)
    missing = f"etcd is not running on {names}"
    error = why_it_stops(case, stopped[0], "etcd")
    advice = case.inquiry.of_node(stopped[0].name, "etcd").sure_step() or (
        f"Get etcd running on {names}. It needs a running kubelet, free disk space, its data "
        "and its manifest in /etc/kubernetes/manifests."
    )
    if error:
        return Recovery(
            f"{missing} ({brief(error.message)})", advice, runbook, stopped, (Evidence.of_line(error),)
        )
    return Recovery(missing, advice, runbook, stopped)


def _reported(snapshot: Snapshot) -> tuple[list[Evidence], datetime | None]:
    """What KCP says of a lost quorum, and since when."""
    members = etcd.reported_members(snapshot)
    if members.quorum:
        return [], None
    evidence = [Evidence.of_condition(*pair) for pair in members.down]
    plane = snapshot.control_plane
    available = plane.condition("Available") if plane else None
    if plane and available and available.false and _NO_QUORUM.search(available.message):
        return [Evidence.of_condition(plane, available), *evidence], available.since
    if members.quorum is False:
        return evidence, latest(*(condition.since for _, condition in members.down))
    return [], None
