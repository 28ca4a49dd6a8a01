"""Where a cluster's API servers are, by its Cluster and Machines."""

import asyncio
import contextlib
import socket

from collectors.kube.context import Profile
from collectors.store.store import Store
from collectors.store.updates import EndpointResolved
from collectors.wire.meta import ip_addresses
from diagnosis.model.management import Cluster
from diagnosis.model.snapshot import Snapshot


def control_plane_addresses(snapshot: Snapshot) -> list[str]:
    """Those likeliest to have an API server first."""
    machines = sorted(
        snapshot.control_plane_machines, key=lambda m: (bool(m.deleting_since), not m.node_name)
    )
    return [address for machine in machines if (address := snapshot.address_of(machine))]


def is_served_by(cluster: object, profile: Profile) -> bool:
    if not isinstance(cluster, Cluster):
        return False
    return (cluster.endpoint_host.lower(), cluster.endpoint_port or 6443) == profile.server.address


def name_to_resolve(snapshot: Snapshot) -> str:
    """The endpoint, if it is a DNS name whose address could be taken for a node's own."""
    if snapshot.cluster is None or snapshot.endpoint_addresses != snapshot.resolved_endpoint:
        return ""
    kube_vip = snapshot.control_plane is not None and snapshot.control_plane.uses_kube_vip
    several = (len(snapshot.addresses_of(each)) > 1 for each in snapshot.control_plane_machines)
    return snapshot.cluster.endpoint_host if kube_vip or any(several) else ""


async def resolve_endpoint(store: Store, snapshot: Snapshot, name: str, timeout: float) -> None:
    """If it fails, the snapshot refuses every address that could be the endpoint's."""
    with contextlib.suppress(OSError, UnicodeError):
        async with asyncio.timeout(timeout):
            found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
        addresses = ip_addresses(sorted(str(entry[4][0]) for entry in found))
        if addresses != snapshot.resolved_endpoint:
            store.apply(EndpointResolved(snapshot.key, addresses))
