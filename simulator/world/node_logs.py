"""What a node writes to its logs as it joins. <ts> stands for the line's own time."""

import json
from collections.abc import Iterator

from diagnosis.model.logs import Stream
from simulator.world.cluster import Cluster
from simulator.world.parts import Machine, Stage

NO_NETWORK = (
    "NetworkReady=false reason:NetworkPluginNotReady "
    "message:Network plugin returns error: cni plugin not initialized"
)
NOT_IN_SYNC = "etcdserver: can only promote a learner member which is in sync with leader"
_FINISHED = "Cloud-init v. 24.3.1 finished at <date>. Datasource DataSourceVMware [seed=guestinfo]."
_STARTED = {Stage.NETWORKED: ("kube-proxy", "antrea-agent"), Stage.MEMBER: ("etcd", "kube-apiserver")}


def write(cluster: Cluster, machine: Machine, stage: Stage) -> None:
    cluster.log(machine, *_cloud_init(cluster, machine, stage))
    cluster.log(machine, *_kubelet(machine, stage), stream=Stream.KUBELET)
    cluster.log(machine, *_containerd(cluster, machine, stage), stream=Stream.CONTAINERD)


def etcd_retry(target: str, error: str) -> str:
    line = {
        "level": "warn",
        "ts": "<ts>",
        "logger": "etcd-client",
        "caller": "v3@v3.5.21/retry_interceptor.go:63",
        "msg": "retrying of unary invoker failed",
        "target": f"etcd-endpoints://0xc0004e2380/{target}",
        "attempt": 0,
        "error": f"rpc error: {error}",
    }
    return json.dumps(line, separators=(",", ":"))


def promotion_retry(cluster: Cluster) -> str:
    peer = next(iter(cluster.members), cluster.machines[0]).address
    return etcd_retry(f"{peer}:2379", f"code = FailedPrecondition desc = {NOT_IN_SYNC}")


def _cloud_init(cluster: Cluster, machine: Machine, stage: Stage) -> Iterator[str]:
    control_plane, local = machine.is_control_plane, machine.local_kubelet
    if stage is Stage.BOOTED:
        yield "Cloud-init v. 24.3.1 running 'init' at <date>. Up 9.41 seconds."
        yield "ci-info: | Device |  Up  |   Address    |      Mask     | Scope  |"
        yield f"ci-info: |  eth0  | True | {machine.address:^12} | 255.255.255.0 | global |"
        yield "Cloud-init v. 24.3.1 running 'modules:final' at <date>. Up 14.02 seconds."
        yield "[preflight] Running pre-flight checks"
        yield "[preflight] Reading configuration from the cluster..."
        if control_plane:
            yield "[check-etcd] Checking that the etcd cluster is healthy"
    if stage is (Stage.MEMBER if local else Stage.REGISTERED):
        yield '[kubelet-start] Writing kubelet configuration to file "/var/lib/kubelet/config.yaml"'
        yield "[kubelet-start] Starting the kubelet"
    if stage is Stage.REGISTERED:
        yield "[kubelet-check] The kubelet is healthy after 1.002s"
        yield "[kubelet-start] Waiting for the kubelet to perform the TLS Bootstrap"
        if not control_plane:
            yield "This node has joined the cluster:"
            yield _FINISHED
    if control_plane and stage is (Stage.MEMBER if local else Stage.NETWORKED):
        yield f"[etcd] Adding etcd member as learner: https://{machine.address}:2380"
        yield "[etcd] Announced new etcd member joining to the existing etcd cluster"
        yield '[etcd] Creating static Pod manifest for "etcd"'
        yield "[etcd] Promoting a learner as a voting member"
        # A join that succeeds writes this too, as kubeadm polls the promotion.
        yield promotion_retry(cluster)
    if stage is Stage.MEMBER and not machine.learner:
        yield "[etcd] Waiting for the new etcd member to join the cluster. This can take up to 40s"
    if control_plane and stage is Stage.READY:
        yield f"[mark-control-plane] Marking the node {machine.name} as control-plane by adding the labels"
        yield "This node has joined the cluster and a new control plane instance was created:"
        yield _FINISHED


def _kubelet(machine: Machine, stage: Stage) -> Iterator[str]:
    node = f'node="{machine.name}"'
    if stage is Stage.REGISTERED:
        yield f'I<klog> server.go:486] "Kubelet version" kubeletVersion="{machine.release.version}"'
        yield f'I<klog> kubelet_node_status.go:72] "Attempting to register node" {node}'
        yield f'I<klog> kubelet_node_status.go:75] "Successfully registered node" {node}'
        yield f'E<klog> kubelet.go:2902] "Container runtime network not ready" networkReady="{NO_NETWORK}"'
    elif stage is Stage.NETWORKED:
        yield 'I<klog> kubelet_node_status.go:488] "Fast updating node status as it just became ready"'
    elif stage is Stage.DRAINING:
        yield f'I<klog> nodestatus.go:679] "Recording event" {node} event="NodeNotSchedulable"'


def _containerd(cluster: Cluster, machine: Machine, stage: Stage) -> Iterator[str]:
    info = 'time="<ts>" level=info msg='
    if stage is Stage.BOOTED:
        yield f'{info}"starting containerd"'
        yield f'{info}"containerd successfully booted in 0.084213s"'
    for name in _STARTED.get(stage, ()):
        yield f'{info}"StartContainer for \\"{cluster.digest(machine.name, name, 0)}\\" returns successfully"'
