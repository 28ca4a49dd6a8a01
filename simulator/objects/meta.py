"""What the objects share, and where v1beta1 and v1beta2 put it."""

from collections.abc import Mapping
from datetime import datetime

from simulator.world.cluster import Cluster
from simulator.world.parts import Condition, Object, Release

CAPI = "cluster.x-k8s.io"
TANZU = "run.tanzu.vmware.com"
CLUSTER_NAME = f"{CAPI}/cluster-name"


def resource(
    cluster: Cluster,
    api_version: str,
    kind: str,
    namespace: str,
    name: str,
    created: datetime | None = None,
    **metadata: object,
) -> Object:
    """Empty metadata is left out."""
    fields = {
        "name": name,
        "namespace": namespace,
        "uid": cluster.uid(kind, name),
        "creationTimestamp": cluster.stamp(created or cluster.created),
        **metadata,
    }
    return {"apiVersion": api_version, "kind": kind, "metadata": {k: v for k, v in fields.items() if v}}


def managed(
    cluster: Cluster,
    kind: str,
    name: str,
    created: datetime | None = None,
    labels: Mapping[str, str] | None = None,
    **metadata: object,
) -> Object:
    """An object of Cluster API or its provider that belongs to the cluster."""
    labels = {CLUSTER_NAME: cluster.name, **(labels or {})}
    return resource(
        cluster, api_of(cluster, kind), kind, cluster.namespace, name, created, labels=labels, **metadata
    )


def api_of(cluster: Cluster, kind: str) -> str:
    if kind.startswith(cluster.provider):
        prefix = "vmware.infrastructure." if cluster.on_supervisor else "infrastructure."
    elif kind.startswith("Kubeadm"):
        prefix = "controlplane." if kind == "KubeadmControlPlane" else "bootstrap."
    else:
        prefix = ""
    return f"{prefix}{CAPI}/{cluster.plan.api}"


def is_v1beta2(cluster: Cluster) -> bool:
    return cluster.plan.api == "v1beta2"


def has_new_conditions(cluster: Cluster) -> bool:
    """TKGm's Cluster API is older than v1.9, which brought them."""
    return is_v1beta2(cluster) or cluster.on_supervisor


def reference(cluster: Cluster, kind: str, name: str) -> Object:
    if is_v1beta2(cluster):
        return {"apiGroup": api_of(cluster, kind).partition("/")[0], "kind": kind, "name": name}
    return {"apiVersion": api_of(cluster, kind), "kind": kind, "name": name, "namespace": cluster.namespace}


def owned_by(cluster: Cluster, kind: str, name: str, api_version: str = "") -> list[Object]:
    owner = {"apiVersion": api_version or api_of(cluster, kind), "kind": kind, "name": name}
    return [owner | {"uid": cluster.uid(kind, name), "controller": True, "blockOwnerDeletion": True}]


def condition(cluster: Cluster, value: Condition, since: datetime) -> Object:
    return {k: v for k, v in value._asdict().items() if v} | {"lastTransitionTime": cluster.stamp(since)}


def status(cluster: Cluster, kind: str, name: str, *, both: Object, new: Object, old: Object) -> Object:
    """Puts the fields and conditions of the `new` and the `old` style where the API version has them."""
    report = cluster.reports[kind, name]
    new_style = [
        {"message": ""} | condition(cluster, c, cluster.since((kind, name, "new"), c)) for c in report.new
    ]
    old_style = [condition(cluster, c, cluster.since((kind, name, "old"), c)) for c in report.old]
    new, old = new | {"conditions": new_style}, old | {"conditions": old_style}
    if is_v1beta2(cluster):
        return both | new | {"deprecated": {"v1beta1": old}}
    return both | old | ({"v1beta2": new} if has_new_conditions(cluster) else {})


def release_version(cluster: Cluster, release: Release) -> str:
    return f"{release.version}-{'vkr.1' if cluster.on_supervisor else 'tkg.2'}"


def release_name(cluster: Cluster, release: Release) -> str:
    return release_version(cluster, release).replace("+", "---")
