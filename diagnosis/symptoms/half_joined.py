"""A control plane Machine whose Node registered and went no further, and what KCP will do about it."""

from diagnosis.model.findings import Evidence
from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout import etcd
from diagnosis.rollout.stages.deleting import deletion_step
from diagnosis.rollout.stages.stage import StageKind
from diagnosis.symptoms.joiners import can_be_deleted, is_replaceable


def stopped_after_node(snapshot: Snapshot, machine: Machine) -> list[Evidence]:
    """What the APIs show of a join that stopped after the Node registered. Empty if they show none."""
    node, plane = snapshot.node_of(machine), snapshot.control_plane
    registered = node or (machine.node_name and Kind.NODE not in snapshot.complete)
    if len(snapshot.control_plane_machines) < 2 or not registered:
        return []
    if not _join_has_stopped(snapshot, machine):
        return []
    no_role, refused = _lacks_role(snapshot, machine), remediation_failed(snapshot, machine)
    missing, mark = etcd.lacks_member(machine), machine.unhealthy_mark
    evidence = [Evidence.of_condition(machine, c) for c in (missing, None if refused else mark) if c]
    evidence += filter(None, (refused, no_role))
    if node and Kind.POD in snapshot.complete and not snapshot.static_pod(machine, "etcd"):
        others = len(snapshot.pods.on_node(node.name))
        evidence.append(Evidence(node.ref, "has no etcd pod" if others else "has no pods"))
    if plane and plane.last_remediation and plane.last_remediation.machine != machine.name:
        evidence.append(Evidence(plane.ref, f"last replaced {plane.last_remediation.machine} as unhealthy"))
    return evidence


def _join_has_stopped(snapshot: Snapshot, machine: Machine) -> bool:
    no_role, is_newest = _lacks_role(snapshot, machine) is not None, _is_newest(snapshot, machine)
    no_node, no_member = snapshot.node_of(machine) is None, etcd.lacks_member(machine) is not None
    if machine.is_deleting:
        marked = machine.unhealthy_mark is not None
        # Every leaving Machine loses its member and its pods, so only the role tells.
        return (no_role and (marked or is_newest)) or (no_node and no_member and marked and is_newest)
    if no_role:
        roles_are_set = any(other.has_control_plane_role for other in snapshot.nodes.values())
        return no_member or (not _serves(snapshot, machine) and (is_newest or roles_are_set))
    return is_newest and (no_member or (no_node and remediation_failed(snapshot, machine) is not None))


def _is_newest(snapshot: Snapshot, machine: Machine) -> bool:
    plane, created = snapshot.control_plane, machine.existed_since
    if plane and machine.version not in ("", plane.version):
        return False
    peers = (other for other in snapshot.control_plane_machines if other.version == machine.version)
    return not any(created and other.existed_since and other.existed_since > created for other in peers)


def _lacks_role(snapshot: Snapshot, machine: Machine) -> Evidence | None:
    if node := snapshot.node_of(machine):
        state = "Ready" if node.ready else "NotReady"
        evidence = Evidence(node.ref, f"{state}, with no control plane role")
        return None if node.has_control_plane_role else evidence
    told = machine.condition("NodeKubeadmLabelsAndTaintsSet")
    return Evidence.of_condition(machine, told) if told and told.reason == "NotSet" else None


def _serves(snapshot: Snapshot, machine: Machine) -> bool:
    told = machine.condition("APIServerPodHealthy")
    return snapshot.static_pod(machine, "kube-apiserver") is not None or bool(told and told.true)


def remediation_failed(snapshot: Snapshot, machine: Machine) -> Evidence | None:
    """On the Machine, or as it bubbled up to its control plane or Cluster."""
    for reporter in filter(None, (machine, snapshot.control_plane, snapshot.cluster)):
        for condition in reporter.conditions:
            about_it = reporter is machine or condition.about.rpartition("/")[2] == machine.name
            if condition.reason == "RemediationFailed" and about_it:
                return Evidence.of_condition(reporter, condition)
    return None


def outlook(snapshot: Snapshot, machine: Machine) -> str:
    """Whether KCP will try the join again."""
    # A Supervisor lets no user delete a Machine.
    managed = snapshot.cluster is not None and snapshot.cluster.on_supervisor
    alone = "ask the vendor's support to follow the runbook." if managed else "follow the runbook."
    others = len(snapshot.control_plane_machines) - 1
    if remediation_failed(snapshot, machine) or (
        others == 1 and deletion_step(snapshot, machine) is StageKind.PRE_TERMINATE
    ):
        return f"KCP will not try again, since it cannot remove this Machine: {alone}"
    mark = machine.unhealthy_mark
    if mark and "can't remediate" in mark.message:
        return f"KCP will not try again while it refuses to replace this Machine: {alone}"
    if mark:
        return "KCP is replacing this Machine, and will try the join again."
    if not can_be_deleted(snapshot, machine):
        return f"KCP will not try again, since this version cannot remove a failed second node: {alone}"
    if Kind.HEALTH_CHECK not in snapshot.complete and not snapshot.health_checks:
        return "KCP will try again only if a MachineHealthCheck marks this Machine, and none was found."
    if not snapshot.checks_of(machine):
        return f"KCP will not try again, since no MachineHealthCheck covers this Machine: {alone}"
    node = snapshot.node_of(machine)
    if node and node.ready and is_replaceable(snapshot, machine):
        return "KCP will not try again while the Node stays Ready: have the Machine replaced."
    if node and node.ready:
        return f"KCP will not try again while the Node stays Ready, because no health check fails: {alone}"
    return "KCP will try again once the MachineHealthCheck marks this Machine."
