"""Writes a cluster's objects to an API server, the demo's or a real one."""

from collections.abc import Container, Iterable
from typing import Protocol

from simulator.api.patches import difference
from simulator.world.kinds import Kind
from simulator.world.parts import Object

OBSERVING = frozenset(
    {"Cluster", "KubeadmControlPlane", "MachineDeployment", "MachineSet", "Machine", "MachineHealthCheck"}
    | {"DaemonSet", "Deployment", "StatefulSet", "PodDisruptionBudget"}
)
Key = tuple[str, str, str]


class Target(Protocol):
    @property
    def revision(self) -> int:
        """It changes with every write."""

    def items(self, api_version: str, kind: str, namespace: str, /) -> list[Object]: ...

    def write(self, obj: Object, change: Object | None, /) -> Object:
        """Applies a merge patch; or stores the whole object, when there is no patch or no object yet."""

    def delete(self, obj: Object, /) -> None: ...


class Publisher:
    """Like a controller it writes only what it has changed, so a user's edits to other fields stay."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self._written: dict[Key, Object] = {}
        self.edited: dict[Key, Object] = {}

    def read(self, kind: Kind) -> dict[str, Object]:
        """Its own objects as they are now, by name. It notes each whose spec a user has changed."""
        own = [obj for obj in self.target.items(*kind, "") if _key(obj) in self._written]
        self.edited |= {_key(obj): obj for obj in own if _lags(obj)}
        return {obj["metadata"]["name"]: obj for obj in own}

    def publish(self, objects: Iterable[Object], unobserved: Container[str] = ()) -> None:
        """`unobserved` has the kinds whose controller is down."""
        wanted = {_key(obj): obj for obj in objects}
        edited, self.edited = self.edited, {}
        for key, obj in wanted.items():
            before, stored = self._written.get(key), edited.get(key)
            if obj != before:
                stored = self.target.write(obj, difference(before, obj) if before else None)
            if stored and _lags(stored) and obj["kind"] not in unobserved:
                self.target.write(obj, {"status": {"observedGeneration": stored["metadata"]["generation"]}})
        for key, obj in self._written.items():
            if key not in wanted:
                self.target.delete(obj)
        self._written = wanted

    def forget(self, kind: str, namespace: str, name: str) -> None:
        """It is written afresh next time."""
        self._written.pop((kind, namespace, name), None)


def _key(obj: Object) -> Key:
    return obj["kind"], obj["metadata"].get("namespace", ""), obj["metadata"]["name"]


def _lags(obj: Object) -> bool:
    observed = obj.get("status", {}).get("observedGeneration")
    return obj["kind"] in OBSERVING and observed != obj["metadata"].get("generation")
