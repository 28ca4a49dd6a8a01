"""Pods, their owners and their usage."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from simulator.objects import meta
from simulator.world.budgets import allowance
from simulator.world.cluster import Cluster
from simulator.world.parts import App, Object, Pod, Why
from simulator.world.scheduler import nodes_for, replica_set

GRACE_SECONDS = 30


def image_of(pod: Pod) -> str:
    release = pod.machine.release
    return pod.images[1].format(kubernetes=release.image_tag, etcd=release.etcd_tag)


def pod_objects(cluster: Cluster, pod: Pod) -> Iterator[Object]:
    app, labels = pod.app, _labels(pod.app)
    part = partial(meta.resource, cluster, namespace=app.namespace, labels=labels)
    owner, annotations = (app.kind, app.name), {}
    if app.kind == "Node":
        owner = ("Node", pod.machine.name)
        annotations["kubernetes.io/config.mirror"] = cluster.digest(pod.name)[:32]
    elif app.kind == "Deployment":
        owner = ("ReplicaSet", replica_set(cluster, app))
        labels["pod-template-hash"] = owner[1].rpartition("-")[2]
    spec: Object = _pod_spec(app, pod.images[0], image_of(pod)) | {"nodeName": pod.machine.name}
    if app.name == "etcd":
        listened = f"https://127.0.0.1:2379,https://{pod.machine.address}:2379"
        spec["containers"][0]["command"] = ["etcd", f"--listen-client-urls={listened}"]
    yield part(
        "Pod",
        pod.name,
        pod.created,
        annotations=annotations,
        owner=owner,
        finalizers=pod.finalizers,
        deletionTimestamp=pod.evicted and pod.evicted + timedelta(seconds=GRACE_SECONDS),
        deletionGracePeriodSeconds=pod.evicted and GRACE_SECONDS,
        spec=spec,
        status=_pod_status(pod),
    )
    if pod.ready:
        usage = {"cpu": f"{app.cpu_millis * 1_000_000}n", "memory": f"{app.memory_mib * 1024}Ki"}
        containers = [{"name": app.container or app.name, "usage": usage}]
        yield part("PodMetrics", pod.name, pod.created, window="15s", containers=containers)


def app_objects(cluster: Cluster, app: App) -> Iterator[Object]:
    part = partial(meta.resource, cluster, namespace=app.namespace)
    pods, labels = cluster.pods_of(app), _labels(app)
    count, ready = len(pods), sum(pod.ready for pod in pods)
    image = app.image.format(kubernetes=cluster.control_plane.release.image_tag)
    template = {"metadata": {"labels": labels}, "spec": _pod_spec(app, app.init_image, image)}
    spec: Object = {"selector": {"matchLabels": labels}, "template": template}
    if app.kind == "DaemonSet":
        status = {
            "desiredNumberScheduled": len(nodes_for(cluster, app)),
            "currentNumberScheduled": count,
            "updatedNumberScheduled": count,
            "numberReady": ready,
        }
    else:
        spec["replicas"] = app.replicas
        status = replica_counts(count, ready)
    yield part(app.kind, app.name, labels=labels, spec=spec, status=status)
    if app.kind == "Deployment":
        endpoints = [
            {"addresses": [f"100.96.0.{n}"], "conditions": {"ready": p.ready}} for n, p in enumerate(pods, 2)
        ]
        name, service = f"{app.name}-{cluster.digest(app.name)[:5]}", {"kubernetes.io/service-name": app.name}
        yield part("EndpointSlice", name, labels=service, addressType="IPv4", endpoints=endpoints)
        owner = (app.kind, app.name)
        yield part("ReplicaSet", replica_set(cluster, app), owner=owner, spec=spec, status=status)
    if app.budget is not None:
        healthy, needed = allowance(cluster, app)
        status = {"currentHealthy": healthy, "desiredHealthy": needed, "expectedPods": app.replicas}
        status["disruptionsAllowed"] = max(0, healthy - needed)
        spec = app.budget | {"selector": spec["selector"]}
        yield part("PodDisruptionBudget", app.name, spec=spec, status=status)


def replica_counts(count: int, ready: int) -> Object:
    return {"replicas": count, "updatedReplicas": count, "readyReplicas": ready, "availableReplicas": ready}


def _labels(app: App) -> dict[str, str]:
    if app.kind == "Node":
        return {} if app.name == "kube-vip" else {"component": app.name, "tier": "control-plane"}
    return {"app": app.name}


def _pod_spec(app: App, init_image: str, image: str) -> Object:
    return {
        "containers": [{"name": app.container or app.name, "image": image}],
        "initContainers": [{"name": app.init_container, "image": init_image}] if init_image else None,
    }


def _pod_status(pod: Pod) -> Object:
    def container(name: str, image: str, ready: bool, state: Object) -> Object:
        return {"name": name, "image": image, "ready": ready, "restartCount": pod.restarts, "state": state}

    app, started = pod.app, pod.ready_since is not None
    waiting = {"waiting": meta.filled((pod.waiting or Why("ContainerCreating"))._asdict())}
    state = {"running": {"startedAt": pod.ready_since}} if pod.ready else waiting
    main = container(app.container or app.name, image_of(pod), pod.ready, state)
    if pod.waiting and pod.waiting.reason == "CrashLoopBackOff":
        main["lastState"] = {"terminated": {"exitCode": 1, "reason": "Error"}}
    status: Object = {"phase": "Running" if started else "Pending", "containerStatuses": [main]}
    if pod.images[0]:
        state = {"terminated": {"exitCode": 0, "reason": "Completed"}} if started else waiting
        status["initContainerStatuses"] = [container(app.init_container, pod.images[0], started, state)]
        if not started:
            main["state"] = {"waiting": {"reason": "PodInitializing"}}
    return status
