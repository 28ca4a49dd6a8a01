"""Tells by its content which program wrote a log, or one line of it."""

import re
from collections import Counter
from collections.abc import Iterable

from diagnosis.model.logs import Stream

# The first that matches wins. A journal names the writer, which settles it.
_SIGNATURES = (
    (Stream.KUBELET, [r"^.{0,120}?\bkubelet(?:\[\d+\]: |: [IWEF]\d)"]),
    (Stream.CONTAINERD, [r"^.{0,120}?\bcontainerd(?:\[\d+\]: |: time=)"]),
    (Stream.CLOUD_INIT, [r"^.{0,120}?\bcloud-init\[\d+\]: "]),
    (
        Stream.CONTROLLER,
        [
            r'reconcileID"?[=:]|controller(?:Group|Kind)?"?[=:] ?"|controller-runtime',
            r'controllers?/[A-Za-z]+ "msg"=|"cluster"="',
            r'\b[kK]ubeadmControlPlane"?[=:] ?["{]',
            r'\b(?:Cluster|Machine|VSphereVM|VSphereMachine)"?(?:="[\w.-]+/|: ?\{)',
            r'"target": ?"[^"]*[/\[]etcd-(?!endpoints:)',
            r"Waiting for control plane to pass preflight checks",
        ],
    ),
    (
        Stream.CLOUD_INIT,
        [
            r"(?i:cloud-init v\.)|\bci-info: |\.py\[(?:DEBUG|INFO|WARNING|ERROR)\]",
            r"(?i:error execution phase|kubeadm (?:join|init|reset)\b)|This node has joined the cluster",
            r"(?i:(?:adding|removing) etcd member|promoting a learner)",
            r"^(?:\+\+\+|!!!) \[|(?i:fatal error, exiting|removing member from cluster status)",
            r"\[(?:preflight|certs|download-certs|kubeconfig|kubelet-start|kubelet-check|discovery)\] ",
            r"\[(?:control-plane|check-etcd|etcd|mark-control-plane|reset|init|wait-control-plane)\] ",
            r"\[ERROR [\w-]+\]: ",
        ],
    ),
    (
        Stream.KUBELET,
        [
            r"\s(?:kubelet(?:_\w+)?|pod_workers|kuberuntime_\w+|remote_runtime|remote_image)\.go:\d+\]",
            r"\s(?:eviction_manager|operation_generator|nestedpendingoperations|reconciler_common)\.go:",
            r"\bkubelet\.service\b|failed to run Kubelet|Unable to register node",
            r"Container runtime network not ready",
        ],
    ),
    (
        Stream.CONTAINERD,
        [
            r"\bio\.containerd\.|\bcontainerd\.service\b|starting containerd|containerd successfully booted",
            r'msg="(?:\w+PodSandbox|(?:Create|Start|Stop|Remove)Container|PullImage|ImageCreate|shim )',
            r"failed to execute portforward in network namespace",
        ],
    ),
    (
        Stream.CONTAINER,
        [
            r'"caller": ?"(?:etcdserver|etcdmain|rafthttp|embed|mvcc|membership|v3rpc|wal)/',
            r'"logger": ?"raft"| [IWEC] \| \w[\w/]*: ',
            r"\bkube-vip\b|plndr-cp-lock|(?i:gratuitous arp)",
            r"rejected by webhook|\s(?:dispatcher|leaderelection|secure_serving)\.go:\d+\]",
        ],
    ),
)
_COMPILED = tuple((stream, re.compile("|".join(signs))) for stream, signs in _SIGNATURES)
_FILE_NAMES = (
    (Stream.CLOUD_INIT, re.compile("cloud.?init|kubeadm(?!.control)")),
    (Stream.KUBELET, re.compile("kubelet")),
    (Stream.CONTAINERD, re.compile("containerd")),
    (Stream.CONTAINER, re.compile("etcd|kube-vip|kube-apiserver")),
    (Stream.CONTROLLER, re.compile(r"controller|\b(?:kcp|cap[ivw])\b")),
)
_HOST = re.compile(
    r"(?:[A-Z][a-z]{2} +\d\d? [\d:.]+|\d{4}-\d\d-\d\dT\S+) ([A-Za-z0-9][\w.-]*) [\w-]+\[\d+\]: "
)
_CERTIFIED = re.compile(r"serving cert is signed for DNS names \[([^\]]*)\]")


def stream_of_line(line: str) -> Stream | None:
    return next((stream for stream, signature in _COMPILED if signature.search(line, 0, 1500)), None)


def stream_of_sample(lines: Iterable[str]) -> Stream | None:
    votes = Counter(filter(None, map(stream_of_line, lines)))
    return max(votes, key=votes.__getitem__, default=None)


def stream_of_name(name: str) -> Stream | None:
    """Only for a file whose content shows that it is a log, but not whose."""
    return next((stream for stream, spelling in _FILE_NAMES if spelling.search(name.lower())), None)


def hosts_of(lines: Iterable[str]) -> set[str]:
    """The host names in a journal's prefixes, and in the certificates that kubeadm made."""
    found = (_HOST.match(line) or _CERTIFIED.search(line) for line in lines)
    return {host for match in found if match for host in match[1].split()}
