"""The names of a Machine's conditions and hooks, and the facts that also need its Node."""

import re

from diagnosis.model.management import POOL_LABEL, Machine
from diagnosis.model.meta import Condition
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.releases import operating_systems

POD_CONDITIONS = {
    "EtcdPodHealthy": "etcd",
    "APIServerPodHealthy": "kube-apiserver",
    "ControllerManagerPodHealthy": "kube-controller-manager",
    "SchedulerPodHealthy": "kube-scheduler",
}
COMPONENT_CONDITIONS = (*POD_CONDITIONS, "EtcdMemberHealthy", "NodeKubeadmLabelsAndTaintsSet")
NODE_CONDITIONS = ("NodeReady", "NodeHealthy")
BOOTSTRAP_CONDITIONS = ("BootstrapConfigReady", "BootstrapReady")
UP_TO_DATE_CONDITIONS = ("MachinesUpToDate", "MachinesSpecUpToDate", "RollingOut")
_NO_NETWORK = re.compile(r"network ?plugin|cni (plugin not |config un)initialized", re.IGNORECASE)
KCP_CLEANUP_HOOK = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/kcp-cleanup"
# The platform's own controllers set these on every Machine, and take them off again.
ROUTINE_HOOKS = ("/kcp-cleanup", "/avi-cleanup", ".tanzu.vmware.com")


def is_windows(snapshot: Snapshot, machine: Machine) -> bool:
    node = snapshot.node_of(machine)
    systems = [
        machine.os,
        *machine.labels.values(),
        *(item.os for item in snapshot.infrastructure_of(machine)),
    ]
    systems.append(node.labels.get("kubernetes.io/os", "") if node else "")
    systems.append(operating_systems(snapshot).get(machine.labels.get(POOL_LABEL, ""), ""))
    return any(system.lower() == "windows" for system in systems)


def has_joined(snapshot: Snapshot, machine: Machine) -> bool:
    """The APIs show the last step of its join, whatever has happened to it since."""
    node = snapshot.node_of(machine)
    if not machine.is_control_plane:
        return bool(node or machine.node_name)
    if node:
        return node.has_control_plane_role
    told = (machine.condition(name) for name in ("NodeKubeadmLabelsAndTaintsSet", "EtcdMemberHealthy"))
    return any(condition and condition.true for condition in told)


def lacks_network(ready: Condition) -> bool:
    """Of a Node's Ready condition, or a Machine's copy of it."""
    return bool(_NO_NETWORK.search(f"{ready.reason} {ready.message}"))
