"""Starts the simulator, with settings that lead to it and nowhere else."""

import asyncio
import contextlib
import json
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from app.config.settings import Settings
from collectors.options import Access, SshOptions
from diagnosis.model.meta import ClusterKey
from simulator.api.listener import LOOPBACK
from simulator.api.server import TOKEN_USER, ApiServer
from simulator.environment import Environment
from simulator.pki import kubeconfig
from simulator.runner import Play
from simulator.scenarios import DEFAULT
from simulator.ssh.node import SimulatedNode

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
    environment = Environment(
        scenario, lambda: now or datetime.now(UTC), at_stall=at_stall, fleet=fleet, api=api
    )
    site = environment.sites[0]
    with tempfile.TemporaryDirectory(prefix="stallwatch-demo-") as folder:
        async with environment.open():
            playing = asyncio.create_task(environment.play(pace))
            try:
                key = ClusterKey(site.cluster.namespace, site.cluster.name)
                confined = _confined(settings or Settings(), environment, Path(folder))
                yield Demo(confined, key, site.play, environment.management, site.api, site.nodes.by_name)
            finally:
                playing.cancel()
                with contextlib.suppress(asyncio.CancelledError):
                    await playing


def _confined(settings: Settings, environment: Environment, folder: Path) -> Settings:
    """Keeps the user's tastes, and nothing that leads to their clusters, keys or records."""
    server = f"https://{LOOPBACK}:{environment.listener.address[1]}"
    config = kubeconfig(
        server,
        environment.management.authority,
        environment.management.token,
        cluster="demo",
        user=TOKEN_USER,
    )
    (folder / "kubeconfig").write_text(json.dumps(config))
    own = Access(
        kubeconfig=str(folder / "kubeconfig"),
        ssh=SshOptions(enabled=settings.access.ssh.enabled, pins=folder / "host-keys"),
        redirect=environment.redirect,
    )
    return replace(settings, access=own, audit_log=folder / "audit.jsonl")
