"""KCP reaches the workload API but cannot inspect etcd: one symptom, and what stands in the way."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import Enum, auto

from diagnosis.framework.pattern import PatternContext
from diagnosis.model.findings import Evidence
from diagnosis.model.management import Machine
from diagnosis.model.meta import Condition, earliest, latest
from diagnosis.model.probes import PortForward, ProbeKind
from diagnosis.rollout.etcd import describe, member_is_healthy, pod_trouble
from diagnosis.symptoms.etcd_members import ask_members
from diagnosis.symptoms.messages import (
    Entries,
    Message,
    in_conditions,
    in_events,
    in_lines,
    lines_since,
    recent_warnings,
    recently_said,
    shown,
)

_CANNOT_CONNECT = re.compile(
    r"failed to connect to (the )?etcd|failed to get (answer|.*etcd) ", re.IGNORECASE
)
PREFLIGHT = "kcp-etcd-member-unknown"
# Healthy rollouts show the symptom for a moment, and a probe may alert a security team.
PROBE_AFTER = timedelta(seconds=30)

DENIALS = ("kcp-port-forward-denied", "kcp-port-forward-denied-by-policy", "kcp-port-forward-webhook-down")
KUBELET_REFUSALS = ("kcp-kubelet-binding-missing",)
NOT_LISTENING = "kcp-etcd-not-listening"
ETCD_FAULTS = ("kcp-etcd-rejects-tls", "kcp-etcd-handshake-fails", NOT_LISTENING)


class Obstacle(Enum):
    POLICY = auto()
    KUBELET_RIGHTS = auto()
    # etcd itself, or the way to it past admission.
    ETCD = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class EtcdAccessFailure:
    since: datetime | None
    machines: tuple[Machine, ...]
    evidence: tuple[Evidence, ...]
    # The Node whose etcd pod is probed.
    node: str
    obstacle: Obstacle = Obstacle.UNKNOWN
    # A sentence on why we think so, and the direct evidence of that, if there is any.
    reason: str = ""
    proof: tuple[Evidence, ...] = ()
    webhook: str = ""
    policy: str = ""

    def due_to(self, obstacle: Obstacle, reason: str, *proof: Evidence) -> "EtcdAccessFailure":
        return replace(self, obstacle=obstacle, reason=reason, proof=proof)


def access_failure(case: PatternContext) -> EtcdAccessFailure | None:
    """A dead endpoint writes the same message, so this says nothing while the controllers are cut off."""
    snapshot = case.snapshot
    if case.not_reconciling:
        return None
    joined = [m for m in snapshot.control_plane_machines if not m.is_deleting]
    failure = {m.name: conditions for m in joined if (conditions := _cannot_connect(m))}
    machines = tuple(machine for machine in joined if machine.name in failure)
    evidence = [Evidence.of_condition(machine, failure[machine.name][0]) for machine in machines]
    since = earliest(*(condition.since for conditions in failure.values() for condition in conditions))
    reported, reported_since = _reported_by_kcp(case)
    if not machines:
        if not reported or any(m.condition("EtcdMemberHealthy") for m in joined):
            return None
        machines, since = tuple(m for m in joined if m.node_name), reported_since
    running = [machine for machine in machines if not pod_trouble(snapshot, machine)]
    node = next(filter(None, map(snapshot.node_name_of, running or machines)), "")
    return _explained(case, EtcdAccessFailure(since, machines, (*evidence, *reported[-1:]), node))


def _cannot_connect(machine: Machine) -> list[Condition]:
    if member_is_healthy(machine):
        return []
    conditions = machine.conditions_of("EtcdMemberHealthy")
    return [c for c in conditions if c.status == "Unknown" and _CANNOT_CONNECT.search(c.message)]


def _reported_by_kcp(case: PatternContext) -> tuple[list[Evidence], datetime | None]:
    plane = case.snapshot.control_plane
    if plane is None:
        return [], None
    summary = plane.condition("EtcdClusterHealthy")
    if summary and summary.true:
        return [], None
    evidence = [seen.evidence for seen in recently_said(case, [PREFLIGHT])]
    if summary and summary.status == "Unknown" and (evidence or _CANNOT_CONNECT.search(summary.message)):
        return [Evidence.of_condition(plane, summary), *evidence], summary.since
    return evidence, earliest(*(item.first for item in evidence))


def _explained(case: PatternContext, failure: EtcdAccessFailure) -> EtcdAccessFailure:
    probe, members = None, []
    if case.is_overdue(case.first_seen("failure", failure.since) + min(PROBE_AFTER, case.grace) - case.grace):
        case.wants.controller_log = True
        probe = case.ask(ProbeKind.PORT_FORWARD, failure.node, PortForward) if failure.node else None
        members = ask_members(case, failure.machines)
    health = [describe(machine, etcd) for machine, etcd in members]
    failure = replace(failure, evidence=(*health, *failure.evidence))

    down = [trouble for machine in failure.machines if (trouble := pod_trouble(case.snapshot, machine))]
    if len(down) * 2 > len(failure.machines):
        return failure.due_to(Obstacle.ETCD, "The etcd pod is down.", *down)
    if denied := _by_admission(case, failure, probe):
        return denied
    if refusals := _matches(case, failure, KUBELET_REFUSALS):
        return failure.due_to(Obstacle.KUBELET_RIGHTS, refusals[-1].meaning, *shown(refusals))
    if members and not any(etcd.has_quorum for _, etcd in members):
        return failure.due_to(Obstacle.ETCD, "etcd itself is not healthy.", *health)
    faults = _matches(case, failure, ETCD_FAULTS)
    # Any restart of etcd leaves a refused dial in containerd's log, so that one decides nothing.
    if lasting := [fault for fault in faults if fault.entry.id != NOT_LISTENING]:
        return failure.due_to(Obstacle.ETCD, lasting[-1].meaning, *shown(lasting))
    return _by_elimination(case, replace(failure, evidence=(*failure.evidence, *shown(faults, 1))), probe)


def _by_admission(
    case: PatternContext, failure: EtcdAccessFailure, probe: PortForward | None
) -> EtcdAccessFailure | None:
    denials = _matches(case, failure, DENIALS)
    if probe and probe.blocked:
        blocker = f"webhook {probe.webhook}" if probe.webhook else f"policy {probe.policy}"
        reason = f"The admission {blocker} denies the port-forward to etcd."
        failure = replace(failure, webhook=probe.webhook, policy=probe.policy)
        return failure.due_to(Obstacle.POLICY, reason, _probed(failure, probe), *shown(denials, 1))
    if denials and not (probe and probe.allowed):
        last = denials[-1]
        failure = replace(failure, webhook=last.groups.get("name", ""), policy=last.groups.get("policy", ""))
        return failure.due_to(Obstacle.POLICY, last.meaning, last.evidence)
    return None


def _by_elimination(
    case: PatternContext, failure: EtcdAccessFailure, probe: PortForward | None
) -> EtcdAccessFailure:
    """Clears the policies. That proves nothing against etcd, since the kubelet may refuse the next hop."""
    if probe:
        failure = replace(failure, evidence=(_probed(failure, probe), *failure.evidence))
    if probe and (probe.allowed or probe.status == 404):
        reason = (
            "Admission allows the port-forward" if probe.allowed else f"There is no pod etcd-{failure.node}"
        )
        return failure.due_to(Obstacle.ETCD, f"{reason}, so no policy is the cause.")
    if inspected := [m for m in case.snapshot.control_plane_machines if member_is_healthy(m)]:
        # When a block is lifted, the members come back one by one.
        came_back = earliest(*(c.since for m in inspected for c in m.conditions_of("EtcdMemberHealthy")))
        reason = f"The controller can reach the member on {inspected[0].name}, so no policy is the cause."
        return replace(failure, since=latest(failure.since, came_back)).due_to(Obstacle.ETCD, reason)
    return failure


def _matches(case: PatternContext, failure: EtcdAccessFailure, entries: Entries) -> list[Message]:
    snapshot = case.snapshot
    return [
        *in_conditions(entries, failure.machines),
        *in_events(entries, recent_warnings(case, (*snapshot.events, *snapshot.workload_events))),
        *in_lines(entries, lines_since(snapshot, failure.since)),
    ]


def _probed(failure: EtcdAccessFailure, probe: PortForward) -> Evidence:
    return Evidence(f"port-forward probe of etcd-{failure.node}", f"{probe.status} {probe.message}")
