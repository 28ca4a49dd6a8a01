"""Starts the simulator, with settings that lead to it and nowhere else."""

import asyncio
import contextlib
import json
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from app.config.contexts import recording_paths
from app.config.settings import Settings
from collectors.options import Access, SshOptions
from diagnosis.model.meta import ClusterKey
from simulator.api.listener import LOOPBACK
from simulator.api.server import TOKEN_USER, ApiServer
from simulator.environment import Environment
from simulator.pki import kubeconfig
from simulator.runner import Play
from simulator.scenarios import DEFAULT, find, night
from simulator.scenarios.fleet import neighbours
from simulator.ssh.node import SimulatedNode
from simulator.world.story import Scenario

PACE_SECONDS = 1.25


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

    def wall() -> datetime:
        return now or datetime.now(UTC)

    sites = {
        name: Environment(cast, wall, at_stall=at_stall)
        for name, cast in _casts(scenario, fleet, api).items()
    }
    async with contextlib.AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="stallwatch-demo-")))
        for environment in sites.values():
            await stack.enter_async_context(environment.open())
            stack.push_async_callback(_end, asyncio.create_task(environment.play(pace)))
        first = next(iter(sites.values()))
        site = first.sites[0]
        key = ClusterKey(site.cluster.namespace, site.cluster.name)
        confined = _confined(settings or Settings(), sites, folder)
        yield Demo(confined, key, site.play, first.management, site.api, site.nodes.by_name)


def _casts(name: str, fleet: bool, api: str | None) -> dict[str, list[Scenario]]:
    """The clusters of each context."""
    if name == night.NAME:
        return night.contexts()
    chosen = find(name).on(api)
    return {f"{TOKEN_USER}@demo": [chosen, *(neighbours(chosen.plan) if fleet else ())]}


async def _end(playing: asyncio.Task[None]) -> None:
    playing.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await playing


def _confined(settings: Settings, sites: dict[str, Environment], folder: Path) -> Settings:
    """Keeps the user's tastes, and nothing that leads to their clusters, keys or records."""
    each, records = [], recording_paths(settings.record, list(sites))
    for index, (context, environment) in enumerate(sites.items()):
        server, api = f"https://{LOOPBACK}:{environment.listener.address[1]}", environment.management
        config = kubeconfig(server, api.authority, api.token, cluster="demo", user=TOKEN_USER)
        config["current-context"] = config["contexts"][0]["name"] = context
        path = folder / f"kubeconfig{index or ''}"
        path.write_text(json.dumps(config))
        ssh = SshOptions(enabled=settings.access.ssh.enabled, pins=folder / f"host-keys{index or ''}")
        named = context if len(sites) > 1 else None
        own = Access(kubeconfig=str(path), context=named, ssh=ssh, redirect=environment.redirect)
        audit_log = folder / "audit.jsonl"
        each.append(replace(settings, access=own, audit_log=audit_log, record=records[index], contexts=()))
    return replace(each[0], contexts=tuple(each)) if len(each) > 1 else each[0]
