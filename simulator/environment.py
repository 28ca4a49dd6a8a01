"""The demo as a whole: a management cluster, its workload clusters, and the way to them."""

import asyncio
import contextlib
import errno
import os
from collections.abc import AsyncIterator, Callable
from datetime import datetime

from collectors.options import Address
from simulator.api.kinds import management_kinds
from simulator.api.listener import Listener
from simulator.api.server import ApiServer
from simulator.cluster_servers import API_PORT, ClusterServers
from simulator.objects import access, render
from simulator.publisher import Publisher
from simulator.runner import Play
from simulator.scenarios import find
from simulator.scenarios.fleet import neighbours
from simulator.ssh.server import NodeServers

TICK_SECONDS = 0.1
SSH_PORT = 22
ADDRESSES_PER_NEIGHBOUR = 40


class Environment:
    def __init__(
        self, scenario: str, wall: Callable[[], datetime], *, at_stall: bool, fleet: bool, api: str | None
    ) -> None:
        self.ssh = NodeServers()
        # All are addresses for documentation, which no network routes.
        addresses = [f"192.0.2.{host}" for host in range(10, 90)]
        play = Play(find(scenario), wall, addresses, at_stall=at_stall, api=api)
        self.sites = [ClusterServers(play, addresses, self.ssh)]
        for index, neighbour in enumerate(neighbours(play.cluster.plan) if fleet else ()):
            first = 10 + index * ADDRESSES_PER_NEIGHBOUR
            addresses = [f"198.51.100.{first + host}" for host in range(ADDRESSES_PER_NEIGHBOUR)]
            self.sites.append(
                ClusterServers(Play(neighbour, wall, addresses, at_stall=True), addresses, self.ssh)
            )
        self.management = ApiServer(management_kinds(play.cluster), "v1.30.10+vmware.1", wall)
        self.management.pod_log = lambda *_: self._controller_log
        self.listener = Listener(self.management, [])
        self._controller_log: list[tuple[str, str]] = []
        self._lines_logged = dict.fromkeys(self.sites, 0)

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(self.ssh.close)
            await stack.enter_async_context(self.listener.open())
            shared = [obj for site in reversed(self.sites) for obj in render.shared_objects(site.cluster)]
            Publisher(self.management.store).publish([*shared, access.controller_pod(self.sites[0].cluster)])
            self.management.store.put(
                {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "tkg-system"}}
            )
            for site in self.sites:
                await stack.enter_async_context(site.open())
                site.play.props = access.secrets(site.cluster, site.api.authority, self.ssh.private_key)
                site.play.listeners.append(self._copy_controller_lines)
                site.play.open(self.management.store, site.api.store, with_releases=site is self.sites[0])
            yield

    async def play(self, pace: float) -> None:
        featured, *others = self.sites
        while True:
            await asyncio.sleep(
                TICK_SECONDS if featured.play.stalled or featured.play.over else min(pace, TICK_SECONDS)
            )
            featured.play.tick(pace)
            for site in others:
                site.play.tick(None)

    def redirect(self, address: Address) -> Address:
        """Only ever to loopback. Whatever is not the demo's own has no route."""
        host, port = address
        if address == self.listener.address:
            return address
        if port == SSH_PORT:
            return self.ssh.redirect(address)
        for site in self.sites if port == API_PORT else ():
            if listener := site.listener_at(host):
                return listener
        raise OSError(errno.EHOSTUNREACH, os.strerror(errno.EHOSTUNREACH))

    def _copy_controller_lines(self) -> None:
        log = self._controller_log
        for site, count in self._lines_logged.items():
            for line in site.play.dated(site.cluster.controller_lines[count:]):
                # A container's log is in the order of its stamps.
                second = max(f"{line.at:%Y-%m-%dT%H:%M:%S}", log[-1][0][:19] if log else "")
                log.append((f"{second}.{len(log):09}Z", line.text))
            self._lines_logged[site] = len(site.cluster.controller_lines)
