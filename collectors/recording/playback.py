"""Plays entries into the store, and diagnoses whenever a live session would have."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Protocol

from collectors.recording.format import RecordedUpdate
from collectors.store.clock import SetClock
from collectors.store.store import Store
from diagnosis.model.meta import ClusterKey
from diagnosis.view import View

# A live session diagnoses a burst of changes as one, too.
BURST = timedelta(seconds=0.25)
# On the way to a distant time, bursts grow by this share of the distance beyond NEAR. The past only
# dates the symptoms that have no timestamp, so hours of churn need not be diagnosed change by change.
NEAR = timedelta(minutes=30)
COARSENESS = 0.01
# Deadlines in a row that are each kept. A gap of years, or such an --at, may hold any number.
MOST_DEADLINES = 200


class Judge(Protocol):
    """The part of a session that playback drives."""

    @property
    def views(self) -> Mapping[ClusterKey, View]: ...

    def step(self) -> None: ...

    def next_deadline(self) -> datetime | None: ...

    def reset(self) -> None: ...


class Playback:
    def __init__(
        self, entries: Iterator[RecordedUpdate], store: Store, clock: SetClock, judge: Judge
    ) -> None:
        # The latest note that was passed.
        self.note = ""
        self._entries = entries
        self._next = next(entries, None)
        self._store = store
        self._clock = clock
        self._judge = judge
        self._deadlines = 0

    def advance(self, until: datetime) -> None:
        while self.turn(until, hurry=True):
            pass

    def turn(self, until: datetime, *, hurry: bool = False) -> bool:
        """Goes to the next burst of entries or the next deadline. False once it has stopped at `until`."""
        moment = self._next_moment()
        arrived = moment is None or moment > until
        self._clock.time = max(self._clock.time, until if arrived or moment is None else moment)
        if self._next and self._next.at <= self._clock.time:
            burst = max(BURST, (until - self._clock.time - NEAR) * COARSENESS) if hurry else BURST
            self._apply_burst(min(until, self._clock.time + burst))
            self._deadlines = 0
        elif not arrived:
            self._deadlines += 1
        self._judge.step()
        return not arrived

    def _next_moment(self) -> datetime | None:
        deadline = self._judge.next_deadline() if self._deadlines < MOST_DEADLINES else None
        # A deadline that diagnosing did not move must not hold the playback in one place.
        deadline = deadline if deadline and deadline > self._clock.time else None
        return min(filter(None, (deadline, self._next and self._next.at)), default=None)

    def _apply_burst(self, until: datetime) -> None:
        while self._next and self._next.at <= until:
            at, item = self._next
            self._clock.time = max(self._clock.time, at)
            if isinstance(item, str):
                self.note = item or self.note
            else:
                self._store.apply(item)
            self._next = next(self._entries, None)
