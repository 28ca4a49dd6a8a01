"""The Cluster, its control plane, MachineDeployments, MachineSets and health checks."""

from collections.abc import Iterator

from simulator.objects.machines import clone_spec, pool_labels
from simulator.objects.meta import CLUSTER_NAME, reference, resource
from simulator.objects.tanzu import release_name
from simulator.world.cluster import Cluster
from simulator.world.conditions import Condition
from simulator.world.kinds import CAPI, TANZU
from simulator.world.observation import members_of_set
from simulator.world.owner_conditions import faults
from simulator.world.parts import Flavour, Machine, Object, Pool, Release, Stage

CLASSES = {
    Flavour.SUPERVISOR: "builtin-generic-v3.3.0",
    Flavour.TKGM: "tkg-vsphere-default-v1.2.0",
    Flavour.RACK: "rack-default",
}
REVISION = "machinedeployment.clusters.x-k8s.io/revision"


def cluster_object(cluster: Cluster) -> Object:
    name, labels = cluster.name, dict(cluster.plan.labels)
    if not cluster.on_racks:
        labels[f"{TANZU}/tkr"] = release_name(cluster, cluster.release)
    spec = {
        "controlPlaneEndpoint": {"host": cluster.endpoint, "port": 6443},
        "controlPlaneRef": reference(cluster, "KubeadmControlPlane", cluster.control_plane.name),
        "infrastructureRef": reference(cluster, f"{cluster.provider}Cluster", name),
        "topology": _topology(cluster) if cluster.plan.has_class else None,
        "paused": cluster.paused or None,
    }
    initialization = {"infrastructureProvisioned": True, "controlPlaneInitialized": True}
    status = {"phase": "Provisioned", "initialization": initialization}
    return resource(
        cluster, "Cluster", name, labels=labels, annotations=cluster.annotations, spec=spec, status=status
    )


def _topology(cluster: Cluster) -> Object:
    def entry(pool: Pool) -> Object:
        annotations = {}
        if not cluster.on_racks:
            kind = "" if cluster.on_supervisor else "image-type=ova,"
            annotations[f"{TANZU}/resolve-os-image"] = f"{kind}os-name={pool.os_name}"
        if pool.deferred:
            annotations[f"topology.{CAPI}/defer-upgrade"] = ""
        return {"replicas": pool.replicas, "metadata": {"annotations": annotations} if annotations else None}

    name = CLASSES[cluster.plan.flavour]
    pools = [{"class": "node-pool", "name": pool.topology_name} | entry(pool) for pool in cluster.workers]
    return {
        **({"classRef": {"name": name}} if cluster.is_v1beta2 else {"class": name}),
        "version": cluster.release.version,
        "controlPlane": entry(cluster.control_plane),
        "workers": {"machineDeployments": pools},
    }


def control_plane(cluster: Cluster) -> Object:
    pool = cluster.control_plane
    machines = cluster.machines_of(pool)
    template = {"infrastructureRef": _template(cluster, pool, pool.release)}
    strategy = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1}}
    config: Object = {"format": "cloud-config"}
    if not cluster.on_supervisor:
        source = {"secret": {"name": f"{cluster.name}-kube-vip", "key": "manifest"}}
        config["files"] = [{"path": "/etc/kubernetes/manifests/kube-vip.yaml", "contentFrom": source}]
    if not cluster.plan.local_kubelet:
        config["clusterConfiguration"] = {"featureGates": {"ControlPlaneKubeletLocalMode": False}}
    version = (pool.unseen_release or pool.release).version
    spec: Object = {"replicas": pool.replicas, "version": version, "kubeadmConfigSpec": config}
    ready = 0 if cluster.cut_off else sum(m.node_ready and Stage.READY in m.reached for m in machines)
    status = _counters(cluster, pool.kind, machines, ready) | {"version": machines[0].release.version}
    if cluster.is_v1beta2:
        spec |= {"machineTemplate": {"spec": template}, "rollout": {"strategy": strategy}}
        status["initialization"] = {"controlPlaneInitialized": True}
    else:
        spec |= {"machineTemplate": template, "rolloutStrategy": strategy}
        status |= {"initialized": True, "ready": True}
    if pool.remediated:
        name, time, retries = pool.remediated
        when = "time" if cluster.is_v1beta2 else "timestamp"
        status["lastRemediation"] = {"machine": name, "retryCount": retries, when: time}
    return resource(cluster, pool.kind, pool.name, owner=("Cluster", cluster.name), spec=spec, status=status)


