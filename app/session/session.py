"""Keeps each cluster's diagnosis up to date as the store changes and as deadlines pass."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Collection
from datetime import datetime
from difflib import get_close_matches
from enum import StrEnum
from time import perf_counter

from app.config.settings import Settings
from collectors.errors import UserError
from collectors.feed import Feed
from collectors.store.store import Store
from diagnosis.engine import Rules, diagnose
from diagnosis.framework.memory import Memory
from diagnosis.model.meta import ClusterKey
from diagnosis.text.format import listed
from diagnosis.view import View

log = logging.getLogger(__name__)

# Diagnosing a large fleet gives way to the keyboard this often.
SLICE_SECONDS = 0.02
# After a pass we rest this many times its length, which caps diagnosis at a share of one core.
REST_FACTOR = 4
LONGEST_REST_SECONDS = 0.25

Listener = Callable[[Collection[ClusterKey]], None]


class Mode(StrEnum):
    LIVE = "live"
    DEMO = "demo"
    SAVED = "saved"
    REPLAY = "replay"


class Session:
    def __init__(self, store: Store, feed: Feed, rules: Rules, settings: Settings, mode: Mode) -> None:
        self.store = store
        self.feed = feed
        self.rules = rules
        self.settings = settings
        self.mode = mode
        self.views: dict[ClusterKey, View] = {}
        # Why the feed gave up, if it did.
        self.failure: Exception | None = None
        self._listeners: list[Listener] = []
        self._stirred = asyncio.Event()
        store.on_change = self._stirred.set

    @property
    def can_write(self) -> bool:
        return self.mode in (Mode.LIVE, Mode.DEMO) and not self.settings.read_only

    def now(self) -> datetime:
        return self.store.clock.now()

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """The listener hears which clusters changed or left; none, if only a shared source changed."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def resolve(self, name: str) -> ClusterKey:
        """Finds a cluster by `name` or `namespace/name`."""
        keys = sorted(self.store.clusters())
        found = [key for key in keys if name in (key.name, str(key))]
        if len(found) == 1:
            return found[0]
        if found:
            raise UserError(
                f"Several clusters are named {name}: {listed(map(str, found), 8)}. Add the namespace."
            )
        spellings = {spelling: key for key in keys for spelling in (key.name, str(key)) if spelling}
        near = [str(spellings[match]) for match in get_close_matches(name, spellings)]
        if near:
            raise UserError(f"There is no cluster {name}. Did you mean {' or '.join(dict.fromkeys(near))}?")
        known = f"It has {listed(map(str, keys), 8)}." if spellings else "No cluster was found there."
        raise UserError(
            f"There is no cluster {name} in {self.feed.label}. {known} Check --context, -n and -l."
        )

    def step(self, *, everything: bool = False) -> None:
        """Diagnoses, now, each cluster that changed or whose deadline has passed, or else all."""
        due = self._due(*(self.views if everything else ()))
        for key in due:
            self._diagnose(key)
        self._announce(due)

    def next_deadline(self) -> datetime | None:
        return min(filter(None, (view.diagnosis.wants.wake_at for view in self.views.values())), default=None)

    def reset(self) -> None:
        """Forgets all that was seen, so that a replay can start again from its first line."""
        gone = list(self.views)
        self.views.clear()
        self.store.clear()
        self._announce(gone)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator["Session"]:
        tasks = [asyncio.create_task(self._run_feed()), asyncio.create_task(self._keep_diagnosing())]
        try:
            yield self
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def until(self, condition: Callable[[], object], timeout: float | None) -> bool:
        """Waits for a condition to hold on an up-to-date diagnosis. Raises what stopped the feed."""
        try:
            async with asyncio.timeout(timeout):
                while True:
                    if self.failure:
                        raise self.failure
                    self.step()
                    if condition():
                        return True
                    # A feed does not announce that it has stopped being busy, so look again soon.
                    await asyncio.sleep(0.05)
        except TimeoutError:
            return False

    async def _run_feed(self) -> None:
        try:
            await self.feed.run()
        except Exception as error:
            log.debug("the feed stopped", exc_info=True)
            self.failure = error
            self._announce(())

    async def _keep_diagnosing(self) -> None:
        while True:
            await self._wait_for_work()
            spent = 0.0
            due = self._due()
            while True:
                began, done = perf_counter(), []
                while due and perf_counter() - began < SLICE_SECONDS:
                    done.append(due.pop())
                    self._diagnose(done[-1])
                self._announce(done)
                spent += perf_counter() - began
                if not due:
                    break
                sources = dict(self.store.shared_sources)
                await asyncio.sleep(0)
                if sources != self.store.shared_sources:
                    # That changes every cluster, so those in trouble go first again.
                    due = self._due(*due)
            await asyncio.sleep(min(spent * REST_FACTOR, LONGEST_REST_SECONDS))

    async def _wait_for_work(self) -> None:
        # Timers stop while a laptop sleeps, and `step` can move a deadline, so look each second.
        while not self._stirred.is_set():
            deadline = self.next_deadline()
            left = 1.0 if deadline is None else (deadline - self.now()).total_seconds()
            if left <= 0:
                break
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(min(left, 1.0)):
                    await self._stirred.wait()
        self._stirred.clear()

    def _due(self, *left_over: ClusterKey) -> list[ClusterKey]:
        """The most urgent comes last."""
        now = self.now()
        overdue = {
            key
            for key, view in self.views.items()
            if (wake_at := view.diagnosis.wants.wake_at) is not None and wake_at <= now
        }
        return sorted(self.store.take_changed().union(overdue, left_over), key=self._urgency, reverse=True)

    def _urgency(self, key: ClusterKey) -> tuple[bool, ClusterKey]:
        view = self.views.get(key)
        return view is not None and not (view.diagnosis.progress.rolling or view.diagnosis.findings), key

    def _diagnose(self, key: ClusterKey) -> None:
        snapshot = self.store.snapshot(key)
        if snapshot is None:
            if self.views.pop(key, None):
                self.feed.forget(key)
            return
        previous = self.views.get(key)
        memory = previous.diagnosis.memory if previous else Memory()
        self.views[key] = view = View(snapshot, diagnose(snapshot, memory, self.now(), self.rules))
        try:
            self.feed.serve(view)
        except Exception:
            log.exception("the feed could not serve %s", key)

    def _announce(self, keys: Collection[ClusterKey]) -> None:
        for listener in list(self._listeners):
            try:
                listener(keys)
            except Exception:
                log.exception("a listener failed")
