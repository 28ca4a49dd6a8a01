"""The demo as a whole: a management cluster, its workload clusters, and the way to them."""

import asyncio
import contextlib
import errno
import json
import os
import tempfile
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from app.demo.api.door import LOOPBACK, Door
from app.demo.api.kinds import management_kinds
from app.demo.api.server import TOKEN_USER, ApiServer
from app.demo.objects import access, render
from app.demo.pki import kubeconfig
from app.demo.play import Play
from app.demo.publisher import Publisher
from app.demo.scenarios import DEFAULT, find
from app.demo.scenarios.fleet import neighbours
from app.demo.site import API_PORT, Site
from app.demo.ssh.node import SimulatedNode
from app.demo.ssh.server import NodeServers
from app.settings import Settings
from collectors.options import Access, Address, SshOptions
from diagnosis.model.meta import ClusterKey

PACE_SECONDS = 1.25
TICK_SECONDS = 0.1
SSH_PORT = 22
ADDRESSES_PER_NEIGHBOUR = 40


class Estate:
    def __init__(
        self, scenario: str, wall: Callable[[], datetime], *, at_stall: bool, fleet: bool, api: str | None
    ) -> None:
        self.ssh = NodeServers()
        # All are addresses for documentation, which no network routes.
        addresses = [f"192.0.2.{host}" for host in range(10, 90)]
        play = Play(find(scenario), wall, addresses, at_stall=at_stall, api=api)
        self.sites = [Site(play, addresses, self.ssh)]
        for index, neighbour in enumerate(neighbours(play.cluster.plan) if fleet else ()):
            first = 10 + index * ADDRESSES_PER_NEIGHBOUR
            addresses = [f"198.51.100.{first + host}" for host in range(ADDRESSES_PER_NEIGHBOUR)]
            self.sites.append(Site(Play(neighbour, wall, addresses, at_stall=True), addresses, self.ssh))
        self.management = ApiServer(management_kinds(play.cluster), "v1.30.10+vmware.1", wall)
        self.management.pod_log = lambda *_: self._controller_log
        self.door = Door(self.management, [])
        self._controller_log: list[tuple[str, str]] = []
        self._lines_logged = dict.fromkeys(self.sites, 0)

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(self.ssh.close)
            await stack.enter_async_context(self.door.open())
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
        if address == self.door.address:
            return address
        if port == SSH_PORT:
            return self.ssh.redirect(address)
        for site in self.sites if port == API_PORT else ():
            if door := site.door_to(host):
                return door
        raise OSError(errno.EHOSTUNREACH, os.strerror(errno.EHOSTUNREACH))

    def _copy_controller_lines(self) -> None:
        log = self._controller_log
        for site, count in self._lines_logged.items():
            for line in site.play.dated(site.cluster.controller_lines[count:]):
                # A container's log is in the order of its stamps.
                second = max(f"{line.at:%Y-%m-%dT%H:%M:%S}", log[-1][0][:19] if log else "")
                log.append((f"{second}.{len(log):09}Z", line.text))
            self._lines_logged[site] = len(site.cluster.controller_lines)


@dataclass(frozen=True)
class Demo:
    # What to connect with.
    settings: Settings
    # The cluster that the scenario happens to.
    key: ClusterKey
    play: Play
    # Each has a `store` of objects, and a list of the `writes` that it was sent.
    management: ApiServer
    workload: ApiServer
    nodes: dict[str, SimulatedNode]


@contextlib.asynccontextmanager
async def running(
    scenario: str = DEFAULT,
    settings: Settings | None = None,
    *,
    at_stall: bool = False,
    fleet: bool = True,
    pace: float = PACE_SECONDS,
    now: datetime | None = None,
    api: str | None = None,
) -> AsyncIterator[Demo]:
    """Serves a scenario on loopback. Raises UserError if there is none of that name.

    It opens a few steps before its stall, or `at_stall`, and takes a step every `pace` seconds.
    `now` stops its clock, and `api` chooses v1beta1 or v1beta2.
    """
    estate = Estate(scenario, lambda: now or datetime.now(UTC), at_stall=at_stall, fleet=fleet, api=api)
    site = estate.sites[0]
    with tempfile.TemporaryDirectory(prefix="stallwatch-demo-") as folder:
        async with estate.open():
            playing = asyncio.create_task(estate.play(pace))
            try:
                key = ClusterKey(site.cluster.namespace, site.cluster.name)
                confined = _confined(settings or Settings(), estate, Path(folder))
                yield Demo(confined, key, site.play, estate.management, site.api, site.nodes.by_name)
            finally:
                playing.cancel()
                with contextlib.suppress(asyncio.CancelledError):
                    await playing


def _confined(settings: Settings, estate: Estate, folder: Path) -> Settings:
    """Keeps the user's tastes, and nothing that leads to their clusters, keys or records."""
    server = f"https://{LOOPBACK}:{estate.door.address[1]}"
    config = kubeconfig(
        server, estate.management.authority, estate.management.token, cluster="demo", user=TOKEN_USER
    )
    (folder / "kubeconfig").write_text(json.dumps(config))
    own = Access(
        kubeconfig=str(folder / "kubeconfig"),
        ssh=SshOptions(enabled=settings.access.ssh.enabled, pins=folder / "host-keys"),
        redirect=estate.redirect,
    )
    return replace(settings, access=own, audit_log=folder / "audit.jsonl")
