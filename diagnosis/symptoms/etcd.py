"""What KCP, the pods and the probes say about etcd."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import Enum, auto

from diagnosis.findings import Evidence
from diagnosis.model.management import Machine
from diagnosis.model.meta import Condition, Kind, earliest, latest
from diagnosis.model.probes import Etcd, PortForward, ProbeKind
from diagnosis.model.snapshot import Snapshot
from diagnosis.pattern import Case
from diagnosis.symptoms.machines import is_leaving
from diagnosis.symptoms.signs import (
    Sighting,
    Sign,
    in_conditions,
    in_events,
    in_lines,
    lines_since,
    recent_lines,
    recent_warnings,
    shown,
)

_CANNOT_CONNECT = re.compile(
    r"failed to connect to (the )?etcd|failed to get (answer|.*etcd) ", re.IGNORECASE
)
_NO_MEMBER = re.compile(r"missing etcd member|n(o|')t have an etcd member", re.IGNORECASE)
_PREFLIGHT = re.compile(
    r"machine (\S+) reports EtcdMemberHealthy condition is unknown \(failed to connect to (?:the )?etcd",
    re.IGNORECASE,
)
# Healthy rollouts show the symptom for a moment, and a probe may alert a security team.
PROBE_AFTER = timedelta(seconds=30)

_QUOTED = r'\\*"(?P<name>[^"\\]+)\\*"'
_ABOUT_PORT_FORWARD = r"(?=.*(?:port.?forward|upgrading connection|connect to (?:the )?etcd))"
DENIALS = (
    Sign(
        "denied the request",
        "the admission webhook {name} denies the port-forward to etcd",
        rf"^{_ABOUT_PORT_FORWARD}.*?admission webhook {_QUOTED} denied the request",
    ),
    Sign(
        "validatingadmissionpolicy",
        "the admission policy {policy} denies the port-forward to etcd",
        rf"^{_ABOUT_PORT_FORWARD}.*?ValidatingAdmissionPolicy '(?P<policy>[^']+)'.*denied",
    ),
    Sign(
        "failed calling webhook",
        "the webhook {name} does not answer, and so refuses the port-forward to etcd",
        rf"upgrading connection.*?failed calling webhook {_QUOTED}",
    ),
)
KUBELET_REFUSALS = (
    Sign(
        "forbidden (user=",
        "the kubelet refuses the API server's user {user}",
        r"Forbidden \(user=(?P<user>[^,]*(?:apiserver|kubelet-client)[^,]*), verb=\w+, resource=nodes",
    ),
)
ETCD_FAULTS = (
    Sign(
        "rejected connection", "etcd rejects the controller's TLS connection", r"tls:.*ServerName.{0,8}etcd-"
    ),
    Sign(
        "failed to dial 2379",
        "nothing listens on etcd's port on that node",
        "connection refused",
        passing=True,
    ),
    Sign("tls: bad certificate", "the TLS handshake with etcd fails", r"^(?!.*rejected connection).*etcd"),
    Sign("authentication handshake failed", "the TLS handshake with etcd fails", "etcd"),
)


class Obstacle(Enum):
    POLICY = auto()
    KUBELET_RIGHTS = auto()
    # etcd itself, or the way to it past admission.
    ETCD = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Blindness:
    """KCP reaches the workload API, but cannot inspect etcd."""

    since: datetime | None
    machines: tuple[Machine, ...]
    evidence: tuple[Evidence, ...]
    obstacle: Obstacle
    # Why we think so, and the evidence of that.
    reason: str = ""
    proof: tuple[Evidence, ...] = ()
    webhook: str = ""
    policy: str = ""
    # The Node whose etcd pod is probed.
    node: str = ""


def lacks_member(machine: Machine) -> Condition | None:
    conditions = machine.conditions_of("EtcdMemberHealthy")
    return next((c for c in conditions if c.false and _NO_MEMBER.search(c.message)), None)


def member_is_healthy(machine: Machine) -> bool:
    condition = machine.condition("EtcdMemberHealthy")
    return condition is not None and condition.true


def has_own_etcd(snapshot: Snapshot) -> bool:
    return not (snapshot.control_plane and snapshot.control_plane.external_etcd)


def pod_trouble(snapshot: Snapshot, machine: Machine) -> Evidence | None:
    """That the Machine's etcd pod is down."""
    pod, condition = snapshot.static_pod(machine, "etcd"), machine.condition("EtcdPodHealthy")
    if pod is not None:
        return None if pod.healthy else Evidence(pod.ref, f"{pod.status}, not ready, {pod.restarts} restarts")
    return Evidence.of_condition(machine, condition) if condition and condition.false else None


def describe(machine: Machine, etcd: Etcd) -> Evidence:
    state = "healthy" if etcd.healthy else "running but unhealthy" if etcd.running else "not running"
    members = ", ".join(
        f"{member.name or 'unstarted ' + member.id}{' (learner)' if member.learner else ''}"
        for member in etcd.members
    )
    parts = (state, members and f"members: {members}", ", ".join(etcd.alarms), etcd.detail)
    return Evidence(f"etcd on {machine.name}", "; ".join(filter(None, parts)))


def ask_members(case: Case, machines: tuple[Machine, ...] | list[Machine]) -> list[tuple[Machine, Etcd]]:
    asked = ((machine, case.ask(ProbeKind.ETCD, machine.name, Etcd)) for machine in machines)
    return [(machine, etcd) for machine, etcd in asked if etcd]


