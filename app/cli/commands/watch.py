"""`stallwatch [CLUSTER]`: the dashboard on live fleets or on saved input."""

import contextlib
import sys
from collections.abc import AsyncIterator
from difflib import get_close_matches
from typing import TYPE_CHECKING

import click

from app.cli.completion import command_names
from app.config.settings import Settings
from app.tui.startup import import_live
from collectors.errors import UserError
from collectors.garbage import importing

if TYPE_CHECKING:
    from app.session.multi import MultiSession


def run(settings: Settings, cluster: str | None) -> int:
    with importing():
        from app.tui.dashboard import run_dashboard

    def new_sessions() -> "MultiSession":
        from app.session.build import live_sessions, saved_sessions
        from app.session.multi import MultiSession

        if settings.saved_input:
            return MultiSession(saved_sessions(settings, settings.saved_input, settings.at, cluster))
        return live_sessions(settings, first=cluster)

    @contextlib.asynccontextmanager
    async def connect() -> AsyncIterator["MultiSession"]:
        await import_live()
        async with new_sessions().running() as sessions:
            yield sessions

    if settings.saved_input:
        return run_dashboard(settings, cluster, new_sessions().running)
    try:
        if not sys.stdin.isatty():
            # A missing kubeconfig is the more useful thing to hear.
            new_sessions()
        return run_dashboard(settings, cluster, connect)
    except UserError as error:
        if near := get_close_matches(cluster or "", command_names(click.get_current_context()), 1, 0.75):
            raise UserError(f"{error}\nOr did you mean the command `stallwatch {near[0]}`?") from None
        raise
