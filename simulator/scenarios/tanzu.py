"""The five stalls from the vendor's articles. Each answers to its fixes."""

from dataclasses import replace
from datetime import timedelta

from simulator.objects.tanzu import release_version
from simulator.objects.workload import webhook_configuration
from simulator.scenarios.common import log_pod_failure, lose_endpoint, new_control_plane_machine, successor
from simulator.scenarios.registry import SUPERVISOR, TKGM, scenario
from simulator.world.admission import WEBHOOKS, connect_denial
from simulator.world.cluster import Cluster
from simulator.world.node_logs import NOT_IN_SYNC, etcd_retry, promotion_retry
from simulator.world.parts import V1_24, App, Machine, Object, Stage, Why
from simulator.world.rollout import Script, Until, finish, minutes, start_upgrade, upgrade
from simulator.world.scheduler import application, pause_image

PASSWORD_TIMESTAMP = "kubernetes.vmware.com/password-update-last-timestamp"
COMPATIBLE_LABEL = "run.tanzu.vmware.com/additional-compatible-tkrs"


@scenario()
def password_runner_image(cluster: Cluster) -> Script:
    """After the upgrade, a DaemonSet asks for a pause image that no node has."""
    cluster.annotations[PASSWORD_TIMESTAMP] = cluster.stamp(cluster.created)
    stale = pause_image(cluster, cluster.machines[0])
    yield from upgrade(cluster)
    yield timedelta(seconds=20)
    runner = App("DaemonSet", "kube-system", "update-node-password-runner", stale, container="pause")
    runner.init_container, runner.init_image = "update-password", stale
    cluster.apps.append(runner)
    yield minutes(9)
    for pod in cluster.pods_of(runner):
        if pod.waiting:
            cluster.event("Pod", pod.name, Why("BackOff", pod.waiting.message), namespace=runner.namespace)
            log_pod_failure(cluster, pod.machine, runner.init_container, pod.waiting)
    yield Until(lambda: PASSWORD_TIMESTAMP not in cluster.annotations or stale not in runner.images)
    if PASSWORD_TIMESTAMP not in cluster.annotations:
        runner.init_image = runner.image = pause_image(cluster, cluster.machines[0])
        cluster.annotations[PASSWORD_TIMESTAMP] = cluster.stamp(cluster.now)


@scenario(TKGM)
def kube_vip_lost(cluster: Cluster) -> Script:
    """During the control plane rollout, no node has the VIP."""
    joiner = yield from new_control_plane_machine(cluster, Stage.BOOTED, replaced=1)
    workers = cluster.machines_of(cluster.workers[0])
    lose_endpoint(cluster, "connect: no route to host")
    yield minutes(1)
    for worker in workers:
        worker.silent = True
    cluster.log(
        joiner,
        f'[discovery] Failed to request cluster-info, will try again: Get "https://{cluster.endpoint}:6443/api/v1/'
        f'namespaces/kube-public/configmaps/cluster-info": dial tcp {cluster.endpoint}:6443: '
        "connect: no route to host",
    )
    yield minutes(6)
    yield minutes(2)
    # Deleting the mirror pod restarts nothing. Only stopping the container does.
    yield Until(lambda: any(pod.restarts for pod in cluster.pods if pod.app.name == "kube-vip"))
    cluster.endpoint_up, cluster.cut_off = True, None
    for worker in workers:
        worker.silent = False


@scenario()
def etcd_portforward_blocked(cluster: Cluster) -> Script:
    """A security webhook blocks the controller's port-forward to etcd."""
    enforcer = application("Deployment", "cbcontainers-dataplane", "cbcontainers-hardening-enforcer", 2)
    cluster.apps.append(enforcer)
    names = ("cbcontainers-hardening-enforcer", "resources.validating-webhook.cbcontainers")
    policy = webhook_configuration(cluster, *names, enforcer, "CONNECT", "pods/portforward", "pods/exec")
    cluster.extras.append(policy)

    def allowed() -> bool:
        return not connect_denial(cluster.read_workload(WEBHOOKS), "etcd-")

    denied = f"error upgrading connection: {connect_denial([policy], 'etcd-')}"
    yield timedelta(seconds=30)
    cluster.etcd_dial_error = denied
    yield from start_upgrade(cluster)
    yield minutes(12)
    yield Until(allowed)
    cluster.etcd_dial_error = ""
    for wait in finish(cluster):
        yield wait
        # Undoing the fix brings the stall back.
        if not allowed():
            cluster.etcd_dial_error = denied
            yield Until(allowed)
            cluster.etcd_dial_error = ""


