"""Reads saved input of any mix into one stream of timed updates, and says as of when to judge it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from heapq import merge
from itertools import combinations
from pathlib import Path

from collectors.errors import UserError
from collectors.feed import Feed
from collectors.files.decode import STANDARD_INPUT, SavedFile
from collectors.files.limits import Unreadable
from collectors.recording.format import RecordedUpdate
from collectors.recording.reader import Recording
from collectors.saved.classify import Sorted, sort_out
from collectors.saved.logs import Log, LogReader
from collectors.saved.objects import from_dumps
from collectors.store.updates import LinesSeen, SourceChanged
from diagnosis.model.meta import UNNAMED
from diagnosis.model.sources import Source, SourceState
from diagnosis.text.format import count, listed

_MOST_PROBLEMS = 20
_NOT_OURS = "it is not a recording, a dump (kubectl get -o yaml or -o json) or a log that stallwatch knows."


@dataclass(kw_only=True)
class SavedInput(Feed):
    label: str
    start: datetime
    # The time of the last thing that it holds, and the time as of which to judge.
    end: datetime
    as_of: datetime
    recordings: list[Recording]
    # What the dumps and logs add, in time order.
    added: list[RecordedUpdate] = field(default_factory=list)
    # Which time it is judged as of, and why.
    basis: str = ""
    # What could not be read or was left out, each with the reason.
    warnings: list[str] = field(default_factory=list)
    # A part of the input was lost, so that "no finding" would be a guess.
    damaged: bool = False

    def entries(self) -> Iterator[RecordedUpdate]:
        recorded = (recording.entries() for recording in self.recordings)
        return merge(*recorded, self.added, key=lambda entry: entry.at)


def load(
    paths: Sequence[Path], phrases: Collection[str], at: datetime | None = None, cluster: str | None = None
) -> SavedInput:
    """`cluster` picks one cluster's lines from a controller's log that came with no objects."""
    found = sort_out(paths)
    # The same recording may be there twice, packed and unpacked.
    recordings = list({(r.start, r.end, frozenset(r.clusters)): r for r in found.recordings}.values())
    _refuse_overlaps(recordings)
    dumps = [output.file for output in found.outputs if output.items]
    dumped = from_dumps(found.outputs, recordings)
    recorded_end = max((recording.end for recording in recordings), default=None)
    dumped_at = max((file.modified for file in dumps), default=None)
    cut = min(filter(None, (at, recorded_end)), default=None)
    logs = _read_logs(found, LogReader(phrases, dumped.owners, recorded_end or at or dumped_at, cut, cluster))
    if not (recordings or dumps or logs):
        details = "".join(f"\n  {reason}" for reason in _problem_texts(found)) or " It contains no files."
        raise UserError(f"Nothing usable in {listed(map(str, paths))}.{details}")

    end, why = _end(recorded_end, dumped_at, logs)
    as_of = at or end
    start = min((recording.start for recording in recordings), default=min(end, as_of))
    if as_of < start:
        raise UserError(
            f"--at is before the recording, which runs from {_spelled(start)} to {_spelled(end)}."
        )
    label = listed("standard input" if path == STANDARD_INPUT else path.name or str(path) for path in paths)
    saved = SavedInput(label=label, start=start, end=end, as_of=as_of, recordings=recordings)
    if at:
        assumed = f". This assumes that nothing changed after {why} ({_spelled(end)})" if at > end else ""
        why = f"the time from --at{assumed}"
    saved.basis = f"Diagnosed as of {_spelled(as_of)}, {why}."
    saved.warnings = [*_problem_texts(found), *dumped.notes, *_time_warnings(found, saved)]
    saved.damaged = found.damaged
    updates = list(dumped.updates)
    for key, name in (log.source for _, log in logs):
        updates.append(SourceChanged(key if recordings or dumps else UNNAMED, Source(name, SourceState.LIVE)))
    timed = (entry for _, log in logs for entry in _timed(log, start, min(end, as_of)))
    saved.added = sorted(
        [*(RecordedUpdate(start, update) for update in updates), *timed], key=lambda entry: entry.at
    )
    saved.warnings += _log_warnings(logs, bool(dumped.owners.snapshots), cluster)
    return saved


def _refuse_overlaps(recordings: list[Recording]) -> None:
    for one, other in combinations(recordings, 2):
        both = one.clusters & other.clusters
        # The lists in a recording of ours replace whatever else the store holds.
        if one.start < other.end and other.start < one.end and (both or one.has_header or other.has_header):
            names = listed([one.file.name, other.file.name])
            raise UserError(f"Two recordings in {names} overlap in time. Pass only one of them to --from.")


def _read_logs(found: Sorted, reader: LogReader) -> list[tuple[SavedFile, Log]]:
    logs = []
    for file in found.texts:
        outputs = [output for output in found.outputs if output.file.path == file.path]
        try:
            log = reader.read(file, file.chunks())
        except Unreadable as error:
            found.refuse(file.name, error)
            continue
        explained = any(output.items for output in outputs) or file.name in dict(found.problems)
        # A prompt or a warning beside a dump can look like a log.
        if log and (log.lines or not (outputs or explained)):
            logs.append((file, log))
        elif not explained:
            others = sorted({kind for output in outputs for kind in output.others})
            reason = f"it contains only kinds that stallwatch does not read ({listed(others)})."
            empty = "its list is empty." if any(output.is_list for output in outputs) else _NOT_OURS
            found.refuse(file.name, reason if others else empty, damaged=False)
    return logs


def _end(
    recorded: datetime | None, dumped: datetime | None, logs: list[tuple[SavedFile, Log]]
) -> tuple[datetime, str]:
    if recorded:
        return recorded, "the recording's last line"
    if dumped:
        return dumped, "the dump's modification time"
    return max(
        (log.last_time, "the log's last timestamp")
        if log.last_time
        else (file.modified, "the log's modification time")
        for file, log in logs
    )


def _timed(log: Log, start: datetime, end: datetime) -> Iterator[RecordedUpdate]:
    """Each line comes at its own time, or with the line before it."""
    time = next((line.at for _, line in log.lines if line.at), end)
    for cluster, line in log.lines:
        time = line.at or time
        yield RecordedUpdate(max(start, min(time, end)), LinesSeen(cluster, (line,)))


def _problem_texts(found: Sorted) -> list[str]:
    texts = [f"{name}: {reason}" for name, reason in found.problems]
    if len(texts) > _MOST_PROBLEMS:
        texts[_MOST_PROBLEMS:] = [f"{count(len(texts) - _MOST_PROBLEMS, 'more problem')} not shown."]
    return texts


def _time_warnings(found: Sorted, saved: SavedInput) -> Iterator[str]:
    times = (item.wire.metadata.creation_timestamp for output in found.outputs for item in output.items)
    newest = max((time for time in times if time and time.year < 3000), default=saved.as_of)
    if newest > saved.as_of + timedelta(minutes=1) and not saved.recordings:
        yield f"The dump has a newer object, from {_spelled(newest)}. Pass its real time with --at."


def _log_warnings(logs: list[tuple[SavedFile, Log]], has_objects: bool, cluster: str | None) -> Iterator[str]:
    for file, log in logs:
        if not has_objects and not cluster and len(log.mentioned) > 1:
            names = listed(sorted(log.mentioned), 8)
            yield f"{file.name} has lines about {names}. Name one cluster to diagnose only that one."
        elif has_objects and log.stray:
            yield f"Cannot tell which Machine wrote {file.name}. Move it into a folder named after the Machine."


def _spelled(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
