"""Turns the objects of all dumps into updates: each with its cluster, each kind complete or not."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from collectors.recording.reader import Recording
from collectors.saved.attribution import Owners
from collectors.saved.completeness import Found, complete_management_kinds, complete_workload_kinds
from collectors.saved.dumps import GroupKind, Item, KubectlOutput
from collectors.store.updates import ListFinished, Listing, ObjectSeen, SourceChanged, Update
from collectors.wire.codecs import Api, api_of
from diagnosis.model.meta import UNNAMED, ClusterKey
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, Source, SourceState
from diagnosis.text.format import count, listed


@dataclass
class Dumped:
    owners: Owners
    updates: list[Update] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def from_dumps(outputs: list[KubectlOutput], recordings: list[Recording]) -> Dumped:
    """A dump adds to a recording only the kinds that it lacks, since the two are of different moments."""
    recorded = {listing for recording in recordings for listing in recording.listings}
    known = [update for recording in recordings for update in recording.named.values()]
    managed = [(output, item) for output in outputs for item in output.items if item.api is Api.MANAGEMENT]
    seen = [
        update for update in _latest((item, None) for _, item in managed) if update.listing not in recorded
    ]
    dumped = Dumped(Owners([*known, *seen]), list(seen))
    snapshots = dumped.owners.snapshots
    if any(api_of(update.listing.group, update.listing.kind) is Api.MANAGEMENT for update in seen):
        kinds = complete_management_kinds(managed, snapshots.values())
        dumped.updates += [ListFinished(Listing(Api.MANAGEMENT, *kind)) for kind in sorted(kinds)]
        dumped.updates.append(SourceChanged(None, Source(MANAGEMENT, SourceState.LIVE)))

    by_cluster: dict[ClusterKey | None, list[tuple[KubectlOutput, Item]]] = {}
    for output, item, key in dumped.owners.assign(outputs):
        by_cluster.setdefault(key, []).append((output, item))
    for key, found in by_cluster.items():
        if all(item.kind == "Event" for _, item in found) and key == UNNAMED and snapshots:
            continue
        if key is None or (snapshots and key != UNNAMED and key not in snapshots):
            dumped.notes.append(_left_out(key, found))
            continue
        if key == UNNAMED and snapshots:
            dumped.notes.append(
                f"Cannot tell which cluster {_files(found)} came from. "
                "Move the file into a folder named after the cluster."
            )
        complete = complete_workload_kinds(found, snapshots.get(key))
        dumped.updates += _workload_updates(key, found, complete, recorded)
    return dumped


def _workload_updates(
    key: ClusterKey, found: Found, complete: set[GroupKind], recorded: set[Listing]
) -> Iterator[Update]:
    seen = [update for update in _latest((item, key) for _, item in found) if update.listing not in recorded]
    yield from seen
    yield from (ListFinished(Listing(Api.WORKLOAD, *kind, key)) for kind in sorted(complete))
    # Events about pods are as likely to be the management cluster's.
    kinds = {(update.listing.group, update.listing.kind) for update in seen if update.listing.kind != "Event"}
    if kinds:
        partial = listed(sorted(f"{kind}s" for _, kind in kinds - complete), 8)
        detail = f"The dump may contain only some of the {partial}." if partial else ""
        yield SourceChanged(key, Source(WORKLOAD, SourceState.LIVE, detail=detail))


def _latest(items: Iterable[tuple[Item, ClusterKey | None]]) -> list[ObjectSeen]:
    """Of an object that was saved twice, the higher resourceVersion, or else the later one."""
    latest: dict[tuple[Listing, str, str], ObjectSeen] = {}
    for item, key in items:
        update = ObjectSeen(Listing(item.api, item.group, item.kind, key), item.wire)
        identity = (update.listing, item.model.namespace, item.model.name)
        if identity not in latest or _version(update) >= _version(latest[identity]):
            latest[identity] = update
    return list(latest.values())


def _version(update: ObjectSeen) -> int:
    version = update.object.metadata.resource_version
    return int(version[:30]) if version.isascii() and version.isdecimal() else 0


def _left_out(key: ClusterKey | None, found: list[tuple[KubectlOutput, Item]]) -> str:
    whose = f"{key}, whose Cluster is not in the input" if key else "the management cluster itself"
    return f"Skipped {count(len(found), 'object')} in {_files(found)}. They belong to {whose}."


def _files(found: list[tuple[KubectlOutput, Item]]) -> str:
    return listed(output.file.name for output, _ in found)
