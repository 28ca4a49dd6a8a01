"""A row per cluster, trouble first."""

import re
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cached_property
from operator import attrgetter

from diagnosis.model.meta import ClusterKey
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, SourceState
from diagnosis.reports.estimate import estimate
from diagnosis.reports.outcome import changes_to_undo, versions_of
from diagnosis.reports.shared_cause import cause_of
from diagnosis.rollout.progress import Counts
from diagnosis.text.format import age
from diagnosis.view import View
from widgets.base.lines import Span, Tone, plain, say
from widgets.base.marks import finding_mark, meter, since, staleness, version_change
from widgets.base.table import Column, Table
from widgets.panes.phase import Phase, phase_of, time_taken

_RANKS = {phase: rank for rank, phase in enumerate(Phase)}
_NEVER = datetime.max.replace(tzinfo=UTC)
_NOTHING = Span("-", Tone.DIM)


def _standing(view: View | None) -> object:
    diagnosis = view and view.diagnosis
    return diagnosis and (diagnosis.state, diagnosis.progress.total.updated, len(diagnosis.findings))


class FleetRow:
    """What is worked out once for each diagnosis, since a fleet can have a thousand rows."""

    def __init__(self, context: str, view: View) -> None:
        self.context, self.view, self.progress = context, view, view.diagnosis.progress
        self.key = context, view.key
        self.findings = findings = view.diagnosis.findings
        self.phase, self.cause = phase_of(view), cause_of(view, findings[0]) if findings else None
        self.rank = _RANKS[self.phase], not findings, self.key
        self.idle_since = step.at if self.progress.rolling and (step := self.progress.last_step) else None

    @cached_property
    def words(self) -> str:
        """What a filter looks through."""
        cells = (self.phase.value, _versions(self), _finding(self), _summary(self))
        return " ".join((self.context, str(self.view.key), *(cell.text for cell in cells))).lower()

    def has_label(self, term: str) -> bool:
        """`key=value` or `key!=value`. The key's last words are enough, as `wave` for `upgrade-wave`."""
        key, equals, value = term.partition("=")
        cluster = self.view.snapshot.cluster
        if not (equals and cluster):
            return False
        named = re.compile(rf"(.*[/._-])?{re.escape(key.removesuffix('!'))}", re.IGNORECASE)
        values = [text.lower() for name, text in cluster.labels.items() if named.fullmatch(name)]
        has_it = value in values if value else bool(values)
        return has_it != key.endswith("!")


