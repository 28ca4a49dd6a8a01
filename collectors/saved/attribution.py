"""Works out which cluster a workload object or a log belongs to, since neither says."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from collectors.logs.controller import Directory
from collectors.saved.dumps import Item, KubectlOutput
from collectors.store.clock import SetClock
from collectors.store.store import Store
from collectors.store.updates import ObjectSeen
from collectors.wire.codecs import Api
from diagnosis.model.meta import UNNAMED, ClusterKey
from diagnosis.model.workload import Node, Pod

_CONTROLLER_PODS = ("capi-controller-manager", "capi-kubeadm-control-plane-controller-manager")


class Owners:
    def __init__(self, objects: Iterable[ObjectSeen]) -> None:
        """Takes the objects whose cluster is known."""
        store = Store(SetClock(datetime.fromtimestamp(0, UTC)), ())
        for update in objects:
            store.apply(update)
        self.snapshots = {key: snapshot for key in store.clusters() if (snapshot := store.snapshot(key))}
        self.directory = Directory(self.snapshots.values())
        # A Machine's name, its Node's or its address, to its cluster and its name.
        self._nodes: dict[str, dict[ClusterKey, str]] = {}
        for key, snapshot in self.snapshots.items():
            for name in snapshot.nodes:
                self._nodes.setdefault(name, {})[key] = name
            for machine in snapshot.machines:
                node = snapshot.node_name_of(machine)
                aliases = (machine.name, node, node.partition(".")[0], snapshot.address_of(machine))
                for alias in filter(None, aliases):
                    self._nodes.setdefault(alias, {})[key] = machine.name

    def knows(self, node: str) -> bool:
        return node in self._nodes

    def of_path(self, path: Path) -> ClusterKey | None:
        """The only cluster, or the one that the file or its nearest folder is named after."""
        if len(self.snapshots) == 1:
            return next(iter(self.snapshots))
        parts = _parts(path)
        for part in parts:
            named = [key for key in self.snapshots if key.name and _mentions(part, key.name)]
            named = [key for key in named if len(key.name) == max(len(other.name) for other in named)]
            if len(named) > 1:
                named = [key for key in named if any(_mentions(other, key.namespace) for other in parts)]
            if len(named) == 1:
                return named[0]
        return None

    def of_node_log(self, path: Path, hosts: Collection[str]) -> tuple[ClusterKey | None, str]:
        """A log's cluster, and its Machine or else its folder. `hosts` are those that its lines name."""
        name, *folders = _parts(path)
        if folders[:2] == ["log", "var"]:
            del folders[:2]
        in_name = sorted((alias for alias in self._nodes if _mentions(name, alias)), key=len, reverse=True)
        for alias in (*folders[:1], *in_name, *folders[1:], *sorted(hosts)):
            found = self._nodes.get(alias) or self._nodes.get(alias.partition(".")[0], {})
            key = next(iter(found)) if len(found) == 1 else self.of_path(path)
            if key in found:
                return key, found[key]
        return self.of_path(path), "".join(folders[:1])

    def assign(self, outputs: list[KubectlOutput]) -> Iterator[tuple[KubectlOutput, Item, ClusterKey | None]]:
        """Each workload object with its cluster. None is the management cluster itself."""
        own = {id(item): key for output in outputs for item in output.items if (key := self._of_item(item))}
        own |= {id(item): key for item, key in _pods_by_node(outputs, own) if id(item) not in own}
        near: dict[object, set[ClusterKey]] = {}
        for output in outputs:
            keys = {own[id(item)] for item in output.items if id(item) in own}
            for place in (id(output), output.file.path, output.file.path.parent, None):
                near.setdefault(place, set()).update(keys)
        for output in outputs:
            path = output.file.path
            guesses = (
                _only(near[id(output)]),
                _only(near[path]),
                self.of_path(path),
                _only(near[path.parent]),
                None if self.snapshots else _only(near[None]),
            )
            guess = next(filter(None, guesses), UNNAMED)
            foreign = self.snapshots and not near[id(output)] and any(map(_is_controller, output.items))
            for item in output.items:
                if item.api is Api.WORKLOAD:
                    yield output, item, None if foreign else own.get(id(item), guess)

    def _of_item(self, item: Item) -> ClusterKey | None:
        model = item.model
        if isinstance(model, Pod):
            return _only(self._nodes.get(model.node, {}))
        if not isinstance(model, Node):
            return None
        namespace = model.annotations.get("cluster.x-k8s.io/cluster-namespace", "")
        if model.cluster_name and namespace:
            return ClusterKey(namespace, model.cluster_name)
        aliases = (model.name, model.annotations.get("cluster.x-k8s.io/machine", ""))
        by_name = [key for key in self.snapshots if key.name == model.cluster_name]
        return _only({key for alias in aliases for key in self._nodes.get(alias, {})}) or _only(by_name)


def _pods_by_node(
    outputs: list[KubectlOutput], own: dict[int, ClusterKey]
) -> Iterator[tuple[Item, ClusterKey]]:
    items = [item for output in outputs for item in output.items]
    nodes: dict[str, set[ClusterKey]] = {}
    for item in items:
        if isinstance(item.model, Node) and id(item) in own:
            nodes.setdefault(item.model.name, set()).add(own[id(item)])
    for item in items:
        if isinstance(item.model, Pod) and (key := _only(nodes.get(item.model.node, ()))):
            yield item, key


def _is_controller(item: Item) -> bool:
    return isinstance(item.model, Pod) and item.model.name.startswith(_CONTROLLER_PODS)


def _only(keys: Collection[ClusterKey]) -> ClusterKey | None:
    return next(iter(keys)) if len(keys) == 1 else None


def _parts(path: Path) -> list[str]:
    """The file's name, then its folders from the nearest outward."""
    return list(reversed(Path(os.path.abspath(path)).parts[1:])) or [""]


def _mentions(text: str, name: str) -> bool:
    return name in text and re.search(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", text) is not None
