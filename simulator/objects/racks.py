"""A made-up bare-metal provider. A RackMachine owns a ServerClaim, which refers to a PowerAllocation."""

from collections.abc import Iterator

from simulator.objects import meta
from simulator.objects.machines import part_of
from simulator.world.cluster import Cluster
from simulator.world.parts import Condition, Machine, Object, Stage, Why

API = "metal.example.com/v1alpha1"
KINDS = ("ServerClaim", "PowerAllocation")


def machine_objects(cluster: Cluster, machine: Machine) -> Iterator[Object]:
    """Only the last of them says what is wrong."""
    booted, created = Stage.BOOTED in machine.reached, machine.reached[Stage.CLONING]

    def status(waiting: Why | None) -> Object:
        ready = (
            Condition("Ready", "False", *waiting)
            if waiting and not booted
            else Condition("Ready", "True", "Ready")
        )
        return {"conditions": [meta.condition(cluster, ready, machine.reached.get(Stage.BOOTED, created))]}

    provisioned = (
        {"initialization": {"provisioned": booted}} if meta.is_v1beta2(cluster) else {"ready": booted}
    )
    addresses = {"addresses": [{"type": "InternalIP", "address": machine.address}]} if booted else {}
    yield part_of(cluster, machine, "RackMachine") | {
        "spec": {"providerID": cluster.provider_id(machine)} if booted else {},
        "status": status(Why("WaitingForServer", "Waiting for a server")) | provisioned | addresses,
    }
    suffix = machine.name.rpartition("-")[2]
    claim, power = f"claim-{suffix}", f"power-{suffix}"
    owners = meta.owned_by(cluster, "RackMachine", machine.name)
    yield meta.resource(
        cluster, API, "ServerClaim", cluster.namespace, claim, created, ownerReferences=owners
    ) | {
        "spec": {"powerAllocationRef": {"apiVersion": API, "kind": "PowerAllocation", "name": power}},
        "status": status(Why("Pending")),
    }
    yield meta.resource(cluster, API, "PowerAllocation", cluster.namespace, power, created) | {
        "spec": {"watts": 650},
        "status": status(machine.vm_error),
    }