def blindness(case: Case) -> Blindness | None:
    """A dead endpoint writes the same message, so this says nothing while the controllers are cut off."""
    snapshot = case.snapshot
    if case.frozen:
        return None
    joined = [m for m in snapshot.control_plane_machines if not is_leaving(m)]
    blind = {m.name: conditions for m in joined if (conditions := _cannot_connect(m))}
    machines = tuple(machine for machine in joined if machine.name in blind)
    evidence = [Evidence.of_condition(machine, blind[machine.name][0]) for machine in machines]
    since = earliest(*(condition.since for conditions in blind.values() for condition in conditions))
    reported, reported_since = _reported_by_kcp(case)
    if not machines:
        if not reported or any(m.condition("EtcdMemberHealthy") for m in joined):
            return None
        machines, since = tuple(m for m in joined if m.node_name), reported_since
    return _explained(case, since, machines, (*evidence, *reported[-1:]))


def _cannot_connect(machine: Machine) -> list[Condition]:
    if member_is_healthy(machine):
        return []
    conditions = machine.conditions_of("EtcdMemberHealthy")
    return [c for c in conditions if c.status == "Unknown" and _CANNOT_CONNECT.search(c.message)]


def _reported_by_kcp(case: Case) -> tuple[list[Evidence], datetime | None]:
    plane = case.snapshot.control_plane
    if plane is None:
        return [], None
    summary = plane.condition("EtcdClusterHealthy")
    if summary and summary.true:
        return [], None
    events = [e for e in recent_warnings(case, case.snapshot.events) if _PREFLIGHT.search(e.message)]
    lines = [line for line in recent_lines(case) if _PREFLIGHT.search(line.text)]
    evidence = [*map(Evidence.of_line, lines), *map(Evidence.of_event, events)]
    if summary and summary.status == "Unknown" and (evidence or _CANNOT_CONNECT.search(summary.message)):
        return [Evidence.of_condition(plane, summary), *evidence], summary.since
    return evidence, earliest(*(event.first for event in events), *(line.at for line in lines))


def _explained(
    case: Case, since: datetime | None, machines: tuple[Machine, ...], evidence: tuple[Evidence, ...]
) -> Blindness:
    snapshot = case.snapshot
    down = {m.name: trouble for m in machines if (trouble := pod_trouble(snapshot, m))}
    candidates = [m for m in machines if m.name not in down] or machines
    node = next(filter(None, map(snapshot.node_name_of, candidates)), "")

    def verdict(
        obstacle: Obstacle, reason: str, proof: list[Evidence], webhook: str = "", policy: str = ""
    ) -> Blindness:
        return Blindness(since, machines, evidence, obstacle, reason, tuple(proof), webhook, policy, node)

    probe, members = None, []
    if case.overdue(case.first_seen("blind", since) + min(PROBE_AFTER, case.patience) - case.patience):
        case.wants.controller_log = True
        probe = case.ask(ProbeKind.PORT_FORWARD, node, PortForward) if node else None
        members = ask_members(case, machines)
    probed = (
        [Evidence(f"port-forward probe of etcd-{node}", f"{probe.status} {probe.message}")] if probe else []
    )
    health = [describe(machine, etcd) for machine, etcd in members]

    def seen(signs: tuple[Sign, ...]) -> list[Sighting]:
        return [
            *in_conditions(signs, machines),
            *in_events(signs, recent_warnings(case, (*snapshot.events, *snapshot.workload_events))),
            *in_lines(signs, lines_since(snapshot, since)),
        ]

    denials = seen(DENIALS)
    if probe and probe.blocked:
        case.ask_list(Kind.WEBHOOK)
        blocker = f"webhook {probe.webhook}" if probe.webhook else f"policy {probe.policy}"
        reason = f"the admission {blocker} denies the port-forward to etcd"
        return verdict(
            Obstacle.POLICY, reason, [*probed, *shown(denials, 1), *health], probe.webhook, probe.policy
        )
    if denials and not (probe and probe.allowed):
        last = denials[-1]
        names = last.groups.get("name", ""), last.groups.get("policy", "")
        return verdict(Obstacle.POLICY, last.meaning, [last.evidence, *health], *names)
    if refusals := seen(KUBELET_REFUSALS):
        return verdict(Obstacle.KUBELET_RIGHTS, refusals[-1].meaning, [*shown(refusals), *probed])
    if members and not any(etcd.healthy for _, etcd in members):
        return verdict(Obstacle.ETCD, "etcd itself is not healthy", health)
    if len(down) * 2 > len(machines):
        return verdict(Obstacle.ETCD, "the etcd pod is down", [*down.values(), *health])
    faults = seen(ETCD_FAULTS)
    # Any restart of etcd leaves a refused dial in containerd's log, so that one decides nothing.
    if lasting := [fault for fault in faults if not fault.sign.passing]:
        return verdict(Obstacle.ETCD, lasting[-1].meaning, [*shown(lasting), *health])
    evidence += tuple(shown(faults, 1))
    if probe and (probe.allowed or probe.status == 404):
        reason = "admission allows the port-forward" if probe.allowed else f"there is no pod etcd-{node}"
        # That is no proof against etcd: the kubelet may refuse the next hop.
        evidence = (*probed, *health, *evidence)
        return verdict(Obstacle.ETCD, f"{reason}, so no policy is at fault", [])
    if inspected := [m for m in snapshot.control_plane_machines if member_is_healthy(m)]:
        reason = f"it does reach the member on {inspected[0].name}, so no policy is at fault"
        # When a block is lifted, the members come back one by one.
        came_back = earliest(*(c.since for m in inspected for c in m.conditions_of("EtcdMemberHealthy")))
        return replace(verdict(Obstacle.ETCD, reason, []), since=latest(since, came_back))
    return verdict(Obstacle.UNKNOWN, "", [*probed, *health])
