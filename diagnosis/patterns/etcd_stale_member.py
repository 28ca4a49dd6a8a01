"""An etcd member that belongs to no Machine."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.meta import Kind, earliest
from diagnosis.model.probes import EtcdMember
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout import etcd
from diagnosis.rollout.machines import is_provisioning, is_ready
from diagnosis.symptoms import bootstrap
from diagnosis.symptoms.etcd_members import ask_members
from diagnosis.symptoms.messages import (
    MessageRule,
    from_logs_alone,
    in_conditions,
    in_lines,
    lines_of,
    phrases,
    shown,
)

ADVICE = "Take an etcd snapshot. If etcd has quorum and no node is joining, remove the member manually."
ORPHAN = MessageRule(
    "corresponding machine",
    "the etcd member {name} belongs to no Machine",
    r"etcd member (?P<name>\S+).{0,40}? (?:does not|doesn't) have (?:a )?corresponding machine",
    passing=True,
)
ONE_LEARNER = MessageRule("too many learner members", "a leftover learner blocks every new etcd member")
UNSTARTED = MessageRule(
    ", unstarted,", "the etcd member {id} never started", r"(?P<id>[0-9a-f]{8,16}), unstarted,"
)


def detect(case: PatternContext) -> Iterator[Finding]:
    snapshot = case.snapshot
    yield from from_logs_alone(case, (UNSTARTED, ONE_LEARNER, ORPHAN), ADVICE)
    plane, machines = snapshot.control_plane, snapshot.control_plane_machines
    if plane is None or case.not_reconciling or not etcd.has_own_etcd(snapshot):
        return
    joiners = [machine for machine in machines if is_provisioning(snapshot, machine)]
    failures = [failure for machine in joiners if (failure := bootstrap.failure(lines_of(snapshot, machine)))]
    kept_out = in_lines([ONE_LEARNER], (failure.error for failure in failures))
    told = in_conditions([ORPHAN], [plane, *machines])
    rolling = any(group.is_control_plane and group.rolling for group in case.progress.groups)
    suspicious = bool(told or failures) or (rolling and case.quiet())
    answers = ask_members(case, [m for m in machines if is_ready(snapshot, m)][:1]) if suspicious else []
    orphans = [
        member for _, answer in answers for member in answer.members if _has_no_machine(snapshot, member)
    ]
    # The member that a failed join leaves behind is that failure's effect.
    if any(failure.in_etcd_phase for failure in failures) and not kept_out:
        return
    listing = in_lines(
        [UNSTARTED], (line for line in snapshot.log_lines if not _is_a_joiners(snapshot, line.text))
    )
    since: datetime | None
    if kept_out or orphans or listing:
        since = case.first_seen("member", earliest(*(seen.at for seen in (*told, *kept_out))))
    else:
        since = case.stalled("member", told[0].at) if told else None
    if since is None:
        return
    seen = [*told, *listing, *kept_out]
    if orphans:
        name = orphans[0].name or orphans[0].id
        what = f"the etcd member {name} ({', '.join(orphans[0].peer_urls)}) belongs to no Machine"
    else:
        name, what = seen[0].groups.get("name") or seen[0].groups.get("id", ""), seen[0].meaning
    evidence: list[Evidence] = [*(etcd.describe(*answer) for answer in answers), *shown(seen)]
    yield case.finding(
        f"EtcdMember/{name}" if name else plane.ref,
        since,
        f"The control plane cannot change: {what}.",
        confirmed=True,
        advice=ADVICE,
        caution="Do not remove a member without quorum, or one whose peer URL is a healthy node's.",
        evidence=evidence,
        commands=[kubectl.on_node(snapshot, machine, kubectl.ETCD_MEMBERS) for machine in machines[:1]],
        machines=[machine.name for machine in joiners],
    )


def _has_no_machine(snapshot: Snapshot, member: EtcdMember) -> bool:
    """A member with no name yet is a orphan only if we know every Machine's address."""
    machines = snapshot.control_plane_machines
    if Kind.MACHINE not in snapshot.complete:
        return False
    addresses = [snapshot.address_of(machine) for machine in machines]
    names = {name for machine in machines for name in (machine.name, snapshot.node_name_of(machine))}
    if member.name and member.name in names:
        return False
    known = {address for machine in machines for address in machine.addresses} | set(addresses)
    if any(_host(url) in known for url in member.peer_urls):
        return False
    return all(addresses) or (bool(member.name) and all(machine.node_name for machine in machines))


def _is_a_joiners(snapshot: Snapshot, text: str) -> bool:
    addresses = (snapshot.address_of(machine) for machine in snapshot.control_plane_machines)
    return any(address and f"{address}:2380" in text.replace("]", "") for address in addresses)


def _host(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


PATTERN = Pattern(
    id="etcd-stale-member",
    group="Control plane",
    title="etcd has a member that belongs to no Machine",
    explanation="KCP reports a member that has a name. A member that never started is found in the member "
    "list, or from a join that was refused for too many learners. stallwatch does not remove members.",
    detect=detect,
    grace=timedelta(minutes=4),
    rank=28,
    explains=frozenset({"remediation-blocked", "remediation-loop"}),
    explains_locally=frozenset({"control-plane-pod-crashing", "etcd-join-timeout", "node-never-joined"}),
    phrases=phrases(ORPHAN, ONE_LEARNER, UNSTARTED),
)
