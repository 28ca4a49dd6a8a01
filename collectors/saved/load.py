"""Reads saved input of any mix into one stream of timed updates, and says as of when to judge it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from heapq import merge
from itertools import combinations
from pathlib import Path

from collectors.errors import UserError
from collectors.feed import Feed
from collectors.files.decode import name_of
from collectors.files.walk import Progress
from collectors.recording.format import RecordedUpdate
from collectors.recording.reader import Recording
from collectors.saved import account
from collectors.saved.classify import Sorted, sort_out
from collectors.saved.contexts import by_context
from collectors.saved.dumps import models
from collectors.saved.log_files import read_logs
from collectors.saved.logs import Log, LogReader, renumber
from collectors.saved.objects import described_events, from_dumps
from collectors.saved.times import CLOCK_ERROR
from collectors.store.updates import LinesSeen, SourceChanged
from diagnosis.model.controllers import Lease
from diagnosis.model.logs import Stream
from diagnosis.model.meta import UNNAMED, ClusterKey, earliest, latest
from diagnosis.model.sources import Source, SourceState
from diagnosis.model.tail import Tail
from diagnosis.text.format import listed
from diagnosis.text.times import spelled

# A timestamp with no year gets the year that puts it nearest to the other evidence.
_HALF_A_YEAR = timedelta(days=180)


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
    tails: dict[tuple[ClusterKey, str, Stream], Tail] = field(default_factory=dict)
    # Which time it is judged as of and why, and what was read.
    basis: str = ""
    # `as_of` is only the last change that the files show: they may have been saved much later.
    may_be_later: bool = False
    # What could not be read or was left out, each with the reason.
    warnings: list[str] = field(default_factory=list)
    # A part of the input was lost, so that "no finding" would be a guess.
    damaged: bool = False

    def entries(self) -> Iterator[RecordedUpdate]:
        recorded = (recording.entries() for recording in self.recordings)
        return merge(*recorded, self.added, key=lambda entry: entry.at)

    def tail(self, cluster: ClusterKey, machine: str, stream: Stream) -> Tail | None:
        return self.tails.get((cluster, machine, stream))


def load_each(
    paths: Sequence[Path],
    phrases: Collection[str],
    at: datetime | None = None,
    cluster: str | None = None,
    progress: Progress = lambda files, size: None,
) -> list[SavedInput]:
    """One for each context. `cluster` picks one cluster's lines from a controller's log that came alone."""
    found = sort_out(paths, progress)
    parts = by_context(found, at)
    inputs = [_load(part, paths, phrases, at, cluster) for part in parts.values() or [found]]
    for context, saved in zip(parts, inputs, strict=False):
        saved.label = context or saved.label
        saved.basis = f"{saved.label}: {saved.basis}"
    return inputs


def _load(
    found: Sorted, paths: Sequence[Path], phrases: Collection[str], at: datetime | None, cluster: str | None
) -> SavedInput:
    now = datetime.now(UTC)
    # The same recording may be there twice, packed and unpacked.
    recordings = list({(r.start, r.end, frozenset(r.clusters)): r for r in found.recordings}.values())
    _refuse_overlaps(recordings)
    has_dumps = bool(found.items)
    dumped = from_dumps(found.items, recordings)
    recorded_end = max((recording.end for recording in recordings), default=None)
    dumped_at = latest(*(output.latest for output in found.outputs))
    dated = dumped_at or found.any_date
    around = recorded_end or at or (min(dated + _HALF_A_YEAR, now) if dated else now)
    every_log = read_logs(
        found, LogReader(phrases, dumped.owners, around, earliest(at, recorded_end), cluster)
    )
    logs = [log for log in every_log if not found.in_bundle(log.path)]
    renumber(logs)
    account.note_unused(found, logs)
    if not (recordings or has_dumps or logs):
        details = "".join(f"\n  {reason}" for reason in account.problems(found)) or " It contains no files."
        raise UserError(f"Nothing usable in {listed(map(str, paths))}.{details}")

    end, why, is_sure = (
        (recorded_end, "the recording's last line", True)
        if recorded_end
        else _end(found, dumped_at, logs, now)
    )
    as_of = at or end
    start = min((recording.start for recording in recordings), default=min(end, as_of))
    if as_of < start:
        raise UserError(f"--at is before the recording, which runs from {spelled(start)} to {spelled(end)}.")
    label = listed(name_of(Path(path.name or path)) for path in paths)
    saved = SavedInput(label=label, start=start, end=end, as_of=as_of, recordings=recordings)
    if at:
        assumed = f". This assumes that nothing changed after {why} ({spelled(end)})" if at > end else ""
        why = f"the time from --at{assumed}"
    saved.basis = f"Diagnosed as of {spelled(as_of)}, {why}. {account.what_was_read(found, logs)}"
    saved.may_be_later = has_dumps and not (at or is_sure)
    saved.damaged = any(found.problems.values())
    saved.warnings = [*account.problems(found), *dumped.notes]
    saved.warnings += account.log_warnings(logs, bool(dumped.owners.snapshots), cluster)
    if at and dumped_at and dumped_at > at + timedelta(minutes=1) and not recordings:
        saved.warnings.append(f"The dump shows a change at {spelled(dumped_at)}, which is after --at.")

    updates = [*dumped.updates, *described_events(found.outputs, dumped, as_of)]
    for key, name in (source for log in logs for source in log.sources()):
        updates.append(
            SourceChanged(key if recordings or has_dumps else UNNAMED, Source(name, SourceState.LIVE))
        )
    timed = (entry for log in logs for entry in _timed(log, start, min(end, as_of)))
    saved.added = sorted([*(RecordedUpdate(start, update) for update in updates), *timed], key=lambda e: e.at)
    for log in every_log:
        # A tail is the end of its file, and so shows what came after an earlier --at.
        if log.recent and log.writer.stream and not (at and log.last_time and at < log.last_time):
            saved.tails[log.cluster, log.node, log.writer.stream] = log.tail()
    return saved


def _refuse_overlaps(recordings: list[Recording]) -> None:
    for one, other in combinations(recordings, 2):
        both = one.clusters & other.clusters
        # The lists in a recording of ours replace whatever else the store holds.
        if one.start < other.end and other.start < one.end and (both or one.has_header or other.has_header):
            names = listed(name_of(each.file.path) for each in (one, other))
            raise UserError(f"Two recordings in {names} overlap in time. Pass only one of them to --from.")


def _end(
    found: Sorted, dumped: datetime | None, logs: list[Log], now: datetime
) -> tuple[datetime, str, bool]:
    """The time of the evidence, where it comes from, and whether the files were surely saved then."""
    if found.piped:
        return now, "the time at which the dump came through the pipe", True
    logged = [log.last_time for log in logs if log.last_time and log.last_time <= now + CLOCK_ERROR]
    # Leases are renewed every few seconds. One alone may be that of a controller which has stopped.
    renewals = [lease.renewed for lease in models(found.items, Lease) if lease.renewed]
    has_lease = sum(dumped is not None and dumped - time < timedelta(minutes=1) for time in renewals) > 1
    times = [
        (found.collected, "the time at which the bundle was collected", True),
        (dumped, "the latest time in the objects", has_lease),
        (max(logged, default=None), "the last timestamp in the logs", has_lease),
    ]
    known = [(time, why, is_sure or found.collected is not None) for time, why, is_sure in times if time]
    return max(known, key=lambda each: each[0], default=(now, "now, because the files hold no time", True))


def _timed(log: Log, start: datetime, end: datetime) -> Iterator[RecordedUpdate]:
    """Each line comes at its own time, or with the line before it."""
    time = next((line.at for _, line in log.lines if line.at), end)
    for cluster, line in log.lines:
        time = line.at or time
        yield RecordedUpdate(max(start, min(time, end)), LinesSeen(cluster, (line,)))
