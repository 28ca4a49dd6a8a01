"""The Secrets that lead to a workload cluster and its nodes."""

import json

from simulator.objects.meta import CLUSTER_NAME, resource
from simulator.pki import Authority, encoded, kubeconfig
from simulator.world.cluster import Cluster
from simulator.world.parts import Object


def secrets(cluster: Cluster, authority: Authority, ssh_key: bytes) -> list[Object]:
    """A real TKGm has no SSH Secret, and its operator brings the key. Here that would take a file."""
    server, user = f"https://{cluster.endpoint}:6443", f"{cluster.name}-admin"
    login = authority.issue("kubernetes-admin", groups=["system:masters"])
    config = kubeconfig(server, authority, login, cluster=cluster.name, user=user)
    return [
        _secret(cluster, "kubeconfig", "cluster.x-k8s.io/secret", {"value": encoded(json.dumps(config))}),
        _secret(cluster, "ssh", "kubernetes.io/ssh-auth", {"ssh-privatekey": encoded(ssh_key.decode())}),
    ]


def _secret(cluster: Cluster, suffix: str, kind: str, data: Object) -> Object:
    labels = {CLUSTER_NAME: cluster.name}
    return resource(cluster, "Secret", f"{cluster.name}-{suffix}", labels=labels, type=kind, data=data)
