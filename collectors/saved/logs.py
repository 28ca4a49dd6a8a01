"""Finds the evidence in saved logs, and gives each line its cluster, its node and its stream."""

import re
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from collectors.files.decode import STANDARD_INPUT
from collectors.logs.controller import ControllerScanner, Owned
from collectors.logs.directory import names_an_object, subjects
from collectors.logs.timestamps import line_time
from collectors.saved.attribution import ELSEWHERE, Owners, parts_of
from collectors.saved.streams import (
    Writer,
    host_of,
    hosts_of,
    is_addon,
    program_of,
    stream_of_line,
    writer_of,
)
from diagnosis.model.logs import LogLine, Stream
from diagnosis.model.meta import UNNAMED, ClusterKey, latest
from diagnosis.model.sources import CONTROLLER_LOG, ssh_source
from diagnosis.model.tail import Tail
from diagnosis.model.workload import Pod, is_system_namespace
from diagnosis.text.masking import KeyBlocks
from diagnosis.text.sanitize import one_line

_SAMPLE_LINES = 200
_SAMPLE_BYTES = 65536
# Up to here a log keeps evidence from each of its chunks, so that a replay meets it on the way.
_SPREAD_LINES = 20_000
_POD_FOLDERS = frozenset({"pods", "podlogs", "kubecapture"})
_OF_MANAGEMENT = re.compile(r"(?:^|/)(?:bootstrap|management-cluster)\.[^/]+\.diagnostics")

OwnedLine = tuple[Hashable, LogLine]


class _Host(NamedTuple):
    """Owns a line that names no cluster. The name is the one in the journal's prefix, if it has one."""

    name: str


@dataclass
class Log:
    path: Path
    writer: Writer = field(default_factory=Writer)
    cluster: ClusterKey = UNNAMED
    node: str = ""
    of_a_pod: bool = False
    # Its pod and that pod's cluster, if the dumps have it.
    pod: tuple[Pod, ClusterKey | None] | None = None
    # Its evidence, in order, and how many lines it has in all.
    lines: list[tuple[ClusterKey, LogLine]] = field(default_factory=list)
    total: int = 0
    # Its first lines, and its last.
    head: list[str] = field(default_factory=list)
    recent: list[str] = field(default_factory=list)
    # It is a node's, but of no Machine or Node that we know.
    stray: bool = False
    last_time: datetime | None = None
    # The clusters that a controller's evidence is about, as it spells them.
    mentioned: set[str] = field(default_factory=set)

    @property
    def usable(self) -> bool:
        return self.cluster != ELSEWHERE and bool(self.writer.stream or self.lines)

    def sources(self) -> set[tuple[ClusterKey | None, str]]:
        """Those that it stands for, each with its cluster. None is all clusters."""
        if self.lines and all(line.stream is Stream.PROGRAM for _, line in self.lines):
            return set()
        if self.writer.stream in (None, Stream.CONTROLLER):
            return {(None, CONTROLLER_LOG)}
        others = {(key, ssh_source(line.node)) for key, line in self.lines if line.node}
        return {(self.cluster, ssh_source(self.node)), *others}

    def tail(self) -> Tail:
        tail = Tail()
        tail.lines.extend(map(KeyBlocks().mask, self.recent))
        tail.total = self.total
        return tail


