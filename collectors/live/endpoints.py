"""Where a cluster's API servers are, by its Cluster and Machines."""

from collectors.kube.context import Profile
from diagnosis.model.snapshot import Snapshot


def control_plane_addresses(snapshot: Snapshot) -> list[str]:
    """Those likeliest to have an API server first."""
    machines = sorted(
        snapshot.control_plane_machines, key=lambda m: (bool(m.deleting_since), not m.node_name)
    )
    return [address for machine in machines if (address := snapshot.address_of(machine))]


def is_served_by(snapshot: Snapshot, profile: Profile) -> bool:
    cluster = snapshot.cluster
    return bool(cluster and (cluster.endpoint_host.lower(), cluster.endpoint_port or 6443) == profile.server.address)
