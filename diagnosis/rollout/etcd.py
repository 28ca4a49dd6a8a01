"""What KCP, the pods and the probes say about etcd."""

import re

from diagnosis.model.findings import Evidence
from diagnosis.model.management import Machine
from diagnosis.model.meta import Condition
from diagnosis.model.probes import Etcd
from diagnosis.model.snapshot import Snapshot

_NO_MEMBER = re.compile(r"missing etcd member|n(o|')t have an etcd member", re.IGNORECASE)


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
