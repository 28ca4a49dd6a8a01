"""The stages that only a control plane Machine has."""

import re
from dataclasses import replace
from functools import cached_property

from diagnosis.model.meta import Kind, latest
from diagnosis.model.probes import Etcd, EtcdMember, ProbeKind
from diagnosis.model.versions import minor
from diagnosis.model.workload import Pod
from diagnosis.rollout.bootstrap import Step
from diagnosis.rollout.etcd import has_alarm, has_own_etcd, lacks_member, member_of
from diagnosis.rollout.machines import POD_CONDITIONS
from diagnosis.rollout.stages.provisioning import DONE, FAILED, UNKNOWN, UNSEEN, WAITING, ProvisioningStages
from diagnosis.rollout.stages.stage import Obstacle, Stage, StageKind, reason_of

_CONDITION_OF = {component: condition for condition, component in POD_CONDITIONS.items()}
# Before v1.13, a Node that only lacks its role label is reported as missing.
_MISSING_NODE = re.compile(r"missing node|node \S+ does not exist", re.IGNORECASE)
_VOTER = "kubeadm made it a voter"


class ControlPlaneStages(ProvisioningStages):
    @cached_property
    def etcd_comes_first(self) -> bool:
        """From 1.31 KCP has the kubelet use its own node's API server, which needs etcd, unless that is turned off.

        What the node did counts for more than its version.
        """
        if not has_own_etcd(self.snapshot):
            return False
        if self.registered and (lacks_member(self.machine) or self._static_pod("etcd").status is FAILED):
            return False
        if not self.registered and self.kubeadm_failure and self.kubeadm_failure.in_etcd_phase:
            return True
        plane = self.snapshot.control_plane
        if plane is None or plane.kind != "KubeadmControlPlane":
            return False
        gates = (argument.value for argument in plane.arguments or () if argument.component == "kubeadm")
        turned_off = any("ControlPlaneKubeletLocalMode=false" in value for value in gates)
        return not turned_off and (minor(self.machine.version) or (0, 0)) >= (1, 31)

    def etcd_member(self) -> Stage:
        kind = StageKind.ETCD_MEMBER
        if not self.registered:
            return self._member_before_node() if self.etcd_comes_first else Stage(kind, WAITING)
        told = self.machine.condition("EtcdMemberHealthy")
        # KCP reports on a member some time after its Node has registered.
        unreported = told is None or told.message.startswith("Waiting for")
        if unreported and Step.MEMBER_VOTES in self.kubeadm_steps:
            return Stage(kind, DONE, detail=_VOTER)
        if told is None:
            return Stage(kind, UNKNOWN, detail="the control plane's controller has not reported on it")
        if told.true:
            return Stage(kind, DONE, told.since)
        if lacks_member(self.machine) is told:
            return Stage(kind, WAITING, told.since, "no member", Obstacle.NO_ETCD_MEMBER)
        if unreported or told.reason == "Deleting":
            return Stage(kind, WAITING, detail=reason_of(told))
        obstacle = Obstacle.ETCD_ALARM if has_alarm(told) else None
        return Stage(kind, FAILED if told.false else UNKNOWN, told.since, reason_of(told), obstacle)

    def static_pods(self) -> Stage:
        kind = StageKind.STATIC_PODS
        components = [name for name in _CONDITION_OF if name != "etcd" or has_own_etcd(self.snapshot)]
        pods = tuple(replace(self._static_pod(name), component=name) for name in components)
        if not self.registered:
            return replace(self._pods_before_node(), parts=pods)
        for status in (FAILED, WAITING, UNKNOWN):
            if these := [pod for pod in pods if pod.status is status]:
                detail = "; ".join(f"{pod.name}: {pod.detail}" for pod in these)
                if len(these) == len(pods) and len({pod.detail for pod in pods}) == 1:
                    detail = f"all {len(pods)}: {pods[0].detail}"
                return Stage(kind, status, these[0].at, detail, parts=pods)
        return Stage(kind, DONE, latest(*(pod.at for pod in pods)), f"all {len(pods)} ready", parts=pods)

    def role(self) -> Stage:
        kind, node = StageKind.ROLE, self.fresh_node
        told = self.machine.condition("NodeKubeadmLabelsAndTaintsSet")
        if not self.registered:
            return Stage(kind, WAITING)
        if node:
            labelled = node.has_control_plane_role
        elif told is None:
            return Stage(kind, UNKNOWN, detail="" if self.sees_all_nodes else UNSEEN)
        elif told.true or told.false:
            labelled = told.true
        else:
            return Stage(kind, UNKNOWN, detail=reason_of(told))
        if labelled:
            return Stage(kind, DONE, detail="control-plane")
        return Stage(kind, WAITING, detail="no role yet: kubeadm sets it last")

    def _member_before_node(self) -> Stage:
        """No condition tells of the member yet, so only etcd's list and the log do."""
        kind, members = StageKind.ETCD_MEMBER, self._members_since_creation()
        member = member_of(self.snapshot, self.machine, members)
        if member and member.name and not member.learner:
            return Stage(kind, DONE, detail="it votes")
        if (failure := self.kubeadm_failure) and failure.in_etcd_phase:
            return Stage(kind, FAILED, failure.error.at, failure.error.message)
        if member:
            return Stage(kind, WAITING, detail="a learner" if member.name else "added, but not started")
        if members or not self.machine.has_vm:
            return Stage(kind, WAITING)
        if Step.MEMBER_VOTES in self.kubeadm_steps:
            return Stage(kind, DONE, detail=_VOTER)
        if self.kubeadm_steps:
            return Stage(kind, WAITING, detail="added" if Step.MEMBER_ADDED in self.kubeadm_steps else "")
        return Stage(kind, UNKNOWN, detail="etcd's member list has not been read")

    def _members_since_creation(self) -> tuple[EtcdMember, ...]:
        """The newest list of members that was read after this Machine was created."""
        created = self.machine.existed_since
        lists = [
            (answer.at, answer.result.members)
            for probe, answer in self.snapshot.answers.items()
            if probe.kind in (ProbeKind.ETCD, ProbeKind.ETCD_POD) and isinstance(answer.result, Etcd)
        ]
        recent = [(at, members) for at, members in lists if members and created and at > created]
        return max(recent, key=lambda entry: entry[0])[1] if recent else ()

    def _pods_before_node(self) -> Stage:
        if not (self.etcd_comes_first and self.vm.done):
            return Stage(StageKind.STATIC_PODS, WAITING)
        status = WAITING if self.kubeadm_steps and not self.kubeadm_failure else UNKNOWN
        return Stage(StageKind.STATIC_PODS, status, detail="not in the API until the Node is")

    def _static_pod(self, component: str) -> Stage:
        kind, told = StageKind.STATIC_PODS, self.machine.condition(_CONDITION_OF[component])
        if not self.registered:
            return Stage(kind, WAITING, detail="no Node")
        if self.workload_is_fresh:
            if pod := self.snapshot.static_pod(self.machine, component):
                return _of_pod(pod)
            if Kind.POD in self.snapshot.complete:
                obstacle = Obstacle.POD_UNLISTED if told is None or told.true else None
                return Stage(kind, WAITING, detail="missing", obstacle=obstacle)
        if told is None or _MISSING_NODE.search(told.message):
            return Stage(kind, UNKNOWN, detail=UNSEEN)
        if told.true:
            return Stage(kind, DONE, told.since)
        if not told.false:
            return Stage(kind, UNKNOWN, told.since, reason_of(told))
        return Stage(kind, FAILED if told.reason.endswith("Failed") else WAITING, told.since, reason_of(told))


def _of_pod(pod: Pod) -> Stage:
    if pod.healthy:
        return Stage(StageKind.STATIC_PODS, DONE, pod.ready_since)
    if pod.fault or pod.phase == "Failed":
        return Stage(StageKind.STATIC_PODS, FAILED, pod.ready_since, pod.status)
    detail = "not ready" if pod.status == "Running" else pod.status
    return Stage(StageKind.STATIC_PODS, WAITING, pod.ready_since, detail)
