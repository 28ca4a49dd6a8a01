"""A made-up bare-metal provider. A RackMachine owns a ServerClaim, which refers to a PowerAllocation."""

from collections.abc import Iterator
from functools import partial

from simulator.objects.machines import infrastructure_machine
from simulator.objects.meta import resource, typed
from simulator.world.cluster import Cluster
from simulator.world.conditions import Condition
from simulator.world.parts import Machine, Object, Stage, Why


def machine_objects(cluster: Cluster, machine: Machine) -> Iterator[Object]:
    """Only the last of them says what is wrong."""

    def status(waiting: Why | None) -> Object:
        if waiting and not machine.booted:
            return {"conditions": [Condition("Ready", "False", *waiting)]}
        return {"conditions": [Condition("Ready", "True", "Ready", since=machine.reached.get(Stage.BOOTED))]}

    waiting = Why("WaitingForServer", "Waiting for a server")
    yield infrastructure_machine(cluster, machine, {}, status(waiting))
    suffix = machine.name.rpartition("-")[2]
    part = partial(resource, cluster, created=machine.created)
    spec = {"powerAllocationRef": typed(cluster, "PowerAllocation", f"power-{suffix}")}
    owner = ("RackMachine", machine.name)
    yield part("ServerClaim", f"claim-{suffix}", owner=owner, spec=spec, status=status(Why("Pending")))
    yield part("PowerAllocation", f"power-{suffix}", spec={"watts": 650}, status=status(machine.vm_error))
