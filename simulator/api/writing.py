"""Creating, changing and deleting, with preconditions and dry runs."""

import uuid
from dataclasses import dataclass
from typing import Any

from simulator.api.errors import Refusal
from simulator.api.patches import json_patch, merge_patch
from simulator.api.store import ObjectStore
from simulator.world.kinds import Kind
from simulator.world.parts import Object

MODIFIED = "the object has been modified; please apply your changes to the latest version and try again"


@dataclass(frozen=True)
class Write:
    store: ObjectStore
    kind: Kind
    body: Any
    content_type: str
    dry_run: bool

    def create(self, namespace: str, now: str) -> Object:
        metadata = self.body["metadata"] | {"uid": str(uuid.uuid4()), "creationTimestamp": now}
        if self.store.find(self.kind, namespace, metadata["name"]):
            raise Refusal(409, f'{self.kind.plural} "{metadata["name"]}" already exists', "AlreadyExists")
        metadata |= {"namespace": namespace} if namespace else {}
        head = {"apiVersion": self.kind.api_version, "kind": self.kind.name, "metadata": metadata}
        return self._keep(self.body | head)

    def update(self, old: Object) -> Object:
        new = self._changed(old)
        # Status belongs to the controllers.
        kept = {key: old[key] for key in ("apiVersion", "kind", "status") if key in old}
        owned = ("name", "namespace", "uid", "creationTimestamp", "generation", "resourceVersion")
        metadata = new["metadata"] | {key: old["metadata"][key] for key in owned if key in old["metadata"]}
        return self._keep(new | kept | {"metadata": metadata})

    def scale(self, old: Object) -> Object:
        replicas = self._changed(scale_of(old))["spec"].get("replicas", 0)
        if not isinstance(replicas, int) or replicas < 0:
            raise Refusal(422, "spec.replicas: Invalid value: must be greater than or equal to 0")
        return scale_of(self._keep(merge_patch(old, {"spec": {"replicas": replicas}})))

    def delete(self, old: Object, now: str) -> Object:
        options = self.body or {}
        self._require(old, options.get("preconditions") or {})
        if self.dry_run or options.get("dryRun"):
            return old
        if old["metadata"].get("finalizers"):
            return self._keep(old | {"metadata": {"deletionTimestamp": now} | old["metadata"]})
        self.store.delete(old)
        return old

    def _changed(self, old: Object) -> Object:
        # `kubectl taint` sends a strategic one. A Node's spec has no list that is merged by key.
        as_merge = self.kind.name == "Node" and self.content_type == "application/strategic-merge-patch+json"
        if as_merge or self.content_type == "application/merge-patch+json":
            new = merge_patch(old, self.body)
        elif self.content_type == "application/json-patch+json":
            new = json_patch(old, self.body)
        else:
            raise Refusal(415, f"the body of the request was in an unknown format: {self.content_type}")
        self._require(old, new["metadata"])
        return dict(new)

    def _require(self, old: Object, expected: Object) -> None:
        metadata = old["metadata"]
        if any(expected.get(key) not in (None, metadata.get(key)) for key in ("uid", "resourceVersion")):
            subject = f'{self.kind.plural} "{metadata["name"]}"'
            raise Refusal(409, f"Operation cannot be fulfilled on {subject}: {MODIFIED}")

    def _keep(self, obj: Object) -> Object:
        return self.store.put(obj, dry_run=self.dry_run)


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
