"""Finds the management objects that a cluster leads to, although no label puts them in it."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from collectors.store.updates import Listing
from diagnosis.model.management import ControlPlane, Infrastructure
from diagnosis.model.meta import ClusterKey, Event, Ref, Resource

# A namespace and a name. A UID has no namespace, and neither has the name of a kind.
Name = tuple[str, str]
Linked = Resource | Event

# An address pool that many clusters share owns the addresses of them all.
MOST_OWNED = 200
MOST_STEPS = 16
# Cluster API calls these for every cluster with a class, and nothing refers to them.
EXTENSIONS = "ExtensionConfig"


class Links:
    def __init__(self) -> None:
        self._mentions: dict[Name, dict[tuple[Listing, str, str], Linked]] = {}
        # The names that each cluster's last search looked up, both ways.
        self._looked_up: dict[ClusterKey, set[Name]] = {}
        self._lookers: dict[Name, list[ClusterKey]] = {}

    def place(self, listing: Listing, item: Linked, present: bool) -> set[ClusterKey]:
        """Gives the clusters whose last search may have a different result now."""
        identity = (listing, item.namespace, item.name)
        affected: set[ClusterKey] = set()
        for name in _names_mentioned(item):
            mentions = self._mentions.setdefault(name, {})
            if present:
                mentions[identity] = item
            else:
                mentions.pop(identity, None)
            if not mentions:
                del self._mentions[name]
            affected.update(self._lookers.get(name, ()))
        return affected

    def search(
        self, key: ClusterKey, own: Iterable[Resource], asked: Iterable[Ref], departed: Iterable[str]
    ) -> list[Linked]:
        """What references and owners lead to from the cluster's own objects, with the Events about any of them."""
        looked_up: set[Name] = set()

        def at(namespace: str, name: str) -> Iterable[Linked]:
            looked_up.add((namespace, name))
            mentions = self._mentions.get((namespace, name))
            # Of an object that is both watched and fetched, the watched one comes first and wins.
            return [mentions[each] for each in sorted(mentions, key=_order)] if mentions else ()

        queue = deque((item, 0) for item in own)
        seen: set[object] = {_identity(item) for item, _ in queue}
        found: list[Linked] = []

        def take(items: Iterable[Linked], steps: int, *, shared: bool = False) -> None:
            """What is named outright counts although it is another cluster's: a pool can serve several."""
            for item in items:
                foreign = isinstance(item, Resource) and item.cluster_name not in ("", key.name)
                if (shared or not foreign) and _identity(item) not in seen:
                    seen.add(_identity(item))
                    found.append(item)
                    if isinstance(item, Resource) and steps < MOST_STEPS:
                        queue.append((item, steps))

        def named(ref: Ref) -> Iterator[Linked]:
            near = (*at(ref.namespace or key.namespace, ref.name), *at("", ref.name))
            return (item for item in near if isinstance(item, Event) or ref.names(item))

        take((item for item in at(*key) if isinstance(item, Resource) and item.cluster_name), 1)
        take((item for name in departed for item in at(key.namespace, name) if _goes_by_name(item)), 1)
        take((item for ref in asked for item in named(ref)), 1, shared=True)
        while queue:
            parent, steps = queue.popleft()
            near = at(parent.namespace, parent.name) if parent.namespace else at("", parent.uid)
            take((item for item in near if (_is_event if steps else _goes_by_name)(item)), steps + 1)
            owned = (item for item in near if isinstance(item, Resource) and item.is_owned_by(parent))
            take(islice(owned, MOST_OWNED), steps + 1)
            for ref in parent.references:
                if (ref.group, ref.kind, ref.namespace, ref.name) in seen:
                    continue
                take(named(ref), steps + 1, shared=True)
                if not steps:
                    take(filter(_goes_by_name, at(ref.namespace, ref.name)), 1)
                if ref.kind == "ClusterClass":
                    take(at("", EXTENSIONS), steps + 1)
        self._remember(key, looked_up)
        return found

    def forget(self, key: ClusterKey) -> None:
        self._remember(key, set())
        del self._looked_up[key]

    def _remember(self, key: ClusterKey, names: set[Name]) -> None:
        before = self._looked_up.get(key, set())
        for name in before - names:
            self._lookers[name].remove(key)
            if not self._lookers[name]:
                del self._lookers[name]
        for name in names - before:
            self._lookers.setdefault(name, []).append(key)
        self._looked_up[key] = names


def _order(identity: tuple[Listing, str, str]) -> tuple[bool, str, str]:
    listing, _, name = identity
    return listing.fetched, listing.kind, name


def _identity(item: Linked) -> tuple[str, ...]:
    if isinstance(item, Event):
        return item.namespace, item.name
    return item.group, item.kind, item.namespace, item.name


def _is_event(item: Linked) -> bool:
    return isinstance(item, Event)


def _goes_by_name(item: Linked) -> bool:
    """A provider gives a VM the name of its Machine, and a dump may have lost its owners."""
    return isinstance(item, Event | Infrastructure | ControlPlane)


def _names_mentioned(item: Linked) -> set[Name]:
    if isinstance(item, Event):
        name = item.about.name
        # A Machine is named after its MachineSet or control plane, which outlive it.
        names = (name, name.rpartition("-")[0]) if item.about.kind == "Machine" else (name,)
        return {(item.namespace, name) for name in names}
    local = (item.name, item.cluster_name, *(owner.name for owner in item.owners))
    # An owner may have no namespace, and is then found by its UID.
    anywhere = (*(owner.uid for owner in item.owners), item.kind if item.kind == EXTENSIONS else "")
    return {(item.namespace, name) for name in local if name} | {("", name) for name in anywhere if name}
