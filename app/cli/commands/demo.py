"""`stallwatch demo`: the dashboard and the real collectors, on simulated clusters."""

import contextlib
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

import click

from app.config.settings import Settings
from simulator.scenarios import DEFAULT, find, night, summaries

if TYPE_CHECKING:
    from app.session.multi import MultiSession


def run(settings: Settings, scenario: str | None = None, list_only: bool = False) -> int:
    if list_only:
        width = max(map(len, summaries()))
        click.echo("\n".join(f"{name:{width}}  {summary}" for name, summary in summaries().items()))
        return 0
    name = scenario or DEFAULT
    # An upgrade night opens on the fleet.
    plan = None if name == night.NAME else find(name).plan

    @contextlib.asynccontextmanager
    async def open_session() -> AsyncIterator["MultiSession"]:
        from app.demo import running
        from app.session.build import live_sessions
        from app.session.session import Mode

        async with (
            running(name, settings) as demo,
            live_sessions(demo.settings, Mode.DEMO).running() as sessions,
        ):
            yield sessions

    from app.tui.dashboard import run_dashboard

    return run_dashboard(settings, f"{plan.namespace}/{plan.name}" if plan else None, open_session)
