"""Makes the API probes that one cluster's diagnosis wants, each no more often than it allows."""

import asyncio
from collections.abc import Awaitable, Callable
from time import monotonic

from collectors.kube.errors import NotAsked, explained
from collectors.store.store import Store
from collectors.store.updates import Answered
from collectors.tasks import Jobs, pause
from diagnosis.model.meta import ClusterKey
from diagnosis.model.probes import API_PROBES, Answer, Probe, ProbeKind, Result
from diagnosis.text.sanitize import one_line

# Per cluster: enough for the endpoint and five dead nodes to time out side by side.
AT_ONCE = 6
LONGEST_SECONDS = 40.0


class Prober:
    def __init__(
        self, store: Store, cluster: ClusterKey, make: Callable[[Probe, bool], Awaitable[Result | None]]
    ) -> None:
        self._store = store
        self._cluster = cluster
        self._make = make
        self._wanted: frozenset[Probe] = frozenset()
        # When each was last made, on the monotonic clock, and those that found the API out of reach.
        self._made: dict[Probe, float] = {}
        self._unasked: set[Probe] = set()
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

    def repeat(self, *kinds: ProbeKind) -> None:
        """Makes these due now, with any that could not be asked."""
        due = {probe for probe in self._made if probe.kind in kinds or probe in self._unasked}
        self._made = {probe: at for probe, at in self._made.items() if probe not in due}
        self._owed |= due & self._wanted
        self._unasked.clear()
        self._stirred.set()

    async def run(self) -> None:
        self._owed |= {probe for probe in self._wanted if self._wait(probe) <= 0}
        async with Jobs() as running:
            while True:
                for probe in self._wanted - running.keys():
                    if self._wait(probe) <= 0:
                        running.start(probe, self._in_turn, probe).add_done_callback(
                            lambda _: self._stirred.set()
                        )
                waits = map(self._wait, self._wanted - running.keys())
                await pause(min(waits, default=3600), unless=self._stirred)

    async def ask(self, probe: Probe, *, now: bool) -> Answer:
        result, error = None, ""
        self._unasked.discard(probe)
        try:
            async with asyncio.timeout(LONGEST_SECONDS):
                result = await self._make(probe, now)
        except Exception as failure:
            error = one_line(str(explained(failure)), 600)
            if isinstance(failure, NotAsked):
                self._unasked.add(probe)
        answer = Answer(probe, self._store.clock.now(), result, error)
        self._made[probe] = monotonic()
        self._owed.discard(probe)
        self._store.apply(Answered(self._cluster, answer))
        return answer

    async def _in_turn(self, probe: Probe) -> None:
        async with self._slots:
            await self.ask(probe, now=False)

    def _wait(self, probe: Probe) -> float:
        return self._made[probe] + probe.refresh.total_seconds() - monotonic() if probe in self._made else 0
