"""Pods, their owners and their usage."""

from collections.abc import Iterator
from datetime import timedelta

from simulator.objects import meta
from simulator.world.cluster import Cluster
from simulator.world.parts import App, Condition, Object, Pod, Why
from simulator.world.scheduler import replica_set, wants

GRACE_SECONDS = 30
METRICS = "metrics.k8s.io/v1beta1"


def labels_of(app: App) -> dict[str, str]:
    if app.kind == "Node":
        return {} if app.name == "kube-vip" else {"component": app.name, "tier": "control-plane"}
    return {"app": app.name}


def image_of(pod: Pod) -> str:
    release = pod.machine.release
    return pod.images[1].format(kubernetes=release.image_tag, etcd=release.etcd_tag)


def container_id(cluster: Cluster, pod: Pod) -> str:
    return cluster.digest(pod.machine.name, pod.app.name if pod.app.early else pod.name, pod.restarts)


def pod_object(cluster: Cluster, pod: Pod) -> Object:
    app, annotations, labels = pod.app, {}, labels_of(pod.app)
    if app.kind == "Node":
        owners = meta.owned_by(cluster, "Node", pod.machine.name, "v1")
        annotations = {
            "kubernetes.io/config.mirror": cluster.digest(pod.name)[:32],
            "kubernetes.io/config.source": "file",
        }
    elif app.kind == "Deployment":
        owners = meta.owned_by(cluster, "ReplicaSet", replica_set(cluster, app), "apps/v1")
        labels["pod-template-hash"] = replica_set(cluster, app).rpartition("-")[2]
    else:
        owners = meta.owned_by(cluster, app.kind, app.name, "apps/v1")
    head = meta.resource(
        cluster,
        "v1",
        "Pod",
        app.namespace,
        pod.name,
        pod.created,
        labels=labels,
        annotations=annotations,
        ownerReferences=owners,
        finalizers=list(pod.finalizers),
        deletionTimestamp=pod.evicted and cluster.stamp(pod.evicted + timedelta(seconds=GRACE_SECONDS)),
        deletionGracePeriodSeconds=pod.evicted and GRACE_SECONDS,
    )
    spec: Object = _pod_spec(app, pod.images[0], image_of(pod)) | {"nodeName": pod.machine.name}
    if app.name == "etcd":
        listened = f"https://127.0.0.1:2379,https://{pod.machine.address}:2379"
        spec["containers"][0]["command"] = ["etcd", f"--listen-client-urls={listened}"]
    return head | {"spec": spec, "status": _pod_status(cluster, pod)}


def app_objects(cluster: Cluster, app: App) -> Iterator[Object]:
    pods = [pod for pod in cluster.pods if pod.app is app and not pod.evicted]
    ready, labels = sum(pod.ready for pod in pods), labels_of(app)
    image = app.image.format(kubernetes=cluster.control_plane.release.image_tag)
    template = {"metadata": {"labels": labels}, "spec": _pod_spec(app, app.init_image, image)}
    spec: Object = {"selector": {"matchLabels": labels}, "template": template}
    status = {
        "replicas": len(pods),
        "updatedReplicas": len(pods),
        "readyReplicas": ready,
        "availableReplicas": ready,
    }
    if app.kind == "DaemonSet":
        status = {
            "desiredNumberScheduled": sum(wants(app, machine) for machine in cluster.machines),
            "currentNumberScheduled": len(pods),
            "updatedNumberScheduled": len(pods),
            "numberReady": ready,
            "numberAvailable": ready,
            "numberMisscheduled": 0,
        }
    else:
        spec["replicas"] = app.replicas
    body = {"spec": spec, "status": status}
    yield meta.resource(cluster, "apps/v1", app.kind, app.namespace, app.name, labels=labels) | body
    if app.kind == "Deployment":
        owners = meta.owned_by(cluster, app.kind, app.name, "apps/v1")
        name = replica_set(cluster, app)
        yield (
            meta.resource(cluster, "apps/v1", "ReplicaSet", app.namespace, name, ownerReferences=owners)
            | body
        )


def pod_metrics(cluster: Cluster, pod: Pod) -> Object:
    app = pod.app
    usage = {"cpu": f"{app.cpu_millis * 1_000_000}n", "memory": f"{app.memory_mib * 1024}Ki"}
    head = meta.resource(
        cluster, METRICS, "PodMetrics", app.namespace, pod.name, pod.created, labels=labels_of(app)
    )
    return head | {"window": "15s", "containers": [{"name": app.container or app.name, "usage": usage}]}


def _pod_spec(app: App, init_image: str, image: str) -> Object:
    spec: Object = {"containers": [{"name": app.container or app.name, "image": image}]}
    if init_image:
        spec["initContainers"] = [{"name": app.init_container, "image": init_image}]
    return spec | ({"hostNetwork": True} if app.early else {})


def _pod_status(cluster: Cluster, pod: Pod) -> Object:
    app, started = pod.app, pod.ready_since is not None
    ready = pod.ready and not pod.machine.silent
    since = cluster.since(("Pod", pod.name), Condition("Ready", str(ready)))
    why = pod.waiting or Why("ContainerCreating")
    main = _container(cluster, pod, app.container or app.name, image_of(pod), None if pod.ready else why)
    status: Object = {
        "phase": "Running" if started else "Pending",
        "hostIP": pod.machine.address,
        "startTime": cluster.stamp(pod.created),
        "conditions": [
            meta.condition(cluster, Condition("PodScheduled", "True"), pod.created),
            meta.condition(
                cluster, Condition("Ready", str(ready), "" if ready else "ContainersNotReady"), since
            ),
        ],
        "containerStatuses": [main],
    }
    if pod.images[0]:
        init = _container(cluster, pod, app.init_container, pod.images[0], why)
        if started:
            init |= {"ready": True, "state": {"terminated": {"exitCode": 0, "reason": "Completed"}}}
        else:
            main["state"] = {"waiting": {"reason": "PodInitializing"}}
        status["initContainerStatuses"] = [init]
    return status


def _container(cluster: Cluster, pod: Pod, name: str, image: str, why: Why | None) -> Object:
    status: Object = {"name": name, "image": image, "imageID": ""}
    status |= {"ready": why is None, "restartCount": pod.restarts}
    if why is None:
        status["containerID"] = f"containerd://{container_id(cluster, pod)}"
        return status | {"state": {"running": {"startedAt": cluster.stamp(pod.ready_since or pod.created)}}}
    if why.reason == "CrashLoopBackOff":
        status["lastState"] = {"terminated": {"exitCode": 1, "reason": "Error"}}
    return status | {"state": {"waiting": {k: v for k, v in why._asdict().items() if v}}}
