"""A new Machine that cannot be provisioned."""

from simulator.objects.workload import webhook_configuration
from simulator.scenarios.common import (
    ETCD_TIMEOUT,
    crash,
    log_pod_failure,
    new_control_plane_machine,
    new_worker,
    stuck,
)
from simulator.scenarios.registry import TKGM, VKS, scenario
from simulator.world.cluster import Cluster
from simulator.world.parts import Stage, Why
from simulator.world.rollout import Script, arrive, minutes
from simulator.world.scheduler import application


@scenario("infrastructure-not-ready", "The new version's VM template was never imported into vCenter", TKGM)
def infrastructure_not_ready(cluster: Cluster) -> Script:
    yield from new_control_plane_machine(cluster, Stage.CLONING)
    template = f"photon-5-kube-{cluster.release.version}"
    error = f"unable to find template by name \"{template}\": vm '{template}' not found"
    cluster.machines[-1].vm_error = Why("CloningFailed", error)
    yield from stuck(17)


@scenario("node-never-joined", "A new worker boots with a bootstrap token that has expired")
def node_never_joined(cluster: Cluster) -> Script:
    yield from new_worker(cluster, Stage.BOOTED)
    worker = cluster.machines[-1]
    error = 'could not find a JWS signature in the cluster-info ConfigMap for token ID "7k2m4q"'
    for _ in range(2):
        cluster.log(worker, f"I<klog> token.go:250] [discovery] Retrying due to error: {error}")
        yield minutes(2.5)
    cluster.log(
        worker, f"error execution phase preflight: couldn't validate the identity of the API Server: {error}"
    )
    yield from stuck(12)


@scenario(
    "provider-id-missing", "The cloud provider is down, so a new Node is never matched to its Machine", TKGM
)
def provider_id_missing(cluster: Cluster) -> Script:
    yield from new_worker(cluster, Stage.REGISTERED)
    crash(cluster, next(pod for pod in cluster.pods if pod.app.name == "vsphere-cloud-controller-manager"))
    yield minutes(0.5)
    cluster.machines[-1].reached[Stage.NETWORKED] = cluster.now
    yield from stuck(16)


@scenario("cni-not-ready", "A new worker does not trust the registry, and cannot pull the CNI", TKGM)
def cni_not_ready(cluster: Cluster) -> Script:
    yield from new_worker(cluster, Stage.LINKED)
    worker = cluster.machines[-1]
    agent = cluster.pod("antrea-agent", worker)
    agent.waiting = Why("ImagePullBackOff", f'Back-off pulling image "{agent.app.image}"')
    error = "tls: failed to verify certificate: x509: certificate signed by unknown authority"
    failed = Why("Failed", f'Failed to pull image "{agent.app.image}": failed to resolve reference: {error}')
    cluster.event("Pod", agent.name, failed, warning=True, namespace="kube-system")
    log_pod_failure(cluster, worker, agent.app.name, agent.waiting)
    yield from stuck(11)


@scenario("webhook-blocks-pods", "A webhook with no backend blocks the CNI pod on a new worker")
def webhook_blocks_pods(cluster: Cluster) -> Script:
    backend, webhook = application("Deployment", "kyverno", "kyverno-svc"), "validate.kyverno.svc-fail"
    cluster.apps.append(backend)
    name = "kyverno-resource-validating-webhook-cfg"
    cluster.extras.append(webhook_configuration(cluster, name, webhook, backend, ["CREATE"], ["pods"]))
    yield from new_worker(cluster, Stage.BOOTED)
    crash(cluster, next(pod for pod in cluster.pods if pod.app is backend))
    refusal = (
        f'Internal error occurred: failed calling webhook "{webhook}": failed to call webhook: Post '
        '"https://kyverno-svc.kyverno.svc:443/validate?timeout=10s": '
        'no endpoints available for service "kyverno-svc"'
    )
    for app in cluster.apps:
        app.refused = refusal if app.kind != "Node" else ""
    yield from arrive(cluster, cluster.machines[-1], Stage.LINKED)
    yield from stuck(11)


@scenario(
    "kubelet-rbac-missing", "The new API server is forbidden to reach kubelets, so etcd checks fail", VKS
)
def kubelet_rbac_missing(cluster: Cluster) -> Script:
    yield from new_control_plane_machine(cluster, Stage.READY)
    refusal = (
        "Forbidden (user=kube-apiserver-kubelet-client, verb=create, resource=nodes, subresource(s)=[proxy])"
    )
    cluster.etcd_error = ETCD_TIMEOUT
    cluster.etcd_dial_error = f"error upgrading connection: unable to upgrade connection: {refusal}"
    cluster.kubelet_refusal = refusal.replace("create", "get")
    yield from stuck(13)
