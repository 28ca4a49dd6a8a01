"""Finds the evidence in saved logs, and gives each line its cluster, its node and its stream."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import replace

from collectors.files.decode import STANDARD_INPUT, SavedFile
from collectors.logs.controller import subjects
from collectors.logs.scanner import LogScanner
from collectors.logs.timestamps import line_time
from collectors.saved.attribution import Owners
from collectors.saved.streams import hosts_of, stream_of_line, stream_of_name, stream_of_sample
from diagnosis.model.logs import LogLine, Stream
from diagnosis.model.meta import UNNAMED, ClusterKey
from diagnosis.model.sources import CONTROLLER_LOG, ssh_source
from diagnosis.text.sanitize import one_line

_SAMPLE_LINES = 200
# Up to here a log keeps evidence from each of its chunks, so that a replay meets it on the way.
_SPREAD_LINES = 20_000
_ANYBODY = "anybody"

_Owned = list[tuple[Hashable, LogLine]]


@dataclass
class Log:
    # Its evidence, in order.
    lines: list[tuple[ClusterKey, LogLine]] = field(default_factory=list)
    # The source that it stands for, with its cluster. None is all clusters.
    source: tuple[ClusterKey | None, str] = (None, CONTROLLER_LOG)
    # It is a node's, but of no Machine or Node that we know.
    stray: bool = False
    last_time: datetime | None = None
    of_controller: bool = False
    # The clusters that a controller's evidence is about, as it spells them.
    mentioned: set[str] = field(default_factory=set)


@dataclass
class LogReader:
    phrases: Collection[str]
    owners: Owners
    # Completes timestamps that have no year. None is each file's own time.
    around: datetime | None
    # Later lines had not been written yet.
    cut: datetime | None
    # With logs alone: the cluster whose controller lines to keep.
    wanted: str | None = None
    # Lines that earlier files gave each node, so that two files never share a line's place.
    _numbered: dict[tuple[ClusterKey | None, str], int] = field(default_factory=dict)

    def read(self, file: SavedFile, chunks: Iterable[bytes]) -> Log | None:
        """None if it is no log that we know, and holds no pattern's phrase."""
        log, now = (
            Log(of_controller=stream_of_name(file.path.name) is Stream.CONTROLLER),
            self.around or file.modified,
        )
        scanner = _Scanner(self.phrases, now, lambda line: self._owner(line, now, log))
        found, sample = scanner.scan(chunks)
        times = [line_time(line, now) for line in sample]
        log.last_time = max(filter(None, (*times, *(line.at for _, line in found))), default=None)
        stream = stream_of_sample([*sample, *(line.text for _, line in found[:_SAMPLE_LINES])])
        if stream is None and not scanner.hit and not (log.last_time and stream_of_name(file.path.name)):
            return None
        stream = stream or stream_of_name(file.path.name)
        if stream is None:
            # An error of an unknown program, such as kubectl's own, counts only for what it says.
            found = [(o, line) for o, line in found if any(p in line.text.lower() for p in self.phrases)]
        key, node = self.owners.of_node_log(file.path, hosts_of(sample))
        node = "" if file.path == STANDARD_INPUT and not self.owners.knows(node) else one_line(node)
        if stream not in (None, Stream.CONTROLLER):
            log.source = (key or UNNAMED, ssh_source(node))
            log.stray = not self.owners.knows(node)
        log.lines = list(self._placed(found, stream, key or UNNAMED, node, scanner.total))
        return log

    def _owner(self, line: str, now: datetime, log: Log) -> Hashable:
        """Decided before repeats are thinned out, or those that remain might all lie past the cut."""
        if self.cut and (at := line_time(line, now)) and at > self.cut:
            return None
        stream = stream_of_line(line)
        if (
            stream in (None, Stream.CONTROLLER)
            and log.of_controller
            and (key := self.owners.directory.owner(line))
        ):
            return key
        named = subjects(line) if stream is Stream.CONTROLLER else []
        if not named:
            return _ANYBODY
        kind, namespace, name = named[0]
        spelled = str(ClusterKey(namespace, name))
        if kind == "Cluster" and len(log.mentioned) < 1000:
            log.mentioned.add(spelled)
        if self.owners.snapshots:
            return self.owners.directory.owner(line)
        if self.wanted is None:
            return spelled
        short = self.wanted.rpartition("/")[2]
        ours = self.wanted in (name, spelled) or (not namespace and name == short)
        return spelled if ours or (kind != "Cluster" and name.startswith(f"{short}-")) else None

    def _placed(
        self, found: _Owned, usual: Stream | None, key: ClusterKey, node: str, total: int
    ) -> Iterator[tuple[ClusterKey, LogLine]]:
        """A file can hold several logs, one after another, so a line's own look comes first."""
        places = set()
        for owner, line in found:
            stream = _stream(line.text, usual)
            cluster = owner if isinstance(owner, ClusterKey) else key
            place = (cluster, "" if stream is Stream.CONTROLLER else node)
            places.add(place)
            number = self._numbered.get(place, 0) + line.number
            yield cluster, replace(line, stream=stream, node=place[1], number=number)
        for place in places:
            self._numbered[place] = self._numbered.get(place, 0) + total


def _stream(text: str, usual: Stream | None) -> Stream:
    own = stream_of_line(text)
    # A container's look is the vaguest: a kubelet or a controller speaks of kube-vip and leases too.
    if own is Stream.CONTAINER and usual:
        return usual
    # What is nobody's, such as an error that kubectl printed, came from the API and not from a node.
    return own or usual or Stream.CONTROLLER


class _Scanner(LogScanner):
    def __init__(self, phrases: Collection[str], now: datetime, owner: Callable[[str], Hashable]) -> None:
        super().__init__(Stream.CONTROLLER, phrases, lambda: now)
        self._owner_of = owner
        # Whether any line held a phrase, kept or not.
        self.hit = False

    def scan(self, chunks: Iterable[bytes]) -> tuple[list[tuple[Hashable, LogLine]], list[str]]:
        """The evidence with its owners, and the first and last lines of the log."""
        found: list[tuple[Hashable, LogLine]] = []
        head = tail = b""
        for chunk in chunks:
            self.feed(chunk)
            head, tail = head or chunk.lstrip(), (tail + chunk)[-65536:]
            if len(found) < _SPREAD_LINES:
                found += self._owned()
        self.finish()
        found += self._owned()
        sample = [*head.split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES], *tail.split(b"\n")[1:][-_SAMPLE_LINES:]]
        texts = [line[:1500].decode(errors="replace") for line in sample]
        return sorted(found, key=lambda pair: pair[1].number), texts

    def _owned(self) -> list[tuple[Hashable, LogLine]]:
        return [(owner, line) for owner, lines in self._take().items() for line in lines]

    def _owner(self, line: bytes) -> Hashable:
        self.hit = True
        return self._owner_of(line[:8000].decode(errors="replace"))
