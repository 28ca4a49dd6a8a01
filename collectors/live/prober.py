"""Makes the API probes that one cluster's diagnosis wants, each no more often than it allows."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from time import monotonic

from msgspec import Struct

from collectors.errors import Unavailable
from collectors.store.store import Store
from collectors.store.updates import Answered
from collectors.tasks import pause, stop
from diagnosis.model.meta import ClusterKey
from diagnosis.model.probes import API_PROBES, Answer, Probe, Result
from diagnosis.text.sanitize import one_line

log = logging.getLogger(__name__)

# Per cluster: enough for the endpoint and five dead nodes to time out side by side.
AT_ONCE = 6
LONGEST_SECONDS = 40.0


class NotAsked(Unavailable):
    """No request was made, since the API is out of reach. The probe is due again once it is back."""


class _Made(Struct, frozen=True):
    at: float
    asked: bool


class Prober:
    def __init__(
        self, store: Store, cluster: ClusterKey, make: Callable[[Probe, bool], Awaitable[Result | None]]
    ) -> None:
        """`make` hears whether the user is waiting for this very answer, as a fix does."""
        self._store = store
        self._cluster = cluster
        self._make = make
        self._wanted: frozenset[Probe] = frozenset()
        self._made: dict[Probe, _Made] = {}
        self._running: dict[Probe, asyncio.Task[Answer]] = {}
        # Wanted, and not answered since. Repeating a probe does not make us busy again.
        self._owed: set[Probe] = set()
        self._stirred = asyncio.Event()
        self._slots = asyncio.Semaphore(AT_ONCE)

    @property
    def busy(self) -> bool:
        return bool(self._owed)

    def want(self, probes: set[Probe]) -> None:
        probes = {probe for probe in probes if probe.kind in API_PROBES}
        if probes != self._wanted:
            new = {probe for probe in probes - self._wanted if self._wait(probe) <= 0}
            self._wanted, self._owed = frozenset(probes), (self._owed & probes) | new
            self._made = {p: made for p, made in self._made.items() if p in probes or self._wait(p) > 0}
            self._stirred.set()

    def repeat(self, which: Callable[[Probe], bool]) -> None:
        """Makes these due now, with any that could not be asked."""
        due = {probe for probe, made in self._made.items() if not made.asked or which(probe)}
        self._made = {probe: made for probe, made in self._made.items() if probe not in due}
        self._owed |= due & self._wanted
        self._stirred.set()

    async def run(self) -> None:
        self._owed |= {probe for probe in self._wanted if self._wait(probe) <= 0}
        try:
            while True:
                self._running = {probe: task for probe, task in self._running.items() if not task.done()}
                for probe in self._wanted - self._running.keys():
                    if self._wait(probe) <= 0:
                        self._running[probe] = asyncio.create_task(self._in_turn(probe))
                        self._running[probe].add_done_callback(lambda _: self._stirred.set())
                waits = map(self._wait, self._wanted - self._running.keys())
                await pause(min(waits, default=3600), unless=self._stirred)
        finally:
            await stop(self._running.values())

    async def ask(self, probe: Probe, *, now: bool) -> Answer:
        result, error, asked = None, "", True
        try:
            async with asyncio.timeout(LONGEST_SECONDS):
                result = await self._make(probe, now)
        except TimeoutError:
            error = f"No answer within {LONGEST_SECONDS:.0f} seconds."
        except Unavailable as failure:
            error, asked = one_line(str(failure), 600), not isinstance(failure, NotAsked)
        except Exception as failure:
            log.exception("the probe %s failed", probe)
            error = f"An error in stallwatch: {one_line(repr(failure), 200)}."
        answer = Answer(probe, self._store.clock.now(), result, error)
        self._made[probe] = _Made(monotonic(), asked)
        self._owed.discard(probe)
        self._store.apply(Answered(self._cluster, answer))
        return answer

    async def _in_turn(self, probe: Probe) -> Answer:
        async with self._slots:
            return await self.ask(probe, now=False)

    def _wait(self, probe: Probe) -> float:
        made = self._made.get(probe)
        return made.at + probe.refresh.total_seconds() - monotonic() if made else 0
