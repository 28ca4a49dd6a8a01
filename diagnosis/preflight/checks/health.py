"""Machines and etcd that are unhealthy already. The controllers wait for them before each step."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.kubectl import describe
from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind
from diagnosis.preflight.context import Check, CheckContext
from diagnosis.rollout.etcd import has_own_etcd
from diagnosis.rollout.stages import control_plane, provisioning
from diagnosis.rollout.stages.stage import Stage, StageStatus
from diagnosis.text.format import count, listed

# A Machine that a rollout has just made is not unhealthy for being unfinished.
ARRIVAL = timedelta(minutes=10)

# The stall that each kind of trouble leads to, what is wrong, and what it would do.
_TROUBLES = {
    "infrastructure-not-ready": "No working VM for {}: the rollout would wait, and new VMs may also fail.",
    "node-never-joined": "No Node for {}: the rollout would wait, and new nodes may also fail.",
    "provider-id-missing": "The Node of {} is not matched to its Machine, so the rollout would wait.",
    "pods-stuck-terminating": "The Node of {} is not healthy, so pods evicted from it may stay Terminating.",
    "cni-not-ready": "The network plugin is not ready on {}, and new nodes may also fail.",
    "control-plane-pod-crashing": "A static pod is not healthy on {}, so the rollout would not start.",
    "etcd-unreachable": "etcd is not known to be healthy on {}, so the rollout would not start.",
    "etcd-alarm": "etcd has an alarm on {}, so the rollout would not start.",
    "etcd-quorum-lost": "etcd is unhealthy on {}, which leaves too few members for a quorum.",
}


def machines(context: CheckContext) -> Iterator[Finding]:
    snapshot = context.snapshot
    context.sees(Kind.MACHINE, "The health of Machines")
    if not all(machine.condition("NodeHealthy", "NodeReady") for machine in snapshot.machines):
        context.sees(Kind.NODE, "The health of Nodes", needed=False)
    if snapshot.machines:
        context.passes(f"{count(len(snapshot.machines), 'Machine')} read, and none is unhealthy.")
    yield from (risk for risk in _unhealthy(context) if not risk.pattern.startswith("etcd-"))


def etcd(context: CheckContext) -> Iterator[Finding]:
    snapshot = context.snapshot
    members = [machine.condition("EtcdMemberHealthy") for machine in snapshot.control_plane_machines]
    plane = snapshot.control_plane
    whole = plane.condition("EtcdClusterHealthy") if plane else None
    risks = [
        *(risk for risk in _unhealthy(context) if risk.pattern.startswith("etcd-")),
        *_etcd_cluster(context),
    ]
    if not has_own_etcd(snapshot):
        context.skip("etcd", "no KubeadmControlPlane runs it, so no controller reports its health")
    elif members and all(member and member.true for member in members) and (whole is None or whole.true):
        context.sees(Kind.MACHINE, "The members of etcd")
        context.passes(f"The controller reports {count(len(members), 'healthy member')}.")
    elif not risks:
        context.skip("etcd", "the controller does not report every member as healthy")
    yield from risks


def _unhealthy(context: CheckContext) -> Iterator[Finding]:
    snapshot = context.snapshot
    found: dict[str, list[tuple[Machine, Stage]]] = {}
    for machine in snapshot.machines:
        young = machine.existed_since and context.case.now - machine.existed_since < ARRIVAL
        if machine.deleting_since or (young and _is_new(context, machine)):
            continue
        if trouble := _trouble(context, machine):
            found.setdefault(trouble[0], []).append((machine, trouble[1]))
    members = (stage for _, stage in found.get("etcd-unreachable", []))
    failed = [stage for stage in members if stage.status is StageStatus.FAILED]
    if failed and 2 * len(failed) >= len(snapshot.control_plane_machines):
        found["etcd-quorum-lost"] = found.pop("etcd-unreachable")
    for stall, pairs in found.items():
        yield context.risk(
            stall,
            pairs[0][0].ref,
            _TROUBLES[stall].format(listed(machine.name for machine, _ in pairs)),
            "Fix this before you upgrade.",
            [Evidence(m.ref, f"{stage.name}: {stage.detail or stage.status}") for m, stage in pairs[:5]],
            since=min((stage.at for _, stage in pairs if stage.at), default=None),
            commands=[describe(pairs[0][0])],
            machines=(machine.name for machine, _ in pairs),
        )


def _is_new(context: CheckContext, machine: Machine) -> bool:
    groups = context.case.progress.groups
    return any(
        group.rolling and machine.name in group.machines and machine.name not in group.outdated
        for group in groups
    )


def _trouble(context: CheckContext, machine: Machine) -> tuple[str, Stage] | None:
    """The first stage that is wrong: the later ones are its symptoms."""
    snapshot = context.snapshot
    vm = provisioning.vm_stage(snapshot, machine)
    if not vm.done:
        return "infrastructure-not-ready", vm
    node = provisioning.node_stage(snapshot, machine, vm)
    if not node.done:
        return "provider-id-missing" if snapshot.node_of(machine) else "node-never-joined", node
    for stage in (
        provisioning.kubelet_stage(snapshot, machine, vm, None),
        provisioning.ready_stage(snapshot, machine),
    ):
        if stage.status in (StageStatus.WAITING, StageStatus.FAILED):
            network = "networkplugin" in stage.detail.lower().replace(" ", "")
            return "cni-not-ready" if network else "pods-stuck-terminating", stage
    if not machine.is_control_plane:
        return None
    if has_own_etcd(snapshot) and machine.condition("EtcdMemberHealthy"):
        etcd = control_plane.etcd_stage(snapshot, machine)
        if not etcd.done:
            return "etcd-alarm" if "alarm" in etcd.detail else "etcd-unreachable", etcd
    for pod in control_plane.static_pods(snapshot, machine):
        condition = machine.condition(control_plane.CONDITION_OF[pod.name])
        seen = snapshot.static_pod(machine, pod.name) or condition
        # A mirror pod can be missing for a moment while its container runs on.
        runs_on = pod.detail == control_plane.MISSING and condition is not None and condition.true
        if seen and pod.status in (StageStatus.WAITING, StageStatus.FAILED) and not runs_on:
            return "control-plane-pod-crashing", pod
    return None


def _etcd_cluster(context: CheckContext) -> Iterator[Finding]:
    """Trouble with the cluster as a whole, which shows on no Machine."""
    snapshot = context.snapshot
    plane = snapshot.control_plane
    condition = plane.condition("EtcdClusterHealthy") if plane else None
    if not (plane and condition) or condition.true or plane.external_etcd or context.case.progress.rolling:
        return
    members = [machine.condition("EtcdMemberHealthy") for machine in snapshot.control_plane_machines]
    if any(member and not member.true for member in members):
        return
    stale = "corresponding" in condition.message or "match" in condition.message
    yield context.risk(
        "etcd-stale-member" if stale else "etcd-unreachable",
        plane.ref,
        "etcd has a member with no Machine, which would block the next join."
        if stale
        else "The controller reports that etcd is not healthy, so the rollout would not start.",
        "Fix this before you upgrade.",
        [Evidence.of_condition(plane, condition)],
        since=condition.since,
        caution="Take an etcd snapshot before anybody removes a member." if stale else "",
        commands=[describe(plane)],
    )


def remediation(context: CheckContext) -> Iterator[Finding]:
    checks = context.snapshot.health_checks
    context.sees(Kind.HEALTH_CHECK, "MachineHealthChecks", needed=False)
    context.passes(f"{count(len(checks), 'MachineHealthCheck')} read, and none has stopped remediation.")
    for check in checks:
        condition = check.condition("RemediationAllowed")
        all_well = check.expected is not None and check.expected == check.healthy
        if condition and condition.false and not all_well:
            yield context.risk(
                "remediation-blocked",
                check.ref,
                f"{check.name} has stopped remediation, because too many Machines are unhealthy.",
                "Fix the unhealthy Machines before you upgrade.",
                [Evidence.of_condition(check, condition)],
                certain=True,
                since=condition.since,
                commands=[describe(check)],
            )


CHECKS = (
    Check("Machines and Nodes", 60, machines, by_symptom=True),
    Check("etcd", 61, etcd, by_symptom=True),
    Check("health checks", 62, remediation),
)
