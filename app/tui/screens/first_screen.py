"""Chooses the cluster that the dashboard opens on."""

import asyncio
from typing import TYPE_CHECKING

from collectors.errors import UserError
from diagnosis.model.meta import ClusterKey, Kind
from diagnosis.model.sources import MANAGEMENT

if TYPE_CHECKING:
    from app.session.session import Session
    from collectors.recording.replay import ReplayFeed

# A feed does not announce that its lists are in.
POLL_SECONDS = 0.03
SLOW_POLL_SECONDS = 0.25


async def first_cluster(
    session: "Session", name: str | None, replay: "ReplayFeed | None"
) -> ClusterKey | None:
    """The one that was named, or the only one. It waits out an API that does not answer."""
    while True:
        if session.failure:
            raise session.failure
        final = _all_seen(session, replay)
        listed = (Kind.CLUSTER in view.snapshot.complete or replay for view in session.views.values())
        if final or any(listed):
            keys = list(session.store.clusters())
            try:
                key = session.resolve(name) if name else keys[0] if len(keys) == 1 else None
                if key is None or key in session.views:
                    return key
            except UserError:
                if final:
                    raise
        await asyncio.sleep(POLL_SECONDS if session.feed.busy(None) else SLOW_POLL_SECONDS)


def _all_seen(session: "Session", replay: "ReplayFeed | None") -> bool:
    if replay:
        return replay.finished
    management = session.store.shared_sources.get(MANAGEMENT)
    answers = session.mode == "saved" or (management is not None and management.live)
    return answers and not session.feed.busy(None)
