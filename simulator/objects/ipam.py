"""An in-cluster address pool, and a VM that waits for an address from it."""

import contextlib
from collections.abc import Iterator
from ipaddress import ip_address

from simulator.objects.meta import resource
from simulator.world.cluster import Cluster
from simulator.world.conditions import old
from simulator.world.parts import Machine, Object

POOL, POOL_NAME = "InClusterIPPool", "nodes"


def size(ranges: list[str]) -> int:
    """Each is FIRST-LAST, or one address. Anything else holds none."""
    total = 0
    for text in ranges:
        with contextlib.suppress(ValueError):
            ends = [int(ip_address(end)) for end in str(text).split("-")]
            total += max(0, ends[-1] - ends[0] + 1)
    return total


def pool(cluster: Cluster, first_range: str, total: int, used: int) -> Object:
    status = {"ipAddresses": {"total": total, "used": used, "free": total - used}}
    return resource(cluster, POOL, POOL_NAME, spec={"addresses": [first_range], "prefix": 24}, status=status)


def waiting_for_address(cluster: Cluster, machine: Machine) -> Iterator[Object]:
    assert machine.vm_error
    created, name = machine.created, machine.name
    status = {"conditions": [old("Ready", "False", *machine.vm_error, "Info")]}
    yield resource(cluster, "VSphereVM", name, created, owner=("VSphereMachine", name), status=status)
    spec = {"poolRef": {"apiGroup": cluster.kinds[POOL].group, "kind": POOL, "name": POOL_NAME}}
    yield resource(cluster, "IPAddressClaim", f"{name}-0-0", created, owner=("VSphereVM", name), spec=spec)
