"""Requests to the management cluster for objects of any kind. Clusters that ask the same share one reply."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, TypeVar

from msgspec import Raw

from collectors.errors import Unavailable
from collectors.kube.client import Query, Reader
from collectors.kube.errors import ApiError
from collectors.live.management import Management
from collectors.live.references.polled_logs import PodLog
from collectors.store.updates import Listing, ObjectSeen
from collectors.tasks import stop, unattended
from collectors.watch.discovery import Served, read_group, read_groups
from collectors.wire.codecs import Api, split_page
from diagnosis.model.meta import Ref
from diagnosis.model.reads import ReadOutcome

T = TypeVar("T")

AT_ONCE = 6
MOST_LISTED = 50
# In periods of `Timing.recheck`: how long a refusal stands, and after which any reply is thrown away.
REFUSAL_PERIODS = 2
KEPT_PERIODS = 5


@dataclass
class Found:
    """What one read came to."""

    outcome: ReadOutcome
    detail: str = ""
    objects: list[ObjectSeen] = field(default_factory=list)
    # Objects that the store has already, from a watch.
    watched: list[Ref] = field(default_factory=list)
    # The end of the log of each pod of a controller.
    logs: list[PodLog] = field(default_factory=list)
    log_problem: Unavailable | None = None


class Forbidden(Unavailable):
    pass


class NotServed(Unavailable):
    pass


class Lookups:
    """Each method takes the age, in seconds, up to which an earlier reply will do."""

    def __init__(self, management: Management) -> None:
        self.management = management
        self.timing = management.timing
        self._replies: dict[Hashable, tuple[float, asyncio.Task[Any]]] = {}
        self._turns = asyncio.Semaphore(AT_ONCE)

    async def shared(self, key: Hashable, age: float, request: Callable[[Reader], Awaitable[T]]) -> T:
        async def make() -> T:
            async with self._turns:
                return await request(await self.management.connected())

        if not self._stands(key, age):
            self._replies[key] = monotonic(), unattended(asyncio.create_task(make()))
        reply: asyncio.Task[T] = self._replies[key][1]
        await asyncio.wait([reply])
        if error := reply.exception():
            # Each raise would add to the one traceback.
            raise error.with_traceback(None)
        return reply.result()

    def _stands(self, key: Hashable, age: float) -> bool:
        if key not in self._replies:
            return False
        at, task = self._replies[key]
        if not task.done():
            return True
        if error := task.exception():
            refused = isinstance(error, Forbidden)
            age = self.timing.recheck * REFUSAL_PERIODS if refused else min(age, self.timing.recheck / 2)
        return monotonic() - at <= age

    def prune(self) -> None:
        oldest = monotonic() - self.timing.recheck * KEPT_PERIODS
        self._replies = {
            key: kept for key, kept in self._replies.items() if kept[0] > oldest or not kept[1].done()
        }

    async def close(self) -> None:
        replies, self._replies = self._replies, {}
        await stop(task for _, task in replies.values())

    async def kinds(self, group: str, age: float) -> list[Served]:
        versions = (await self.shared("/apis", age, read_groups)).get(group, ())
        return await self.shared((group, versions), age, lambda reader: read_group(reader, group, versions))

    async def served(self, group: str, kind: str) -> Served:
        """A reference need not have a version, and never has the plural. Raises NotServed."""
        watched = (each for each in self.management.discovery.served if group in ("", each.group))
        if known := next((each for each in watched if each.kind == kind), None):
            return known
        if not group and kind in ("ResourceQuota", "Service"):
            return Served(group, kind, f"{kind.lower()}s", namespaced=True, versions=("v1",))
        if not group:
            raise Unavailable(f"stallwatch does not read {kind} objects of the core API group.")
        # The kind may have been installed since the group was read.
        for age in (self.timing.recheck * KEPT_PERIODS, self.timing.heartbeat * 2):
            if found := next((each for each in await self.kinds(group, age) if each.kind == kind), None):
                return found
        raise NotServed(f"The management cluster has no kind {kind} in {group}.")

    async def find(
        self, served: Served, namespace: str, name: str, age: float, selector: str = ""
    ) -> list[ObjectSeen]:
        """The object of that name, if there is one. With no name, the first few of the kind."""
        query: Query = {"limit": MOST_LISTED, **({"labelSelector": selector} if selector else {})}

        async def request(reader: Reader) -> list[ObjectSeen]:
            body = await body_of(reader, served, namespace, name, None if name else query)
            items = [body] if name and body else items_of(body)[0][:MOST_LISTED]
            return [_fetched(served, item) for item in items]

        return await self.shared((served, namespace, name, selector), age, request)


async def body_of(
    reader: Reader, served: Served, namespace: str, name: str = "", query: Query | None = None
) -> bytes:
    """Empty for a 404. Raises Forbidden for a 403."""
    namespace = namespace if served.namespaced else ""
    for version in served.versions:
        reply = await reader.ask(served.path(version, namespace, name), query)
        if reply.status == 403:
            where = f" in the namespace {namespace}" if namespace else ""
            raise Forbidden(f"{'Reading' if name else 'Listing'} {served}{where} is forbidden.")
        if reply.status in (200, 404):
            return reply.body if reply.status == 200 else b""
        # Another version may be the stored one, which needs no webhook.
        if "conversion webhook" not in reply.message:
            break
    raise ApiError(reply.status, f"Cannot read {served}: {reply.message}", reply.retry_after)


def items_of(body: bytes) -> tuple[list[Raw], str]:
    """Of a list's page, with the token for the next one."""
    try:
        page = split_page(body or b"{}")
    except ValueError:
        raise Unavailable("The reply is not a Kubernetes list.") from None
    return page.objects(), page.metadata.continue_token


def _fetched(served: Served, body: bytes | Raw) -> ObjectSeen:
    listing = Listing(Api.MANAGEMENT, served.group, served.kind, fetched=True)
    assert listing.codec, "every kind outside the core group has one"
    try:
        return ObjectSeen(listing, listing.codec.decode(body))
    except ValueError:
        raise Unavailable("The reply is not a Kubernetes object.") from None
