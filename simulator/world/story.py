"""A scenario, and a cluster on its way through it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import chain

from simulator.world.cluster import Cluster
from simulator.world.observation import observe
from simulator.world.parts import Plan
from simulator.world.rollout import Script, Until, finish, found
from simulator.world.scheduler import schedule

# How many steps before the stall a demo opens.
LEAD_IN = 6


@dataclass(frozen=True)
class Scenario:
    plan: Plan
    # With none, the cluster is at rest.
    script: Callable[[Cluster], Script] = finish
    # Its name, and the id of the pattern that it shows.
    id: str = ""
    pattern: str = ""
    summary: str = ""

    def on(self, api: str | None) -> "Scenario":
        """With that version of Cluster API's objects, or with its own."""
        return replace(self, plan=replace(self.plan, api=api or self.plan.api))


class Story:
    """Stories from one plan are alike in every name and duration."""

    def __init__(self, scenario: Scenario, wall: Callable[[], datetime], addresses: Iterable[str]) -> None:
        self.cluster = Cluster(scenario.plan, wall, addresses)
        found(self.cluster)
        self._script = chain(scenario.script(self.cluster), finish(self.cluster))
        # What comes before the next step. None once the story is over.
        self.awaited: timedelta | Until | None = None
        self._due = self.cluster.now
        self.step()

    @property
    def time_left(self) -> timedelta:
        return max(timedelta(), self._due - self.cluster.now)

    def step(self, *, skip: bool = True) -> None:
        """With `skip`, the past grows older by the time that the step would still have taken."""
        if skip:
            self.cluster.skipped += self.time_left
        self.awaited = next(self._script, None)
        self._due = self.cluster.now
        if isinstance(self.awaited, timedelta):
            self._due += self.awaited
        self.settle()

    def rehearse(self) -> int:
        """Plays up to the stall. Gives the step at which a demo should open."""
        steps = last_departure = 0
        while isinstance(self.awaited, timedelta):
            departures = self.cluster.departures
            self.step()
            steps += 1
            # A Machine that was seen to go would count as recent progress, however much is skipped.
            last_departure = steps if self.cluster.departures > departures else last_departure
        return max(steps - LEAD_IN, last_departure)

    def settle(self) -> None:
        schedule(self.cluster)
        observe(self.cluster)
