"""The stages that every Machine passes on its way in."""

from diagnosis.model.logs import LogLine
from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import ssh_source
from diagnosis.model.workload import Node
from diagnosis.rollout.machines import has_vm
from diagnosis.rollout.stages.stage import UNSEEN, Stage, StageStatus, reason_of, workload_is_fresh

_PROVISIONED = ("VMProvisioned", "VirtualMachineProvisioned")


def fresh_node(snapshot: Snapshot, machine: Machine) -> Node | None:
    return snapshot.node_of(machine) if workload_is_fresh(snapshot) else None


def sees_all_nodes(snapshot: Snapshot) -> bool:
    return Kind.NODE in snapshot.complete and workload_is_fresh(snapshot)


def has_registered(snapshot: Snapshot, machine: Machine) -> bool:
    return bool(snapshot.node_name_of(machine))


def vm_stage(snapshot: Snapshot, machine: Machine) -> Stage:
    parts = snapshot.infrastructure_of(machine)
    own = machine.condition("InfrastructureReady")
    failure = next((item.failure for item in parts if item.failure), "")
    if has_vm(machine) or has_registered(snapshot, machine):
        if failure:
            return Stage("VM", StageStatus.FAILED, detail=failure)
        return Stage("VM", StageStatus.DONE, own.since if own and own.true else None)
    if failure := failure or machine.failure:
        return Stage("VM", StageStatus.FAILED, own.since if own else None, failure)

    # The provider's own words say more than the Machine's copy of them.
    told = [c for types in (_PROVISIONED, ("Ready",)) for item in parts for c in item.conditions_of(*types)]
    unmet = [c for c in (*told, *machine.conditions_of("InfrastructureReady")) if not c.true]
    for condition in unmet:
        if condition.severity == "Error" or condition.reason.endswith("Failed"):
            return Stage("VM", StageStatus.FAILED, condition.since, reason_of(condition))
    bootstrap = machine.condition("BootstrapConfigReady", "BootstrapReady")
    if bootstrap and bootstrap.false and not machine.bootstrap_ready:
        detail = f"no bootstrap data yet ({reason_of(bootstrap)})"
        return Stage("VM", StageStatus.WAITING, machine.existed_since, detail)
    return Stage("VM", StageStatus.WAITING, machine.existed_since, reason_of(unmet[0]) if unmet else "")


def address_stage(snapshot: Snapshot, machine: Machine, vm: Stage) -> Stage:
    if address := snapshot.address_of(machine):
        return Stage("address", StageStatus.DONE, detail=address)
    if has_registered(snapshot, machine):
        return Stage("address", StageStatus.DONE, detail="not reported")
    if vm.done:
        return Stage("address", StageStatus.UNKNOWN, detail="the provider reports none")
    return Stage("address", StageStatus.WAITING)


def cloud_init_stage(snapshot: Snapshot, machine: Machine, vm: Stage, blamed: LogLine | None) -> Stage:
    if blamed:
        return Stage("cloud-init", StageStatus.FAILED, blamed.at, blamed.text)
    if has_registered(snapshot, machine):
        return Stage("cloud-init", StageStatus.DONE, detail="it started the kubelet")
    if vm.done:
        return Stage("cloud-init", StageStatus.UNKNOWN, detail=_unknown(snapshot, machine, "log"))
    return Stage("cloud-init", StageStatus.WAITING)


def kubelet_stage(snapshot: Snapshot, machine: Machine, vm: Stage, blamed: LogLine | None) -> Stage:
    node = fresh_node(snapshot, machine)
    ready = node.condition("Ready") if node else None
    if ready and ready.status == "Unknown":
        return Stage("kubelet", StageStatus.FAILED, ready.since, reason_of(ready))
    if has_registered(snapshot, machine):
        return Stage("kubelet", StageStatus.DONE, detail=node.kubelet_version if node else "")
    if blamed:
        return Stage("kubelet", StageStatus.FAILED, blamed.at, blamed.text)
    if vm.done:
        return Stage("kubelet", StageStatus.UNKNOWN, detail=_unknown(snapshot, machine, "journal"))
    return Stage("kubelet", StageStatus.WAITING)


def _unknown(snapshot: Snapshot, machine: Machine, log: str) -> str:
    source = snapshot.source(ssh_source(machine.name))
    # A live source's detail names the logs that it cannot read.
    reading = source.live and not source.detail
    return f"no known error in its {log} so far" if reading else f"the node's {log} has not been read"


def node_stage(snapshot: Snapshot, machine: Machine, vm: Stage) -> Stage:
    node = snapshot.node_of(machine)
    if node and not machine.node_name:
        why = "" if node.provider_id else ": it has no providerID"
        return Stage(
            "Node", StageStatus.WAITING, node.existed_since, f"{node.name} is not matched to its Machine{why}"
        )
    if node:
        return Stage("Node", StageStatus.DONE, node.existed_since, node.name)
    if machine.node_name:
        reasons = {condition.reason for condition in machine.conditions_of("NodeHealthy")}
        if sees_all_nodes(snapshot) or reasons & {"NodeDeleted", "NodeNotFound"}:
            return Stage("Node", StageStatus.FAILED, detail=f"{machine.node_name} is gone")
        running_since = machine.phase_since if machine.phase == "Running" else None
        return Stage("Node", StageStatus.DONE, running_since, machine.node_name)
    if not vm.done:
        return Stage("Node", StageStatus.WAITING)
    if sees_all_nodes(snapshot):
        return Stage("Node", StageStatus.WAITING, vm.at, "not registered")
    return Stage("Node", StageStatus.WAITING, vm.at, f"the Machine has no nodeRef; {UNSEEN}")


def ready_stage(snapshot: Snapshot, machine: Machine) -> Stage:
    if not has_registered(snapshot, machine):
        return Stage("Ready", StageStatus.WAITING)
    node = fresh_node(snapshot, machine)
    condition = (node.condition("Ready") if node else None) or machine.condition("NodeReady", "NodeHealthy")
    if condition is None:
        return Stage("Ready", StageStatus.UNKNOWN, detail="" if node else UNSEEN)
    if condition.true:
        return Stage("Ready", StageStatus.DONE, condition.since)
    status = StageStatus.WAITING if condition.false else StageStatus.UNKNOWN
    return Stage("Ready", status, condition.since, reason_of(condition))
