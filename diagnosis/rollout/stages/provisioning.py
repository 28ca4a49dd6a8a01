"""The stages that every Machine passes on its way in."""

from dataclasses import dataclass
from functools import cached_property

from diagnosis.model.logs import RECOVERIES, LogLine, Stream
from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import WORKLOAD, SourceState, ssh_source
from diagnosis.model.workload import Node
from diagnosis.rollout import bootstrap
from diagnosis.rollout.bootstrap import Step
from diagnosis.rollout.machines import BOOTSTRAP_CONDITIONS, NODE_CONDITIONS, has_joined, lacks_network
from diagnosis.rollout.readiness import Lifecycle
from diagnosis.rollout.stages.stage import Obstacle, Stage, StageKind, StageStatus, reason_of

UNSEEN = "cannot read the workload cluster"
DONE, WAITING, FAILED, UNKNOWN = StageStatus
_PROVISIONED = ("VMProvisioned", "VirtualMachineProvisioned")


@dataclass
class ProvisioningStages:
    """Judges each stage by the objects. Until the Node exists, only the node's log shows how far it has come."""

    snapshot: Snapshot
    machine: Machine

    def bootstrap_data(self) -> Stage:
        kind, machine = StageKind.BOOTSTRAP_DATA, self.machine
        told = machine.condition(*BOOTSTRAP_CONDITIONS)
        if told and told.true:
            return Stage(kind, DONE, told.since)
        if machine.bootstrap_ready or self._is_provisioned:
            return Stage(kind, DONE)
        infrastructure = machine.conditions_of("InfrastructureReady")
        provider_waits = any(c.reason.startswith("WaitingForBootstrap") for c in infrastructure)
        if not machine.failure and (told or provider_waits or machine.phase == "Pending"):
            return Stage(kind, WAITING, machine.existed_since, reason_of(told) if told else "")
        return Stage(kind, UNKNOWN)

    @cached_property
    def vm(self) -> Stage:
        machine = self.machine
        parts = self.snapshot.infrastructure_of(machine)
        own = machine.condition("InfrastructureReady")
        failure = next((item.failure for item in parts if item.failure), "")
        if self._is_provisioned:
            if failure:
                return Stage(StageKind.VM, FAILED, detail=failure)
            return Stage(StageKind.VM, DONE, own.since if own and own.true else None)
        if failure := failure or machine.failure:
            return Stage(StageKind.VM, FAILED, own.since if own else None, failure)

        # The provider's own words say more than the Machine's copy of them.
        told = [c for item in parts for c in item.conditions_of(*_PROVISIONED)]
        told += [c for item in parts for c in item.conditions_of("Ready")]
        unmet = [c for c in (*told, *machine.conditions_of("InfrastructureReady")) if not c.true]
        for condition in unmet:
            if condition.severity == "Error" or condition.reason.endswith("Failed"):
                return Stage(StageKind.VM, FAILED, condition.since, reason_of(condition))
        return Stage(StageKind.VM, WAITING, machine.existed_since, reason_of(unmet[0]) if unmet else "")

    def address(self) -> Stage:
        if address := self.snapshot.address_of(self.machine):
            return Stage(StageKind.ADDRESS, DONE, detail=address)
        if self.registered:
            return Stage(StageKind.ADDRESS, DONE, detail="not reported")
        if self.vm.done:
            return Stage(StageKind.ADDRESS, UNKNOWN, detail="the provider reports none")
        return Stage(StageKind.ADDRESS, WAITING)

    def cloud_init(self) -> Stage:
        if failure := self.kubeadm_failure:
            return Stage(StageKind.CLOUD_INIT, FAILED, failure.error.at, failure.error.text)
        if self.registered or Step.KUBELET_STARTED in self.kubeadm_steps:
            return Stage(StageKind.CLOUD_INIT, DONE, detail="it started the kubelet")
        return self._inside_the_vm(StageKind.CLOUD_INIT, "log")

    def kubelet(self) -> Stage:
        kind, node = StageKind.KUBELET, self.fresh_node
        ready = node.condition("Ready") if node else None
        if ready and ready.status == "Unknown":
            return Stage(kind, FAILED, ready.since, reason_of(ready))
        if self.registered:
            return Stage(kind, DONE, detail=node.kubelet_version if node else "")
        if self._log_shows_kubelet_running():
            return Stage(kind, DONE, detail="it was started")
        if Step.KUBELET_STARTED in self.kubeadm_steps:
            return Stage(kind, WAITING, detail="it was started")
        return self._inside_the_vm(kind, "journal")

    def node(self) -> Stage:
        kind, machine, node = StageKind.NODE, self.machine, self.snapshot.node_of(self.machine)
        if node and not machine.node_name:
            why = "" if node.provider_id else ": it has no providerID"
            detail = f"{node.name} is not matched to its Machine{why}"
            return Stage(kind, WAITING, node.existed_since, detail, Obstacle.NODE_UNMATCHED)
        if machine.node_name:
            reasons = {condition.reason for condition in machine.conditions_of("NodeHealthy")}
            if node is None and (self.sees_all_nodes or reasons & {"NodeDeleted", "NodeNotFound"}):
                return Stage(kind, FAILED, detail=f"{machine.node_name} is gone")
            return Stage(kind, DONE, Lifecycle(self.snapshot, machine).registered_at, machine.node_name)
        if not self.vm.done:
            return Stage(kind, WAITING)
        detail = "not registered" if self.sees_all_nodes else f"the Machine has no nodeRef; {UNSEEN}"
        return Stage(kind, WAITING, self.vm.at, detail)

    def external_etcd(self) -> Stage:
        if self.machine.phase == "Running":
            return Stage(StageKind.EXTERNAL_ETCD, DONE, self.machine.phase_since)
        return Stage(StageKind.EXTERNAL_ETCD, WAITING, self.vm.at if self.vm.done else None)

    def ready(self) -> Stage:
        kind, node = StageKind.READY, self.fresh_node
        if not self.registered:
            return Stage(kind, WAITING)
        told = (node.condition("Ready") if node else None) or self.machine.condition(*NODE_CONDITIONS)
        if told is None:
            return Stage(kind, UNKNOWN, detail="" if node else UNSEEN)
        if told.true:
            return Stage(kind, DONE, told.since)
        obstacle = Obstacle.NETWORK_PLUGIN if lacks_network(told) else None
        return Stage(kind, WAITING if told.false else UNKNOWN, told.since, reason_of(told), obstacle)

    @cached_property
    def registered(self) -> bool:
        return bool(self.snapshot.node_name_of(self.machine))

    @cached_property
    def workload_is_fresh(self) -> bool:
        """Nodes and pods stay in the store when their source fails or rests, but then show only the past."""
        return self.snapshot.source(WORKLOAD).state in (SourceState.LIVE, SourceState.OFF)

    @property
    def fresh_node(self) -> Node | None:
        return self.snapshot.node_of(self.machine) if self.workload_is_fresh else None

    @property
    def sees_all_nodes(self) -> bool:
        return Kind.NODE in self.snapshot.complete and self.workload_is_fresh

    @cached_property
    def kubeadm_steps(self) -> set[Step]:
        return bootstrap.steps_taken(self._lines)

    @cached_property
    def kubeadm_failure(self) -> bootstrap.Failure | None:
        """The log ends in its failure for good, even when somebody has since joined the node manually."""
        if not self._lines or has_joined(self.snapshot, self.machine):
            return None
        return bootstrap.failure(self._lines)

    @cached_property
    def _lines(self) -> list[LogLine]:
        return self.snapshot.log_lines_of(self.machine)

    @property
    def _is_provisioned(self) -> bool:
        return self.machine.has_vm or self.registered

    def _log_shows_kubelet_running(self) -> bool:
        """etcd runs only under a working kubelet."""
        if self.kubeadm_steps & {Step.KUBELET_HEALTHY, Step.MEMBER_VOTES}:
            return True
        if self.kubeadm_failure and self.kubeadm_failure.in_etcd_phase:
            return True
        journal = [line.text.lower() for line in self._lines if line.stream is Stream.KUBELET]
        recovered = any(phrase in text for text in journal for phrase in RECOVERIES)
        return recovered and Step.KUBELET_STARTED in self.kubeadm_steps

    def _inside_the_vm(self, kind: StageKind, log: str) -> Stage:
        if not self.vm.done:
            return Stage(kind, WAITING)
        source = self.snapshot.source(ssh_source(self.machine.name))
        # A live source's detail names the logs that it cannot read.
        if source.live and not source.detail:
            return Stage(kind, UNKNOWN, detail=f"no known error in its {log} so far")
        return Stage(kind, UNKNOWN, detail=f"the node's {log} has not been read")
