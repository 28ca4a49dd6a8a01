"""The stages that only a control plane Machine has."""

import re

from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.etcd import has_own_etcd, lacks_member
from diagnosis.rollout.machines import POD_CONDITIONS
from diagnosis.rollout.stages.provisioning import fresh_node, has_registered, sees_all_nodes
from diagnosis.rollout.stages.stage import UNSEEN, Stage, StageStatus, reason_of, workload_is_fresh

NO_MEMBER = "no member"
MISSING = "missing"

CONDITION_OF = {component: condition for condition, component in POD_CONDITIONS.items()}
# Before v1.13, a Node that only lacks its role label is reported as missing.
_MISSING_NODE = re.compile(r"missing node|node \S+ does not exist", re.IGNORECASE)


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
