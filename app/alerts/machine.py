"""Decides which alerts are due. It has no I/O and no clock: each call is given the time, in seconds."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from math import inf

from app.alerts import alert as words
from app.alerts.alert import Alert, Event, Subject
from diagnosis.model.findings import Finding
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, Source, SourceState
from diagnosis.rollout.status import RolloutState
from diagnosis.view import View

# A subject, and STALLED or BLIND.
Topic = tuple[Subject, Event]
# An event and its cause.
Kind = tuple[Event, str]


@dataclass(frozen=True, kw_only=True)
class Delays:
    """In seconds."""

    # A source is lost for this long before `blind`.
    blind: float = 60.0
    # A stall's first probes and logs can change its name, so it waits this long at most for them.
    settle: float = 15.0
    # Trouble is over once it has stayed away for this long.
    calm: float = 10.0
    # Trouble that returns within this time is flapping, and must then stay away for as long.
    flapping: float = 600.0
    # An alert waits this long for others of its cause.
    gather: float = 10.0
    # Subjects that come after that are sent together, this long after the first.
    latecomers: float = 300.0
    remind: float = inf


@dataclass
class _Trouble:
    """A stall or a lost source, from its first sight until its end is told."""

    alert: Alert
    due_at: float
    calm: float
    # False also while we cannot tell.
    present: bool = True
    told_at: float | None = None
    ending: Alert | None = None
    over_at: float = inf
    # Of a stall: its patterns so far, and the rollout's last step while it was seen.
    patterns: set[str] = field(default_factory=set)
    step: datetime | None = None


class AlertMachine:
    def __init__(self, delays: Delays) -> None:
        self._delays = delays
        self._troubles: dict[Topic, _Trouble] = {}
        # Each cluster, and whether it was seen rolling since it was last at rest.
        self._rolled: dict[Subject, bool] = {}
        self._at_once: list[Alert] = []
        # Both hold only the recent past.
        self._ended_at: dict[Topic, float] = {}
        self._sent: dict[Kind, tuple[float, set[Subject]]] = {}

    @property
    def has_clusters(self) -> bool:
        return bool(self._rolled)

    def see_management(self, subject: Subject, source: Source, now: float, absence: str = "") -> None:
        """`absence` says that it has no cluster to watch."""
        if not source.live:
            self._see(words.lost(subject, source), now, self._delays.blind)
        elif absence:
            self._see(words.blind(subject, absence, "no cluster"), now, self._delays.blind)
        else:
            self._end((subject, Event.BLIND), words.recovered(subject), now)

    def see_cluster(
        self, subject: Subject, view: View, now: float, *, listed: bool = True, settled: bool = True
    ) -> None:
        """`listed` says that the management lists are whole, and `settled` that no first answer is to come."""
        status = view.diagnosis.status
        rolled = self._rolled.get(subject, False) or (listed and view.diagnosis.progress.rolling)
        finished = rolled and status.verdict in (RolloutState.DONE, RolloutState.HELD)
        self._rolled[subject] = rolled and not finished
        self._see_sources(subject, view, now)
        if status.finding:
            self._see_stall(subject, view, status.finding, now, settled)
        else:
            self._see_no_stall(subject, view, now)
        if finished:
            # Being done proves that the trouble is over, and must be the last word.
            for event in (Event.BLIND, Event.STALLED):
                trouble = self._troubles.pop((subject, event), None)
                if trouble and trouble.ending and trouble.told_at is not None:
                    self._at_once.append(trouble.ending)
            self._at_once.append(words.finished(subject, view))

    def forget(self, subject: Subject, now: float) -> None:
        self._rolled.pop(subject, None)
        self._end((subject, Event.STALLED), words.left(Event.MOVING, subject), now)
        self._end((subject, Event.BLIND), words.left(Event.RECOVERED, subject), now)

    def take_due(self, now: float, *, last: bool = False) -> list[list[Alert]]:
        """Each list is one notification. The `last` call waits for no calm and for no other subject."""
        self._drop_old(now)
        due, self._at_once = [[alert] for alert in self._at_once], []
        waiting: defaultdict[Kind, list[tuple[float, Alert, Topic]]] = defaultdict(list)
        for topic, trouble in self._troubles.items():
            at, alert = self._next(trouble)
            if at <= now or (last and alert is trouble.ending):
                waiting[alert.event, alert.cause].append((at, alert, topic))
        for kind, members in waiting.items():
            times, alerts, topics = zip(*members, strict=True)
            subjects = {alert.subject for alert in alerts}
            if last or now >= self._gathered_at(kind, min(times), subjects):
                due.append(list(alerts))
                self._sent[kind] = now, subjects
                self._mark_told(kind, set(topics), now)
        return due

    def _see_sources(self, subject: Subject, view: View, now: float) -> None:
        topic, snapshot = (subject, Event.BLIND), view.snapshot
        if not snapshot.source(MANAGEMENT).live:
            # The management cluster's own alert covers its clusters.
            if topic in self._troubles and self._troubles[topic].told_at is None:
                del self._troubles[topic]
        elif lost := words.cluster_unreadable(subject, view):
            self._see(lost, now, self._delays.blind)
        elif topic in self._troubles and snapshot.source(WORKLOAD).state is not SourceState.CONNECTING:
            self._end(topic, words.recovered(subject, view), now)

    def _see_stall(self, subject: Subject, view: View, finding: Finding, now: float, settled: bool) -> None:
        topic, step = (subject, Event.STALLED), _last_step(view)
        patterns = {each.pattern for each in view.diagnosis.findings if each.blocking}
        known = self._troubles.get(topic)
        # A better name for the same stall is no news. Another cause after a step is.
        if known and known.told_at is not None and step != known.step and not patterns & known.patterns:
            del self._troubles[topic]
        trouble = self._see(words.stalled(subject, view, finding), now, self._delays.settle)
        trouble.patterns |= patterns
        trouble.step = step
        if settled:
            trouble.due_at = min(trouble.due_at, now)

    def _see_no_stall(self, subject: Subject, view: View, now: float) -> None:
        topic, step = (subject, Event.STALLED), _last_step(view)
        if trouble := self._troubles.get(topic):
            trouble.present = False
            stepped = step is not None and (trouble.step is None or step > trouble.step)
            # A finding also vanishes with the source that showed it.
            if view.diagnosis.conclusive or (stepped and view.snapshot.source(MANAGEMENT).live):
                self._end(topic, words.moving(subject, view), now)

    def _see(self, alert: Alert, now: float, delay: float) -> _Trouble:
        topic = alert.subject, alert.event
        if topic not in self._troubles:
            calm = self._delays.flapping if topic in self._ended_at else self._delays.calm
            self._troubles[topic] = _Trouble(alert, now + delay, calm)
        trouble = self._troubles[topic]
        trouble.alert, trouble.present, trouble.ending, trouble.over_at = alert, True, None, inf
        return trouble

    def _end(self, topic: Topic, ending: Alert, now: float) -> None:
        if trouble := self._troubles.get(topic):
            calm = self._delays.calm if trouble.told_at is None else trouble.calm
            trouble.present, trouble.ending = False, replace(ending, cause=trouble.alert.cause)
            trouble.over_at = min(trouble.over_at, now + calm)

    def _next(self, trouble: _Trouble) -> tuple[float, Alert]:
        """What there is to say next, and when."""
        alert = trouble.alert
        if trouble.told_at is None:
            return trouble.due_at if trouble.present else inf, alert
        if trouble.ending:
            return trouble.over_at, trouble.ending
        if trouble.present and alert.event is Event.STALLED:
            reminder = replace(alert, event=Event.REMINDER, text=f"Reminder: {alert.text}")
            return trouble.told_at + self._delays.remind, reminder
        return inf, alert

    def _gathered_at(self, kind: Kind, first_due: float, subjects: set[Subject]) -> float:
        if len(self._rolled) <= 1 or kind[0] is Event.REMINDER:
            return first_due
        sent_at, told = self._sent.get(kind, (-inf, subjects))
        if told.isdisjoint(subjects):
            return sent_at + self._delays.latecomers
        return first_due + self._delays.gather

    def _mark_told(self, kind: Kind, topics: set[Topic], now: float) -> None:
        event, cause = kind
        if event in (Event.MOVING, Event.RECOVERED):
            for topic in topics:
                del self._troubles[topic]
                self._ended_at[topic] = now
            return
        for topic, trouble in self._troubles.items():
            # Those that were told earlier fall in step, so that one cause has one reminder.
            if topic in topics or (trouble.told_at is not None and trouble.alert.cause == cause):
                trouble.told_at = now

    def _drop_old(self, now: float) -> None:
        delays = self._delays
        self._ended_at = {topic: at for topic, at in self._ended_at.items() if now < at + delays.flapping}
        self._sent = {kind: sent for kind, sent in self._sent.items() if now < sent[0] + delays.latecomers}
        for topic, trouble in list(self._troubles.items()):
            if trouble.told_at is None and now >= trouble.over_at:
                del self._troubles[topic]


def _last_step(view: View) -> datetime | None:
    step = view.diagnosis.progress.last_step
    return step.at if step else None
