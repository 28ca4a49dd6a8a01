"""The endpoint of a kube-vip cluster does not answer."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from diagnosis.evidence.standing import LEAD
from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.commands import Command
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.logs import LogLine
from diagnosis.model.management import Cluster, Machine
from diagnosis.model.probes import Containers, ProbeKind
from diagnosis.model.trace import ObjectLink
from diagnosis.rollout.controllers import has_ever_answered
from diagnosis.symptoms.crashes import container_lines
from diagnosis.symptoms.endpoint import Outage, outage, uses_kube_vip
from diagnosis.symptoms.messages import Message, in_lines, lines_since, shown
from diagnosis.symptoms.runbooks import HEALTH, etcd_commands
from diagnosis.text.format import count, listed

CAUTION = "Do not delete VMs or remove finalizers. That skips etcd's member removal, and can lose its quorum."
NOT_BY_RESTART = "Restarting kube-vip will not help."
# The first node's kube-vip cannot take its Lease until the API server is up.
FIRST_START = timedelta(minutes=4)


@Pattern(
    group="Tanzu",
    grace=timedelta(seconds=90),
    rank=16,
    explains=(
        "api-endpoint-down",
        "control-plane-pod-crashing",
        "node-never-joined",
        "remediation-blocked",
        "remediation-loop",
    ),
    fixes=("restart-kube-vip", "reconcile-control-plane"),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """A control plane node whose own API server answers confirms it. It does not apply without kube-vip, when
    etcd has no quorum, or when only stallwatch cannot reach the endpoint.
    """
    snapshot = case.snapshot
    if snapshot.cluster is None:
        return
    if not has_ever_answered(snapshot):
        yield from _never_started(case)
        return
    down = outage(case) if uses_kube_vip(snapshot) else None
    if down is None or down.we_reach_it or down.without_quorum:
        return
    # To show us its certificate, some node must hold the VIP.
    if (down.ours and down.ours.certificate_expired) or _api_servers_are_down(case, down):
        return
    # The controllers report a lost connection only after a VIP's usual move would have ended.
    proven = down.serving and (down.since is not None or _no_move_explains_it(case, down))
    since = case.first_seen("vip", down.since) if proven else case.overdue_or_undated_since("vip", down.since)
    if since:
        yield _finding(case, snapshot.cluster, down, since)


def _finding(case: PatternContext, cluster: Cluster, down: Outage, since: datetime) -> Finding:
    snapshot, confirmed = case.snapshot, bool(down.serving)
    machines = [machine for machine in snapshot.control_plane_machines if machine.node_name]
    own = _own_lines(case, machines, since)
    causes = in_lines([case.pattern_id], [*lines_since(snapshot, since), *own])
    summary = f"The VIP {cluster.endpoint_host} does not answer"
    summary += f" while {count(len(down.serving), 'control plane node')} can serve it" if confirmed else ""
    cause = causes[-1].meaning if causes else f"kube-vip has {'' if confirmed else 'probably '}lost it."
    unchecked = [f"Whether the VIP is on {listed(down.uninspected)}."] if down.uninspected else []
    if not confirmed:
        unchecked.insert(0, "Whether a control plane node's own API server answers, and etcd has quorum.")
    return case.finding(
        cluster.ref,
        since,
        f"{summary}. {cause}",
        confirmed,
        advice=_next_step(case, causes[-1])
        if causes
        else "Check etcd's quorum, then restart kube-vip on one node at a time.",
        caution=CAUTION,
        evidence=[
            *_holders(down),
            *down.api_servers,
            *down.evidence,
            *shown(causes),
        ],
        unchecked=unchecked,
        commands=_checks(case, machines) if unchecked else (),
        fixes=detect.fixes,
        machines=machines,
        blockers=[ObjectLink("Endpoint", cluster.endpoint)],
    )


def _next_step(case: PatternContext, cause: Message) -> str:
    return f"{cause.advice(case.snapshot)} {NOT_BY_RESTART}"


def _own_lines(case: PatternContext, machines: list[Machine], since: datetime | None) -> list[LogLine]:
    """kube-vip takes its Lease itself, so a refusal is only in its container's log."""
    lines = (line for machine in machines for line in container_lines(case, machine, "kube-vip"))
    return [line for line in lines if line.container and not (since and line.at and line.at < since - LEAD)]


def _api_servers_are_down(case: PatternContext, down: Outage) -> bool:
    """A different fault. That they do not answer us is no proof: a firewall may let only SSH through."""
    if down.serving or down.uninspected or not down.apis:
        return False
    lists = [case.ask(ProbeKind.CONTAINERS, name, Containers) for name in down.inspected]
    return bool(lists) and all(found and not found.running("kube-apiserver") for found in lists)


def _no_move_explains_it(case: PatternContext, down: Outage) -> bool:
    """A rollout moves the VIP as a node leaves or joins etcd, not while the next one has yet to register."""
    machines = case.snapshot.control_plane_machines
    booting = any(not machine.node_name for machine in machines) and not any(m.is_deleting for m in machines)
    return booting and bool(down.inspected) and not (down.holders or down.uninspected)


def _never_started(case: PatternContext) -> Iterator[Finding]:
    """On a cluster's first node, only the logs tell a missing VIP from a slow start."""
    snapshot = case.snapshot
    machines = snapshot.control_plane_machines if uses_kube_vip(snapshot) else ()
    late = [m for m in machines if m.has_vm and case.is_overdue(m.existed_since, FIRST_START)]
    causes = in_lines([case.pattern_id], [*snapshot.log_lines, *_own_lines(case, late, None)])
    if causes and snapshot.cluster:
        yield case.finding(
            snapshot.cluster.ref,
            case.first_seen("vip", causes[0].at),
            f"The VIP {snapshot.cluster.endpoint_host} never came up. {causes[-1].meaning}",
            confirmed=True,
            advice=_next_step(case, causes[-1]),
            caution=CAUTION,
            evidence=shown(causes),
            machines=snapshot.control_plane_machines,
        )


def _holders(down: Outage) -> list[Evidence]:
    if not down.inspected:
        return []
    if not down.holders:
        return [Evidence("ip addr", f"nobody holds the VIP (read on {listed(down.inspected, 9)})")]
    several = "several nodes hold" if len(down.holders) > 1 else "one node holds"
    return [Evidence("ip addr", f"{several} the VIP: {listed(down.holders, 9)}")]


def _checks(case: PatternContext, machines: list[Machine]) -> list[Command]:
    snapshot = case.snapshot
    return [
        *(kubectl.on_node(snapshot, machine, "ip", "-brief", "addr") for machine in machines),
        *etcd_commands(snapshot, machines[:1], HEALTH),
    ]
