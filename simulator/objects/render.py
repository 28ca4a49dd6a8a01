"""All of a cluster's objects, by the API server that holds them."""

from collections.abc import Iterator

from simulator.objects import machines, meta, owners, pods, racks, tanzu, workload
from simulator.world.cluster import Cluster
from simulator.world.kinds import BUILT_IN
from simulator.world.parts import Object


def management_objects(cluster: Cluster) -> Iterator[Object]:
    yield owners.cluster_object(cluster)
    yield owners.control_plane(cluster)
    for pool in cluster.workers:
        yield owners.deployment(cluster, pool)
        yield from owners.machine_sets(cluster, pool)
    for machine in cluster.machines:
        if cluster.on_racks:
            yield from racks.machine_objects(cluster, machine)
        else:
            yield machines.vsphere_machine(cluster, machine)
        yield machines.machine_object(cluster, machine)
    yield from (owners.health_check(cluster, pool) for pool in cluster.pools)
    if not cluster.on_racks:
        yield tanzu.bootstrap(cluster)
    yield from _events(cluster, built_in=False)


def referenced_objects(cluster: Cluster) -> Iterator[Object]:
    """Those that only a trace reads. A server needs further CRDs for them."""
    yield owners.infrastructure_cluster(cluster)
    yield from (meta.resource(cluster, "KubeadmConfigTemplate", pool.name) for pool in cluster.workers)
    yield from (machines.kubeadm_config(cluster, machine) for machine in cluster.machines)
    if not cluster.plan.has_class:
        yield from (owners.machine_template(cluster, pool) for pool in cluster.pools)
    yield from cluster.management_extras()


def shared_objects(cluster: Cluster) -> Iterator[Object]:
    """Cluster-scoped objects of the management cluster, which other clusters may use too."""
    if not cluster.on_racks:
        for release in dict.fromkeys((cluster.plan.release, cluster.plan.target)):
            yield from tanzu.release_objects(cluster, release)


def workload_objects(cluster: Cluster) -> Iterator[Object]:
    yield from (workload.node(cluster, machine) for machine in cluster.machines if machine.has_node)
    for pod in cluster.pods:
        # A static pod shows in the API only once its kubelet has registered.
        if pod.machine.has_node:
            yield from pods.pod_objects(cluster, pod)
    for app in cluster.apps:
        if app.kind != "Node":
            yield from pods.app_objects(cluster, app)
    yield from _events(cluster, built_in=True)
    yield from cluster.extras


def _events(cluster: Cluster, *, built_in: bool) -> Iterator[Object]:
    """Those of built-in kinds are in the workload cluster."""
    for (kind, name, why), event in cluster.events.items():
        if (kind in BUILT_IN) == built_in:
            own_name = f"{name}.{cluster.digest(*why)[:16]}"
            yield meta.resource(cluster, "Event", own_name, event.first, namespace=event.namespace) | {
                "involvedObject": meta.typed(cluster, kind, name) | {"namespace": event.namespace},
                **why._asdict(),
                "type": "Warning" if event.warning else "Normal",
                "count": event.count,
                "firstTimestamp": cluster.stamp(event.first),
                "lastTimestamp": cluster.stamp(event.last),
            }
