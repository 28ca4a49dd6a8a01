"""Turns the objects of all dumps into updates: each with its cluster, each kind complete or not."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from collectors.files.decode import name_of
from collectors.recording.reader import Recording
from collectors.saved.attribution import ELSEWHERE, Owners
from collectors.saved.completeness import complete_management_kinds, complete_workload_kinds
from collectors.saved.controller_pods import with_their_pods
from collectors.saved.dumps import Item, KubectlOutput
from collectors.saved.kinds import GroupKind
from collectors.store.updates import ListFinished, Listing, ObjectSeen, SourceChanged, Update
from collectors.wire.codecs import Api, api_of
from diagnosis.model.grouping import grouped
from diagnosis.model.meta import UNNAMED, ClusterKey, Event
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, Source, SourceState
from diagnosis.text.format import count, listed
from diagnosis.text.times import spelled

_ON_EITHER_API = ("Service", "PersistentVolumeClaim")
_API_VERSION = re.compile(r"v(\d{1,4})(?:(alpha|beta)(\d{1,4}))?$")


@dataclass
class Dumped:
    owners: Owners
    updates: list[Update]
    notes: list[str] = field(default_factory=list)
    # Whose workload objects each output holds.
    clusters: dict[KubectlOutput, ClusterKey] = field(default_factory=dict)


def from_dumps(items: list[Item], recordings: list[Recording]) -> Dumped:
    """A dump adds to a recording only the kinds that it lacks, since the two are of different moments."""
    recorded = {listing for recording in recordings for listing in recording.listings}
    known = [update for recording in recordings for update in recording.named.values()]
    managed = [item for item in items if item.api is Api.MANAGEMENT]
    seen = _one_copy(managed, None, recorded)
    dumped = Dumped(Owners([*known, *seen]), list(seen))
    if not recordings:
        dumped.updates += with_their_pods(seen, items)
        dumped.updates += _events_of_either_api(items, seen)
    snapshots = dumped.owners.snapshots
    if any(api_of(update.listing.group, update.listing.kind) is Api.MANAGEMENT for update in seen):
        kinds = complete_management_kinds(managed, snapshots.values())
        dumped.updates += [ListFinished(Listing(Api.MANAGEMENT, *kind)) for kind in sorted(kinds)]
        dumped.updates.append(SourceChanged(None, Source(MANAGEMENT, SourceState.LIVE)))

    if any(item.output.paused_by_move for item in items):
        dumped.notes.append(
            "`clusterctl move` pauses each Cluster while it saves it, so that pause is ignored."
        )

    for key, found in grouped(dumped.owners.assign(items)).items():
        if all(item.kind == "Event" for item in found) and key == UNNAMED and snapshots:
            continue
        if snapshots and key != UNNAMED and key not in snapshots:
            dumped.notes.append(_left_out(key, found))
            continue
        if key == UNNAMED and snapshots:
            dumped.notes.append(
                f"Cannot tell which cluster {_files(found)} came from. "
                "Move the file into a folder named after the cluster."
            )
        dumped.clusters |= {item.output: key for item in found}
        complete = complete_workload_kinds(found, snapshots.get(key))
        dumped.updates += _workload_updates(key, _one_copy(found, key, recorded), complete)
    return dumped


def described_events(outputs: list[KubectlOutput], dumped: Dumped, as_of: datetime) -> Iterator[ObjectSeen]:
    """A description gives only their ages, which count back from the time of the evidence."""
    for output in (output for output in outputs if output.aged and output.items):
        events, key = KubectlOutput(output.path), dumped.clusters.get(output)
        events.add([event | {"lastTimestamp": spelled(as_of - age)} for event, age in output.aged])
        yield from (item.seen(key) for item in events.items if key or item.api is Api.MANAGEMENT)


def _events_of_either_api(items: list[Item], managed: list[ObjectSeen]) -> Iterator[ObjectSeen]:
    """An Event does not say where its Service or claim lives. It counts here if a cluster leads to that name."""
    namespaces = {update.object.metadata.namespace for update in managed}
    for item in items:
        event = item.model
        if isinstance(event, Event) and event.about.kind in _ON_EITHER_API and event.namespace in namespaces:
            yield ObjectSeen(Listing(Api.MANAGEMENT, "", "Event"), item.wire)


def _workload_updates(key: ClusterKey, seen: list[ObjectSeen], complete: set[GroupKind]) -> Iterator[Update]:
    yield from seen
    yield from (ListFinished(Listing(Api.WORKLOAD, *kind, key)) for kind in sorted(complete))
    # Events about pods are as likely to be the management cluster's.
    kinds = {(update.listing.group, update.listing.kind) for update in seen if update.listing.kind != "Event"}
    if kinds:
        partial = listed(sorted(f"{kind}s" for _, kind in kinds - complete), 8)
        detail = f"The dump may contain only some of the {partial}." if partial else ""
        yield SourceChanged(key, Source(WORKLOAD, SourceState.LIVE, detail=detail))


def _one_copy(found: list[Item], key: ClusterKey | None, recorded: set[Listing]) -> list[ObjectSeen]:
    """Of an object that was saved twice, the best copy, or else the later one. None of a recorded kind."""
    copies = grouped((_identity(item), item) for item in found).values()
    best = (max(reversed(items), key=_rank).seen(key) for items in copies)
    return [update for update in best if update.listing not in recorded]


def _identity(item: Item) -> tuple[str, ...]:
    """Two API groups serve each Event."""
    return "" if item.kind == "Event" else item.group, item.kind, item.model.namespace, item.model.name


def _rank(item: Item) -> tuple[int, ...]:
    """A description and an alpha version lose fields, so they come last however new they are."""
    revision = item.wire.metadata.resource_version[:30]
    version = _API_VERSION.search(item.wire.api_version)
    major, stage, minor = version.groups("") if version else ("", "", "")
    newness = int(revision) if revision.isascii() and revision.isdecimal() else 0
    return not item.output.described, stage != "alpha", newness, int(major or 0), not stage, int(minor or 0)


def _left_out(key: ClusterKey, found: list[Item]) -> str:
    whose = (
        "the management cluster itself" if key == ELSEWHERE else f"{key}, whose Cluster is not in the input"
    )
    return f"Skipped {count(len(found), 'object')} in {_files(found)}. They belong to {whose}."


def _files(found: list[Item]) -> str:
    return listed(name_of(item.output.path) for item in found)
