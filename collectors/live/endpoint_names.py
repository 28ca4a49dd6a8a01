"""Resolves an endpoint that is a DNS name, so that its address is never taken for a node's own."""

import asyncio
import socket
from time import monotonic

from collectors.kube.timing import Timing
from collectors.store.store import Store
from collectors.store.updates import EndpointResolved
from collectors.tasks import stop
from collectors.wire.meta import ip_addresses
from diagnosis.model.meta import ClusterKey
from diagnosis.model.snapshot import Snapshot


class EndpointNames:
    def __init__(self, store: Store, timing: Timing) -> None:
        self._store = store
        self._timing = timing
        # When each cluster's name was last looked up, on the monotonic clock.
        self._asked: dict[ClusterKey, float] = {}
        self._lookups: dict[ClusterKey, asyncio.Task[None]] = {}

    def busy(self, cluster: ClusterKey) -> bool:
        return cluster in self._lookups

    def serve(self, snapshot: Snapshot) -> None:
        key, host = snapshot.key, snapshot.cluster.endpoint_host if snapshot.cluster else ""
        recent = key in self._asked and monotonic() - self._asked[key] < self._timing.revisit_quiet
        if (
            not host
            or recent
            or key in self._lookups
            or snapshot.endpoint_addresses != snapshot.resolved_endpoint
        ):
            return
        kube_vip = snapshot.control_plane is not None and snapshot.control_plane.uses_kube_vip
        if kube_vip or any(len(snapshot.addresses_of(each)) > 1 for each in snapshot.control_plane_machines):
            self._asked[key] = monotonic()
            self._lookups[key] = asyncio.create_task(self._resolve(key, host, snapshot.resolved_endpoint))

    def forget(self, cluster: ClusterKey) -> None:
        self._asked.pop(cluster, None)

    async def close(self) -> None:
        await stop(self._lookups.values())

    async def _resolve(self, cluster: ClusterKey, host: str, known: tuple[str, ...]) -> None:
        try:
            async with asyncio.timeout(self._timing.answer):
                found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            # The snapshot then refuses every address that could be the endpoint's.
            return
        finally:
            del self._lookups[cluster]
        addresses = ip_addresses(sorted(str(entry[4][0]) for entry in found))
        if addresses != known:
            self._store.apply(EndpointResolved(cluster, addresses))
