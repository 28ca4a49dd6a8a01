"""Machines and etcd that are unhealthy already. The controllers wait for them before each step."""

from datetime import timedelta

from diagnosis.model.findings import Evidence
from diagnosis.model.management import ControlPlane, Machine
from diagnosis.model.meta import Condition, Kind
from diagnosis.preflight.context import CheckContext, check
from diagnosis.rollout.etcd import has_own_etcd, reported_members
from diagnosis.rollout.stages.machine import stages_of
from diagnosis.rollout.stages.stage import Obstacle, Stage, StageKind, StageStatus
from diagnosis.symptoms.etcd_members import unmatched_members
from diagnosis.text.format import count, listed

# A Machine that a rollout has just made is not unhealthy for being unfinished.
ARRIVAL = timedelta(minutes=10)
# By the stall that a Machine's trouble leads to: what is wrong, and what it would do.
_SUMMARIES = {
    "infrastructure-not-ready": "No working VM for {}: the rollout would wait, and new VMs may also fail.",
    "bootstrap-not-ready": "No bootstrap data for {}, so the rollout would wait.",
    "node-never-joined": "No Node for {}: the rollout would wait, and new nodes may also fail.",
    "provider-id-missing": "The Node of {} is not matched to its Machine, so the rollout would wait.",
    "nodes-not-ready": "The Node of {} is not Ready, so pods evicted from it may stay Terminating.",
    "cni-not-ready": "The network plugin is not ready on {}, and new nodes may also fail.",
    "control-plane-pod-crashing": "A static pod is not healthy on {}, so the rollout would not start.",
    "etcd-unreachable": "etcd is not known to be healthy on {}, so the rollout would not start.",
    "etcd-alarm": "etcd has an alarm on {}, so the rollout would not start.",
    "etcd-quorum-lost": "etcd is unhealthy on {}, which leaves too few members for a quorum.",
}
# In order: once one stage is wrong, the later ones are its symptoms.
_BY_STAGE = {
    StageKind.BOOTSTRAP_DATA: "bootstrap-not-ready",
    StageKind.VM: "infrastructure-not-ready",
    StageKind.NODE: "node-never-joined",
    StageKind.KUBELET: "nodes-not-ready",
    StageKind.READY: "nodes-not-ready",
    StageKind.EXTERNAL_ETCD: "etcd-unreachable",
    StageKind.ETCD_MEMBER: "etcd-unreachable",
    StageKind.STATIC_PODS: "control-plane-pod-crashing",
}
_BY_OBSTACLE: dict[Obstacle | None, str] = {
    Obstacle.NODE_UNMATCHED: "provider-id-missing",
    Obstacle.NETWORK_PLUGIN: "cni-not-ready",
    Obstacle.ETCD_ALARM: "etcd-alarm",
}


@check("Machines and Nodes", 60, by_symptom=True)
def machines(context: CheckContext) -> str:
    snapshot = context.snapshot
    if not any(group.machines or group.has_machines for group in context.case.progress.groups):
        context.sees(Kind.NODE, "The health of Nodes")
        return "Does not apply: the cluster has no Machines, and its Nodes count in the current state."
    context.sees(Kind.MACHINE, "The health of Machines")
    if not all(machine.condition("NodeHealthy", "NodeReady") for machine in snapshot.machines):
        context.sees(Kind.NODE, "The health of Nodes")
    _unhealthy(context, of_etcd=False)
    seen = len(snapshot.machines)
    return f"{count(seen, 'Machine')} read, and none is unhealthy." if seen else ""


