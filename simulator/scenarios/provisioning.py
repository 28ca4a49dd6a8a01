"""A new Machine that cannot be provisioned."""

from dataclasses import replace
from functools import partial

from simulator.objects import ipam
from simulator.objects.machines import usual_image
from simulator.objects.workload import webhook_configuration
from simulator.scenarios.common import (
    crash,
    log_pod_failure,
    new_control_plane_machine,
    new_worker,
    stuck,
    successor,
)
from simulator.scenarios.registry import TKGM, VKS, scenario
from simulator.world.admission import WEBHOOKS, spares_namespace
from simulator.world.cluster import Cluster
from simulator.world.node_logs import NOT_IN_SYNC, promotion_retry
from simulator.world.parts import Flavour, Machine, Object, Plan, Release, Stage, Why
from simulator.world.rollout import Script, Until, arrive, leave, minutes, start_upgrade, surge
from simulator.world.scheduler import application

WITHOUT_CLASS = replace(TKGM, has_class=False)
PLAIN_1_30 = Release("v1.30.13", "3.9", "3.5.15-0")
PLAIN_1_31 = Release("v1.31.9", "3.10", "3.5.21-0")
RACKS = Plan(flavour=Flavour.RACK, api="v1beta2", release=PLAIN_1_30, target=PLAIN_1_31)


@scenario(TKGM)
def infrastructure_not_ready(cluster: Cluster) -> Script:
    """The new version's VM template was never imported into vCenter."""
    machine = yield from new_control_plane_machine(cluster, Stage.CLONING)
    while True:
        yield from _fail_to_clone(machine)
        machine = yield from successor(cluster, machine, Stage.CLONING)


def _fail_to_clone(machine: Machine) -> Script:
    template = machine.image or usual_image(machine.pool, machine.release)
    error = f"unable to find template by name \"{template}\": vm '{template}' not found"
    machine.vm_error = Why("CloningFailed", error)
    yield minutes(17)


@scenario(WITHOUT_CLASS, of="infrastructure-not-ready")
def template_not_found(cluster: Cluster) -> Script:
    """A VSphereMachineTemplate says photon-4, and vCenter's template is photon-5."""
    plane = cluster.control_plane
    imported = usual_image(plane, cluster.plan.target)

    def read(kind: str) -> dict[str, Object]:
        found = cluster.read_management(kind, cluster.namespace)
        return {each["metadata"]["name"]: each["spec"] for each in found}

    def named_image() -> str:
        spec = read(plane.kind)[plane.name]["machineTemplate"]
        template = read("VSphereMachineTemplate").get(spec.get("spec", spec)["infrastructureRef"]["name"])
        return str(template["template"]["spec"]["template"]) if template else ""

    yield from start_upgrade(cluster)
    plane.image = f"/dc0/vm/{imported.replace('photon-5', 'photon-4')}"
    while plane.image not in (imported, f"/dc0/vm/{imported}"):
        machine = yield from surge(cluster, plane, Stage.CLONING)
        yield from _fail_to_clone(machine)
        yield Until(partial(getattr, machine, "deletion_asked"))
        machine.vm_error = None
        yield from leave(cluster, machine)
        yield Until(named_image)
        plane.image = named_image()


@scenario(WITHOUT_CLASS, of="infrastructure-not-ready")
def address_pool_exhausted(cluster: Cluster) -> Script:
    """The nodes' InClusterIPPool has no spare address for a new Machine."""
    used, in_use = len(cluster.machines), f"{cluster.machines[0].address}-{cluster.machines[-1].address}"

    def total() -> int:
        pools = cluster.read_management(ipam.POOL, cluster.namespace)
        return sum(ipam.size(pool["spec"].get("addresses", [])) for pool in pools)

    machine = yield from new_control_plane_machine(cluster, Stage.CLONING)
    machine.vm_error = Why("WaitingForIPAddress", "1/1 claims being processed")
    cluster.management_extras = lambda: [
        ipam.pool(cluster, in_use, used, used),
        *ipam.waiting_for_address(cluster, machine),
    ]
    yield minutes(17)
    yield Until(lambda: total() > used)
    machine.vm_error = None
    cluster.management_extras = lambda: [ipam.pool(cluster, in_use, total(), len(cluster.machines))]


@scenario(RACKS, of="infrastructure-not-ready")
def unknown_provider(cluster: Cluster) -> Script:
    """A provider that stallwatch has never seen cannot power a server, three objects below the Machine."""
    worker = yield from new_worker(cluster, Stage.CLONING)
    while True:
        worker.vm_error = Why("BudgetExceeded", "rack 7 has no power budget left")
        yield minutes(17)
        worker = yield from successor(cluster, worker, Stage.CLONING)


@scenario(VKS)
def bootstrap_not_ready(cluster: Cluster) -> Script:
    """The bootstrap configuration takes a file from a Secret that was deleted."""
    error = f"failed to resolve file source: secret not found: {cluster.namespace}/registry-ca"
    worker = yield from new_worker(cluster, Stage.CLONING)
    while True:
        worker.bootstrap_error = Why("DataSecretGenerationFailed", error)
        yield minutes(14)
        worker = yield from successor(cluster, worker, Stage.CLONING)


@scenario()
def node_never_joined(cluster: Cluster) -> Script:
    """A new worker boots so late that its bootstrap token has expired."""
    cluster.workers[0].startup_timeout = minutes(120)
    worker = yield from new_worker(cluster, Stage.BOOTED)
    error = 'could not find a JWS signature in the cluster-info ConfigMap for token ID "7k2m4q"'
    for _ in range(2):
        cluster.log(worker, f"I<klog> token.go:250] [discovery] Retrying due to error: {error}")
        yield minutes(2.5)
    cluster.log(
        worker, f"error execution phase preflight: couldn't validate the identity of the API Server: {error}"
    )
    yield minutes(12)
    # The next Machine gets a token of its own.
    yield from successor(cluster, worker, Stage.READY)


