"""Plays a story against API servers: it takes in what users change there, steps, and publishes."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from time import monotonic

from simulator.edits import take_in
from simulator.objects import render
from simulator.publisher import Publisher, Target
from simulator.world.parts import Line, Object
from simulator.world.rollout import Until
from simulator.world.story import Scenario, Story

# How often the control plane's controller tries again, and says so.
RETRY = timedelta(seconds=15)


class Play:
    def __init__(
        self, scenario: Scenario, wall: Callable[[], datetime], addresses: list[str], *, at_stall: bool
    ) -> None:
        self.story = Story(scenario, wall, addresses)
        opening = self.story.rehearse()
        self._skipped_at_stall = self.story.cluster.skipped
        if not at_stall:
            self.story = Story(scenario, wall, addresses)
            for _ in range(opening):
                self.story.step()
        self.cluster = self.story.cluster
        # Each hears of every publication.
        self.listeners: list[Callable[[], None]] = []
        self._stepped = monotonic()
        self._observed = self.cluster.now
        self._stirred = False
        self._revisions: list[int] = []

    @property
    def stalled(self) -> bool:
        return isinstance(self.story.awaited, Until)

    @property
    def over(self) -> bool:
        return self.story.awaited is None

    def open(self, management: Target, workload: Target, further: Callable[[], Iterable[Object]]) -> None:
        """`further` gives the management cluster's objects that are not part of the story, such as Secrets."""
        self._management, self._workload, self._further = Publisher(management), Publisher(workload), further
        kinds = self.cluster.kinds
        self.cluster.read_management = lambda kind, namespace: management.items(*kinds[kind], namespace)
        self.cluster.read_workload = lambda kind: workload.items(*kinds[kind], "")
        # A generation can be ahead of its status only after a second write.
        plane = self.cluster.control_plane
        if unseen := plane.unseen_release:
            plane.unseen_release = None
            self.publish()
            plane.unseen_release = unseen
        self.publish()

    def stir(self) -> None:
        """Somebody has changed the cluster's facts."""
        self._stirred = True

    def tick(self, pace: float | None, *, skip: bool = True) -> None:
        """Takes a step every `pace` seconds or, without one, when it would really be due."""
        stirred = self._take_in() | self._stirred
        self._stirred = False
        awaited = self.story.awaited
        if isinstance(awaited, Until):
            due = bool(awaited.holds())
            stirred |= self.cluster.now - self._observed >= RETRY
        elif pace is None:
            due = awaited is not None and not self.story.time_left
        else:
            due = awaited is not None and monotonic() - self._stepped >= pace
        if due:
            self.story.step(skip=skip)
            self._stepped = monotonic()
        elif stirred:
            self.story.settle()
        if due or stirred:
            self._observed = self.cluster.now
            self.publish()

    def publish(self) -> None:
        self._workload.publish(render.workload_objects(self.cluster))
        objects = [*self._further(), *render.management_objects(self.cluster)]
        plane = self.cluster.control_plane
        self._management.publish(objects, unobserved=[plane.kind] if plane.unseen_release else [])
        for listener in self.listeners:
            listener()

    def dated(self, lines: Iterable[Line]) -> list[Line]:
        """A written line cannot age, so those before the stall bear the time that they will have then."""
        skipped = max(self.cluster.skipped, self._skipped_at_stall)
        return [_written_at(line.at - skipped, line) for line in lines]

    def _take_in(self) -> bool:
        revisions = [self._management.target.revision, self._workload.target.revision]
        if revisions == self._revisions:
            return False
        changed = take_in(self.cluster, self._management, self._workload)
        self._revisions = revisions
        if not changed and (self._management.edited or self._workload.edited):
            self.publish()
        return changed


def _written_at(at: datetime, line: Line) -> Line:
    text = line.text.replace("<ts>", f"{at:%Y-%m-%dT%H:%M:%SZ}")
    text = text.replace("<date>", f"{at:%a, %d %b %Y %H:%M:%S} +0000")
    return Line(at, line.stream, text.replace("<klog>", f"{at:%m%d %H:%M:%S}.000000       1"))