@check("etcd", 61, by_symptom=True)
def etcd(context: CheckContext) -> str:
    snapshot, plane = context.snapshot, context.snapshot.control_plane
    _unhealthy(context, of_etcd=True)
    if not has_own_etcd(snapshot):
        return "Does not apply: no KubeadmControlPlane runs etcd here."
    members = [machine.condition("EtcdMemberHealthy") for machine in snapshot.control_plane_machines]
    whole = plane.condition("EtcdClusterHealthy") if plane else None
    if members and all(member and member.true for member in members) and (whole is None or whole.true):
        context.sees(Kind.MACHINE, "The members of etcd")
        return f"The controller reports {count(len(members), 'healthy member')}."
    shows_on_no_machine = all(member.true for member in members if member)
    if plane and whole and not whole.true and shows_on_no_machine and not context.case.progress.rolling:
        _etcd_cluster(context, plane, whole)
    if not context.risks:
        context.skip("etcd", "the controller does not report every member as healthy")
    return ""


def _unhealthy(context: CheckContext, of_etcd: bool) -> None:
    snapshot = context.snapshot
    found: dict[str, list[tuple[Machine, Stage]]] = {}
    for machine in snapshot.machines:
        young = machine.existed_since and context.case.now - machine.existed_since < ARRIVAL
        if machine.deleting_since or (young and _is_new(context, machine)):
            continue
        if stage := _first_wrong_stage(context, machine):
            stall = _BY_OBSTACLE.get(stage.obstacle) or _BY_STAGE[stage.kind]
            if stall.startswith("etcd-") == of_etcd:
                found.setdefault(stall, []).append((machine, stage))
    if "etcd-unreachable" in found and reported_members(snapshot).quorum is False:
        found["etcd-quorum-lost"] = found.pop("etcd-unreachable")
    for stall, pairs in found.items():
        context.risk(
            stall,
            pairs[0][0],
            _SUMMARIES[stall].format(listed(machine.name for machine, _ in pairs)),
            "Get it healthy, or have its Machine replaced, before you upgrade.",
            *(Evidence(m.ref, f"{stage.name}: {stage.detail or stage.status}") for m, stage in pairs[:5]),
            since=min((stage.at for _, stage in pairs if stage.at), default=None),
            machines=(machine.name for machine, _ in pairs),
        )


def _is_new(context: CheckContext, machine: Machine) -> bool:
    groups = context.case.progress.groups
    return any(
        group.rolling and machine in group.machines and machine.name not in group.outdated for group in groups
    )


def _first_wrong_stage(context: CheckContext, machine: Machine) -> Stage | None:
    stages = stages_of(context.snapshot, machine)
    for stage in filter(None, map(stages.get, _BY_STAGE)):
        for part in stage.parts or (stage,):
            # A mirror pod can be missing for a moment while its container runs on.
            if part.is_open and part.obstacle is not Obstacle.POD_UNLISTED:
                return part
        # KCP takes no step while it cannot inspect a member.
        uninspected = stage.kind is StageKind.ETCD_MEMBER and stage.status is StageStatus.UNKNOWN
        if uninspected and machine.condition("EtcdMemberHealthy"):
            return stage
    return None


def _etcd_cluster(context: CheckContext, plane: ControlPlane, condition: Condition) -> None:
    if unmatched_members(context.snapshot):
        summary = "etcd has a member with no Machine, which would block the next join."
        advice = "Read etcd's member list, and remove the member that has no Machine."
        caution = "Take an etcd snapshot before anybody removes a member."
        context.risk("etcd-stale-member", plane, summary, advice, condition=condition, caution=caution)
    else:
        summary = "The controller reports that etcd is not healthy, so the rollout would not start."
        advice = "Get every etcd member healthy before you upgrade."
        context.risk("etcd-unreachable", plane, summary, advice, condition=condition)


@check("health checks", 62)
def remediation(context: CheckContext) -> str:
    checks = context.snapshot.health_checks
    context.sees(Kind.HEALTH_CHECK, "MachineHealthChecks")
    for each in checks:
        condition = each.condition("RemediationAllowed")
        all_well = each.expected is not None and each.expected == each.healthy
        if condition and condition.false and not all_well:
            summary = f"{each.name} has stopped remediation, because too many Machines are unhealthy."
            advice = "Fix the unhealthy Machines before you upgrade."
            context.risk("remediation-blocked", each, summary, advice, condition=condition, certain=True)
    return f"{count(len(checks), 'MachineHealthCheck')} read, and none has stopped remediation."
