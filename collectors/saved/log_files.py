"""The second pass over saved input: reads the logs, now that the objects can tell whose they are."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from collectors.files.packing import Chunks, batched, peek
from collectors.files.walk import TextFile
from collectors.saved import journal
from collectors.saved.attribution import ELSEWHERE
from collectors.saved.classify import Sorted
from collectors.saved.logs import Log, LogReader
from collectors.saved.pastes import why_too_little
from diagnosis.model.meta import latest, seconds_of
from diagnosis.text.format import count

NOT_OURS = "it is not a recording, a dump (kubectl get -o yaml or -o json) or a log that stallwatch knows."

# `kubectl cluster-info dump` puts each container's log between two such lines.
_SECTION = re.compile(rb"==== (START|END) logs for container ([\w.-]+) of pod ([\w.-]+)/([\w.-]+) ====\n?")


def read_logs(found: Sorted, reader: LogReader) -> list[Log]:
    """In the order of their last lines. Says in `found` why each other text was skipped."""
    logs: list[Log] = []
    explained = {output.path for output in found.outputs} | {path for path, _ in found.problems}

    def take(file: TextFile) -> None:
        if (text := found.texts.get(file.path)) is None:
            return
        damaged: list[int] = []
        chunks = _without(text.taken, file.chunks) if text.taken else _as_plain_log(file.chunks, damaged)
        read = []
        for pod, pieces in groupby(_by_pod(chunks), lambda piece: piece[0]):
            log = Log(file.path.joinpath(*pod), of_a_pod=bool(pod))
            read.append(reader.read(log, (chunk for _, chunk in pieces), in_a_dump=bool(text.taken)))
        if damaged:
            found.skip(file.path, f"skipped {count(len(damaged), 'damaged line')}, from line {damaged[0]}.")
        logs.extend(_usable(read, file.path, found, file.path in explained or found.in_bundle(file.path)))

    walk = replace(found.walk, refuse=found.refuse, entries=0)
    for origin in {text.origin.path: text.origin for text in found.texts.values()}.values():
        walk.read(origin, take)
    return sorted(logs, key=lambda log: (seconds_of(log.last_time), log.path))


def _usable(logs: list[Log], path: Path, found: Sorted, is_known: bool) -> list[Log]:
    too_little = "" if is_known else why_too_little("\n".join(line for log in logs for line in log.head))
    # A prompt or a warning beside a dump can look like a log, and a tree quotes the controllers' messages.
    usable = [
        log
        for log in logs
        if log.usable and (log.lines or log.recent or not is_known) and (log.writer.stream or not too_little)
    ]
    for log in logs:
        log.head = []
        if path.name == "run.log" and path.parent.name == "meta":
            # Sonobuoy's own log ends as it saves the objects.
            found.collected = latest(found.collected, log.last_time)
    if too_little:
        found.skip(path, too_little)
    elif not usable and not is_known:
        is_foreign = any(log.cluster == ELSEWHERE and log.writer.stream for log in logs)
        found.skip(path, "it is a log from a node of another cluster." if is_foreign else NOT_OURS)
    return usable


def _as_plain_log(chunks: Chunks, damaged: list[int]) -> Chunks:
    head, chunks = peek(chunks)
    return batched(journal.as_lines(chunks, damaged)) if journal.is_journal(head) else chunks


def _without(taken: list[range], chunks: Chunks) -> Chunks:
    """Blanks these lines, so that the others keep their numbers."""
    spans, number = iter(taken), 1
    span = next(spans, None)
    for chunk in chunks:
        lines = chunk.split(b"\n")
        last = number + len(lines) - 1
        while span and span.start <= last:
            start, stop = max(span.start - number, 0), min(span.stop - number, len(lines))
            lines[start : max(start, stop)] = [b""] * (stop - start)
            if span.stop > last:
                break
            span = next(spans, None)
        yield b"\n".join(lines)
        number = last


def _by_pod(chunks: Chunks) -> Iterator[tuple[tuple[str, ...], bytes]]:
    """Each piece with the path that its log would have in a folder, or with none."""
    pod: tuple[str, ...] = ()
    for chunk in chunks:
        place = 0
        for mark in _SECTION.finditer(chunk):
            yield pod, chunk[place : mark.start()]
            container, namespace, name = (part.decode() for part in mark.groups()[1:])
            pod, place = (namespace, name, f"{container}.log") if mark[1] == b"START" else (), mark.end()
        yield pod, chunk[place:]
