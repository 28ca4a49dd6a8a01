"""The fresh reads from which a fix is planned, for the gate and for a finding's offer alike."""

import asyncio
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from collectors.errors import Unavailable
from collectors.kube import sdk
from collectors.kube.client import Reader
from collectors.kube.connection import Connection
from collectors.store.clock import Clock
from diagnosis.fixes.actions import Eviction, Target
from diagnosis.fixes.changes import Json
from diagnosis.fixes.plan import FixContext, NeedsRead, Readable
from diagnosis.model.meta import ClusterKey
from diagnosis.model.probes import Answer, Probe, ProbeKind
from diagnosis.model.sources import MANAGEMENT

T = TypeVar("T")


class Clusters(Protocol):
    def management_connection(self) -> Connection: ...

    async def workload_connection(self, cluster: ClusterKey) -> Connection: ...

    async def probe(self, cluster: ClusterKey, probe: Probe) -> Answer: ...


class FixReads:
    def __init__(self, clusters: Clusters, cluster: ClusterKey, clock: Clock) -> None:
        self._clusters, self._cluster, self._clock = clusters, cluster, clock

    async def plan(self, planner: Callable[[FixContext], T], context: FixContext) -> T:
        """Runs a pure planner, reading whatever it asks for until it has its answer."""
        while True:
            try:
                return planner(context)
            except NeedsRead as unread:
                await asyncio.gather(*(self._fetch(item, context) for item in unread.wanted))

    async def connection(self, api: str) -> Connection:
        if api == MANAGEMENT:
            return self._clusters.management_connection()
        return await self._clusters.workload_connection(self._cluster)

    async def read(self, target: Target) -> Json | None:
        return await read_object(await self.connection(target.api), target)

    async def probe(self, kind: ProbeKind, target: str = "") -> Answer:
        try:
            return await self._clusters.probe(self._cluster, Probe(kind, target))
        except Unavailable as error:
            return Answer(Probe(kind, target), self._clock.now(), error=str(error))

    async def _fetch(self, item: Readable, context: FixContext) -> None:
        if isinstance(item, Probe):
            context.answers[item] = await self.probe(item.kind, item.target)
            return
        try:
            context.objects[item] = await (
                self._evict(item) if isinstance(item, Eviction) else self.read(item)
            )
        except Unavailable as error:
            reason = f"{str(error).rstrip('.')}."
            context.objects[item] = f"Forbidden. {reason}" if error.status == 403 else reason

    async def _evict(self, eviction: Eviction) -> Json:
        pod = eviction.pod
        reply = await sdk.dry_run_eviction(await self.connection(pod.api), pod.namespace, pod.name)
        return {"status": reply.status, "message": reply.message}


async def read_object(connection: Connection, target: Target) -> Json | None:
    query = {"labelSelector": target.selector} if target.selector else None
    async with Reader(connection) as reader:
        return await reader.find(target.path, dict[str, Any], query)
