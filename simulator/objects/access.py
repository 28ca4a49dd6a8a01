"""The Secrets that lead to a workload cluster and its nodes."""

import json

from simulator.objects.meta import managed
from simulator.pki import Authority, encoded, kubeconfig
from simulator.world.cluster import Cluster
from simulator.world.parts import Object


def secrets(cluster: Cluster, authority: Authority, ssh_key: bytes) -> list[Object]:
    """A real TKGm has no SSH Secret, and its operator brings the key. Here that would take a file."""
    name, login = cluster.name, authority.issue("kubernetes-admin", groups=["system:masters"])
    config = kubeconfig(
        f"https://{cluster.endpoint}:6443", authority, login, cluster=name, user=f"{name}-admin"
    )
    api, ssh = {"value": encoded(json.dumps(config))}, {"ssh-privatekey": encoded(ssh_key.decode())}
    return [
        managed(cluster, "Secret", f"{name}-kubeconfig", type="cluster.x-k8s.io/secret", data=api),
        managed(cluster, "Secret", f"{name}-ssh", type="kubernetes.io/ssh-auth", data=ssh),
    ]
