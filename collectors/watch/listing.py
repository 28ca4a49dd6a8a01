"""Lists one kind into the store, a page at a time."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from time import monotonic

from msgspec import field

from collectors.errors import Unavailable
from collectors.kube.client import Query, Reader
from collectors.kube.errors import ApiError
from collectors.store.store import HEADLINE_KINDS, Store
from collectors.store.updates import Listing, ListStarted, ObjectSeen
from collectors.tasks import stop
from collectors.turns import Priority, take_turn
from collectors.watch.discovery import Served
from collectors.wire.codecs import Api, Codec, ListPage, split_page
from diagnosis.model.meta import ClusterKey

PAGE_SIZE = 500
# Of a kind that can run to many pages. A full page of pods takes a server a fifth of a second.
FIRST_PAGE = 100
# A first list that is longer than this comes from the server's cache, for the kinds that allow it.
LONG_LIST = 25

Turn = Callable[[], Awaitable[None]]
# Hears how far a list has got, in pages and objects.
Progress = Callable[[int], None]


class ApiResource(Served, frozen=True, kw_only=True):
    """A kind as we list it."""

    # Whose workload API serves it. None on the management API.
    cluster: ClusterKey | None = None
    namespace: str = ""
    query: Query = field(default_factory=dict)
    # Without it, the source as a whole cannot be called live.
    essential: bool = False
    # A namespace whose objects are fetched ahead of the rest of a long list.
    urgent_namespace: str = ""
    # A cache gives a list in one piece, so this is not for kinds that run to hundreds of megabytes.
    cacheable: bool = False

    @property
    def listing(self) -> Listing:
        return Listing(Api.WORKLOAD if self.cluster else Api.MANAGEMENT, self.group, self.kind, self.cluster)

    @property
    def codec(self) -> Codec:
        codec = self.listing.codec
        assert codec, f"no codec reads {self}"
        return codec


class Lister:
    """`turn` is awaited before a long first list, which can so give way to more urgent ones."""

    def __init__(self, store: Store, resource: ApiResource, timeout: float, turn: Turn | None = None) -> None:
        self.resource = resource
        # Of the version that answered last.
        self.path = resource.path(resource.versions[0], resource.namespace)
        self._store = store
        self._timeout = timeout
        self._turn = turn
        self._may_use_cache = resource.cacheable
        self._taken = 0

    async def list(self, reader: Reader, on_progress: Progress = lambda _: None) -> str:
        """Gives the list's resourceVersion. The caller ends it with ListFinished or ListLost."""
        first = (
            LONG_LIST if self._may_use_cache else FIRST_PAGE if self.resource.urgent_namespace else PAGE_SIZE
        )
        version, page = await self._first_page(reader, {"limit": first})
        # As in client-go, only once: later on, a cache could be older than what we have already seen.
        cached, self._may_use_cache = self._may_use_cache, False
        if cached and page.metadata.continue_token:
            if self._turn:
                await self._turn()
            # Pages come from etcd, at several times the cost to the server. The watch makes up any lag.
            with contextlib.suppress(ApiError):
                page = await self._page(reader, self.path, {"resourceVersion": "0"})
        self._store.apply(ListStarted(self.resource.listing))
        ahead = self.resource.urgent_namespace if page.metadata.may_have_more_than(PAGE_SIZE) else ""
        self._taken = 0
        while token := page.metadata.continue_token:
            following = asyncio.create_task(self._page(reader, self.path, {"continue": token}))
            try:
                await self._take(page, on_progress)
                if ahead:
                    # These may be newer than the list, but the watch from the list's version sets that right.
                    await self._take(
                        await self._page(reader, self.resource.path(version, ahead)), on_progress
                    )
                    ahead = ""
                page = await following
            finally:
                await stop([following])
        await self._take(page, on_progress)
        return page.metadata.resource_version

    async def newest_version(self, reader: Reader) -> str:
        return (await self._page(reader, self.path, {"limit": 1})).metadata.resource_version

    async def _first_page(self, reader: Reader, query: Query) -> tuple[str, ListPage]:
        errors = []
        for version in self.resource.versions:
            path = self.resource.path(version, self.resource.namespace)
            try:
                page = await self._page(reader, path, query)
            except ApiError as error:
                if error.status != 404 and "conversion webhook" not in error.message:
                    raise
                errors.append(error)
            else:
                self.path = path
                return version, page
        raise errors[0]

    async def _page(self, reader: Reader, path: str, query: Query | None = None) -> ListPage:
        body = await reader.get(
            path, {**self.resource.query, "limit": PAGE_SIZE, **(query or {})}, self._timeout
        )
        try:
            page = split_page(body)
        except ValueError:
            page = None
        # Taking some other JSON for an empty list would wipe what we know.
        if page is None or not page.metadata.resource_version:
            raise Unavailable("the reply is not a Kubernetes list")
        return page

    async def _take(self, page: ListPage, on_progress: Progress) -> None:
        listing, decode, due = self.resource.listing, self.resource.codec.decode, 0.0
        priority = Priority.HIGH if self.resource.codec.kind in HEADLINE_KINDS else Priority.USUAL
        for item in page.objects():
            if monotonic() > due:
                on_progress(self._taken)
                due = await take_turn(priority)
            self._store.apply(ObjectSeen(listing, decode(item)))
            self._taken += 1
        self._taken += 1
        on_progress(self._taken)
