"""Works out which cluster a workload object or a log belongs to, since neither says."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path

from collectors.logs.directory import Directory
from collectors.saved.completeness import has_all_machines
from collectors.saved.dumps import Item, KubectlOutput, models
from collectors.store.clock import SetClock
from collectors.store.store import Store
from collectors.store.updates import ObjectSeen
from collectors.wire.codecs import Api
from diagnosis.model.controllers import PROVIDER_LABEL
from diagnosis.model.grouping import grouped
from diagnosis.model.meta import UNNAMED, ClusterKey, Event
from diagnosis.model.workload import Node, Pod

# Stands for a cluster that no Cluster object describes, which is usually the management cluster itself.
ELSEWHERE = ClusterKey("", "/")

_CONTROLLER_PODS = ("capi-controller-manager", "capi-kubeadm-control-plane-controller-manager")
_PACKED = re.compile(r"(?:\.(?:tar|t?gz|t?xz|bz2|zip))+$")
_MOST_WORDS = 24


class Owners:
    def __init__(self, objects: Iterable[ObjectSeen]) -> None:
        """Takes the objects whose cluster is known."""
        store = Store(SetClock(datetime.fromtimestamp(0, UTC)), ())
        for update in objects:
            store.apply(update)
        self.snapshots = {key: snapshot for key in store.clusters() if (snapshot := store.snapshot(key))}
        self.directory = Directory(self.snapshots.values())
        # The pods in the dumps by their names, each with its cluster where that can be told.
        self.pods: dict[str, tuple[Pod, ClusterKey | None]] = {}
        # A Machine's name, its Node's or its address, to its cluster and its name.
        self._nodes: dict[str, dict[ClusterKey, str]] = {}
        self._clusters: dict[str, list[ClusterKey]] = {}
        for key, snapshot in self.snapshots.items():
            self._clusters.setdefault(_spelling(key.name), []).append(key)
            for name in snapshot.nodes:
                self._learn(name, key, name)
            for machine in snapshot.machines:
                own = set(snapshot.addresses_of(machine)) - set(snapshot.endpoint_addresses)
                for alias in (machine.name, snapshot.node_name_of(machine), *own):
                    self._learn(alias, key, machine.name)

    def knows(self, node: str) -> bool:
        return _spelling(node) in self._nodes

    def named_in(self, path: Path) -> ClusterKey | None:
        """The cluster that the file or its nearest folder is named after."""
        parts = parts_of(path)
        for name in (name for part in parts for name in _names_in(part)):
            named = self._clusters.get(name, [])
            if len(named) > 1:
                around = {name for part in parts for name in _names_in(part)}
                named = [key for key in named if _spelling(key.namespace) in around]
            if len(named) == 1:
                return named[0]
        return None

    def of_path(self, path: Path) -> ClusterKey | None:
        return _only(self.snapshots) or self.named_in(path)

    def of_node_log(self, path: Path, hosts: Collection[str]) -> tuple[ClusterKey | None, str]:
        """A log's cluster, and its Machine or else its folder. `hosts` are those that its lines name."""
        name, *folders = parts_of(path)
        if folders[:2] == ["log", "var"]:
            del folders[:2]
        in_path = (alias for part in (name, *folders) for alias in _names_in(part))
        found = self.of_node([*folders[:1], *in_path, *sorted(hosts)], path)
        return found or (self.of_path(path), "".join(folders[:1]))

    def of_node(self, aliases: Iterable[str], path: Path) -> tuple[ClusterKey, str] | None:
        """By the first of these names or addresses that is a node's."""
        for alias in aliases:
            found = self._nodes.get(_spelling(alias)) or self._nodes.get(_spelling(alias.partition(".")[0]))
            if found and (key := _only(found) or self.of_path(path)) in found:
                return key, found[key]
        return None

    def assign(self, every: list[Item]) -> Iterator[tuple[ClusterKey, Item]]:
        """Each workload object with its cluster. Nodes and Pods tell, and other objects go with them."""
        items = [item for item in every if item.api is Api.WORKLOAD]
        own = self._of_nodes_and_pods(items)
        self.pods = {pod.name: (pod, own.get(item)) for item in items if isinstance(pod := item.model, Pod)}
        related, guess = _clusters_by_subject(own), cache(partial(self._guess, _clusters_by_place(own)))
        for item in items:
            key = own.get(item) or _only(related.get(_subject(item), ())) or guess(item.output)
            if item.kind == "Node":
                self._meet(item.model.name, key)
            yield key, item

    def _guess(self, near: dict[object, set[ClusterKey]], output: KubectlOutput) -> ClusterKey:
        path = output.path
        beside = _only(near.get(output, ())) or _only(near.get(path, ()))
        nearest = next((near[folder] for folder in path.parents if folder in near), set())
        # A folder that is named after the only cluster may well hold both clusters' files.
        named = self.named_in(path if len(self.snapshots) > 1 else Path("/", path.name))
        in_folder = (
            _only(nearest) if path.parent in near or len(self.snapshots) < 2 or ELSEWHERE in nearest else None
        )
        return beside or named or in_folder or _only(self.snapshots) or UNNAMED

    def _of_nodes_and_pods(self, items: list[Item]) -> dict[Item, ClusterKey]:
        """Each item whose cluster can be told."""
        for node in models(items, Node):
            self._meet(node.name, self._of_node_object(node))
        # A Cluster API controller runs in the management cluster, even before it has a node.
        found = {item: ELSEWHERE for item in items if self.snapshots and _is_controller(item.model)}
        for host in map(_host, found):
            self._meet(host, ELSEWHERE)
        if self.snapshots and all(map(has_all_machines, self.snapshots.values())):
            self._learn_nodes_of_other_clusters(items)
        for item in filter(_host, items):
            stated = self._of_node_object(item.model) if isinstance(item.model, Node) else None
            if key := stated or _only(self._nodes.get(_spelling(_host(item)), {})):
                found[item] = key
        return found

    def _learn_nodes_of_other_clusters(self, every: list[Item]) -> None:
        """With every Machine at hand, a control plane that shares no node with them is another cluster's."""
        together = grouped((_saved_with(item.output), item) for item in every if not item.output.selective)
        for items in together.values():
            hosts = set(filter(None, map(_host, items)))
            keys = {key for host in hosts for key in self._nodes.get(_spelling(host), ())}
            if keys <= {ELSEWHERE} and any(_is_working_control_plane(item.model) for item in items):
                for host in hosts:
                    self._learn(host, ELSEWHERE, host)

    def _of_node_object(self, node: Node) -> ClusterKey | None:
        namespace = node.annotations.get("cluster.x-k8s.io/cluster-namespace", "")
        if node.cluster_name and namespace:
            return ClusterKey(namespace, node.cluster_name)
        aliases = (node.name, node.annotations.get("cluster.x-k8s.io/machine", ""))
        keys = {key for alias in aliases for key in self._nodes.get(_spelling(alias), {})}
        return _only(keys) or _only(self._clusters.get(_spelling(node.cluster_name) or "/", ()))

    def _meet(self, node: str, key: ClusterKey | None) -> None:
        """What is known of a node already comes first."""
        if key and not self.knows(node):
            self._learn(node, key, node)

    def _learn(self, alias: str, key: ClusterKey, name: str) -> None:
        # A host's short name stands for it, but not the first number of an address.
        for spelling in {alias, alias if alias[:1].isdigit() else alias.partition(".")[0]} - {""}:
            self._nodes.setdefault(_spelling(spelling), {})[key] = name


