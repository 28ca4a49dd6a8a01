"""Chooses the cluster that the dashboard opens on."""

import asyncio
from typing import TYPE_CHECKING

from app.session.multi import MultiSession
from app.session.session import NoSuchCluster, Session
from diagnosis.model.meta import ClusterKey, Kind
from diagnosis.model.sources import MANAGEMENT
from diagnosis.view import View

if TYPE_CHECKING:
    from collectors.recording.replay import ReplayFeed

# A feed does not announce that its lists are in.
POLL_SECONDS = 0.03
SLOW_POLL_SECONDS = 0.25


async def first_cluster(
    fleet: MultiSession, name: str | None, replay: "ReplayFeed | None"
) -> tuple[Session, View] | None:
    """The one that was named, or the only one. It waits out an API that does not answer."""
    while name or not fleet.several:
        # A name may be in two contexts, so each has its say, unless it has failed to answer.
        heard = [session for session in fleet if not (fleet.several and _is_down(session))]
        if all(_has_listed(session, replay) for session in heard):
            try:
                found = fleet.resolve(name) if name else _only(*heard)
                if found is None:
                    return None
                if view := found[0].views.get(found[1]):
                    return found[0], view
            except NoSuchCluster:
                if all(session.given_up or _all_seen(session, replay) for session in fleet):
                    raise
        busy = any(session.feed.busy(None) for session in fleet)
        await asyncio.sleep(POLL_SECONDS if busy else SLOW_POLL_SECONDS)
    return None


def _only(session: Session) -> tuple[Session, ClusterKey] | None:
    keys = list(session.store.clusters())
    return (session, keys[0]) if len(keys) == 1 else None


def _is_down(session: Session) -> bool:
    management = session.store.shared_sources.get(MANAGEMENT)
    return management is not None and management.failing


def _has_listed(session: Session, replay: "ReplayFeed | None") -> bool:
    listed = (Kind.CLUSTER in view.snapshot.complete or replay for view in session.views.values())
    return _all_seen(session, replay) or any(listed)


def _all_seen(session: Session, replay: "ReplayFeed | None") -> bool:
    if replay:
        return replay.finished
    management = session.store.shared_sources.get(MANAGEMENT)
    answers = session.mode == "saved" or (management is not None and management.live)
    return answers and not session.feed.busy(None)
