"""`stallwatch replay`: a recording, played back in the dashboard."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from app.config.settings import Settings
from app.session.build import replay_session
from collectors.errors import UserError


def run(
    settings: Settings,
    paths: Sequence[Path],
    *,
    cluster: str | None = None,
    at: datetime | None = None,
    speed: float = 1.0,
    paused: bool = False,
) -> int:
    session = replay_session(settings, paths)
    feed = session.feed
    feed.speed, feed.paused = speed, paused or at is not None
    if at:
        if not feed.start <= at <= feed.end:
            span = f"{feed.start:%Y-%m-%dT%H:%M:%SZ} to {feed.end:%Y-%m-%dT%H:%M:%SZ}"
            raise UserError(f"--at is outside the recording, which runs from {span}.")
        feed.seek(at)
    from app.tui.dashboard import run_dashboard

    return run_dashboard(settings, cluster, session.running)
