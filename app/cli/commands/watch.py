"""`stallwatch [CLUSTER]`: the dashboard on a live fleet."""

import contextlib
import sys
from collections.abc import AsyncIterator, Collection
from difflib import get_close_matches
from typing import TYPE_CHECKING

from app.config.settings import Settings
from app.tui.startup import import_live, importing
from collectors.errors import UserError

if TYPE_CHECKING:
    from app.session.session import Session


def run(settings: Settings, cluster: str | None = None, *, commands: Collection[str] = ()) -> int:
    def new_session() -> "Session":
        from app.session.build import live_session

        return live_session(settings, first=cluster)

    @contextlib.asynccontextmanager
    async def open_session() -> AsyncIterator["Session"]:
        await import_live()
        async with new_session().running() as session:
            yield session

    try:
        if not sys.stdin.isatty():
            # A missing kubeconfig is the more useful thing to hear.
            new_session()
        with importing():
            from app.tui.dashboard import run_dashboard

        return run_dashboard(settings, cluster, open_session)
    except UserError as error:
        if near := get_close_matches(cluster or "", commands, 1, 0.75):
            raise UserError(f"{error}\nOr did you mean the command `stallwatch {near[0]}`?") from None
        raise
