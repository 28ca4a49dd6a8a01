"""What the objects share, and where v1beta1 and v1beta2 put it."""

from datetime import datetime
from typing import Any

from simulator.world.cluster import Cluster
from simulator.world.conditions import Condition
from simulator.world.kinds import CAPI
from simulator.world.parts import Object

CLUSTER_NAME = f"{CAPI}/cluster-name"
_METADATA = ("labels", "annotations", "finalizers", "deletionTimestamp", "deletionGracePeriodSeconds")
# What v1beta2 has under status.initialization, and v1beta1's name for it.
_INITIALIZATION = {
    "bootstrapDataSecretCreated": "bootstrapReady",
    "infrastructureProvisioned": "infrastructureReady",
    "controlPlaneInitialized": "controlPlaneReady",
    "dataSecretCreated": "ready",
    "provisioned": "ready",
}


def resource(
    cluster: Cluster,
    kind: str,
    name: str,
    created: datetime | None = None,
    /,
    *,
    namespace: str = "",
    owner: tuple[str, str] | None = None,
    **fields: Any,
) -> Object:
    """Fields may hold times and Conditions. One that is None is left out, and so is empty metadata."""
    served, created = cluster.kinds[kind], created or cluster.created
    metadata: Object = {
        "name": name,
        "namespace": served.namespaced and (namespace or cluster.namespace),
        "uid": cluster.uid(kind, name),
        "creationTimestamp": created,
        "ownerReferences": owner and [_owner_reference(cluster, *owner)],
        **{key: fields.pop(key, None) for key in _METADATA},
    }

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(inner) for key, inner in value.items() if inner is not None}
        if isinstance(value, list):
            return [plain(inner) for inner in value]
        if isinstance(value, Condition):
            return _condition(value) | {"lastTransitionTime": cluster.stamp(value.since or created)}
        return cluster.stamp(value) if isinstance(value, datetime) else value

    return dict(
        plain({"apiVersion": served.api_version, "kind": kind, "metadata": filled(metadata), **fields})
    )


def managed(
    cluster: Cluster, kind: str, name: str, created: datetime | None = None, /, **fields: Any
) -> Object:
    """One that is labelled with its cluster's name."""
    labels = {CLUSTER_NAME: cluster.name, **fields.pop("labels", {})}
    return resource(cluster, kind, name, created, labels=labels, **fields)


def filled(fields: Object) -> Object:
    return {key: value for key, value in fields.items() if value}


def has_new_conditions(cluster: Cluster) -> bool:
    """TKGm's Cluster API is older than v1.9, which brought them."""
    return cluster.is_v1beta2 or cluster.on_supervisor


def reference(cluster: Cluster, kind: str, name: str) -> Object:
    # A machine template is served only where a scenario reads it. It has the API version of its machines.
    served = cluster.kinds[kind.removesuffix("Template")]
    if cluster.is_v1beta2:
        return {"apiGroup": served.group, "kind": kind, "name": name}
    return {"apiVersion": served.api_version, "kind": kind, "name": name, "namespace": cluster.namespace}


def typed(cluster: Cluster, kind: str, name: str) -> Object:
    return {"apiVersion": cluster.kinds[kind].api_version, "kind": kind, "name": name}


def initialization(cluster: Cluster, **steps: bool) -> Object:
    if cluster.is_v1beta2:
        return {"initialization": steps}
    return {_INITIALIZATION[step]: done for step, done in steps.items()}


def status(cluster: Cluster, conditions: list[Condition], **fields: Any) -> Object:
    """Puts the conditions of each style where the API version has them."""
    new = {"conditions": [condition for condition in conditions if not condition.is_old]}
    old = {"conditions": [condition for condition in conditions if condition.is_old]}
    if cluster.is_v1beta2:
        return fields | new | {"deprecated": {"v1beta1": old}}
    return fields | old | {"v1beta2": new if has_new_conditions(cluster) else None}


def _owner_reference(cluster: Cluster, kind: str, name: str) -> Object:
    return typed(cluster, kind, name) | {"uid": cluster.uid(kind, name), "controller": True}


def _condition(value: Condition) -> Object:
    """The new style requires a message, even an empty one."""
    fields = filled({key: getattr(value, key) for key in ("type", "status", "reason", "message", "severity")})
    return fields if value.is_old else fields | {"message": value.message}
