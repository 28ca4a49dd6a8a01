"""`stallwatch replay`: a recording, played back in the dashboard."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from app.config.settings import Settings
from app.session.build import replay_session
from app.tui.dashboard import run_dashboard
from collectors.errors import UserError
from diagnosis.text.times import spelled


def run(
    settings: Settings,
    paths: Sequence[Path],
    cluster: str | None,
    at: datetime | None,
    speed: float,
    paused: bool,
) -> int:
    session = replay_session(settings, paths)
    feed = session.feed
    feed.speed, feed.paused = speed, paused or at is not None
    if at:
        if not feed.start <= at <= feed.end:
            raise UserError(
                f"--at is outside the recording, which runs from {spelled(feed.start)} to {spelled(feed.end)}."
            )
        feed.seek(at)
    return run_dashboard(settings, cluster, session.running)