@dataclass
class LogReader:
    phrases: Collection[str]
    owners: Owners
    # Completes timestamps that have no year.
    around: datetime
    # Later lines had not been written yet.
    cut: datetime | None
    # With logs alone: the cluster whose controller lines to keep.
    wanted: str | None = None

    def read(self, log: Log, chunks: Iterable[bytes], in_a_dump: bool) -> Log:
        parts = parts_of(log.path)
        log.pod = next(filter(None, map(self.owners.pods.get, _pod_names(parts))), None)
        log.of_a_pod |= bool(log.pod or _POD_FOLDERS.intersection(parts[2:6]))
        scanner = ControllerScanner(self.phrases, lambda: self.around, lambda line: self._owner(line, log))
        found = _scan(scanner, chunks, log)
        sample = [*log.head, *log.recent]
        times = (line_time(line, self.around) for line in sample)
        log.last_time = latest(*times, *(line.at for _, line in found))
        shown, hosts = [*sample, *(line.text for _, line in found[:_SAMPLE_LINES])], hosts_of(sample)
        log.writer = writer_of(parts, shown, log.of_a_pod, is_log=bool(log.last_time or found))
        # What stands around the objects of a dump is kubectl's or the shell's.
        is_other = (log.of_a_pod or not in_a_dump) and self._is_other_program(log.writer, parts, hosts)
        # A controller that waits may say why only as information.
        if is_other and (log.writer.stream or log.last_time):
            found += [pair for pair in _pairs(scanner.take_by_owner()) if isinstance(pair[0], ClusterKey)]
        elif self.owners.snapshots and log.writer.stream is Stream.CONTROLLER:
            found += _pairs(scanner.take_by_owner())
        self._place(log, hosts)
        if is_other:
            log.lines += self._of_other_program(_in_order(found), log)
        # Any application can time out or meet a bad certificate.
        elif log.writer.stream or not log.of_a_pod:
            counted = (pair for pair in _in_order(found) if self._counts(pair[1].text, log.writer))
            log.lines += (self._placed(owner, line, log) for owner, line in counted)
        log.lines = [(key, line) for key, line in log.lines if key != ELSEWHERE]
        if log.stray or log.writer.stream in (None, Stream.CONTROLLER, Stream.CONTAINER):
            log.recent = []
        return log

    def _is_other_program(self, writer: Writer, parts: list[str], hosts: Collection[str]) -> bool:
        """Not a node's journal, a static pod or a known controller. Without objects, it explains nothing."""
        is_vague = writer.stream in (Stream.CONTAINER, Stream.CONTROLLER) and not writer.container
        is_unknown = writer.stream is None and not hosts
        return bool(self.owners.snapshots) and (is_unknown or (is_vague and is_addon(parts)))

    def _of_other_program(self, found: list[OwnedLine], log: Log) -> Iterator[tuple[ClusterKey, LogLine]]:
        """A line that names a cluster's object is a controller's, whatever the program."""
        log.writer, log.stray = Writer(), False
        parts, (pod, pod_cluster) = parts_of(log.path), log.pod or (None, None)
        name = one_line(pod.name if pod else program_of(parts))
        in_system_namespace = pod.system if pod else any(map(is_system_namespace, _pod_names(parts)[1:]))
        is_system = not log.of_a_pod or is_addon(parts) or in_system_namespace
        # A DaemonSet's pod speaks of its own node, and any other pod of the whole cluster.
        host = pod.node if pod and pod.owner and pod.owner.kind == "DaemonSet" else "" if pod else log.node
        key, node = self.owners.of_node([host], log.path) or (pod_cluster or log.cluster, "")
        for owner, line in found:
            if isinstance(owner, ClusterKey):
                yield owner, replace(line, container=name)
            elif not log.of_a_pod and self._counts(line.text, log.writer) and not is_addon(parts):
                yield self._placed(owner, line, log)
            elif is_system and log.last_time and key != UNNAMED:
                yield key, replace(line, stream=Stream.PROGRAM, node=node, container=name)

    def _counts(self, line: str, writer: Writer) -> bool:
        """An error of an unknown program, such as kubectl or a journal's sshd, counts only for a known phrase."""
        is_known = stream_of_line(line) if host_of(line) else writer.stream
        return bool(is_known) or any(phrase in line.lower() for phrase in self.phrases)

    def _owner(self, line: str, log: Log) -> Hashable:
        """Decided before repeats are thinned out, or those that remain might all lie past the cut."""
        if self.cut and (at := line_time(line, self.around)) and at > self.cut:
            return None
        stream = stream_of_line(line)
        if stream in (None, Stream.CONTROLLER) and (key := self.owners.directory.owner(line)):
            return key
        named = subjects(line) if stream is Stream.CONTROLLER else []
        if not named:
            return _Host(host if self.owners.knows(host := host_of(line)) else "")
        kind, namespace, name = named[0]
        spelled = str(ClusterKey(namespace, name))
        if kind == "Cluster" and len(log.mentioned) < 1000:
            log.mentioned.add(spelled)
        if self.owners.snapshots or self.wanted is None:
            return None if self.owners.snapshots else spelled
        short = self.wanted.rpartition("/")[2]
        ours = self.wanted in (name, spelled) or (not namespace and name == short)
        return spelled if ours or (kind != "Cluster" and name.startswith(f"{short}-")) else None

    def _place(self, log: Log, hosts: Collection[str]) -> None:
        key, node = self.owners.of_node_log(log.path, hosts)
        known = self.owners.knows(node)
        log.node = "" if log.path == STANDARD_INPUT and not known else one_line(node)
        log.stray = not known and log.writer.stream not in (None, Stream.CONTROLLER)
        is_unlisted = key and key != UNNAMED and self.owners.snapshots and key not in self.owners.snapshots
        if log.writer.stream is Stream.CONTROLLER:
            key = self.owners.of_path(log.path)
        elif is_unlisted or (log.stray and _OF_MANAGEMENT.search(log.path.as_posix())):
            key = ELSEWHERE
        log.cluster = key or UNNAMED

    def _placed(self, owner: Hashable, line: LogLine, log: Log) -> tuple[ClusterKey, LogLine]:
        """A file can hold several logs, or several nodes' lines, so a line's own look comes first."""
        stream = log.writer.stream_of(line.text)
        if stream is Stream.CONTROLLER and isinstance(owner, ClusterKey):
            return owner, line
        if stream is Stream.CONTROLLER:
            return log.cluster, replace(line, general=not names_an_object(line.text))
        named = self.owners.of_node([owner.name], log.path) if isinstance(owner, _Host) else None
        key, node = named or (log.cluster, log.node)
        return key, replace(line, stream=stream, node=node, container=log.writer.container_of(line.text))