@scenario(VKS, of="node-never-joined")
def broken_image(cluster: Cluster) -> Script:
    """The new workers' image fails kubeadm's checks, so replacing the Machine does not help."""
    check = "FileContent--proc-sys-net-ipv4-ip_forward"
    cluster.workers[0].startup_timeout = minutes(120)
    worker = yield from new_worker(cluster, Stage.BOOTED)
    while True:
        cluster.log(worker, "error execution phase preflight: [preflight] Some fatal errors occurred:")
        cluster.log(worker, f"\t[ERROR {check}]: /proc/sys/net/ipv4/ip_forward contents are not set to 1")
        yield minutes(16)
        worker = yield from successor(cluster, worker, Stage.BOOTED)


@scenario(VKS, of="etcd-join-timeout")
def etcd_peer_port_closed(cluster: Cluster) -> Script:
    """A firewall drops etcd's peer port for one new control plane Machine, which gets a learner and no Node."""
    joiner = yield from new_control_plane_machine(cluster, Stage.BOOTED)
    peer = cluster.machines[0].address
    joiner.learner = joiner.peer_port_closed = True
    yield from arrive(cluster, joiner, Stage.MEMBER)
    yield minutes(2)
    fatal = (
        f"error execution phase etcd-join: error creating local etcd static pod manifest file: {NOT_IN_SYNC}"
    )
    cluster.log(joiner, *[promotion_retry(cluster)] * 5, fatal)
    last_words = {
        "etcd": f'{{"level":"fatal","msg":"discovery failed","error":"dial tcp {peer}:2380: i/o timeout"}}',
        "kube-apiserver": "Error creating leases: error creating storage factory: context deadline exceeded",
    }
    for name, words in last_words.items():
        pod = cluster.pod(name, joiner)
        pod.waiting, pod.restarts, pod.last_words = Why("CrashLoopBackOff"), 6, words
    yield minutes(13)
    yield from successor(cluster, joiner, Stage.READY)


@scenario(TKGM)
def provider_id_missing(cluster: Cluster) -> Script:
    """The cloud provider is down, so a new Node is never matched to its Machine."""
    worker = yield from new_worker(cluster, Stage.REGISTERED)
    crash(cluster, next(pod for pod in cluster.pods if pod.app.name == "vsphere-cloud-controller-manager"))
    yield minutes(0.5)
    worker.reached[Stage.NETWORKED] = cluster.now
    yield from stuck(16)


@scenario(TKGM)
def cni_not_ready(cluster: Cluster) -> Script:
    """A new worker does not trust the registry, and cannot pull the CNI."""
    worker = yield from new_worker(cluster, Stage.LINKED)
    agent = cluster.pod("antrea-agent", worker)
    agent.waiting = Why("ImagePullBackOff", f'Back-off pulling image "{agent.app.image}"')
    error = "tls: failed to verify certificate: x509: certificate signed by unknown authority"
    failed = Why("Failed", f'Failed to pull image "{agent.app.image}": failed to resolve reference: {error}')
    cluster.event("Pod", agent.name, failed, warning=True, namespace="kube-system")
    log_pod_failure(cluster, worker, agent.app.name, agent.waiting)
    yield from stuck(11)


@scenario()
def webhook_blocks_pods(cluster: Cluster) -> Script:
    """A webhook with no backend blocks the CNI pod on a new worker."""
    backend, webhook = application("Deployment", "kyverno", "kyverno-svc"), "validate.kyverno.svc-fail"
    cluster.apps.append(backend)
    name = "kyverno-resource-validating-webhook-cfg"
    cluster.extras.append(webhook_configuration(cluster, name, webhook, backend, "CREATE", "pods"))
    worker = yield from new_worker(cluster, Stage.BOOTED)
    crashing = next(pod for pod in cluster.pods if pod.app is backend)
    crash(cluster, crashing)
    refusal = (
        f'Internal error occurred: failed calling webhook "{webhook}": failed to call webhook: Post '
        '"https://kyverno-svc.kyverno.svc:443/validate?timeout=10s": '
        'no endpoints available for service "kyverno-svc"'
    )
    for app in cluster.apps:
        app.refused = refusal if app.kind != "Node" else ""
    yield from arrive(cluster, worker, Stage.LINKED)
    yield minutes(11)
    yield Until(lambda: spares_namespace(cluster.read_workload(WEBHOOKS), "kube-system"))
    for app in cluster.apps:
        app.refused = "" if app.namespace == "kube-system" else app.refused
    yield from arrive(cluster, worker)
    # The backend starts again on the new node.
    cluster.pods.remove(crashing)
    for app in cluster.apps:
        app.refused = ""


@scenario(VKS)
def kubelet_rbac_missing(cluster: Cluster) -> Script:
    """The new API server is forbidden to reach kubelets, so etcd checks fail."""
    yield from new_control_plane_machine(cluster, Stage.READY)
    refusal = (
        "Forbidden (user=kube-apiserver-kubelet-client, verb=create, resource=nodes, subresource(s)=[proxy])"
    )
    cluster.etcd_dial_error = f"error upgrading connection: unable to upgrade connection: {refusal}"
    cluster.kubelet_refusal = refusal.replace("create", "get")
    yield from stuck(13)
