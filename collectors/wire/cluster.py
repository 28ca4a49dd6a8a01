"""Clusters, Machines and their health checks, from v1alpha3 to v1beta2."""

from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from collectors.wire.meta import Address, Wire, ip_addresses, owner_named, references
from diagnosis.model.holding import At
from diagnosis.model.management import Cluster, Machine, TopologyEntry
from diagnosis.model.meta import Kind, Ref

HOLDS = ("topology.cluster.x-k8s.io/defer-upgrade", "topology.cluster.x-k8s.io/hold-upgrade-sequence")


class TopologyPool(Struct, frozen=True):
    name: Annotated[str, At("name")] = "control plane"
    replicas: Annotated[int | None, At("replicas")] = None
    annotations: Annotated[dict[str, str], At("metadata.annotations")] = {}

    def to_model(self, kind: Kind) -> TopologyEntry:
        hold = next((hold for hold in HOLDS if hold in self.annotations), "")
        selector = self.annotations.get("run.tanzu.vmware.com/resolve-os-image", "")
        return TopologyEntry(kind, self.name, selector, hold, self.replicas)


class Gate(Wire, frozen=True):
    condition_type: str = ""
    polarity: str = ""


def _polarities(gates: tuple[Gate, ...]) -> dict[str, bool]:
    return {gate.condition_type: gate.polarity != "Negative" for gate in gates}


def read_cluster(
    cluster: Cluster,
    class_namespace: Annotated[str, At("spec.topology.classRef.namespace", "spec.topology.classNamespace")],
    control_plane: Annotated[TopologyPool, At("spec.topology.controlPlane")],
    deployments: Annotated[tuple[TopologyPool, ...], At("spec.topology.workers.machineDeployments")],
    pools: Annotated[tuple[TopologyPool, ...], At("spec.topology.workers.machinePools")],
    gates: Annotated[tuple[Gate, ...], At("spec.availabilityGates")],
) -> Cluster:
    class_ref = None
    if name := cluster.class_name:
        namespace = class_namespace or cluster.namespace
        class_ref = Ref("ClusterClass", name, "cluster.x-k8s.io", namespace, field="spec.topology")
    return replace(
        cluster,
        cluster_name=cluster.name,
        class_ref=class_ref,
        references=references(
            cluster.control_plane_ref, cluster.infrastructure_ref, cluster.etcd_ref, class_ref
        ),
        control_plane_entry=control_plane.to_model(Kind.CONTROL_PLANE) if cluster.topology_version else None,
        pool_entries=(
            *(pool.to_model(Kind.MACHINE_DEPLOYMENT) for pool in deployments),
            *(pool.to_model(Kind.MACHINE_POOL) for pool in pools),
        ),
        gates=_polarities(gates),
    )


def read_machine(
    machine: Machine,
    failure_domain: Annotated[str, At("spec.failureDomain")],
    gates: Annotated[tuple[Gate, ...], At("spec.readinessGates")],
    addresses: Annotated[tuple[Address, ...], At("status.addresses")],
) -> Machine:
    labels = machine.labels
    owned_by_control_plane = any(owner.kind.endswith("ControlPlane") for owner in machine.owners)
    return replace(
        machine,
        settings={"failureDomain": failure_domain} if failure_domain else {},
        is_control_plane="cluster.x-k8s.io/control-plane" in labels or owned_by_control_plane,
        deployment=labels.get("cluster.x-k8s.io/deployment-name", ""),
        machine_set=owner_named(machine.owners, "MachineSet") or labels.get("cluster.x-k8s.io/set-name", ""),
        pool=owner_named(machine.owners, "MachinePool") or labels.get("cluster.x-k8s.io/pool-name", ""),
        addresses=ip_addresses(addresses),
        references=references(machine.bootstrap_ref, machine.infrastructure_ref),
        gates=_polarities(gates),
    )