def renumber(logs: Iterable[Log]) -> None:
    """Numbers each node's lines on from file to file, so that two files never share a line's place."""
    numbered: dict[tuple[ClusterKey, str, Stream], int] = {}
    for log in logs:
        places = [(key, line.node, line.stream) for key, line in log.lines]
        log.lines = [
            (key, replace(line, number=numbered.get(place, 0) + line.number))
            for place, (key, line) in zip(places, log.lines, strict=True)
        ]
        for place in set(places):
            numbered[place] = numbered.get(place, 0) + log.total


def _pod_names(parts: list[str]) -> list[str]:
    """A pod gives its name to a folder or to the file. The kubelet's folders are namespace_pod_uid."""
    return [
        name
        for part in (parts[0].removesuffix(".log").removesuffix(".txt"), *parts[1:4])
        for name in part.split("_")
    ]


def _scan(scanner: ControllerScanner, chunks: Iterable[bytes], log: Log) -> list[OwnedLine]:
    """Gives the errors and the lines with a phrase, and puts the first and last lines in `log`."""
    found: list[OwnedLine] = []
    head = tail = b""
    for chunk in chunks:
        scanner.feed(chunk)
        if len(head) < 4096:
            head += chunk.lstrip()[:_SAMPLE_BYTES]
        tail = (tail + chunk)[-_SAMPLE_BYTES:]
        if len(found) < _SPREAD_LINES:
            found += _pairs(scanner.take_by_owner(every_level=False))
    scanner.finish()
    found += _pairs(scanner.take_by_owner(every_level=False))
    last = tail.splitlines()
    if len(tail) == _SAMPLE_BYTES:
        del last[0]  # It has lost its start.
    log.head, log.recent = _texts(head.splitlines()[:_SAMPLE_LINES]), _texts(last[-_SAMPLE_LINES:])
    log.total = scanner.total
    return _in_order(found)


def _pairs(owned: Owned) -> list[OwnedLine]:
    return [(owner, line) for owner, lines in owned.items() for line in lines]


def _in_order(found: list[OwnedLine]) -> list[OwnedLine]:
    by_number = {line.number: (owner, line) for owner, line in found}
    return [by_number[number] for number in sorted(by_number)]


def _texts(lines: Iterable[bytes]) -> list[str]:
    """A long line is cut between words, since half a secret may no longer look like one."""
    return [
        (line if len(line) < 1500 else line[:1500].rpartition(b" ")[0]).decode(errors="replace")
        for line in lines
    ]
