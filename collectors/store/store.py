"""Holds what the collectors have seen, and cuts it into a snapshot per cluster."""

from collections import defaultdict
from collections.abc import Callable, Collection
from copy import copy
from dataclasses import dataclass, field

from collectors.store.changes import Changes
from collectors.store.clock import Clock
from collectors.store.cluster_cache import SHARED_FIELDS, ClusterCache
from collectors.store.links import Links, Name
from collectors.store.updates import (
    Answered,
    EndpointResolved,
    FixMade,
    LinesSeen,
    ListFinished,
    Listing,
    ListLost,
    ListStarted,
    ObjectSeen,
    ReadMade,
    SourceChanged,
    Update,
    WorkloadDropped,
)
from collectors.wire.codecs import Api
from collectors.wire.meta import Model
from diagnosis.model.management import Machine
from diagnosis.model.meta import UNNAMED, ClusterKey, Kind, Resource
from diagnosis.model.reads import Read, ReadResult
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, Source, SourceState
from diagnosis.model.workload import Pod, is_system_namespace

# These belong to no one cluster.
SHARED_KINDS = frozenset(kind for (kind,) in SHARED_FIELDS.values())
# Only in a fleet larger than this is it worth holding back what a list brings.
LARGE_FLEET = 50
# These give a cluster its row, and tell whether it should be diagnosed before the others.
HEADLINE_KINDS = (Kind.CLUSTER, Kind.CONTROL_PLANE)


@dataclass
class ListCache:
    """The objects of one listing."""

    kind: Kind
    objects: dict[Name, Model] = field(default_factory=dict)
    # While a fresh list arrives: the objects that it has not named yet.
    unconfirmed: set[Name] = field(default_factory=set)
    listed: bool = False
    complete: bool = False
    forbidden: bool = False


