"""Everything that can change the store. A recording is these updates, written down."""

from msgspec import Struct

from collectors.wire.codecs import Api, Codec, codec_for
from collectors.wire.meta import Model, WireObject
from diagnosis.model.logs import LogLine
from diagnosis.model.meta import ClusterKey, Ref
from diagnosis.model.probes import Answer
from diagnosis.model.reads import Read, ReadResult
from diagnosis.model.snapshot import FixNote
from diagnosis.model.sources import Source


class Listing(Struct, frozen=True):
    """One Kubernetes kind on one API server."""

    api: Api
    group: str
    kind: str
    # The cluster whose workload API it is. None on the management API.
    cluster: ClusterKey | None = None
    # Single objects that a diagnosis asked for. They say nothing about the rest of their kind.
    fetched: bool = False

    @property
    def codec(self) -> Codec | None:
        return codec_for(self.api, self.group, self.kind)


class ListStarted(Struct, frozen=True):
    """A fresh list follows. What it leaves out is removed at ListFinished."""

    listing: Listing


class ObjectSeen(Struct, frozen=True):
    listing: Listing
    object: WireObject
    deleted: bool = False

    @property
    def model(self) -> Model:
        return self.object.to_model(self.listing.group, self.listing.kind)

    @property
    def ref(self) -> Ref:
        metadata = self.object.metadata
        return Ref(self.listing.kind, metadata.name, self.listing.group, metadata.namespace, metadata.uid)


class ListFinished(Struct, frozen=True):
    """The kind is now whole and fresh. Without a ListStarted before it, nothing is removed."""

    listing: Listing


class ListLost(Struct, frozen=True):
    """The kind's objects stay on show, but absence from them no longer proves anything."""

    listing: Listing
    forbidden: bool = False


class WorkloadDropped(Struct, frozen=True):
    """Forgets a cluster's workload objects."""

    cluster: ClusterKey


class SourceChanged(Struct, frozen=True):
    # None for a source that all clusters share.
    cluster: ClusterKey | None
    source: Source


class LinesSeen(Struct, frozen=True):
    """Log lines that hold a pattern's phrase. A line with a known place replaces the one there."""

    cluster: ClusterKey
    lines: tuple[LogLine, ...]


class Answered(Struct, frozen=True):
    cluster: ClusterKey
    answer: Answer


class ReadMade(Struct, frozen=True):
    """The objects that it found have been seen before this."""

    cluster: ClusterKey
    read: Read
    # None when it is no longer wanted.
    result: ReadResult | None


class EndpointResolved(Struct, frozen=True):
    cluster: ClusterKey
    addresses: tuple[str, ...]


class FixMade(Struct, frozen=True):
    cluster: ClusterKey
    note: FixNote


Update = (
    ListStarted
    | ObjectSeen
    | ListFinished
    | ListLost
    | WorkloadDropped
    | SourceChanged
    | LinesSeen
    | Answered
    | ReadMade
    | EndpointResolved
    | FixMade
)
