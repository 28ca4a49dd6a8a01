"""What a node writes to its logs as it joins. <ts> stands for the line's own time."""

import json

from diagnosis.model.logs import Stream
from simulator.world.cluster import Cluster
from simulator.world.parts import Machine, Stage

NO_NETWORK = (
    "NetworkReady=false reason:NetworkPluginNotReady "
    "message:Network plugin returns error: cni plugin not initialized"
)
NOT_IN_SYNC = "etcdserver: can only promote a learner member which is in sync with leader"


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


def _cloud_init(cluster: Cluster, machine: Machine, stage: Stage) -> list[str]:
    match stage:
        case Stage.BOOTED:
            return [
                "Cloud-init v. 24.3.1 running 'init' at <date>. Up 9.41 seconds.",
                "ci-info: | Device |  Up  |   Address    |      Mask     | Scope  |",
                f"ci-info: |  eth0  | True | {machine.address:^12} | 255.255.255.0 | global |",
                "Cloud-init v. 24.3.1 running 'modules:final' at <date>. Up 14.02 seconds.",
                "[preflight] Running pre-flight checks",
                "[preflight] Reading configuration from the cluster...",
                *["[check-etcd] Checking that the etcd cluster is healthy"] * machine.is_control_plane,
            ]
        case Stage.MEMBER if machine.local_kubelet:
            return [*_KUBELET_START, *_etcd_join(cluster, machine), *[_ETCD_WAIT] * (not machine.learner)]
        case Stage.REGISTERED if machine.local_kubelet:
            return list(_KUBELET_WAIT)
        case Stage.REGISTERED:
            joined = [] if machine.is_control_plane else ["This node has joined the cluster:", _FINISHED]
            return [*_KUBELET_START, *_KUBELET_WAIT, *joined]
        case Stage.NETWORKED if machine.is_control_plane and not machine.local_kubelet:
            return _etcd_join(cluster, machine)
        case Stage.MEMBER:
            return [_ETCD_WAIT]
        case Stage.READY if machine.is_control_plane:
            return [
                f"[mark-control-plane] Marking the node {machine.name} as control-plane by adding the labels",
                "This node has joined the cluster and a new control plane instance was created:",
                _FINISHED,
            ]
    return []


def _etcd_join(cluster: Cluster, machine: Machine) -> list[str]:
    return [
        f"[etcd] Adding etcd member as learner: https://{machine.address}:2380",
        "[etcd] Announced new etcd member joining to the existing etcd cluster",
        '[etcd] Creating static Pod manifest for "etcd"',
        "[etcd] Promoting a learner as a voting member",
        # A join that succeeds writes this too, as kubeadm polls the promotion.
        promotion_retry(cluster),
    ]


_KUBELET_START = (
    '[kubelet-start] Writing kubelet configuration to file "/var/lib/kubelet/config.yaml"',
    "[kubelet-start] Starting the kubelet",
)
_KUBELET_WAIT = (
    "[kubelet-check] The kubelet is healthy after 1.002s",
    "[kubelet-start] Waiting for the kubelet to perform the TLS Bootstrap",
)
_ETCD_WAIT = "[etcd] Waiting for the new etcd member to join the cluster. This can take up to 40s"
_FINISHED = "Cloud-init v. 24.3.1 finished at <date>. Datasource DataSourceVMware [seed=guestinfo]."


def _kubelet(machine: Machine, stage: Stage) -> list[str]:
    node = f'node="{machine.name}"'
    match stage:
        case Stage.REGISTERED:
            return [
                f'I<klog> server.go:486] "Kubelet version" kubeletVersion="{machine.release.version}"',
                f'I<klog> kubelet_node_status.go:72] "Attempting to register node" {node}',
                f'I<klog> kubelet_node_status.go:75] "Successfully registered node" {node}',
                f'E<klog> kubelet.go:2902] "Container runtime network not ready" networkReady="{NO_NETWORK}"',
            ]
        case Stage.NETWORKED:
            return ['I<klog> kubelet_node_status.go:488] "Fast updating node status as it just became ready"']
        case Stage.DRAINING:
            return [f'I<klog> nodestatus.go:679] "Recording event" {node} event="NodeNotSchedulable"']
    return []


def _containerd(cluster: Cluster, machine: Machine, stage: Stage) -> list[str]:
    messages = {
        Stage.BOOTED: ["starting containerd", "containerd successfully booted in 0.084213s"],
        Stage.NETWORKED: [_started(cluster, machine, name) for name in ("kube-proxy", "antrea-agent")],
        Stage.MEMBER: [_started(cluster, machine, name) for name in ("etcd", "kube-apiserver")],
    }
    return [f'time="<ts>" level=info msg="{message}"' for message in messages.get(stage, [])]


def _started(cluster: Cluster, machine: Machine, container: str) -> str:
    return f'StartContainer for \\"{cluster.digest(machine.name, container, 0)}\\" returns successfully'
