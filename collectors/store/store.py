"""Holds what the collectors have seen, and cuts it into a snapshot per cluster."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from collectors.store.clock import Clock
from collectors.store.cluster_cache import ClusterCache, ObjectId
from collectors.store.updates import (
    Answered,
    FixMade,
    LinesSeen,
    ListFinished,
    Listing,
    ListLost,
    ListStarted,
    ObjectSeen,
    SourceChanged,
    Update,
    WorkloadDropped,
)
from collectors.wire.codecs import Api, codec_for
from collectors.wire.meta import Model
from diagnosis.model.management import Cluster, Machine
from diagnosis.model.meta import UNNAMED, ClusterKey, Event, Kind, Resource
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import Source
from diagnosis.model.workload import Pod

# A namespace and a name.
Name = tuple[str, str]

SHARED_KINDS = (Kind.RELEASE,)
CORE_KINDS = (Kind.CLUSTER, Kind.CONTROL_PLANE, Kind.MACHINE_DEPLOYMENT, Kind.MACHINE_SET, Kind.MACHINE)
# An Event or an unlabelled object belongs to the cluster whose object of these kinds names it.
CLAIMING_KINDS = (*CORE_KINDS, Kind.INFRASTRUCTURE)


@dataclass
class ListCache:
    """The objects of one listing."""

    kind: Kind
    objects: dict[Name, Model] = field(default_factory=dict)
    # While a fresh list arrives: the objects that it has not named yet.
    unconfirmed: set[Name] = field(default_factory=set)
    listed: bool = False
    complete: bool = False


class Store:
    def __init__(self, clock: Clock, phrases: Collection[str]) -> None:
        self.clock = clock
        # The patterns' log phrases.
        self.phrases = frozenset(phrases)
        # Each hears every update that changes anything. The recorder is one.
        self.taps: list[Callable[[Update], None]] = []
        self.on_change: Callable[[], None] = lambda: None
        self.clear()

    def clear(self) -> None:
        self.shared_sources: dict[str, Source] = {}
        # By the cluster whose workload API they come from; None is the management API.
        self._lists: defaultdict[ClusterKey | None, dict[Listing, ListCache]] = defaultdict(dict)
        self._clusters: dict[ClusterKey, ClusterCache] = {}
        # Events and unlabelled objects, by the names that they mention, and whose each name is.
        self._mentions: dict[Name, dict[ObjectId, Model]] = {}
        self._owners: dict[Name, list[ClusterKey]] = {}
        self._changed: set[ClusterKey] = set()

    def apply(self, update: Update) -> None:
        if self._apply(update):
            for tap in self.taps:
                tap(update)

    def clusters(self) -> Collection[ClusterKey]:
        return [key for key in self._clusters if self._exists(key)]

    def take_changed(self) -> set[ClusterKey]:
        changed, self._changed = self._changed, set()
        return changed

    def snapshot(self, key: ClusterKey) -> Snapshot | None:
        """None when there is no such cluster, or no longer."""
        if not self._exists(key):
            return None
        cluster = self._clusters[key]
        items = (item for kind in CLAIMING_KINDS for item in cluster.objects[kind].values())
        names = [name for item in items for name in _names_claimed(item)]
        names += [departure.machine.name for departure in cluster.departures]
        related: dict[ObjectId, Model] = {}
        for name in names:
            related.update(self._mentions.get((key.namespace, name), ()))
        lists = [*self._lists[None].values(), *self._lists.get(key, {}).values()]
        shared = {
            kind: tuple(item for cached in lists if cached.kind is kind for item in cached.objects.values())
            for kind in SHARED_KINDS
        }
        partial = {cached.kind for cached in lists if not cached.complete}
        complete = {cached.kind for cached in lists} - partial
        return cluster.snapshot(key, related.values(), shared, self.shared_sources, frozenset(complete))

    def _exists(self, key: ClusterKey) -> bool:
        cluster = self._clusters.get(key)
        if cluster is None:
            return False
        if cluster.objects[Kind.CLUSTER]:
            return True
        # Where Clusters are listed, leftovers of a deleted or unselected one are no cluster.
        listed = any(cached.kind is Kind.CLUSTER and cached.listed for cached in self._lists[None].values())
        return key == UNNAMED or not listed

    def _apply(self, update: Update) -> bool:
        match update:
            case ObjectSeen():
                return self._see(update)
            case ListStarted() | ListFinished() | ListLost():
                return self._mark(update)
            case SourceChanged(cluster, source):
                sources = self.shared_sources if cluster is None else self._cluster(cluster).sources
                if sources.get(source.name) == source:
                    return False
                sources[source.name] = source
            case WorkloadDropped(cluster):
                for listing, cached in self._lists.pop(cluster, {}).items():
                    for item in cached.objects.values():
                        self._file(listing, cached.kind, item, None)
            case LinesSeen(cluster, lines):
                self._cluster(cluster).excerpts.add(lines)
            case Answered(cluster, answer):
                self._cluster(cluster).answers[answer.probe] = answer
            case FixMade(cluster, note):
                self._cluster(cluster).fixes.append(note)
        self._touch(update.cluster)
        return True

    def _see(self, update: ObjectSeen) -> bool:
        listing, metadata = update.listing, update.object.metadata
        cached = self._list_cache(listing)
        if cached is None or not metadata.name:
            return False
        name = (metadata.namespace, metadata.name)
        relisted = name in cached.unconfirmed
        cached.unconfirmed.discard(name)
        new = None if update.deleted else update.object.to_model(listing.group, listing.kind)
        # A recording needs every item of a fresh list, or its replay would remove the unchanged ones.
        return self._replace(listing, cached, name, new) or relisted

    def _mark(self, update: ListStarted | ListFinished | ListLost) -> bool:
        cached = self._list_cache(update.listing)
        if cached is None:
            return False
        was = (cached.listed, cached.complete)
        if isinstance(update, ListStarted):
            cached.unconfirmed = set(cached.objects)
        elif isinstance(update, ListFinished):
            for name in sorted(cached.unconfirmed):
                self._replace(update.listing, cached, name, None)
            cached.unconfirmed, cached.complete = set(), True
        else:
            cached.unconfirmed, cached.complete = set(), False
        cached.listed = True
        if was != (cached.listed, cached.complete):
            self._touch(update.listing.cluster)
        return True

    def _replace(self, listing: Listing, cached: ListCache, name: Name, new: Model | None) -> bool:
        old = cached.objects.get(name)
        if old == new:
            return False
        if new is None:
            del cached.objects[name]
        else:
            cached.objects[name] = new
        self._file(listing, cached.kind, old, new)
        return True

    def _file(self, listing: Listing, kind: Kind, old: Model | None, new: Model | None) -> None:
        """Keeps the per-cluster caches in step with a list."""
        if kind is Kind.POD:
            self._file_pod(listing.cluster or UNNAMED, old, new)
        elif kind in SHARED_KINDS:
            self._touch(None)
        else:
            if old:
                self._place(listing, kind, old, present=False)
            if new:
                self._place(listing, kind, new, present=True)
            if isinstance(old, Machine) and old.cluster_name and getattr(new, "uid", None) != old.uid:
                cluster = self._cluster(ClusterKey(old.namespace, old.cluster_name))
                cluster.record_departure(old, self.clock.now())

    def _file_pod(self, key: ClusterKey, old: Model | None, new: Model | None) -> None:
        pods = self._cluster(key).pods
        if isinstance(new, Pod):
            pods.put(new)
        elif old:
            pods.remove(old.namespace, old.name)
        if not (isinstance(old, Pod) and isinstance(new, Pod) and _is_routine(old, new)):
            self._touch(key)

    def _place(self, listing: Listing, kind: Kind, item: Model, present: bool) -> None:
        identity = (listing.group, listing.kind, item.namespace, item.name)
        if listing.api is Api.WORKLOAD:
            key = listing.cluster or UNNAMED
        elif isinstance(item, Resource) and item.cluster_name:
            key = ClusterKey(item.namespace, item.cluster_name)
            if kind in CLAIMING_KINDS:
                self._claim(key, item, present)
        else:
            self._mention(identity, item, present)
            return
        objects = self._cluster(key).objects[kind]
        if present:
            objects[identity] = item
        else:
            objects.pop(identity, None)
        self._touch(key)

    def _claim(self, key: ClusterKey, item: Model, present: bool) -> None:
        """Several objects may claim one name, so each claim is kept."""
        for name in _names_claimed(item):
            owners = self._owners.setdefault((item.namespace, name), [])
            if present:
                owners.append(key)
            elif key in owners:
                owners.remove(key)
            if not owners:
                del self._owners[item.namespace, name]

    def _mention(self, identity: ObjectId, item: Model, present: bool) -> None:
        for name in _names_mentioned(item):
            place = (item.namespace, name)
            mentions = self._mentions.setdefault(place, {})
            if present:
                mentions[identity] = item
            else:
                mentions.pop(identity, None)
            if not mentions:
                del self._mentions[place]
            for owner in self._owners.get(place, ()):
                self._touch(owner)

    def _list_cache(self, listing: Listing) -> ListCache | None:
        scope = (listing.cluster or UNNAMED) if listing.api is Api.WORKLOAD else None
        lists = self._lists[scope]
        cached = lists.get(listing)
        if cached is None and (codec := codec_for(listing.api, listing.group, listing.kind)):
            cached = lists[listing] = ListCache(codec.kind)
        return cached

    def _cluster(self, key: ClusterKey) -> ClusterCache:
        if key not in self._clusters:
            self._clusters[key] = ClusterCache(self.phrases)
        return self._clusters[key]

    def _touch(self, key: ClusterKey | None) -> None:
        self._changed.update(self._clusters if key is None else (key,))
        self.on_change()


def _is_routine(old: Pod, new: Pod) -> bool:
    """Most pod updates change nothing that a screen or a pattern looks at."""
    # A healthy application's restarts are no evidence, and screens read them each second anyway.
    same = (old.phase, old.node) == (new.phase, new.node) and (old.restarts == new.restarts or not new.system)
    return same and old.healthy and new.healthy


def _names_claimed(item: Model) -> list[str]:
    references = [item.infrastructure_ref] if isinstance(item, Cluster | Machine) else []
    references += [item.control_plane_ref] if isinstance(item, Cluster) else []
    return [item.name, *(ref.name for ref in references if ref and ref.name != item.name)]


def _names_mentioned(item: Model) -> set[str]:
    if isinstance(item, Event):
        about = item.about
        # A Machine is named after its MachineSet or control plane, which outlive it.
        return {about.name, about.name.rpartition("-")[0]} if about.kind == "Machine" else {about.name}
    return {item.name, item.owner.name} if item.owner else {item.name}
