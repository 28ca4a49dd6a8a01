"""Stands in for the workload controllers, the scheduler and the kubelets: which pod runs where."""

from datetime import timedelta

from simulator.world.budgets import refusal
from simulator.world.cluster import Cluster
from simulator.world.parts import App, Machine, Pod, Stage, Why

TIME_TO_STOP = timedelta(seconds=10)


def registry(cluster: Cluster) -> str:
    if cluster.on_racks:
        return "registry.example.com/k8s"
    return "localhost:5000/vmware.io" if cluster.on_supervisor else "registry.example.com/tkg"


def pause_image(cluster: Cluster, machine: Machine) -> str:
    return f"{registry(cluster)}/pause:{machine.release.pause_tag}"


def usual_apps(cluster: Cluster) -> list[App]:
    def system(kind: str, name: str, tag: str, cpu: int, memory: int) -> App:
        image = f"{registry(cluster)}/{name}:{tag}"
        return App(kind, "kube-system", name, image, 1, kind != "DaemonSet", cpu, memory)

    manager = f"{cluster.provider.lower()}-cloud-controller-manager"
    provider = "guest-cluster-cloud-provider" if cluster.on_supervisor else manager
    return [
        system("Node", "etcd", "{etcd}", 110, 240),
        system("Node", "kube-apiserver", "{kubernetes}", 260, 980),
        system("Node", "kube-controller-manager", "{kubernetes}", 35, 120),
        system("Node", "kube-scheduler", "{kubernetes}", 8, 45),
        *([] if cluster.on_supervisor else [system("Node", "kube-vip", "v0.6.4_vmware.2", 4, 22)]),
        system("DaemonSet", "antrea-agent", "v2.1.0_vmware.3", 25, 160),
        system("DaemonSet", "kube-proxy", "{kubernetes}", 2, 30),
        system("Deployment", "coredns", "v1.11.3_vmware.4", 5, 28),
        system("Deployment", provider, "v1.31.1_vmware.1", 3, 32),
        application("Deployment", cluster.name, "web", replicas=3),
    ]


def application(kind: str, namespace: str, name: str, replicas: int = 1) -> App:
    return App(kind, namespace, name, f"registry.example.com/{namespace}/{name}:2.14.1", replicas)


def schedule(cluster: Cluster) -> None:
    cluster.pods = [pod for pod in cluster.pods if _stays(cluster, pod)]
    for app in cluster.apps:
        if app.per_node:
            _spread(cluster, app)
        else:
            _replicate(cluster, app)
    for pod in cluster.pods:
        _run(cluster, pod)


def nodes_for(cluster: Cluster, app: App) -> list[Machine]:
    """Where a DaemonSet or a static pod belongs."""
    needed = Stage.MEMBER if app.kind == "Node" else Stage.REGISTERED
    return [machine for machine in cluster.machines if needed in machine.reached and not machine.torn_down]


def _spread(cluster: Cluster, app: App) -> None:
    served = {pod.machine for pod in cluster.pods_of(app)}
    for machine in (machine for machine in nodes_for(cluster, app) if machine not in served):
        if app.refused:
            failed = Why("FailedCreate", f"Error creating: {app.refused}")
            cluster.event(app.kind, app.name, failed, warning=True, namespace=app.namespace)
        else:
            _create(cluster, app, machine)


def _stays(cluster: Cluster, pod: Pod) -> bool:
    machine = pod.machine
    if machine not in cluster.machines or machine.torn_down:
        return False
    if pod.app.per_node:
        return pod.images == pod.app.images
    if machine.stage >= Stage.DRAINING and not refusal(cluster, pod):
        pod.evicted = pod.evicted or cluster.now
    return pod.evicted is None or bool(pod.finalizers) or cluster.now - pod.evicted < TIME_TO_STOP


def _replicate(cluster: Cluster, app: App) -> None:
    # A StatefulSet waits for a pod to be gone before it makes its successor.
    pods = [pod for pod in cluster.pods if pod.app is app and (not pod.evicted or app.kind == "StatefulSet")]
    for pod in pods[app.replicas :]:
        cluster.pods.remove(pod)
    ready = (machine for machine in cluster.machines if machine.stage is Stage.READY and machine.node_ready)
    hosts = [machine for machine in ready if machine.is_control_plane == app.on_control_plane]
    while hosts and len(pods) < app.replicas and not app.refused:
        emptiest = min(hosts, key=lambda host: sum(pod.machine is host for pod in pods))
        pods.append(_create(cluster, app, emptiest))


def _create(cluster: Cluster, app: App, machine: Machine) -> Pod:
    if app.kind == "Node":
        name = f"{app.name}-{machine.name}"
    elif app.kind == "StatefulSet":
        taken = {pod.name for pod in cluster.pods}
        name = next(name for n in range(app.replicas) if (name := f"{app.name}-{n}") not in taken)
    else:
        name = cluster.generated(app.name if app.kind == "DaemonSet" else replica_set(cluster, app))
    cluster.pods.append(Pod(app, name, machine, cluster.now, app.images))
    return cluster.pods[-1]


def replica_set(cluster: Cluster, app: App) -> str:
    digits = cluster.digest(app.name)[:10].translate(str.maketrans("013ae", "456bf"))
    return f"{app.name}-{digits}"


def _run(cluster: Cluster, pod: Pod) -> None:
    machine = pod.machine
    if pod.ready_since or pod.waiting:
        return
    # The pause image is baked into a node, and no other tag of it can be pulled there.
    missing = [image for image in pod.images if "/pause:" in image and image != pause_image(cluster, machine)]
    if missing:
        pod.waiting = Why("ImagePullBackOff", f'Back-off pulling image "{missing[0]}"')
    elif Stage.NETWORKED in machine.reached or pod.app.kind == "Node":
        pod.ready_since = cluster.now
