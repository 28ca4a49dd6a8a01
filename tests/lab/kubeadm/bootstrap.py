"""The cloud-config of a control plane node, in the shape that Cluster API's kubeadm provider gives it."""

import json

from tests.lab.kubeadm.fetch import ETCD_TAG, REPOSITORY

USER = "capv"
PKI = "/etc/kubernetes/pki"
SHARED_FILES = (
    *(f"{name}.{end}" for name in ("ca", "front-proxy-ca", "etcd/ca") for end in ("crt", "key")),
    *("sa.key", "sa.pub"),
)
CONFIG = "/run/kubeadm/kubeadm.yaml"
_API = {"apiVersion": "kubeadm.k8s.io/v1beta4"}
_KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "cgroupDriver": "cgroupfs",
    "cgroupsPerQOS": False,
    # An empty list is lost on its way through kubeadm.
    "enforceNodeAllocatable": ["none"],
    "oomScoreAdj": 0,
    "featureGates": {"KubeletInUserNamespace": True},
    "failSwapOn": False,
    # The disk and the memory that a node sees are the host's.
    "evictionHard": {"memory.available": "0%", "nodefs.available": "0%", "imagefs.available": "0%"},
    "imageGCHighThresholdPercent": 100,
}


def feature_gates(version: str) -> dict[str, bool]:
    """1.31 is left at kubeadm's default, the older order of joining. Cluster API would turn this on."""
    return {"ControlPlaneKubeletLocalMode": False} if version.startswith("v1.31.") else {}


def first_node(name: str, version: str, endpoint: str, token: str, public_key: str) -> dict:
    init = _API | _common(name) | {"kind": "InitConfiguration", "bootstrapTokens": [{"token": token}]}
    cluster = _API | {
        "kind": "ClusterConfiguration",
        "clusterName": "shop",
        "kubernetesVersion": version,
        "controlPlaneEndpoint": f"{endpoint}:6443",
        "imageRepository": REPOSITORY,
        "featureGates": feature_gates(version),
        "networking": {"serviceSubnet": "203.0.113.0/24"},
        "etcd": {"local": {"imageTag": ETCD_TAG}},
    }
    commands = [
        f"ip address add {endpoint}/32 dev eth0",
        f"kubeadm init --config {CONFIG} --skip-phases addon",
    ]
    return _cloud_config(
        public_key, {CONFIG: "\n---\n".join(map(json.dumps, (init, cluster, _KUBELET)))}, commands
    )


def joiner(
    name: str, endpoint: str, token: str, public_key: str, pki: dict[str, str], timeouts: dict[str, str]
) -> dict:
    found_by = {"apiServerEndpoint": f"{endpoint}:6443", "token": token, "unsafeSkipCAVerification": True}
    join = _API | _common(name) | {"kind": "JoinConfiguration", "controlPlane": {}, "timeouts": timeouts}
    files = {f"{PKI}/{file}": text for file, text in pki.items()}
    files[CONFIG] = json.dumps(join | {"discovery": {"bootstrapToken": found_by}})
    return _cloud_config(public_key, files, [f"kubeadm join --config {CONFIG}"])


def _common(name: str) -> dict:
    return {
        "patches": {"directory": "/etc/kubeadm-patches"},
        "nodeRegistration": {
            "name": name,
            "imagePullPolicy": "Never",
            "ignorePreflightErrors": ["SystemVerification", "FileContent--proc-sys-net-ipv4-ip_forward"],
            "kubeletExtraArgs": [{"name": "provider-id", "value": f"vsphere://{name}"}],
        },
    }


def _cloud_config(public_key: str, files: dict[str, str], commands: list[str]) -> dict:
    user = {"name": USER, "sudo": "ALL=(ALL) NOPASSWD:ALL", "shell": "/bin/bash"}
    return {
        "users": [user | {"ssh_authorized_keys": [public_key]}],
        "write_files": [
            {"path": path, "content": text, "permissions": "0600"} for path, text in files.items()
        ],
        "runcmd": commands,
    }
