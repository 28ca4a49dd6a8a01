"""Writes a cluster's objects to an API server, the demo's or a real one."""

from collections.abc import Iterable
from typing import Protocol

from simulator.api.patches import difference
from simulator.world.parts import Object

OBSERVING = frozenset(
    {"Cluster", "KubeadmControlPlane", "MachineDeployment", "MachineSet", "Machine", "MachineHealthCheck"}
    | {"DaemonSet", "Deployment", "StatefulSet"}
)


class Target(Protocol):
    def items(self, api_version: str, kind: str, namespace: str, /) -> list[Object]: ...

    def write(self, obj: Object, change: Object | None, /) -> Object:
        """Applies a merge patch; or stores the whole object, when there is no patch or no object yet."""

    def delete(self, obj: Object, /) -> None: ...


class Publisher:
    """Like a controller it writes only what it has changed, so a user's edits to other fields stay."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._written: dict[tuple[str, str, str], Object] = {}

    def publish(self, objects: Iterable[Object]) -> None:
        wanted = {
            (obj["kind"], obj["metadata"].get("namespace", ""), obj["metadata"]["name"]): obj
            for obj in objects
        }
        for key, obj in wanted.items():
            before = self._written.get(key)
            if obj != before:
                self._observe(obj, self._target.write(obj, difference(before, obj) if before else None))
        for key, obj in self._written.items():
            if key not in wanted:
                self._target.delete(obj)
        self._written = wanted

    def forget(self, kind: str, namespace: str, name: str) -> None:
        """It is written afresh next time."""
        self._written.pop((kind, namespace, name), None)

    def _observe(self, obj: Object, stored: Object) -> None:
        generation = stored["metadata"].get("generation")
        if obj["kind"] in OBSERVING and stored.get("status", {}).get("observedGeneration") != generation:
            self._target.write(obj, {"status": {"observedGeneration": generation}})