class Store:
    def __init__(self, clock: Clock, phrases: Collection[str]) -> None:
        self.clock = clock
        # Of a log's lines that are no errors, those with one of these are kept.
        self.phrases = phrases
        # Each hears every update that changes anything. The recorder is one.
        self.taps: list[Callable[[Update], None]] = []
        self.on_change: Callable[[], None] = lambda: None
        self.clear()

    def clear(self) -> None:
        self.shared_sources: dict[str, Source] = {}
        # By the cluster whose workload API they come from; None is the management API.
        self._lists: defaultdict[ClusterKey | None, dict[Listing, ListCache]] = defaultdict(dict)
        self._clusters: defaultdict[ClusterKey, ClusterCache] = defaultdict(
            lambda: ClusterCache(self.phrases)
        )
        self._links = Links()
        self._shared: dict[Kind, tuple[Model, ...]] = {}
        self.changes = Changes()

    def apply(self, update: Update) -> None:
        if self._apply(update):
            for tap in self.taps:
                tap(update)

    def clusters(self) -> Collection[ClusterKey]:
        return [key for key in self._clusters if key in self]

    def __contains__(self, key: ClusterKey) -> bool:
        cluster = self._clusters.get(key)
        if cluster is None:
            return False
        if cluster.objects[Kind.CLUSTER]:
            return True
        # Where Clusters are listed, leftovers of a deleted or unselected one are no cluster.
        listed = any(cached.kind is Kind.CLUSTER and cached.listed for cached in self._lists[None].values())
        return key == UNNAMED or not listed

    def held(self, listing: Listing, namespace: str, name: str) -> Model | None:
        """One object of a management list."""
        cached = self._lists[None].get(listing)
        return cached.objects.get((namespace, name)) if cached else None

    def take_changed(self, *, patient: bool = False) -> set[ClusterKey]:
        return self.changes.take(self.clock.now(), patient=patient)

    def snapshot(self, key: ClusterKey) -> Snapshot | None:
        """None when there is no such cluster, or no longer."""
        if key not in self:
            self._links.forget(key)
            if gone := self._clusters.get(key):
                gone.linked = gone.latest = None
                if gone.existed and not any(gone.objects.values()) and key not in self._lists:
                    del self._clusters[key]
            return None
        cluster = self._clusters[key]
        cluster.existed = True
        # Snapshots share their pods, so a copy has the new ones, and keeps the indexes of all else.
        cluster.latest = copy(cluster.latest) if cluster.latest else self._cut(key, cluster)
        return cluster.latest

    def _cut(self, key: ClusterKey, cluster: ClusterCache) -> Snapshot:
        if cluster.linked is None:
            departed = (departure.machine.name for departure in cluster.departures)
            cluster.linked = self._links.search(key, cluster.own_objects(), cluster.asked_objects(), departed)
        named = cluster.cluster.control_plane_ref if cluster.cluster else None
        lists = [
            cached
            for scope in (None, key)
            for listing, cached in self._lists.get(scope, {}).items()
            if not listing.fetched
            # Another provider's control planes say nothing about this cluster's.
            and (cached.kind is not Kind.CONTROL_PLANE or named is None or named.kind == listing.kind)
        ]
        partial = {cached.kind for cached in lists if not cached.complete}
        complete = frozenset(cached.kind for cached in lists) - partial
        forbidden = frozenset(cached.kind for cached in lists if cached.forbidden)
        shared = {kind: self._every_shared(kind) for kind in SHARED_KINDS}
        return cluster.snapshot(key, shared, self.shared_sources, complete, forbidden)

    def _every_shared(self, kind: Kind) -> tuple[Model, ...]:
        if kind not in self._shared:
            lists = (cached for cached in self._lists[None].values() if cached.kind is kind)
            self._shared[kind] = tuple(item for cached in lists for item in cached.objects.values())
        return self._shared[kind]

    def _apply(self, update: Update) -> bool:
        match update:
            case ObjectSeen():
                return self._see(update)
            case ListStarted() | ListFinished() | ListLost():
                return self._mark(update)
            case SourceChanged():
                return self._change_source(update)
            case WorkloadDropped(cluster):
                self._drop_workload(cluster)
            case LinesSeen(cluster, lines):
                self._clusters[cluster].excerpts.add(lines)
            case Answered(cluster, answer):
                self._clusters[cluster].answers[answer.probe] = answer
            case ReadMade(cluster, read, result):
                self._note_read(cluster, read, result)
            case EndpointResolved(cluster, addresses):
                self._clusters[cluster].resolved_endpoint = addresses
            case FixMade(cluster, note):
                self._clusters[cluster].fixes.append(note)
        self._touch(update.cluster)
        return True

    def _change_source(self, update: SourceChanged) -> bool:
        source = update.source
        sources = self.shared_sources if update.cluster is None else self._clusters[update.cluster].sources
        if sources.get(source.name) == source:
            return False
        sources[source.name] = source
        if source.name == MANAGEMENT:
            self.changes.connecting = source.state is SourceState.CONNECTING
        self._touch(update.cluster)
        return True

    def _drop_workload(self, cluster: ClusterKey) -> None:
        for listing, cached in self._lists.pop(cluster, {}).items():
            for item in cached.objects.values():
                self._file(listing, cached.kind, item, None)

    def _note_read(self, cluster: ClusterKey, read: Read, result: ReadResult | None) -> None:
        reads = self._clusters[cluster].reads
        before = reads.pop(read, None)
        if result:
            reads[read] = result
        if (before and before.objects) != (result and result.objects):
            self._clusters[cluster].linked = None

    def _see(self, update: ObjectSeen) -> bool:
        listing, metadata = update.listing, update.object.metadata
        cached = self._list_cache(listing)
        if cached is None or not metadata.name:
            return False
        name = (metadata.namespace, metadata.name)
        relisted = name in cached.unconfirmed
        cached.unconfirmed.discard(name)
        new = None if update.deleted else update.model
        # A recording needs every item of a fresh list, or its replay would remove the unchanged ones.
        return self._replace(listing, cached, name, new) or relisted

    def _mark(self, update: ListStarted | ListFinished | ListLost) -> bool:
        cached = self._list_cache(update.listing)
        if cached is None:
            return False
        was = (cached.listed, cached.complete, cached.forbidden)
        if isinstance(update, ListStarted):
            cached.unconfirmed = set(cached.objects)
        elif isinstance(update, ListFinished):
            for name in sorted(cached.unconfirmed):
                self._replace(update.listing, cached, name, None)
            cached.unconfirmed, cached.complete, cached.forbidden = set(), True, False
        else:
            cached.unconfirmed, cached.complete, cached.forbidden = set(), False, update.forbidden
        cached.listed = True
        if was != (cached.listed, cached.complete, cached.forbidden):
            self._touch(
                update.listing.cluster, can_wait=cached.complete and cached.kind not in HEADLINE_KINDS
            )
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
            self._shared.pop(kind, None)
            # A Lease changes every few seconds. The read that fetched it wakes the clusters that asked.
            if not listing.fetched:
                self._touch(None, can_wait=True)
        else:
            if old:
                self._place(listing, kind, old, present=False)
            if new:
                self._place(listing, kind, new, present=True)
            left = isinstance(old, Machine) and getattr(new, "uid", None) != old.uid and not listing.fetched
            if isinstance(old, Machine) and left and old.cluster_name:
                cluster = self._clusters[ClusterKey(old.namespace, old.cluster_name)]
                cluster.record_departure(old, self.clock.now())

    def _file_pod(self, key: ClusterKey, old: Model | None, new: Model | None) -> None:
        pods = self._clusters[key].pods
        if isinstance(new, Pod):
            pods.put(new)
        elif old:
            pods.remove(old.namespace, old.name)
        if not (isinstance(old, Pod) and isinstance(new, Pod) and _is_routine(old, new)):
            system = is_system_namespace(pod.namespace) if (pod := new or old) else False
            self.changes.add([key], can_wait=not system)
            self.on_change()

    def _place(self, listing: Listing, kind: Kind, item: Model, present: bool) -> None:
        assert not isinstance(item, Pod)
        is_filed = kind is not Kind.GENERIC and not listing.fetched
        if listing.api is Api.WORKLOAD:
            key = listing.cluster or UNNAMED
        elif is_filed and isinstance(item, Resource) and item.cluster_name:
            key = ClusterKey(item.namespace, item.cluster_name)
            self._clusters[key].linked = None
        else:
            for affected in self._links.place(listing, item, present):
                self._clusters[affected].linked = None
                self._touch(affected, can_wait=self._is_loading(listing))
            return
        objects = self._clusters[key].objects[kind]
        identity = (listing.group, listing.kind, item.namespace, item.name)
        if present:
            objects[identity] = item
        else:
            objects.pop(identity, None)
        self._touch(key, can_wait=kind not in HEADLINE_KINDS and self._is_loading(listing))

    def _is_loading(self, listing: Listing) -> bool:
        cached = self._list_cache(listing)
        return cached is not None and not cached.complete and not listing.fetched

    def _list_cache(self, listing: Listing) -> ListCache | None:
        scope = (listing.cluster or UNNAMED) if listing.api is Api.WORKLOAD else None
        lists = self._lists[scope]
        cached = lists.get(listing)
        if cached is None and (codec := listing.codec):
            cached = lists[listing] = ListCache(codec.kind)
        return cached

    def _touch(self, key: ClusterKey | None, *, can_wait: bool = False) -> None:
        keys = self._clusters if key is None else (key,)
        self.changes.add(keys, can_wait=can_wait and len(self._clusters) > LARGE_FLEET)
        for cluster in filter(None, map(self._clusters.get, keys)):
            cluster.latest = None
        self.on_change()


def _is_routine(old: Pod, new: Pod) -> bool:
    """Most pod updates change nothing that a screen or a pattern looks at."""
    # A healthy application's restarts are no evidence, and screens read them each second anyway.
    same = (old.phase, old.node) == (new.phase, new.node) and (old.restarts == new.restarts or not new.system)
    return same and old.healthy and new.healthy
