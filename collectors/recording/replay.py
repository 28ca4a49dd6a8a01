"""Plays saved input into the dashboard, under the user's control.

The controls return at once. `run` carries them out a slice at a time, so keys stay quick in a long jump.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from time import monotonic

from collectors.feed import Feed
from collectors.recording.format import RecordedUpdate
from collectors.recording.playback import Judge, Playback
from collectors.store.clock import SetClock
from collectors.store.store import Store
from diagnosis.model.meta import ClusterKey

SPEEDS = (0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 300.0)

_FRAME_SECONDS = 0.05
_SLICE_SECONDS = 0.02

# Gives way between turns of the playback, and ends when it has arrived.
_Move = Iterator[None]


@dataclass(eq=False)
class ReplayFeed(Feed):
    store: Store
    clock: SetClock
    entries: Callable[[], Iterator[RecordedUpdate]]
    start: datetime
    end: datetime
    label: str = ""
    paused: bool = False
    speed: float = 1.0
    # How the last jump ended, if there is something to say.
    message: str = ""
    _moves: deque[_Move] = field(default_factory=deque)

    def attach(self, judge: Judge) -> None:
        """Gives it the session to drive, before it runs."""
        self._judge = judge
        self._rewind()

    @property
    def position(self) -> datetime:
        return self.clock.time

    @property
    def finished(self) -> bool:
        return self.position >= self.end

    @property
    def seeking(self) -> bool:
        return bool(self._moves)

    @property
    def note(self) -> str:
        """The latest note in the recording, such as "fault". It is not cleaned."""
        return self._playback.note

    @property
    def status(self) -> str:
        """Such as "playing 10x" or "paused"."""
        if self.seeking:
            return "seeking"
        return "ended" if self.finished else "paused" if self.paused else f"playing {self.speed:g}x"

    def toggle_pause(self) -> None:
        """During a jump it stops there. At the end it plays again from the start."""
        self.message = ""
        if self.seeking:
            self._moves.clear()
            self.paused = True
        elif self.finished:
            self.seek(self.start)
            self.paused = False
        else:
            self.paused = not self.paused

    def faster(self) -> None:
        self.speed = next((speed for speed in SPEEDS if speed > self.speed), self.speed)

    def slower(self) -> None:
        self.speed = next((speed for speed in reversed(SPEEDS) if speed < self.speed), self.speed)

    def step(self) -> None:
        """Goes to the next change, and pauses."""
        self._moves.append(self._until_new(self._looks, "No further change in this recording."))

    def next_finding(self) -> None:
        """Goes to the next finding that appears or is confirmed, and pauses."""
        self._moves.append(self._until_new(self._findings, "No further finding in this recording."))

    def seek(self, time: datetime) -> None:
        self._moves.append(self._to(max(self.start, min(time, self.end))))

    def busy(self, cluster: ClusterKey | None) -> bool:
        return self.seeking

    async def run(self) -> None:
        # Before the first cluster appears there is nothing to look at.
        if not self._moves:
            self._moves.append(self._to_first_cluster())
        last = monotonic()
        while True:
            began = monotonic()
            move = self._moves[0] if self._moves else self._play(min(began - last, 1.0))
            for _ in move:
                if monotonic() - began > _SLICE_SECONDS:
                    break
            else:
                if self._moves:
                    self._moves.popleft()
            last = began
            await asyncio.sleep(0.001 if self._moves else _FRAME_SECONDS)

    def _rewind(self) -> None:
        self.clock.time = self.start
        self._playback = Playback(self.entries(), self.store, self.clock, self._judge)

    def _play(self, seconds: float) -> _Move:
        if not (self.paused or self.finished):
            yield from self._to(min(self.end, self.position + timedelta(seconds=seconds * self.speed)))

    def _to(self, time: datetime) -> _Move:
        if time < self.position:
            self._judge.reset()
            self._rewind()
        while self._playback.turn(time, hurry=True):
            yield

    def _to_first_cluster(self) -> _Move:
        while not self._judge.views and self._playback.turn(self.end):
            yield

    def _until_new(self, look: Callable[[], set[object]], otherwise: str) -> _Move:
        self.paused, self.message = True, ""
        before = look()
        while self._playback.turn(self.end):
            now = look()
            if now - before:
                return
            before = now
            yield
        self.message = otherwise

    def _findings(self) -> set[object]:
        return {
            (key, finding.identity, finding.confidence)
            for key, view in self._judge.views.items()
            for finding in view.diagnosis.findings
        }

    def _looks(self) -> set[object]:
        """What a user would call a change: a phase, a condition's status, a source's state or a finding."""
        looks = self._findings()
        for key, view in self._judge.views.items():
            snapshot = view.snapshot
            looks.add((key, view.diagnosis.state, len(snapshot.machines), len(snapshot.pods.unhealthy)))
            looks.update((key, source.name, source.state) for source in snapshot.sources.values())
            looks.update((key, node.name, node.ready) for node in snapshot.nodes.values())
            for machine in snapshot.machines:
                conditions = tuple((condition.type, condition.status) for condition in machine.conditions)
                looks.add((key, machine.name, machine.phase, conditions))
        return looks
