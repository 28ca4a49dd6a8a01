"""The Secrets that lead to a workload cluster and its nodes."""

import json

from simulator.objects import meta
from simulator.pki import Authority, encoded, kubeconfig
from simulator.world.cluster import Cluster
from simulator.world.parts import Object


def secrets(cluster: Cluster, authority: Authority, ssh_key: bytes) -> list[Object]:
    """A real TKGm has no SSH Secret, and its operator brings the key. Here that would take a file."""
    login = authority.issue("kubernetes-admin", groups=["system:masters"])
    server = f"https://{cluster.endpoint}:6443"
    config = kubeconfig(server, authority, login, cluster=cluster.name, user=f"{cluster.name}-admin")
    return [
        _secret(cluster, "kubeconfig", "cluster.x-k8s.io/secret", "value", json.dumps(config)),
        _secret(cluster, "ssh", "kubernetes.io/ssh-auth", "ssh-privatekey", ssh_key.decode()),
    ]


def _secret(cluster: Cluster, suffix: str, kind: str, key: str, value: str) -> Object:
    labels, name = {meta.CLUSTER_NAME: cluster.name}, f"{cluster.name}-{suffix}"
    head = meta.resource(cluster, "v1", "Secret", cluster.namespace, name, labels=labels)
    return head | {"type": kind, "data": {key: encoded(value)}}
