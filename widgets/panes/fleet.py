"""A row per cluster, trouble first."""

from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime

from diagnosis.model.findings import State
from diagnosis.model.sources import WORKLOAD, SourceState
from diagnosis.rollout.progress import Counts
from diagnosis.view import View
from widgets.base.lines import Span, Tone, plain, say
from widgets.base.marks import STATES, finding_mark, meter, since, version_change
from widgets.base.table import Column, Table

_RANKS = {state: rank for rank, state in enumerate(State)}
_NEVER = datetime.max.replace(tzinfo=UTC)


class FleetTable(Table[View]):
    def __init__(self) -> None:
        columns: list[Column[View]] = [
            Column("STATE", lambda view: STATES[view.diagnosis.state]),
            Column("NAMESPACE", _namespace, least=14, spare=4, order=lambda view: view.key),
            Column("CLUSTER", self._name, least=16, order=lambda view: view.key[::-1]),
            Column("VERSION", _versions, least=17, order=lambda view: view.diagnosis.progress.from_version),
            Column("", _meter, spare=5),
            Column("DONE", _done),
            Column("CONTROL PLANE", lambda view: _counts(view.diagnosis.progress.control_plane), spare=7),
            Column("WORKERS", lambda view: _counts(view.diagnosis.progress.workers), spare=7),
            Column("IDLE", self._idle, order=_last_step),
            Column("SEEN", self._seen),
            Column("FINDING", _finding, least=24, prose=True),
            Column("SUMMARY", _summary, least=40, prose=True, spare=6),
        ]
        super().__init__("Clusters", columns, key=lambda view: view.key)
        self._now = _NEVER
        self._namesakes: Counter[str] = Counter()

    def show(self, views: Collection[View], now: datetime) -> None:
        self._now = now
        self._namesakes = Counter(view.key.name for view in views)
        self.fill(sorted(views, key=_trouble_first))

    def copy(self) -> str:
        return say(str(self.selected.key)).text if self.selected else ""

    def _name(self, view: View) -> Span:
        key = view.key
        return say(str(key) if self._namesakes[key.name] > 1 else key.name or "(saved logs)", Tone.STRONG)

    def _idle(self, view: View) -> Span:
        progress = view.diagnosis.progress
        if not (progress.rolling and progress.last_step):
            return Span("-", Tone.DIM)
        stalled = view.diagnosis.state is State.STALLED
        return Span(since(progress.last_step.at, self._now), Tone.BAD if stalled else Tone.TEXT)

    def _seen(self, view: View) -> Span:
        source = view.snapshot.source(WORKLOAD)
        if source.live:
            return Span("via", Tone.WARN) if source.via else Span("live", Tone.DIM)
        seen = since(source.last_seen, self._now) if source.last_seen else "no"
        if source.failing:
            return Span(f"✗ {seen}", Tone.WARN)
        return Span("off" if source.state is SourceState.OFF else seen, Tone.DIM)


def _trouble_first(view: View) -> tuple[int, bool, tuple[str, str]]:
    return _RANKS[view.diagnosis.state], not view.diagnosis.findings, view.key


def _last_step(view: View) -> datetime:
    progress = view.diagnosis.progress
    return progress.last_step.at if progress.rolling and progress.last_step else _NEVER


def _namespace(view: View) -> Span:
    return say(view.key.namespace, Tone.DIM)


def _versions(view: View) -> Span:
    return say("→".join(version_change(view.diagnosis.progress)))


def _meter(view: View) -> Span:
    progress = view.diagnosis.progress
    bar = plain(meter(progress.total.done, progress.total.desired, 10))
    return Span(bar if progress.rolling else "", Tone.ACCENT)


def _done(view: View) -> Span:
    progress = view.diagnosis.progress
    return (
        Span(f"{progress.total.done}/{progress.total.desired}") if progress.rolling else Span("-", Tone.DIM)
    )


def _counts(counts: Counts) -> Span:
    return Span(
        f"{counts.ready}/{counts.desired} ready", Tone.DIM if counts.ready >= counts.desired else Tone.WARN
    )


def _finding(view: View) -> Span:
    findings = view.diagnosis.findings
    if not findings:
        return Span("")
    more = f" +{len(findings) - 1}" if len(findings) > 1 else ""
    return say(findings[0].pattern + more, finding_mark(findings[0]).tone)


def _summary(view: View) -> Span:
    findings, progress = view.diagnosis.findings, view.diagnosis.progress
    if findings:
        return say(findings[0].summary)
    return say(f"waiting for {progress.waiting_for}" if progress.waiting_for else "", Tone.DIM)