def deployment(cluster: Cluster, pool: Pool) -> Object:
    machines = cluster.machines_of(pool)
    strategy = {"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}}
    spec = _set_spec(cluster, pool, pool.release, pool.replicas)
    spec |= {"rollout": strategy} if cluster.is_v1beta2 else strategy
    ready = sum(machine.node_ready for machine in machines)
    phase = "Running" if ready == pool.replicas else "ScalingUp" if ready < pool.replicas else "ScalingDown"
    status = _counters(cluster, pool.kind, machines, ready) | {"phase": phase}
    metadata = _set_metadata(pool, len(pool.sets), ("Cluster", cluster.name))
    return resource(cluster, pool.kind, pool.name, **metadata, spec=spec, status=status)


def machine_sets(cluster: Cluster, pool: Pool) -> Iterator[Object]:
    for revision, (release, (name, created)) in enumerate(pool.sets.items(), 1):
        machines, desired = members_of_set(cluster, pool, release)
        metadata = _set_metadata(pool, revision, (pool.kind, pool.name))
        spec = _set_spec(cluster, pool, release, desired)
        status = _counters(cluster, "MachineSet", machines, sum(machine.node_ready for machine in machines))
        yield resource(cluster, "MachineSet", name, created, **metadata, spec=spec, status=status)


def health_check(cluster: Cluster, pool: Pool) -> Object:
    spec: Object = {"clusterName": cluster.name, "selector": {"matchLabels": pool_labels(pool)}}
    limits, startup = {"Unknown": 5, "False": 12}, int(pool.startup_timeout.total_seconds())
    if cluster.is_v1beta2:
        checks = [{"type": "Ready", "status": s, "timeoutSeconds": 60 * limit} for s, limit in limits.items()]
        spec["checks"] = {"nodeStartupTimeoutSeconds": startup, "unhealthyNodeConditions": checks}
        spec["remediation"] = {"triggerIf": {"unhealthyLessThanOrEqualTo": pool.max_unhealthy}}
    else:
        checks = [{"type": "Ready", "status": s, "timeout": f"{limit}m0s"} for s, limit in limits.items()]
        spec |= {"nodeStartupTimeout": f"{startup // 60}m0s", "unhealthyConditions": checks}
        spec["maxUnhealthy"] = pool.max_unhealthy
    machines = cluster.machines_of(pool)
    healthy = sum(Stage.NETWORKED in machine.reached and not machine.unhealthy for machine in machines)
    status = {"expectedMachines": len(machines), "currentHealthy": healthy}
    metadata: Object = pool.check_metadata | {"owner": ("Cluster", cluster.name)}
    return resource(cluster, "MachineHealthCheck", pool.name, **metadata, spec=spec, status=status)


def infrastructure_cluster(cluster: Cluster) -> Object:
    kind, name = f"{cluster.provider}Cluster", cluster.name
    spec = {"controlPlaneEndpoint": {"host": cluster.endpoint, "port": 6443}}
    status = {"initialization": {"provisioned": True}, "conditions": [Condition("Ready", "True", "Ready")]}
    return resource(cluster, kind, name, owner=("Cluster", name), spec=spec, status=status)


def cluster_class(cluster: Cluster) -> Object:
    status = {"conditions": [Condition("VariablesReady", "True", "VariablesReady")], "observedGeneration": 1}
    return resource(cluster, "ClusterClass", CLASSES[cluster.plan.flavour], spec={}, status=status)


def machine_template(cluster: Cluster, pool: Pool) -> Object:
    name = _template(cluster, pool, pool.release)["name"]
    spec = {"template": {"spec": clone_spec(pool, pool.release, pool.image)}}
    return resource(cluster, "VSphereMachineTemplate", name, spec=spec)


def _template(cluster: Cluster, pool: Pool, release: Release) -> Object:
    name = f"{pool.name}-{cluster.digest(release.version)[:5]}"
    return reference(cluster, f"{cluster.provider}MachineTemplate", name)


def _set_metadata(pool: Pool, revision: int, owner: tuple[str, str]) -> Object:
    return {"labels": pool_labels(pool), "annotations": {REVISION: str(revision)}, "owner": owner}


def _set_spec(cluster: Cluster, pool: Pool, release: Release, replicas: int) -> Object:
    labels = {CLUSTER_NAME: cluster.name, f"{CAPI}/deployment-name": pool.name}
    machine = {
        "clusterName": cluster.name,
        "version": release.version,
        "bootstrap": {"configRef": reference(cluster, "KubeadmConfigTemplate", pool.name)},
        "infrastructureRef": _template(cluster, pool, release),
    }
    return {
        "clusterName": cluster.name,
        "replicas": replicas,
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": machine},
    }


def _counters(cluster: Cluster, kind: str, machines: list[Machine], ready: int) -> Object:
    """`ready` is v1beta1's count, which goes by the Nodes. v1beta2 goes by the Machines' Ready."""
    total, updated = len(machines), sum(not machine.outdated for machine in machines)
    if cluster.is_v1beta2:
        ready = total - len(faults(cluster, machines, ["Ready"]))
    counters = {"replicas": total, "readyReplicas": ready}
    if cluster.is_v1beta2 or kind != "KubeadmControlPlane":
        counters["availableReplicas"] = ready
    if cluster.is_v1beta2:
        counters["upToDateReplicas"] = updated
    elif kind != "MachineSet":
        counters |= {"updatedReplicas": updated, "unavailableReplicas": total - ready}
    return counters