class FleetTable(Table[FleetRow]):
    def __init__(self) -> None:
        super().__init__("Clusters", self._columns(several=False), key=attrgetter("key"))
        self.everything: dict[tuple[str, ClusterKey], FleetRow] = {}
        self._several = False
        self._namesakes: Counter[tuple[str, str]] = Counter()

    def _columns(self, several: bool) -> list[Column[FleetRow]]:
        return [
            Column("STATE", lambda row: row.phase.value, usual=9),
            Column("CONTEXT", self._context, least=12, order=attrgetter("key")),
            Column("NAMESPACE", _namespace, least=14, spare=4, order=lambda row: row.view.key),
            Column("CLUSTER", self._name, least=16, order=lambda row: row.view.key[::-1]),
            Column("VERSION", _versions, usual=16, order=lambda row: versions_of(row.view)),
            Column("", _meter, usual=10, spare=5),
            # At 80 columns there is room for it or for the context.
            Column("UPDATED", _updated, spare=1 if several else 0),
            Column("CONTROL PLANE", lambda row: _counts(row.progress.control_plane), spare=7),
            Column("WORKERS", lambda row: _counts(row.progress.workers), spare=7),
            Column("TIME", self._time, usual=11),
            Column("IDLE", self._idle, usual=5, spare=4, order=lambda row: row.idle_since or _NEVER),
            Column("SEEN", self._seen, spare=3),
            Column("FINDING", _finding, least=24, usual=24, prose=True),
            Column("SUMMARY", _summary, least=40, usual=40, prose=True, spare=6),
        ]

    def show(self, contexts: Mapping[str, Mapping[ClusterKey, View]], now: datetime) -> None:
        if (several := len(contexts) > 1) != self._several:
            self.columns, self.sorted_by = self._columns(several), None
        self.now, self._several = now, several
        before, self.everything = self.everything, {}
        for context, views in contexts.items():
            for key, view in views.items():
                row = before.get((context, key))
                self.everything[context, key] = row if row and row.view is view else FleetRow(context, view)
        if before.keys() != self.everything.keys():
            self._namesakes = Counter((context, key.name) for context, key in self.everything)
        self.fill(sorted(self.everything.values(), key=attrgetter("rank")))

    def is_behind(self, context: str, key: ClusterKey, view: View | None) -> bool:
        """Whether this view would change the cluster's phase, progress or findings."""
        row = self.everything.get((context, key))
        return _standing(row.view if row else None) != _standing(view)

    def matches(self, item: FleetRow) -> bool:
        return all(word in item.words or item.has_label(word) for word in self.query.lower().split())

    def copy(self) -> str:
        return say(str(self.selected.view.key)).text if self.selected else ""

    def _context(self, row: FleetRow) -> Span:
        return say(row.context if self._several else "", Tone.DIM)

    def _name(self, row: FleetRow) -> Span:
        key = row.view.key
        has_namesake = self._namesakes[row.context, key.name] > 1
        return say(str(key) if has_namesake else key.name or "(saved logs)", Tone.STRONG)

    def _time(self, row: FleetRow) -> Span:
        view, progress = row.view, row.progress
        if stale := staleness(view.snapshot.source(MANAGEMENT), self.now):
            return Span(stale, Tone.WARN)
        if row.phase is Phase.TO_UNDO:
            return Span(f"{changes_to_undo(view)} to undo", Tone.WARN)
        if row.phase is Phase.DONE and (taken := time_taken(view)):
            return Span(f"took {age(taken)}", Tone.DIM)
        if row.phase in (Phase.STALLED, Phase.DEGRADED) and row.findings:
            return Span(f"for {since(row.findings[0].since, self.now)}", row.phase.value.tone)
        if row.phase is Phase.ROLLING and (guess := estimate(view, self.now)) and guess.high is not None:
            return say(guess.short)
        if row.phase in (Phase.ROLLING, Phase.WAITING) and progress.started:
            return Span(f"for {since(progress.started, self.now)}", Tone.DIM)
        return _NOTHING

    def _idle(self, row: FleetRow) -> Span:
        tone = Tone.BAD if row.phase is Phase.STALLED else Tone.TEXT
        return Span(since(row.idle_since, self.now), tone) if row.idle_since else _NOTHING

    def _seen(self, row: FleetRow) -> Span:
        source = row.view.snapshot.source(WORKLOAD)
        if source.live:
            return Span("via", Tone.WARN) if source.via else Span("live", Tone.DIM)
        seen = since(source.last_seen, self.now) if source.last_seen else "no"
        if source.failing:
            return Span(f"✗ {seen}", Tone.WARN)
        return Span("off" if source.state is SourceState.OFF else seen, Tone.DIM)


def _namespace(row: FleetRow) -> Span:
    return say(row.view.key.namespace, Tone.DIM)


def _versions(row: FleetRow) -> Span:
    return say("→".join(version_change(row.view)))


def _meter(row: FleetRow) -> Span:
    total = row.progress.total
    return Span(plain(meter(total.updated, total.desired, 10)) if row.progress.rolling else "", Tone.ACCENT)


def _updated(row: FleetRow) -> Span:
    total = row.progress.total
    return Span(f"{total.updated}/{total.desired}") if row.progress.rolling else _NOTHING


def _counts(counts: Counts) -> Span:
    tone = Tone.DIM if counts.ready >= counts.desired else Tone.WARN
    return Span(f"{counts.ready}/{counts.desired} ready", tone)


def _finding(row: FleetRow) -> Span:
    if not row.findings:
        return Span("")
    more = f" +{len(row.findings) - 1}" if len(row.findings) > 1 else ""
    return say(row.findings[0].pattern + more, finding_mark(row.findings[0]).tone)


def _summary(row: FleetRow) -> Span:
    return say(row.findings[0].summary) if row.findings else say(row.view.diagnosis.status.reason, Tone.DIM)
