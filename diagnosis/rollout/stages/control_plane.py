"""The stages that only a control plane Machine has."""

import re

from diagnosis.model.logs import LogLine
from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind
from diagnosis.model.probes import Etcd, ProbeKind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.versions import minor
from diagnosis.rollout.etcd import has_own_etcd, lacks_member, member_of
from diagnosis.rollout.machines import POD_CONDITIONS, has_vm
from diagnosis.rollout.stages.provisioning import fresh_node, has_registered, sees_all_nodes
from diagnosis.rollout.stages.stage import UNSEEN, Stage, StageStatus, reason_of, workload_is_fresh

NO_MEMBER = "no member"
MISSING = "missing"

CONDITION_OF = {component: condition for condition, component in POD_CONDITIONS.items()}
# Before v1.13, a Node that only lacks its role label is reported as missing.
_MISSING_NODE = re.compile(r"missing node|node \S+ does not exist", re.IGNORECASE)


def etcd_comes_first(snapshot: Snapshot, machine: Machine) -> bool:
    """From 1.31 KCP has the kubelet use its own node's API server, which needs etcd, unless that is turned off.

    A Node that is there while its member is not shows the older order, whatever the version.
    """
    plane = snapshot.control_plane
    if not (plane and plane.kind == "KubeadmControlPlane" and has_own_etcd(snapshot)):
        return False
    gates = (argument.value for argument in plane.arguments or () if argument.component == "kubeadm")
    if any("ControlPlaneKubeletLocalMode=false" in value for value in gates):
        return False
    node_came_first = has_registered(snapshot, machine) and (
        lacks_member(machine) is not None
        or _static_pod(snapshot, machine, "etcd").status is StageStatus.FAILED
    )
    return (minor(machine.version) or (0, 0)) >= (1, 31) and not node_came_first


def early_etcd_stage(snapshot: Snapshot, machine: Machine, failure: LogLine | None) -> Stage:
    """Before the Node exists no condition tells of the member, so only etcd's list and the log do."""
    name = "etcd member"
    answers = [
        answer
        for probe, answer in snapshot.answers.items()
        if probe.kind in (ProbeKind.ETCD, ProbeKind.ETCD_POD)
        and machine.existed_since
        and answer.at > machine.existed_since
    ]
    results = (answer.result for answer in sorted(answers, key=lambda answer: answer.at, reverse=True))
    members = next((result.members for result in results if isinstance(result, Etcd) and result.members), ())
    member = member_of(snapshot, machine, members)
    if member and member.name and not member.learner:
        return Stage(name, StageStatus.DONE, detail="it votes")
    if failure:
        return Stage(name, StageStatus.FAILED, failure.at, failure.message)
    if member:
        return Stage(
            name, StageStatus.WAITING, detail="a learner" if member.name else "added, but not started"
        )
    if members or not has_vm(machine):
        return Stage(name, StageStatus.WAITING)
    return Stage(name, StageStatus.UNKNOWN, detail="etcd's member list has not been read")


def etcd_stage(snapshot: Snapshot, machine: Machine) -> Stage:
    name = "etcd member"
    if not has_registered(snapshot, machine):
        return Stage(name, StageStatus.WAITING)
    condition = machine.condition("EtcdMemberHealthy")
    if condition is None:
        return Stage(
            name, StageStatus.UNKNOWN, detail="the control plane's controller has not reported on it"
        )
    if condition.true:
        return Stage(name, StageStatus.DONE, condition.since)
    if lacks_member(machine) is condition:
        return Stage(name, StageStatus.WAITING, condition.since, NO_MEMBER)
    if condition.reason == "Deleting" or condition.message.startswith("Waiting for"):
        return Stage(name, StageStatus.WAITING, detail=reason_of(condition))
    status = StageStatus.FAILED if condition.false else StageStatus.UNKNOWN
    return Stage(name, status, condition.since, reason_of(condition))


def static_pods(snapshot: Snapshot, machine: Machine) -> list[Stage]:
    components = [name for name in CONDITION_OF if name != "etcd" or has_own_etcd(snapshot)]
    return [_static_pod(snapshot, machine, component) for component in components]


def static_pods_stage(snapshot: Snapshot, machine: Machine) -> Stage:
    name = "static pods"
    if not has_registered(snapshot, machine):
        return Stage(name, StageStatus.WAITING)
    pods = static_pods(snapshot, machine)
    for status in (StageStatus.FAILED, StageStatus.WAITING, StageStatus.UNKNOWN):
        if these := [pod for pod in pods if pod.status is status]:
            if len(these) == len(pods) and len({pod.detail for pod in pods}) == 1:
                return Stage(name, status, these[0].at, f"all {len(pods)}: {pods[0].detail}")
            return Stage(name, status, these[0].at, "; ".join(f"{pod.name}: {pod.detail}" for pod in these))
    last = max((pod.at for pod in pods if pod.at), default=None)
    return Stage(name, StageStatus.DONE, last, f"all {len(pods)} ready")


def role_stage(snapshot: Snapshot, machine: Machine) -> Stage:
    if not has_registered(snapshot, machine):
        return Stage("role", StageStatus.WAITING)
    if node := fresh_node(snapshot, machine):
        labelled = node.has_control_plane_role
    elif condition := machine.condition("NodeKubeadmLabelsAndTaintsSet"):
        if not (condition.true or condition.false):
            return Stage("role", StageStatus.UNKNOWN, detail=reason_of(condition))
        labelled = condition.true
    else:
        return Stage("role", StageStatus.UNKNOWN, detail="" if sees_all_nodes(snapshot) else UNSEEN)
    if labelled:
        return Stage("role", StageStatus.DONE, detail="control-plane")
    return Stage("role", StageStatus.WAITING, detail="no role yet: kubeadm sets it last")


def _static_pod(snapshot: Snapshot, machine: Machine, component: str) -> Stage:
    if not has_registered(snapshot, machine):
        return Stage(component, StageStatus.WAITING, detail="no Node")
    if workload_is_fresh(snapshot):
        if pod := snapshot.static_pod(machine, component):
            if pod.healthy:
                return Stage(component, StageStatus.DONE, pod.ready_since)
            if pod.fault or pod.phase == "Failed":
                return Stage(component, StageStatus.FAILED, pod.ready_since, pod.status)
            detail = "not ready" if pod.status == "Running" else pod.status
            return Stage(component, StageStatus.WAITING, pod.ready_since, detail)
        if Kind.POD in snapshot.complete:
            return Stage(component, StageStatus.WAITING, detail=MISSING)
    condition = machine.condition(CONDITION_OF[component])
    if condition is None or _MISSING_NODE.search(condition.message):
        return Stage(component, StageStatus.UNKNOWN, detail=UNSEEN)
    if condition.true:
        return Stage(component, StageStatus.DONE, condition.since)
    if not condition.false:
        return Stage(component, StageStatus.UNKNOWN, condition.since, reason_of(condition))
    status = StageStatus.FAILED if condition.reason.endswith("Failed") else StageStatus.WAITING
    return Stage(component, status, condition.since, reason_of(condition))