def parts_of(path: Path) -> list[str]:
    """The file's name, then its folders from the nearest outward. An archive counts as a folder."""
    return [_PACKED.sub("", part) for part in reversed(Path(os.path.abspath(path)).parts[1:])] or [""]


def _clusters_by_subject(placed: dict[Item, ClusterKey]) -> dict[tuple[str, str, str], set[ClusterKey]]:
    """By the names of Nodes and Pods, and of the Pods' owners with their UIDs."""
    found: dict[tuple[str, str, str], set[ClusterKey]] = {}
    for item, key in placed.items():
        found.setdefault((item.kind, item.model.name, ""), set()).add(key)
        if isinstance(item.model, Pod) and (owner := item.model.owner) and owner.uid:
            found.setdefault((owner.kind, owner.name, owner.uid), set()).add(key)
    return found


def _clusters_by_place(placed: dict[Item, ClusterKey]) -> dict[object, set[ClusterKey]]:
    """By each output, its file and the folders above it."""
    found: dict[object, set[ClusterKey]] = {}
    # People save the controllers' pods beside the workload cluster's objects, so those say nothing of a folder.
    distinct = {
        (item.output, key, key != ELSEWHERE or item.model.namespace in ("", "kube-system"))
        for item, key in placed.items()
    }
    for output, key, tells_of_folders in distinct:
        folders = output.path.parents if tells_of_folders else ()
        for place in (output, output.path, *folders):
            found.setdefault(place, set()).add(key)
    return found


def _saved_with(output: KubectlOutput) -> KubectlOutput | Path:
    """What holds the objects of one command: a list, a file of descriptions, or a folder of single objects."""
    if output.is_list:
        return output
    return output.path if output.described else output.path.parent


def _is_controller(model: object) -> bool:
    return isinstance(model, Pod) and (
        PROVIDER_LABEL in model.labels or model.name.startswith(_CONTROLLER_PODS)
    )


def _is_working_control_plane(model: object) -> bool:
    """A node that is still joining is unknown to the Machines too, but has no role yet."""
    if isinstance(model, Node):
        return "node-role.kubernetes.io/control-plane" in model.labels
    return isinstance(model, Pod) and model.name.startswith("kube-apiserver-") and model.ready


def _host(item: Item) -> str:
    model = item.model
    return model.node if isinstance(model, Pod) else model.name if isinstance(model, Node) else ""


def _subject(item: Item) -> tuple[str, str, str]:
    model = item.model
    return (
        (model.about.kind, model.about.name, "")
        if isinstance(model, Event)
        else (item.kind, model.name, model.uid)
    )


def _only(keys: Collection[ClusterKey]) -> ClusterKey | None:
    return next(iter(keys)) if len(keys) == 1 else None


def _spelling(name: str) -> str:
    """Tools write 192.0.2.16 as 192_0_2_16 or 192-0-2-16."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower())


def _names_in(text: str) -> Iterator[str]:
    """Each run of its words, the longest first."""
    words = _spelling(text).split("-")[:_MOST_WORDS]
    for length in range(len(words), 0, -1):
        for start in range(len(words) - length + 1):
            if name := "-".join(words[start : start + length]):
                yield name
