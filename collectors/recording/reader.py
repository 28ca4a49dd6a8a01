"""Reads a recording: one of ours, or a bare stream of watch events with no header."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice

from msgspec.structs import replace

from collectors.files import limits
from collectors.files.decode import SavedFile
from collectors.files.limits import Unreadable
from collectors.recording.format import FORMAT, VERSION, RecordedLine, RecordedUpdate, is_header, parse
from collectors.store.updates import ListFinished, Listing, ObjectSeen, SourceChanged, Update
from collectors.wire.codecs import Api
from diagnosis.model.meta import ClusterKey, Kind
from diagnosis.model.sources import MANAGEMENT, Source, SourceState
from diagnosis.text.format import count

_CAPI = "cluster.x-k8s.io"
# A stream with no header says nothing of its lists. It watched these kinds whole, from its first line.
_WATCHED = {
    Api.MANAGEMENT: (
        *((_CAPI, kind) for kind in ("Cluster", "MachineDeployment", "MachineSet", "Machine")),
        (_CAPI, "MachineHealthCheck"),
        (f"controlplane.{_CAPI}", "KubeadmControlPlane"),
        (f"infrastructure.{_CAPI}", "InMemoryMachine"),
        (f"infrastructure.{_CAPI}", "DevMachine"),
        ("", "Event"),
    ),
    Api.WORKLOAD: (("", "Node"), ("", "Pod"), ("policy", "PodDisruptionBudget")),
}
# Where the time of a stream with no header goes back further than this, another stream begins.
_REWIND = timedelta(seconds=30)
_NAMING_KINDS = ("Cluster", "KubeadmControlPlane", "MachineDeployment", "MachineSet", "Machine", "Node")
_OUR_LINE = re.compile(rb'^[ \t]*\{(?=.*"at" ?: ?")(?=.*"(?:object|note|format|source|list|tick)" ?:)', re.M)


@dataclass
class Recording:
    """One unbroken run. A file holds several if they were appended to each other."""

    file: SavedFile
    start: datetime
    end: datetime
    first_line: int
    last_line: int = 0
    has_header: bool = False
    context: str = ""
    has_data: bool = False
    # Whether objects come before the management API's first state. None until it has a state.
    began_connecting: bool | None = None
    # When each Cluster object was last written to it.
    last_seen: dict[ClusterKey, datetime] = field(default_factory=dict)
    # The clusters that it names, and the kinds that it holds objects of.
    clusters: set[ClusterKey] = field(default_factory=set)
    listings: set[Listing] = field(default_factory=set)
    # The last look of each object by whose name a log or a dump can be matched to a cluster.
    named: dict[tuple[Listing, str, str], ObjectSeen] = field(default_factory=dict)
    # Lines at which the recorder learned that its clock was ahead, with the corrected time.
    corrections: list[tuple[int, datetime]] = field(default_factory=list)

    def entries(self) -> Iterator[RecordedUpdate]:
        """In time order."""
        if not self.has_header:
            yield from (RecordedUpdate(self.start, update) for update in self._implied())
        elif self.began_connecting:
            # It was connecting before the first line. Lists that are half read would look like a stall.
            yield RecordedUpdate(self.start, SourceChanged(None, Source(MANAGEMENT, SourceState.CONNECTING)))
        now = self.start
        numbered = islice(enumerate(self.file.lines(), 1), self.first_line - 1, self.last_line)
        for number, text in numbered:
            try:
                line, item = parse(text)
            except ValueError:
                continue
            now = max(now, min([line.at, *(at for place, at in self.corrections if place > number)]))
            yield RecordedUpdate(now, item)

    def _implied(self) -> Iterator[Update]:
        for api, cluster in sorted({(listing.api, listing.cluster) for listing in self.listings}):
            yield SourceChanged(cluster, Source(api.value, SourceState.LIVE))
            yield from (ListFinished(Listing(api, group, kind, cluster)) for group, kind in _WATCHED[api])

    def _take(self, number: int, line: RecordedLine, item: Update | str) -> None:
        if self.end - line.at > timedelta(seconds=2):
            self.corrections = [*self.corrections[-20:], (number, line.at)]
        self.start, self.end, self.last_line = min(self.start, line.at), line.at, number
        self.has_data = self.has_data or not isinstance(item, str)
        if key := line.key:
            self.clusters.add(key)
        if (
            isinstance(item, SourceChanged)
            and item.source.name == MANAGEMENT
            and self.began_connecting is None
        ):
            self.began_connecting = bool(self.listings)
        if isinstance(item, ObjectSeen):
            self.listings.add(item.listing)
            if key and item.listing.kind == Kind.CLUSTER:
                self.last_seen[key] = line.at
            if item.listing.kind in _NAMING_KINDS:
                metadata = item.object.metadata
                self.named[item.listing, metadata.namespace, metadata.name] = replace(item, deleted=False)


def is_recording(head: bytes) -> bool:
    lines = head.split(b"\n", 200)[:200]
    return any(_OUR_LINE.match(line) or is_header(line, FORMAT, VERSION) for line in lines)


def survey(file: SavedFile) -> tuple[list[Recording], list[str]]:
    """The recordings in a file, and what had to be skipped."""
    found: list[Recording] = []
    skipped: list[tuple[int, str]] = []
    for number, text in enumerate(file.lines(), 1):
        if not text.lstrip().startswith(b"{"):
            continue
        # A newer header is refused even if it cannot be parsed.
        is_header(text, FORMAT, VERSION)
        try:
            line, item = parse(text)
        except ValueError as error:
            skipped.append((number, str(error)))
            if len(skipped) > 1000:
                raise Unreadable(
                    f"over 1000 of its lines are damaged, such as line {number}: {error}."
                ) from None
            continue
        has_header = line.format == FORMAT
        if not found or has_header or (not found[-1].has_header and found[-1].end - line.at > _REWIND):
            if len(found) == limits.RECORDING_PARTS:
                raise Unreadable(f"it restarts more than {len(found)} times. Sort its lines by time.")
            found.append(
                Recording(file, line.at, line.at, number, has_header=has_header, context=line.context)
            )
        found[-1]._take(number, line, item)
    usable = [recording for recording in found if recording.has_data]
    if not usable:
        reason = f"line {skipped[0][0]}: {skipped[0][1]}" if skipped else "it ends before anything was seen"
        raise Unreadable(f"it is a recording with nothing to read ({reason}).")
    return usable, _skipped_notes(skipped, found[-1].last_line)


def _skipped_notes(skipped: list[tuple[int, str]], last_line: int) -> list[str]:
    if len(skipped) == 1 and skipped[0][0] > last_line:
        return ["its last line is cut off, and was skipped."]
    damaged = count(len(skipped), "damaged line")
    return [f"skipped {damaged}, from line {number} ({reason})." for number, reason in skipped[:1]]
