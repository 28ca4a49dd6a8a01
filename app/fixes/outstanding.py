"""The temporary changes that are still in place on a cluster, by whomever they were made."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace

from app.fixes.cluster_access import ClusterAccess
from app.session.session import Session
from diagnosis.fixes.undo import vetted
from diagnosis.model.marks import SEARCH, Outstanding, outstanding
from diagnosis.model.meta import ClusterKey

AT_ONCE = 8


async def read_all_changes(clusters: Iterable[tuple[Session, ClusterKey]]) -> list[Outstanding]:
    """A cluster that cannot be searched holds up no other."""
    slots = asyncio.Semaphore(AT_ONCE)

    async def search(session: Session, key: ClusterKey) -> Outstanding:
        async with slots:
            return await read_changes(session, key)

    return await asyncio.gather(*(search(session, key) for session, key in clusters))


async def read_changes(session: Session, cluster: ClusterKey) -> Outstanding:
    """A live cluster is searched now. Of saved input, it gives what that holds."""
    if session.is_live and cluster in session.views:
        await ClusterAccess(session, cluster).probe_while_listed(SEARCH.kind)
    session.step()
    view = session.views.get(cluster)
    if view is None:
        return Outstanding((), (f"Cannot read {cluster}.",))
    found = outstanding(view.snapshot)
    return replace(found, changes=tuple(map(vetted, found.changes)))
