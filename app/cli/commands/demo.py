"""`stallwatch demo`: the dashboard and the real collectors, on simulated clusters."""

import contextlib
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

import click

from app.config.settings import Settings
from simulator.scenarios import DEFAULT, SCENARIOS, find

if TYPE_CHECKING:
    from app.session.session import Session


def run(settings: Settings, scenario: str | None = None, *, list_only: bool = False) -> int:
    if list_only:
        width = max(map(len, SCENARIOS))
        click.echo("\n".join(f"{name:{width}}  {SCENARIOS[name].summary}" for name in sorted(SCENARIOS)))
        return 0
    chosen = find(scenario or DEFAULT)

    @contextlib.asynccontextmanager
    async def open_session() -> AsyncIterator["Session"]:
        from app.demo import running
        from app.session.build import live_session
        from app.session.session import Mode

        async with (
            running(chosen.id, settings) as demo,
            live_session(demo.settings, Mode.DEMO).running() as session,
        ):
            yield session

    from app.tui.dashboard import run_dashboard

    return run_dashboard(settings, f"{chosen.plan.namespace}/{chosen.plan.name}", open_session)
