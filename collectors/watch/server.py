"""Keeps one API server in reach for ever, and says honestly how fresh its data is."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable
from datetime import datetime, timedelta
from time import monotonic, time

from msgspec.structs import replace

from collectors.errors import Unavailable, UserError
from collectors.kube.client import Reader
from collectors.kube.errors import ApiError, NoLogin, NotAsked, Unreachable, explained
from collectors.kube.routes import Contact, Router, heartbeat
from collectors.kube.timing import Backoff, Timing
from collectors.store.store import Store
from collectors.store.updates import Listing, SourceChanged
from collectors.tasks import pause, stop, until_first_ends
from collectors.watch.reflector import Reflector
from collectors.watch.source_state import judge
from diagnosis.model.meta import ClusterKey
from diagnosis.model.sources import Source, SourceState
from diagnosis.text.sanitize import one_line

log = logging.getLogger(__name__)


class WatchedServer:
    """A subclass says how to find the server, and what to watch on it."""

    # What to try when the server cannot be reached.
    advice = ""

    def __init__(self, store: Store, timing: Timing, name: str, cluster: ClusterKey | None) -> None:
        self.store = store
        self.timing = timing
        self.source = Source(name, SourceState.OFF)
        # None while the server is out of reach.
        self.reader: Reader | None = None
        self.failure: Unavailable | None = None
        self.reflectors: dict[Listing, Reflector] = {}
        # Set when lists are to be followed by watches.
        self.stay = asyncio.Event()
        self._cluster = cluster
        self._etcd_down = False
        self.last_seen: datetime | None = None
        self._suspicion = asyncio.Event()
        # Hears that a connection has been made.
        self.on_connect: Callable[[], None] = lambda: None

    async def router(self) -> Router:
        raise NotImplementedError

    @property
    def connections_needed(self) -> int:
        """About how many its first requests take."""
        raise NotImplementedError

    async def prepare(self, reader: Reader) -> None:
        """Fills `reflectors`."""

    async def follow(self, reader: Reader) -> None:
        """Runs `reflectors`."""
        raise NotImplementedError

    def heard(self, contact: Contact) -> None:
        self._etcd_down = contact.health.etcd_ok is False

    def notes(self) -> list[str]:
        """What else the user should know about this source."""
        return []

    @property
    def trusted(self) -> bool:
        return self.failure is None and not self._etcd_down

    @property
    def busy(self) -> bool:
        if self.failure:
            # The server has asked us to come back.
            return isinstance(self.failure, ApiError) and (
                self.failure.status == 429 or self.failure.retry_after > 0
            )
        return self.reader is None or any(reflector.busy for reflector in self.reflectors.values())

    async def connected(self) -> Reader:
        """Waits for an attempt that is under way."""
        while self.reader is None and self.failure is None:
            await asyncio.sleep(0.02)
        if self.reader is None:
            raise NotAsked(f"Cannot reach the {self.source.name} API. {self.failure}")
        return self.reader

    async def run(self) -> None:
        await until_first_ends(self._keep_connected(), self._keep_time())

    def announce(self, source: Source) -> None:
        if source.detail:
            source = replace(source, detail=one_line(source.detail))
        unchanged = source.live and replace(source, last_seen=self.source.last_seen) == self.source
        if source != self.source and not unchanged:
            self.source = source
            self.store.apply(SourceChanged(self._cluster, source))

    def publish(self) -> None:
        for reflector in self.reflectors.values():
            reflector.report(self.trusted)
            if isinstance(reflector.problem, Unreachable | NoLogin):
                self._suspicion.set()
        if self.failure:
            self.announce(self._failing(self.failure))
        elif self.reader and (verdict := judge(self.reflectors.values(), self.reader.connection)):
            state, details = verdict
            if self._etcd_down:
                state, details = SourceState.STALE, ["The API server responds, but its etcd does not."]
            if state is SourceState.LIVE and self.last_seen is None:
                self.last_seen = self.store.clock.now()
            detail = " ".join([*details, *self.notes()])
            self.announce(Source(self.source.name, state, self.last_seen, detail, self.reader.connection.via))

    def _failing(self, error: Unavailable) -> Source:
        if isinstance(error, NoLogin) or error.status == 403:
            state = SourceState.DENIED
        else:
            state = SourceState.STALE if self.last_seen else SourceState.UNREACHABLE
        advice = self.advice if isinstance(error, Unreachable) and not error.tls else ""
        return Source(self.source.name, state, self.last_seen, f"{error} {advice}".strip())

    async def _keep_connected(self) -> None:
        backoff = Backoff(self.timing.first_retry, self.timing.longest_reconnect)
        while True:
            began = monotonic()
            try:
                await self._connect()
                continue
            except UserError:
                raise
            except Exception as error:
                failure = explained(error)
            log.debug("%s %s: %s", self.source.name, self._cluster or "", failure)
            if self.failure is None and monotonic() - began > self.timing.patience:
                backoff.reset()
            self.failure = failure
            self.publish()
            await backoff.wait(failure.retry_after)

    async def _connect(self) -> None:
        """Returns when a better route has opened."""
        router = await self.router()
        async with self._prepared(router) as reader:
            for reflector in self.reflectors.values():
                reflector.rewind()
            self.reader, self.failure = reader, None
            self.on_connect()
            try:
                await until_first_ends(self.follow(reader), self._keep_beating(reader), self._better(router))
            finally:
                self.reader = None

    @contextlib.asynccontextmanager
    async def _prepared(self, router: Router) -> AsyncIterator[Reader]:
        """Unless the endpoint has failed before, it is prepared while the routes are still being tried."""

        async def prepare_early() -> None:
            await direct.open_spares(self.connections_needed)
            await self.prepare(direct)

        async with Reader(router.endpoint) as direct:
            is_hopeful = self.failure is None and router.current == router.endpoint
            early = [asyncio.create_task(prepare_early())] if is_hopeful else []
            try:
                contact = await router.find()
                if contact.error:
                    raise contact.error
                self.heard(contact)
                if early and contact.connection == router.endpoint:
                    await early[0]
                    yield direct
                    return
            finally:
                await stop(early)
        async with Reader(contact.connection) as reader:
            await self.prepare(reader)
            yield reader

    async def _keep_beating(self, reader: Reader) -> None:
        wait, gap = 0.0, time() - monotonic()
        while True:
            wait = max(wait, self.timing.tick)
            due = monotonic() + max(wait, self.timing.heartbeat)
            await asyncio.sleep(wait)
            await pause(self.timing.heartbeat - wait, unless=self._suspicion)
            # The monotonic clock stops while a laptop sleeps, and runs on while a process is stopped.
            before, gap = gap, time() - monotonic()
            if max(gap - before, monotonic() - due) > self.timing.slept:
                raise Unavailable("This computer was asleep, or stallwatch was suspended. Reconnecting.")
            contact = await heartbeat(reader, self.timing.answer)
            if contact.error:
                raise contact.error
            self.heard(contact)
            self._note_freshness()
            self.publish()
            wait = contact.reply.retry_after if contact.reply else 0

    def _note_freshness(self) -> None:
        if self.source.live and not self._etcd_down:
            now = monotonic()
            lags = (now - (r.behind_since or now) for r in self.reflectors.values() if r.resource.essential)
            lag = max((lag for lag in lags if lag <= self.timing.patience * 2), default=0)
            self.last_seen = self.store.clock.now() - timedelta(seconds=lag)

    async def _better(self, router: Router) -> None:
        while True:
            await asyncio.sleep(self.timing.heartbeat)
            if router.current.node:
                if (await router.examine()).error is None:
                    return
                # This node has lost its etcd, but another may not have.
                if self._etcd_down and (await router.find()).health.etcd_ok:
                    return

    async def _keep_time(self) -> None:
        while True:
            await asyncio.sleep(self.timing.tick)
            self.publish()
