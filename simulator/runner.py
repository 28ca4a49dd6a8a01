"""Plays a story against API servers: it takes in what users change there, steps, and publishes."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from time import monotonic

from simulator.edits import take_in
from simulator.objects import render
from simulator.publisher import Publisher, Target
from simulator.world.cluster import Cluster
from simulator.world.observation import observe
from simulator.world.parts import Line, Object
from simulator.world.rollout import Until
from simulator.world.scheduler import schedule
from simulator.world.story import Scenario, Story

# How often the control plane's controller tries again, and says so.
RETRY = timedelta(seconds=15)


class Play:
    def __init__(
        self,
        scenario: Scenario,
        wall: Callable[[], datetime],
        addresses: list[str],
        *,
        at_stall: bool,
        api: str | None = None,
    ) -> None:
        scenario = replace(scenario, plan=replace(scenario.plan, api=api or scenario.plan.api))
        self.story = Story(scenario, wall, addresses)
        opening = self.story.rehearse()
        self._skipped_at_stall = self.story.cluster.skipped
        if not at_stall:
            self.story = Story(scenario, wall, addresses)
            for _ in range(opening):
                self.story.step()
        self.cluster = self.story.cluster
        # Objects that come with the cluster but are not part of its story, such as its Secrets.
        self.props: list[Object] = []
        # Further objects of the management cluster that do change, such as its controllers' Leases.
        self.renderers: list[Callable[[Cluster], Iterable[Object]]] = []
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

    def open(self, management: Target, workload: Target, *, with_releases: bool = True) -> None:
        """Releases are cluster-scoped, so one play at most may keep them up."""
        self._with_releases = with_releases
        self._management, self._workload = Publisher(management), Publisher(workload)
        self.cluster.read_management, self.cluster.read_workload = management.items, workload.items
        self._targets = (management, workload)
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
            schedule(self.cluster)
            observe(self.cluster)
        if due or stirred:
            self._observed = self.cluster.now
            self.publish()

    def publish(self) -> None:
        self._workload.publish(render.workload_objects(self.cluster))
        releases = render.shared_objects(self.cluster) if self._with_releases else ()
        further = (obj for renderer in self.renderers for obj in renderer(self.cluster))
        objects = [*self.props, *releases, *further, *render.management_objects(self.cluster)]
        plane = self.cluster.control_plane
        self._management.publish(objects, unobserved=[plane.kind] if plane.unseen_release else [])
        for listener in self.listeners:
            listener()

    def dated(self, lines: Iterable[Line]) -> list[Line]:
        """A written line cannot age, so those before the stall bear the time that they will have then."""
        skipped = max(self.cluster.skipped, self._skipped_at_stall)
        return [_filled(line._replace(at=line.at - skipped)) for line in lines]

    def _take_in(self) -> bool:
        revisions = [target.revision for target in self._targets]
        if revisions == self._revisions:
            return False
        changed = take_in(self.cluster, self._management, self._workload)
        self._revisions = revisions
        if not changed and (self._management.has_edits or self._workload.has_edits):
            self.publish()
        return changed


def _filled(line: Line) -> Line:
    text = line.text.replace("<ts>", f"{line.at:%Y-%m-%dT%H:%M:%SZ}")
    text = text.replace("<date>", f"{line.at:%a, %d %b %Y %H:%M:%S} +0000")
    return line._replace(text=text.replace("<klog>", f"{line.at:%m%d %H:%M:%S}.000000       1"))
