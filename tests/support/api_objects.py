"""The smallest objects that a real server takes."""

from tests.lab.client import Object

CAPI = "cluster.x-k8s.io/v1beta1"


def cluster(name: str = "shop", namespace="team-a", endpoint=None, labels=None) -> Object:
    spec = {"controlPlaneEndpoint": {"host": endpoint[0], "port": endpoint[1]}} if endpoint else {}
    metadata = {"name": name, "namespace": namespace, "labels": labels or {}}
    return {"apiVersion": CAPI, "kind": "Cluster", "metadata": metadata, "spec": spec}


def machine(name: str, cluster="shop", namespace="team-a", address="", phase="Running") -> Object:
    """With an address, it is a control plane Machine."""
    labels = {"cluster.x-k8s.io/cluster-name": cluster}
    status = {"phase": phase, "nodeRef": {"name": name}}
    if address:
        labels["cluster.x-k8s.io/control-plane"] = ""
        status["addresses"] = [{"type": "InternalIP", "address": address}]
    return {
        "apiVersion": CAPI,
        "kind": "Machine",
        "metadata": {"name": name, "namespace": namespace, "labels": labels},
        "spec": {"clusterName": cluster, "bootstrap": {}, "infrastructureRef": {}, "version": "v1.31.9"},
        "status": status,
    }


def node(name: str) -> Object:
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}}


def pod(name: str, namespace="default", node="", labels=None) -> Object:
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": namespace, "labels": labels or {}},
        "spec": {"nodeName": node, "containers": [{"name": "manager", "image": "example.invalid/app"}]},
    }
