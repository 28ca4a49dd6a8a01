"""An etcd cluster with no majority."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.meta import latest
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout import etcd
from diagnosis.rollout.machines import is_deleting
from diagnosis.symptoms.endpoint import outage
from diagnosis.symptoms.etcd_members import ask_members
from diagnosis.symptoms.messages import MessageRule, from_logs_alone, in_lines, lines_since, phrases, shown

ADVICE = "Start the stopped control plane nodes. If they were deleted, restore etcd from a backup."
CAUTION = "Do not delete any control plane Machine, VM or etcd member, and do not restart the running nodes."
RULES = (
    MessageRule(
        "failed to publish local member",
        "an etcd member cannot reach a majority of the members",
        "timed out",
        ended_by="published local member",
    ),
    MessageRule(
        "etcdserver: request timed out",
        "requests to etcd keep timing out",
        "cacher|failed to list",
        passing=True,
    ),
    MessageRule("etcdserver: no leader", "etcd has no leader", passing=True),
)
_NO_QUORUM = re.compile(r"required for etcd quorum", re.IGNORECASE)


def detect(case: PatternContext) -> Iterator[Finding]:
    snapshot = case.snapshot
    yield from from_logs_alone(case, RULES, ADVICE)
    owner = snapshot.control_plane or snapshot.cluster
    if owner is None or not etcd.has_own_etcd(snapshot):
        return
    reported, began = _reported(snapshot)
    proof: list[Evidence] = []
    if down := outage(case):
        if any(member.healthy for _, member in down.members) or any(api.etcd_ok for _, api in down.apis):
            return
        began = down.since or began
        proof = down.without_quorum
        logged = shown(in_lines(RULES, lines_since(snapshot, began)))
        reported = [*logged, *reported, *down.evidence] if proof or logged or reported else []
    elif reported:
        members = ask_members(case, [m for m in snapshot.control_plane_machines if m.node_name])
        if any(member.healthy for _, member in members):
            return
        proof = [etcd.describe(*answer) for answer in members]
    if (proof or reported) and (since := case.settled("quorum", began)):
        machines = snapshot.control_plane_machines
        yield case.finding(
            owner.ref,
            since,
            f"etcd has {'' if proof else 'probably '}lost its quorum, so no API server can work.",
            confirmed=bool(proof),
            advice=ADVICE,
            caution=CAUTION,
            evidence=[*proof, *reported],
            unchecked=[] if proof else ["etcd's own health, read on each control plane node."],
            commands=[kubectl.on_node(snapshot, machine, kubectl.ETCD_HEALTH) for machine in machines],
            machines=[machine.name for machine in machines],
        )


def _reported(snapshot: Snapshot) -> tuple[list[Evidence], datetime | None]:
    """What KCP says. It counts a joiner as a voter, so the Machines that had joined must agree."""
    joined = [
        m
        for m in snapshot.control_plane_machines
        if m.node_name and not is_deleting(m) and not etcd.lacks_member(m)
    ]
    told = [(m, c) for m in joined if (c := m.condition("EtcdMemberHealthy")) and c.false]
    # A member that reports an alarm is up, and votes.
    failed = [(machine, condition) for machine, condition in told if "alarm" not in condition.message]
    healthy = sum(map(etcd.member_is_healthy, joined)) + len(told) - len(failed)
    evidence = [Evidence.of_condition(*pair) for pair in failed]
    plane = snapshot.control_plane
    available = plane.condition("Available") if plane else None
    if healthy * 2 > len(joined) or (healthy == 1 and len(joined) == 2):
        return [], None
    if plane and available and available.false and _NO_QUORUM.search(available.message):
        return [Evidence.of_condition(plane, available), *evidence], available.since
    if len(failed) * 2 > len(joined):
        return evidence, latest(*(condition.since for _, condition in failed))
    return [], None


PATTERN = Pattern(
    id="etcd-quorum-lost",
    group="Control plane",
    title="A majority of etcd's members is down",
    explanation="No reachable member is healthy, or KCP reports too few healthy ones. A control plane "
    "that grows from one node reports the same briefly, so the pattern waits.",
    detect=detect,
    grace=timedelta(minutes=2),
    rank=14,
    explains=frozenset(
        {
            "api-endpoint-down",
            "control-plane-pod-crashing",
            "etcd-portforward-blocked",
            "etcd-unreachable",
            "kube-vip-lost",
            "node-never-joined",
            "remediation-blocked",
        }
    ),
    phrases=phrases(*RULES),
)
