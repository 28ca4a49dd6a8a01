"""What the objects share, and where v1beta1 and v1beta2 put it."""

from datetime import datetime
from typing import Any

from simulator.world.cluster import Cluster
from simulator.world.conditions import Condition
from simulator.world.kinds import CAPI
from simulator.world.parts import Object

CLUSTER_NAME = f"{CAPI}/cluster-name"
_METADATA = ("labels", "annotations", "finalizers", "deletionTimestamp", "deletionGracePeriodSeconds")
# The kinds of Cluster API that clusters share, and that so have no cluster's name as a label.
_SHARED = ("ClusterClass", "InClusterIPPool")
# What v1beta2 has under status.initialization, and v1beta1's name for it.
_INITIALIZATION = {
    "bootstrapDataSecretCreated": "bootstrapReady",
    "infrastructureProvisioned": "infrastructureReady",
    "controlPlaneInitialized": "controlPlaneReady",
    "dataSecretCreated": "ready",
    "provisioned": "ready",
}


def resource(
    cluster: Cluster, kind: str, name: str, created: datetime | None = None, **fields: Any
) -> Object:
    """The fields are its `namespace`, `owner`, further metadata, and the rest, such as its `spec`.

    They may hold times and Conditions. One that is None is left out, and so is empty metadata.
    """
    served, created, owner = cluster.kinds[kind], created or cluster.created, fields.pop("owner", None)
    metadata: Object = {
        "name": name,
        "namespace": served.namespaced and fields.pop("namespace", cluster.namespace),
        "uid": cluster.uid(kind, name),
        "creationTimestamp": created,
        "ownerReferences": owner
        and [typed(cluster, *owner) | {"uid": cluster.uid(*owner), "controller": True}],
        **{key: fields.pop(key, None) for key in _METADATA},
    }
    if served.group.endswith(CAPI) and kind not in _SHARED:
        metadata["labels"] = {CLUSTER_NAME: cluster.name, **(metadata["labels"] or {})}
    if "status" in fields:
        fields["status"] = _status(cluster, fields["status"], cluster.conditions.get((kind, name)))

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(inner) for key, inner in value.items() if inner is not None}
        if isinstance(value, list):
            return [plain(inner) for inner in value]
        if isinstance(value, Condition):
            return _condition(value) | {"lastTransitionTime": cluster.stamp(value.since or created)}
        return cluster.stamp(value) if isinstance(value, datetime) else value

    return {"apiVersion": served.api_version, "kind": kind, **plain({"metadata": filled(metadata), **fields})}


def filled(fields: Object) -> Object:
    return {key: value for key, value in fields.items() if value}


def reference(cluster: Cluster, kind: str, name: str) -> Object:
    # A machine template is served only where a scenario reads it. It has the API version of its machines.
    served = cluster.kinds[kind.removesuffix("Template")]
    if cluster.is_v1beta2:
        return {"apiGroup": served.group, "kind": kind, "name": name}
    return {"apiVersion": served.api_version, "kind": kind, "name": name, "namespace": cluster.namespace}


def typed(cluster: Cluster, kind: str, name: str) -> Object:
    return {"apiVersion": cluster.kinds[kind].api_version, "kind": kind, "name": name}


def _status(cluster: Cluster, given: Object, observed: list[Condition] | None) -> Object:
    """Adds the observed conditions, and moves each part to where the API version has it."""
    conditions = given.get("conditions", observed)
    status: Object = given | {"conditions": conditions}
    if not cluster.is_v1beta2:
        status |= {_INITIALIZATION[step]: done for step, done in status.pop("initialization", {}).items()}
    new = [condition for condition in conditions or () if not condition.is_old]
    old = [condition for condition in conditions or () if condition.is_old]
    if not (new and old):
        return status
    if cluster.is_v1beta2:
        return status | {"conditions": new, "deprecated": {"v1beta1": {"conditions": old}}}
    # TKGm's Cluster API is older than v1.9, which brought the new style.
    return status | {"conditions": old, "v1beta2": {"conditions": new} if cluster.on_supervisor else None}


def _condition(value: Condition) -> Object:
    """The new style requires a message, even an empty one."""
    fields = filled({key: getattr(value, key) for key in ("type", "status", "reason", "message", "severity")})
    return fields if value.is_old else fields | {"message": value.message}
