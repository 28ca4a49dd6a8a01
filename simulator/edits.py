"""Takes what users have changed on the API servers into a cluster's facts, as its controllers would see it."""

from simulator.publisher import Publisher
from simulator.world.cluster import Cluster
from simulator.world.kinds import CAPI
from simulator.world.parts import Object
from simulator.world.rollout import REMEDIATE

PAUSED = f"{CAPI}/paused"


def take_in(cluster: Cluster, management: Publisher, workload: Publisher) -> bool:
    """Whether any fact has changed."""
    before = _editable_facts(cluster)
    _take_in_management(cluster, management)
    _take_in_workloads(cluster, workload)
    present = workload.read(cluster.kinds["Pod"])
    put_back = False
    # The kubelet puts a deleted mirror pod back, and restarts nothing.
    for pod in cluster.pods:
        if pod.app.kind == "Node" and pod.machine.has_node and pod.name not in present:
            pod.created = cluster.now
            workload.forget("Pod", pod.app.namespace, pod.name)
            put_back = True
    return put_back or before != _editable_facts(cluster)


def _take_in_management(cluster: Cluster, server: Publisher) -> None:
    kinds = ("Cluster", "MachineDeployment", "MachineHealthCheck", "Machine", "Deployment")
    clusters, pools, checks, machines, controllers = (server.read(cluster.kinds[kind]) for kind in kinds)
    if live := clusters.get(cluster.name):
        cluster.paused, cluster.annotations = bool(live["spec"].get("paused")), _annotations(live)
    for pool in cluster.pools:
        pool.paused = bool(pools.get(pool.name, {}).get("spec", {}).get("paused"))
        pool.check_paused = PAUSED in _annotations(checks.get(pool.name, {}))
    for machine in cluster.machines:
        live = machines.get(machine.name, {})
        machine.replacement_asked = REMEDIATE in _annotations(live)
        machine.deletion_asked = "deletionTimestamp" in live.get("metadata", {})
    for controller in cluster.controllers:
        if live := controllers.get(controller.name):
            controller.restarted |= "kubectl.kubernetes.io/restartedAt" in _annotations(
                live["spec"]["template"]
            )


def _take_in_workloads(cluster: Cluster, server: Publisher) -> None:
    found = {kind: server.read(cluster.kinds[kind]) for kind in {app.kind for app in cluster.apps} - {"Node"}}
    for app in cluster.apps:
        if live := found.get(app.kind, {}).get(app.name):
            app.replicas, pod = live["spec"].get("replicas", app.replicas), live["spec"]["template"]["spec"]
            if app.init_image:
                app.init_image, app.image = pod["initContainers"][0]["image"], pod["containers"][0]["image"]
        if app.budget is not None and (
            live := server.read(cluster.kinds["PodDisruptionBudget"]).get(app.name)
        ):
            app.budget = {field: value for field, value in live["spec"].items() if field != "selector"}


def _editable_facts(cluster: Cluster) -> object:
    return (
        cluster.paused,
        cluster.annotations,
        [(pool.paused, pool.check_paused) for pool in cluster.pools],
        [(app.replicas, app.images, app.budget) for app in cluster.apps],
    )


def _annotations(obj: Object) -> dict[str, str]:
    return dict(obj.get("metadata", {}).get("annotations") or {})
