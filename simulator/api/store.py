"""A server's objects, with resource versions and a history for watches."""

import asyncio
from collections import defaultdict, deque
from typing import NamedTuple
from weakref import WeakSet

from simulator.api.patches import merge_patch
from simulator.world.kinds import Kind
from simulator.world.parts import Object

HISTORY = 2000


class Change(NamedTuple):
    revision: int
    kind: Kind
    before: Object | None
    after: Object | None


class ObjectStore:
    """A stored object is never changed, only replaced, so it can be handed out as it is."""

    def __init__(self) -> None:
        self.revision = 1
        self.history: deque[Change] = deque(maxlen=HISTORY)
        self._watchers: defaultdict[Kind, WeakSet[asyncio.Queue[Change]]] = defaultdict(WeakSet)
        self._objects: defaultdict[Kind, dict[tuple[str, str], Object]] = defaultdict(dict)

    def find(self, kind: Kind, namespace: str, name: str) -> Object | None:
        return self._objects[kind].get((namespace, name))

    def items(self, api_version: str, kind: str, namespace: str = "") -> list[Object]:
        objects = sorted(self._objects[Kind(api_version, kind)].items())
        return [obj for place, obj in objects if namespace in ("", place[0])]

    def watch(self, kind: Kind, since: int) -> asyncio.Queue[Change]:
        """The changes after that revision, for as long as the queue is held. From 0, every object is new."""
        queue: asyncio.Queue[Change] = asyncio.Queue()
        missed = (change for change in self.history if change.kind == kind and change.revision > since)
        for change in missed if since else (Change(0, kind, None, obj) for obj in self.items(*kind)):
            queue.put_nowait(change)
        self._watchers[kind].add(queue)
        return queue

    def put(self, obj: Object, *, dry_run: bool = False) -> Object:
        kind, place = _address(obj)
        before = self._objects[kind].get(place)
        if before == obj:
            return obj
        generation = before["metadata"]["generation"] if before else 0
        if before is None or before.get("spec") != obj.get("spec"):
            generation += 1
        after = obj | {"metadata": obj["metadata"] | {"generation": generation}}
        if dry_run:
            return after
        after["metadata"]["resourceVersion"] = str(self.revision + 1)
        self._objects[kind][place] = after
        self._announce(kind, before, after)
        return after

    def write(self, obj: Object, change: Object | None) -> Object:
        kind, place = _address(obj)
        before = self.find(kind, *place)
        if place[0] and not self.find(Kind("v1", "Namespace"), "", place[0]):
            self.put({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": place[0]}})
        return self.put(obj if before is None or change is None else merge_patch(before, change))

    def delete(self, obj: Object) -> None:
        kind, place = _address(obj)
        if before := self._objects[kind].pop(place, None):
            self._announce(kind, before, None)

    def _announce(self, kind: Kind, before: Object | None, after: Object | None) -> None:
        self.revision += 1
        self.history.append(Change(self.revision, kind, before, after))
        for queue in self._watchers[kind]:
            queue.put_nowait(self.history[-1])


def _address(obj: Object) -> tuple[Kind, tuple[str, str]]:
    metadata = obj["metadata"]
    return Kind(obj["apiVersion"], obj["kind"]), (metadata.get("namespace", ""), metadata["name"])
