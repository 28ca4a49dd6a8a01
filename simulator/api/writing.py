"""Creating, changing and deleting, with preconditions and dry runs."""

import uuid
from typing import Any

from simulator.api.call import Call
from simulator.api.errors import Refusal
from simulator.api.patches import json_patch, merge_patch
from simulator.world.parts import Object

MODIFIED = "the object has been modified; please apply your changes to the latest version and try again"


def write(call: Call, body: Any) -> Object:
    dry_run, now = "dryRun" in call.request.query, f"{call.now:%Y-%m-%dT%H:%M:%SZ}"
    match call.request.method, bool(call.name), call.part:
        case "POST", False, "":
            new = _created(call, body, now)
        case "PATCH", True, "":
            new = _updated(call, body)
        case "PATCH", True, "scale":
            replicas = _patched(call, scale_of(call.find()), body)["spec"].get("replicas", 0)
            if not isinstance(replicas, int) or replicas < 0:
                raise Refusal(422, "spec.replicas: Invalid value: must be greater than or equal to 0")
            new = merge_patch(call.find(), {"spec": {"replicas": replicas}})
        case "DELETE", True, "":
            return _delete(call, body or {}, now, dry_run)
        case _:
            raise Refusal(405, "the server does not allow this method on the requested resource")
    stored = call.store.put(new, dry_run=dry_run)
    return scale_of(stored) if call.part else stored


def scale_of(obj: Object) -> Object:
    shown = ("name", "namespace", "uid", "resourceVersion", "creationTimestamp")
    # As in the real one, zero is left out.
    replicas = obj["spec"].get("replicas")
    return {
        "apiVersion": "autoscaling/v1",
        "kind": "Scale",
        "metadata": {key: obj["metadata"][key] for key in shown},
        "spec": {"replicas": replicas} if replicas else {},
        "status": {"replicas": obj.get("status", {}).get("replicas", 0)},
    }


def _created(call: Call, body: Object, now: str) -> Object:
    metadata = body["metadata"] | {"uid": str(uuid.uuid4()), "creationTimestamp": now}
    if call.store.find(call.kind, call.namespace, metadata["name"]):
        raise Refusal(409, f'{call.kind.plural} "{metadata["name"]}" already exists', "AlreadyExists")
    if call.namespace:
        metadata["namespace"] = call.namespace
    return body | {"apiVersion": call.kind.api_version, "kind": call.kind.name, "metadata": metadata}


def _updated(call: Call, patch: Any) -> Object:
    old = call.find()
    new = _patched(call, old, patch)
    # Status belongs to the controllers.
    kept = {key: old[key] for key in ("apiVersion", "kind", "status") if key in old}
    owned = ("name", "namespace", "uid", "creationTimestamp", "generation", "resourceVersion")
    metadata = new["metadata"] | {key: old["metadata"][key] for key in owned if key in old["metadata"]}
    return new | kept | {"metadata": metadata}


def _delete(call: Call, options: Object, now: str, dry_run: bool) -> Object:
    old = call.find()
    _require(call, options.get("preconditions") or {})
    if dry_run or options.get("dryRun"):
        return old
    if old["metadata"].get("finalizers"):
        return call.store.put(old | {"metadata": {"deletionTimestamp": now} | old["metadata"]})
    call.store.delete(old)
    return old


def _patched(call: Call, old: Object, patch: Any) -> Object:
    match call.request.content_type, call.kind.name:
        # `kubectl taint` sends a strategic one. A Node's spec has no list that is merged by key.
        case ("application/merge-patch+json", _) | ("application/strategic-merge-patch+json", "Node"):
            new: Object = merge_patch(old, patch)
        case "application/json-patch+json", _:
            new = json_patch(old, patch)
        case other, _:
            raise Refusal(415, f"the body of the request was in an unknown format: {other}")
    _require(call, new["metadata"])
    return new


def _require(call: Call, expected: Object) -> None:
    metadata = call.find()["metadata"]
    if any(expected.get(key) not in (None, metadata.get(key)) for key in ("uid", "resourceVersion")):
        raise Refusal(409, f'Operation cannot be fulfilled on {call.kind.plural} "{call.name}": {MODIFIED}')
