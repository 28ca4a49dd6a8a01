"""One site of the demo: a management cluster, its workload clusters, and the way to them."""

import asyncio
import contextlib
import errno
import os
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from datetime import datetime
from functools import partial
from time import monotonic

from collectors.options import Address
from simulator.api.listener import Listener
from simulator.api.server import ApiServer
from simulator.cluster_servers import API_PORT, ClusterServers
from simulator.objects import access, controllers, owners, render, tanzu
from simulator.publisher import Publisher
from simulator.runner import Play
from simulator.ssh.server import NodeServers
from simulator.world.kinds import custom_kinds
from simulator.world.parts import Object
from simulator.world.story import Scenario

TICK_SECONDS = 0.1
LEASE_RENEWAL_SECONDS = 5
SSH_PORT = 22
ADDRESSES_PER_NEIGHBOUR = 30


class Environment:
    """The first scenario is the featured one. The others are its neighbours, and open at their stalls."""

    def __init__(
        self, scenarios: Sequence[Scenario], wall: Callable[[], datetime], *, at_stall: bool
    ) -> None:
        self.ssh = NodeServers()
        featured, *others = scenarios
        # All are addresses for documentation, which no network routes.
        addresses = [f"192.0.2.{host}" for host in range(10, 250)]
        self.sites = [ClusterServers(Play(featured, wall, addresses, at_stall=at_stall), addresses, self.ssh)]
        for index, neighbour in enumerate(others):
            first = 10 + index * ADDRESSES_PER_NEIGHBOUR
            addresses = [f"198.51.100.{first + host}" for host in range(ADDRESSES_PER_NEIGHBOUR)]
            play = Play(neighbour, wall, addresses, at_stall=True)
            self.sites.append(ClusterServers(play, addresses, self.ssh))
        self.management = ApiServer(self.sites[0].cluster.kinds.values(), "v1.30.10+vmware.1", wall)
        self.management.pod_log = lambda _, name: self._controller_log if "control-plane" in name else ()
        self.listener = Listener(self.management, [])
        self._controller_log: list[tuple[str, str]] = []
        self._lines_logged = dict.fromkeys(self.sites, 0)

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(self.ssh.close)
            await stack.enter_async_context(self.listener.open())
            Publisher(self.management.store).publish(self._lasting_objects())
            for site in self.sites:
                await stack.enter_async_context(site.open())
                site.play.listeners.append(self._copy_controller_lines)
                secrets = access.secrets(site.cluster, site.api.authority, self.ssh.private_key)
                site.play.open(self.management.store, site.api.store, partial(self._further, site, secrets))
            yield

    async def play(self, pace: float) -> None:
        featured, *others = self.sites
        renewed = monotonic()
        while True:
            resting = featured.play.stalled or featured.play.over
            await asyncio.sleep(TICK_SECONDS if resting else min(pace, TICK_SECONDS))
            featured.play.tick(pace)
            for site in others:
                site.play.tick(None)
            if monotonic() - renewed > LEASE_RENEWAL_SECONDS:
                renewed = monotonic()
                featured.play.publish()

    def redirect(self, address: Address) -> Address:
        """Only ever to loopback. Whatever is not the demo's own has no route."""
        host, port = address
        if address == self.listener.address:
            return address
        if port == SSH_PORT:
            return self.ssh.redirect(address)
        if port == API_PORT:
            for site in self.sites:
                if listener := site.listener_at(host):
                    return listener
        raise OSError(errno.EHOSTUNREACH, os.strerror(errno.EHOSTUNREACH))

    def _lasting_objects(self) -> Iterator[Object]:
        featured = self.sites[0].cluster
        yield {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "tkg-system"}}
        yield from (controllers.definition(featured, kind) for kind in custom_kinds(featured.plan).values())
        for site in reversed(self.sites):
            shared = list(render.shared_objects(site.cluster))
            yield from shared
            if site.cluster.on_supervisor:
                yield from tanzu.vm_supplies(site.cluster, shared)
            yield owners.cluster_class(site.cluster)

    def _further(self, site: ClusterServers, secrets: list[Object]) -> Iterator[Object]:
        yield from secrets
        # The clusters share these, so only one may keep them up.
        if site is self.sites[0]:
            yield from render.shared_objects(site.cluster)
            yield from controllers.controller_objects(site.cluster)
        yield from render.referenced_objects(site.cluster)

    def _copy_controller_lines(self) -> None:
        log = self._controller_log
        for site, count in self._lines_logged.items():
            for line in site.play.dated(site.cluster.controller_lines[count:]):
                # A container's log is in the order of its stamps.
                second = max(f"{line.at:%Y-%m-%dT%H:%M:%S}", log[-1][0][:19] if log else "")
                log.append((f"{second}.{len(log):09}Z", line.text))
            self._lines_logged[site] = len(site.cluster.controller_lines)