# As in the vendor's article, the Node registers before etcd is joined.
@scenario(replace(SUPERVISOR, local_kubelet=False))
def etcd_join_timeout(cluster: Cluster) -> Script:
    """An application overloads etcd, so a new control plane node cannot join."""
    hog = application("Deployment", "analytics", "report-builder", 3)
    hog.on_control_plane, hog.cpu_millis, hog.memory_mib = True, 3350, 11800
    cluster.apps.append(hog)
    joiner = yield from new_control_plane_machine(cluster, Stage.NETWORKED)
    while hog.replicas >= 3:
        yield from _time_out_joining(cluster, joiner)
        joiner = yield from successor(cluster, joiner, Stage.NETWORKED)


def _time_out_joining(cluster: Cluster, joiner: Machine) -> Script:
    yield minutes(2)
    slow = (
        "code = Unavailable desc = etcdserver: request timed out, waiting for the applied index took too long"
    )
    cluster.log(
        joiner,
        promotion_retry(cluster),
        etcd_retry(f"{cluster.machines[0].address}:2379", slow),
        promotion_retry(cluster),
        "error execution phase control-plane-join/etcd: error creating local etcd static pod manifest file: "
        + NOT_IN_SYNC,
        "To see the stack trace of this error execute with --v=5 or higher",
        "!!! [<ts>] kubeadm join phase control-plane-join etcd failed",
        "!!! [<ts>] fatal error, exiting",
        "+++ [<ts>] Removing member from cluster status",
        "+++ [<ts>] Removing etcd member",
        "[reset] Failed to remove etcd member: etcdserver: request timed out",
        "+++ [<ts>] Resetting kubeadm",
        "[reset] Deleting contents of directories: [/etc/kubernetes/manifests /var/lib/etcd]",
    )
    joiner.torn_down = joiner.learner = True
    yield minutes(10)


@scenario(replace(TKGM, release=V1_24, target=V1_24, workers=(2, 2), windows=True))
def tkr_incompatible(cluster: Cluster) -> Script:
    """After a management cluster upgrade, a cluster's TKr no longer resolves."""
    version, windows = release_version(cluster, V1_24), cluster.workers[-1]
    yield minutes(1)
    cluster.release_incompatible = True
    yield timedelta(seconds=30)
    query = (
        f"k8sVersionPrefix: '{version}', tkrSelector: '', osImageSelector: 'image-type=ova,os-name=windows'"
    )
    cluster.topology_error = Why(
        "TopologyReconcileFailed",
        "error reconciling the Cluster topology: "
        'admission webhook "tkr-resolver-cluster-webhook.tanzu.vmware.com" denied the request: '
        f"could not resolve TKR/OSImage for machineDeployments: [{windows.topology_name}], "
        f"query: {{controlPlane: nil, machineDeployments: [nil {{{query}}}]}}, result: {{controlPlane: nil, "
        "machineDeployments: [nil {k8sVersion: '', tkrName: '', osImagesByTKR: map[]}]}",
    )
    yield minutes(14)
    yield Until(lambda: _allowed_and_nudged(cluster, version))
    cluster.release_incompatible, cluster.topology_error = False, None


def _allowed_and_nudged(cluster: Cluster, version: str) -> bool:
    """The controller does not watch the ConfigMaps, so it takes a later change to the TKr."""
    lists = [item for item in cluster.read_management("ConfigMap", "tkg-system") if version in _listed(item)]
    releases = cluster.read_management("TanzuKubernetesRelease", "") if lists else []
    return any(
        int(release["metadata"]["resourceVersion"]) > int(item["metadata"]["resourceVersion"])
        for release in releases
        if release["spec"]["version"] == version
        for item in lists
    )


def _listed(config_map: Object) -> list[object]:
    import yaml

    try:
        versions = yaml.safe_load(config_map.get("data", {}).get("tkrVersions", ""))
    except yaml.YAMLError:
        return []
    selected = COMPATIBLE_LABEL in config_map["metadata"].get("labels", {})
    return versions if selected and isinstance(versions, list) else []
