"""What a fix reads afresh, and the nodes that it logs in to. All of it goes through the collectors."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, TypeVar, cast

from app.session.session import Session
from collectors.errors import Unavailable
from collectors.kube.connection import Connection
from collectors.live.fix_reads import FixReads, read_object
from diagnosis.fixes.actions import NodeLogin, Restart, uid_of
from diagnosis.fixes.changes import Json
from diagnosis.fixes.plan import FixContext, Request
from diagnosis.model.meta import ClusterKey
from diagnosis.model.probes import ProbeKind
from diagnosis.model.sources import WORKLOAD, SourceState
from diagnosis.view import View

if TYPE_CHECKING:
    from collectors.live.feed import LiveFeed
    from collectors.ssh.connection import SshConnection

T = TypeVar("T")

# How long a resting source gets to come alive.
WAKING_SECONDS = 15


class ClusterAccess(FixReads):
    def __init__(self, session: Session, cluster: ClusterKey) -> None:
        self.session = session
        self._feed = cast("LiveFeed", session.feed)
        super().__init__(self._feed, cluster, session.store.clock)

    def view(self) -> View | None:
        self.session.step()
        return self.session.views.get(self._cluster)

    def live_view(self) -> View:
        if view := self.view():
            return view
        raise Unavailable(f"{self._cluster} is no longer found. It may have been deleted.")

    async def wake(self, sources: Iterable[str]) -> None:
        def awake() -> bool:
            view = self.view()
            waiting = (SourceState.RESTING, SourceState.CONNECTING)
            return view is None or all(view.snapshot.source(name).state not in waiting for name in sources)

        await self.session.until(awake, WAKING_SECONDS)

    async def run_planner(
        self, planner: Callable[[FixContext], T], request: Request, at: datetime | None = None
    ) -> T:
        """The reads take time, so each round of planning has the latest snapshot."""
        context = FixContext(request, self.live_view().snapshot, at or self.session.now())
        return await self.plan(
            lambda read: planner(replace(read, snapshot=self.live_view().snapshot)), context
        )

    async def probe_while_listed(self, kind: ProbeKind) -> None:
        """In a large fleet a workload cluster is only visited, so this keeps it connected until its lists are in."""
        with contextlib.suppress(Unavailable):
            async with self._feed.workload_reader(self._cluster):
                await asyncio.gather(self.probe(kind), self.wake([WORKLOAD]))
                return
        await self.probe(kind)

    async def read_mirror_pod(self, restart: Restart) -> Json | None:
        return await read_object(await self.node_connection(restart), restart.pod)

    async def mirror_pod_uid(self, restart: Restart) -> str:
        """Empty when that node's own API server does not answer, or has no such pod."""
        with contextlib.suppress(Unavailable):
            return uid_of(await self.read_mirror_pod(restart))
        return ""

    async def node_connection(self, restart: Restart) -> Connection:
        return await self._feed.node_connection(self._cluster, restart.machine)

    @contextlib.asynccontextmanager
    async def node(self, login: NodeLogin) -> AsyncIterator["SshConnection"]:
        async with self._feed.nodes.borrow(self._cluster, login.machine) as link:
            if login.machine_uid and link.target.uid != login.machine_uid:
                raise Unavailable(f"Machine {login.machine} has been replaced since the preview.")
            yield link
