"""A scenario, and a cluster on its way through it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from simulator.world.cluster import Cluster, Plan
from simulator.world.observation import observe
from simulator.world.rollout import Script, Until, finish, found
from simulator.world.scheduler import schedule

# How many steps before the stall a demo opens.
LEAD_IN = 6


@dataclass(frozen=True)
class Scenario:
    # Its name, which is the id of the pattern that it shows unless `pattern` says otherwise.
    id: str
    summary: str
    plan: Plan
    script: Callable[[Cluster], Script]
    pattern: str = ""


class Story:
    """Stories from one plan are alike in every name and duration."""

    def __init__(self, scenario: Scenario, wall: Callable[[], datetime], addresses: Iterable[str]) -> None:
        self.cluster = Cluster(scenario.plan, wall, addresses)
        found(self.cluster)
        self._script = self._whole(scenario)
        # What comes before the next step. None once the story is over.
        self.awaited: timedelta | Until | None = next(self._script, None)
        self._last_step = self.cluster.now
        self._settle()

    @property
    def time_left(self) -> timedelta:
        wait = self.awaited if isinstance(self.awaited, timedelta) else timedelta()
        return max(timedelta(), self._last_step + wait - self.cluster.now)

    def step(self, *, skip: bool = True) -> None:
        """With `skip`, the past grows older by the time that the step would still have taken."""
        if skip:
            self.cluster.skipped += self.time_left
        self.awaited = next(self._script, None)
        self._last_step = self.cluster.now
        self._settle()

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

    def _whole(self, scenario: Scenario) -> Script:
        yield from scenario.script(self.cluster)
        yield from finish(self.cluster)

    def _settle(self) -> None:
        schedule(self.cluster)
        observe(self.cluster)
