"""Keeps one kind in the store equal to the server's: list, watch, resume, and list again when it must."""

import asyncio
import logging
import random
from collections.abc import Callable
from functools import partial
from time import monotonic

import msgspec

from collectors.errors import Unavailable
from collectors.kube.client import ErrorStatus, Reader
from collectors.kube.errors import ApiError, explained
from collectors.kube.timing import Backoff, Timing
from collectors.store.store import Store
from collectors.store.updates import ListFinished, ListLost, ObjectSeen
from collectors.turns import RateLimit
from collectors.watch.listing import ApiResource, Lister, Turn
from diagnosis.text.sanitize import one_line

log = logging.getLogger(__name__)

# The server ends each watch after some time in this range, which spreads out their renewals.
WATCH_SECONDS = (300, 600)
# Waking for each event of a busy watch costs more than the event itself.
BATCHES_PER_SECOND = 10
# A batch this large may have filled the buffer, so the next is read at once.
BEHIND_BYTES = 100_000


class _ErrorEvent(msgspec.Struct):
    object: ErrorStatus = msgspec.field(default_factory=ErrorStatus)


class Reflector:
    """`on_change` hears whenever it catches up or fails, and is expected to call `report`."""

    def __init__(
        self,
        store: Store,
        resource: ApiResource,
        timing: Timing,
        on_change: Callable[[], None],
        turn: Turn | None = None,
    ) -> None:
        self.resource = resource
        self.problem: Unavailable | None = None
        # It may be listed but not watched, so it is listed at intervals.
        self.polled = False
        # It has caught up at least once on this connection.
        self.answered = False
        # Set whenever it has caught up or failed.
        self.tried = asyncio.Event()
        # On the monotonic clock. None while the store equals the server.
        self.behind_since: float | None = monotonic()
        self._store = store
        self._timing = timing
        self._on_change = on_change
        self._lister = Lister(store, resource, timing.page, turn and partial(self._give_way, turn))
        self._backoff = Backoff(timing.first_retry, timing.longest_retry)
        self._rate = RateLimit(BATCHES_PER_SECOND)
        self._version = ""
        # What the store has been told. None before we have told it anything.
        self._complete: bool | None = None
        self._forbidden = False
        self._late = False
        self._lost_midway = False
        self._giving_way = False
        self._furthest = -1

    @property
    def status(self) -> int:
        return self.problem.status if self.problem else 0

    @property
    def failed(self) -> bool:
        """It has been refused, or has got nowhere for too long."""
        if self.behind_since is None:
            return False
        return self.status in (400, 403, 404) or self._late

    @property
    def pending(self) -> bool:
        return self.behind_since is not None and not self.failed

    @property
    def loading(self) -> bool:
        """The store has no fresh list of it yet. A watch that is only being renewed does not count."""
        return self.pending and not self._complete

    @property
    def busy(self) -> bool:
        """Its first answer on this connection is still to come. Renewing a watch does not count."""
        return self.pending and not self.answered

    def report(self, trusted: bool) -> None:
        """Tells the store whether absence from this kind proves anything."""
        # Judged here and not on each look, so that `busy` never ends before the source has said why.
        waited = 0 if self.behind_since is None or self._giving_way else monotonic() - self.behind_since
        self._late = waited > self._timing.patience
        if not trusted or self.failed:
            forbidden = self.failed and self.status == 403
            if self._complete is not False or forbidden != self._forbidden:
                self._complete, self._forbidden, self._lost_midway = False, forbidden, True
                self._store.apply(ListLost(self.resource.listing, forbidden))
        elif self.behind_since is None and not self._complete:
            self._complete = True
            self._store.apply(ListFinished(self.resource.listing))

    def rewind(self) -> None:
        """A new connection is a new chance, with the full patience."""
        self.behind_since, self.problem = monotonic(), None
        self._late = self.answered = False
        self._backoff.reset()

    async def run(self, reader: Reader, stay: asyncio.Event) -> None:
        """Watches only once `stay` is set: a visit needs no more than the list."""
        checked = False
        while True:
            try:
                if self._version and not checked:
                    await self._check_history(reader)
                checked = True
                if not self._version:
                    await self._list(reader)
                await stay.wait()
                await self._watch(reader)
            except Exception as error:
                await self._recover(error)

    async def _recover(self, error: Exception) -> None:
        if not isinstance(error, Unavailable):
            self._version = ""
        self.problem = problem = explained(error)
        log.debug("%s: %s", self._lister.path, problem)
        self._fall_behind()
        self.tried.set()
        self._on_change()
        refused = self._timing.recheck / 2 if self.status in (400, 403) else 0
        await self._backoff.wait(max(refused, problem.retry_after))

    def _fall_behind(self) -> None:
        if self.behind_since is None:
            self.behind_since, self._furthest = monotonic(), -1

    def _catch_up(self) -> None:
        self.behind_since = self.problem = None
        self.answered = True
        self.tried.set()
        self._on_change()

    async def _check_history(self, reader: Reader) -> None:
        """After a restore from backup, a watch from our version would wait in silence for the future."""
        newest = await self._lister.newest_version(reader)
        if not (newest.isdigit() and self._version.isdigit() and int(newest) >= int(self._version)):
            self._version = ""

    async def _list(self, reader: Reader) -> None:
        self._fall_behind()
        version = ""
        # A ListLost makes the store forget which objects the list has yet to confirm.
        while not version or self._lost_midway:
            self._lost_midway = False
            version = await self._lister.list(reader, self._advance)
        self._version, self._complete = version, True
        self._store.apply(ListFinished(self.resource.listing))
        self._catch_up()

    async def _give_way(self, turn: Turn) -> None:
        """The wait is our own choice, and does not count against the server."""
        self._giving_way = True
        try:
            await turn()
        finally:
            self._giving_way = False
        self._advance(0)

    def _advance(self, reached: int) -> None:
        """A long list is not late while it advances. One that keeps breaking at the same page is."""
        if reached > self._furthest:
            self.behind_since, self._furthest, self.problem = monotonic(), reached, None

    async def _watch(self, reader: Reader) -> None:
        query = {
            **self.resource.query,
            "watch": "true",
            "resourceVersion": self._version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": random.randint(*WATCH_SECONDS),
        }
        began, settled = monotonic(), None
        silence = self._timing.silence * random.uniform(1, 1.2)
        try:
            async with reader.stream(self._lister.path, query, silence, self._timing.patience) as batches:
                self.polled = False
                settled = asyncio.get_running_loop().call_later(self._timing.settle, self._catch_up)
                async for lines in batches:
                    self._apply(lines)
                    if sum(map(len, lines)) < BEHIND_BYTES and (rest := self._rate.rest()):
                        await asyncio.sleep(rest)
        except ApiError as error:
            if error.status in (403, 404, 405, 410) or "resource version" in error.message:
                self._version = ""
            if error.status not in (403, 405):
                raise
            await self._poll()
        finally:
            if settled:
                settled.cancel()
                if monotonic() - began > self._timing.patience:
                    self._backoff.reset()
        self._fall_behind()
        if monotonic() - began < self._timing.tick:
            raise Unavailable("the server closes each watch immediately")

    async def _poll(self) -> None:
        # If we were behind, it is the next list that tells whether listing is still allowed.
        if self.behind_since is None:
            self.polled = True
            self._on_change()
            await asyncio.sleep(self._timing.recheck)

    def _apply(self, lines: list[bytes]) -> None:
        listing, decode = self.resource.listing, self.resource.codec.decode_event
        for line in filter(bytes.strip, lines):
            try:
                event = decode(line)
                if event.type == "ERROR":
                    status = msgspec.json.decode(line, type=_ErrorEvent).object
                    self._version = ""
                    raise Unavailable(f"the watch failed ({status.code}): {one_line(status.message, 200)}")
            except ValueError:
                self._version = ""
                raise Unavailable("the watch sent something that is not JSON") from None
            if event.object is None:
                continue
            if event.type in ("ADDED", "MODIFIED", "DELETED"):
                self._store.apply(ObjectSeen(listing, event.object, deleted=event.type == "DELETED"))
            self._version = event.object.metadata.resource_version or self._version
