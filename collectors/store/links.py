"""Finds the management objects that a cluster leads to, although no label puts them in it."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from collectors.store.updates import Listing
from diagnosis.model.management import ControlPlane, Infrastructure
from diagnosis.model.meta import ClusterKey, Event, Ref, Resource
from diagnosis.model.tanzu import StorageQuota, balanced_cluster

# A namespace and a name. A UID has no namespace, and neither has the name of a kind.
Name = tuple[str, str]
Linked = Resource | Event
Mentions = dict[Name, dict[tuple[Listing, str, str], Linked]]

# An address pool that many clusters share owns the addresses of them all.
MOST_OWNED = 200
MOST_STEPS = 16
# Cluster API calls these for every cluster with a class, and nothing refers to them.
EXTENSIONS = "ExtensionConfig"
# These bear on every cluster of their namespace.
_QUOTAS = "/quotas"
# The kinds that a VM names in its settings, with no reference.
_NAMED_IN_SETTINGS = {"imageName": "VirtualMachineImage", "className": "VirtualMachineClass"}
_OF_A_MACHINE = ("Machine", "VM", "Config", "Claim")


class Links:
    def __init__(self) -> None:
        self._mentions: Mentions = {}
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
        search = _Search(key, self._mentions, own)
        search.run(asked, departed)
        self._remember(key, search.looked_up)
        return search.found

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


class _Search:
    """One walk outward from a cluster's own objects, the nearest first."""

    def __init__(self, key: ClusterKey, mentions: Mentions, own: Iterable[Resource]) -> None:
        self._key = key
        self._mentions = mentions
        # Objects still to be followed, each with its number of steps from the cluster's own.
        self._queue = deque((item, 0) for item in own)
        self._seen = {_identity(item) for item, _ in self._queue}
        self.found: list[Linked] = []
        self.looked_up: set[Name] = set()

    def run(self, asked: Iterable[Ref], departed: Iterable[str]) -> None:
        self._take((item for item in self._at(*self._key) if _names_cluster(item, self._key.name)), 1)
        self._take(self._at(self._key.namespace, _QUOTAS), 1)
        for name in departed:
            self._take(filter(_goes_by_name, self._at(self._key.namespace, name)), 1)
        for ref in asked:
            self._take(self._named(ref), 1, shared=True)
        while self._queue:
            parent, steps = self._queue.popleft()
            self._take_dependents(parent, steps)
            self._take_references(parent, steps)

    def _take_dependents(self, parent: Resource, steps: int) -> None:
        near = self._at(parent.namespace, parent.name) if parent.namespace else self._at("", parent.uid)
        self._take(filter(_is_event if steps else _goes_by_name, near), steps + 1)
        owned = (item for item in near if isinstance(item, Resource) and item.is_owned_by(parent))
        self._take(islice(owned, MOST_OWNED), steps + 1)
        if parent.kind == "Machine":
            self._take((item for item in near if _claimant(item) == parent.name), steps + 1)

    def _take_references(self, parent: Resource, steps: int) -> None:
        for setting, kind in _NAMED_IN_SETTINGS.items():
            if name := parent.settings.get(setting):
                near = (*self._at(parent.namespace, name), *self._at("", name))
                self._take(
                    (item for item in near if isinstance(item, Resource) and item.kind.endswith(kind)),
                    steps + 1,
                )
        for ref in parent.references:
            if (ref.group, ref.kind, ref.namespace, ref.name) in self._seen:
                continue
            self._take(self._named(ref), steps + 1, shared=True)
            if not steps:
                self._take(filter(_goes_by_name, self._at(ref.namespace, ref.name)), 1)
            if ref.kind == "ClusterClass":
                self._take(self._at("", EXTENSIONS), steps + 1)

    def _take(self, items: Iterable[Linked], steps: int, *, shared: bool = False) -> None:
        """What is named outright counts although it is another cluster's: a pool can serve several."""
        for item in items:
            foreign = isinstance(item, Resource) and item.cluster_name not in ("", self._key.name)
            if (shared or not foreign) and _identity(item) not in self._seen:
                self._seen.add(_identity(item))
                self.found.append(item)
                if isinstance(item, Resource) and steps < MOST_STEPS:
                    self._queue.append((item, steps))

    def _named(self, ref: Ref) -> Iterator[Linked]:
        near = (*self._at(ref.namespace or self._key.namespace, ref.name), *self._at("", ref.name))
        return (item for item in near if isinstance(item, Event) or ref.names(item))

    def _at(self, namespace: str, name: str) -> list[Linked]:
        self.looked_up.add((namespace, name))
        mentions = self._mentions.get((namespace, name), {})
        # Of an object that is both watched and fetched, the watched one comes first and wins.
        return [mentions[each] for each in sorted(mentions, key=_order)]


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


def _names_cluster(item: Linked, name: str) -> bool:
    """By its label, by a reference, or as its load balancer."""
    return isinstance(item, Resource) and (bool(item.cluster_name) or name in _clusters_named(item))


def _clusters_named(item: Resource) -> list[str]:
    if item.kind.endswith("Service"):
        return [balanced_cluster(item)]
    own = (ref for ref in item.references if ref.kind == "Cluster" and ref.namespace == item.namespace)
    return [ref.name for ref in own]


def _claimant(item: Linked) -> str:
    """The claim for a volume of a VM is named after its Machine and the volume."""
    is_claim = isinstance(item, Resource) and item.kind == "PersistentVolumeClaim"
    return item.name.rpartition("-")[0] if is_claim else ""


def _names_mentioned(item: Linked) -> set[Name]:
    if isinstance(item, Event):
        name = item.about.name
        # A Machine and its objects are named after its MachineSet or control plane, which outlive it.
        names = (name, name.rpartition("-")[0]) if item.about.kind.endswith(_OF_A_MACHINE) else (name,)
        return {(item.namespace, name) for name in names}
    quotas = _QUOTAS if isinstance(item, StorageQuota) else ""
    owners = (owner.name for owner in item.owners)
    local = (item.name, item.cluster_name, *owners, *_clusters_named(item), _claimant(item), quotas)
    # An owner may have no namespace, and is then found by its UID.
    anywhere = (*(owner.uid for owner in item.owners), item.kind if item.kind == EXTENSIONS else "")
    return {(item.namespace, name) for name in local if name} | {("", name) for name in anywhere if name}
