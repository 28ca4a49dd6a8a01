"""One look at a fleet or at saved input, for the commands that answer once and end."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from time import monotonic

from app.config.parse import parse_selector
from app.config.settings import Settings
from app.session.build import live_session, saved_session
from app.session.session import Session
from collectors.errors import UserError
from diagnosis.engine import diagnose
from diagnosis.framework.memory import Memory
from diagnosis.model.meta import UNNAMED, ClusterKey, Selector
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, Source, SourceState
from diagnosis.text.format import listed
from diagnosis.view import View, trouble_first

# With start-up and closing, a silent server then costs under 20 seconds.
TIMEOUT_SECONDS = 14.0
# A large fleet's workload clusters are visited in turn.
FEW_CLUSTERS = 10
SECONDS_PER_FURTHER_CLUSTER = 0.5


@dataclass
class OneShotResult:
    session: Session
    # Trouble first.
    views: list[View]
    # Whether the management API answered, or the saved input could be read whole.
    answered: bool
    # For saved input: which time it is judged as of, and why.
    basis: str = ""
    warnings: list[str] = field(default_factory=list)

    @property
    def shared_sources(self) -> list[Source]:
        return list(self.session.store.shared_sources.values())


def look(
    settings: Settings,
    names: Sequence[str] = (),
    paths: Sequence[Path] = (),
    at: datetime | None = None,
    timeout: timedelta | None = None,
) -> OneShotResult:
    """At the named clusters, or at all of them."""
    if paths:
        return _look_at_saved(settings, names, paths, at)
    if at:
        raise UserError("--at needs --from. A live cluster can be diagnosed only as it is now.")

    async def live(session: Session) -> OneShotResult:
        async with session.running():
            return await settle(session, names, timeout)

    return asyncio.run(live(live_session(settings, only=names)))


async def settle(
    session: Session, names: Sequence[str] = (), timeout: timedelta | None = None
) -> OneShotResult:
    """Waits until a running session's feed has no first answer still to come, or the time is up."""
    feed, store = session.feed, session.store
    limit = TIMEOUT_SECONDS if timeout is None else timeout.total_seconds()
    began = monotonic()
    listed_all = await session.until(lambda: store.shared_sources and not feed.busy(None), limit)
    management = store.shared_sources.get(MANAGEMENT)
    answered = listed_all and management is not None and management.live
    keys = _chosen(session, names, answered)
    if names:
        feed.attend(keys)
    if timeout is None and answered:
        limit += max(0, len(keys) - FEW_CLUSTERS) * SECONDS_PER_FURTHER_CLUSTER
    known = [key for key in keys if key in session.views]
    await session.until(lambda: not any(map(feed.busy, known)), max(0.0, limit - (monotonic() - began)))
    session.step(everything=True)

    views = [session.views.get(key) or _unseen(session, key) for key in keys if key in session.views or names]
    found = OneShotResult(session, trouble_first(views), answered)
    if not listed_all:
        found.warnings.append(f"The management API did not return all data within {limit:g} s.")
    elif late := [str(key) for key in known if feed.busy(key)]:
        found.warnings.append(
            f"Data for {listed(late)} was still loading after {limit:g} s. Increase --timeout."
        )
    return found


def _chosen(session: Session, names: Sequence[str], answered: bool) -> list[ClusterKey]:
    """A name is wrong only if the API that could know it has answered."""
    keys = []
    for name in names:
        try:
            keys.append(session.resolve(name))
        except UserError:
            if answered:
                raise
            namespace, _, short = name.rpartition("/")
            keys.append(ClusterKey(namespace or session.settings.access.namespace or "", short))
    return list(dict.fromkeys(keys)) if names else sorted(session.store.clusters())


def _unseen(session: Session, key: ClusterKey) -> View:
    sources = {MANAGEMENT: Source(MANAGEMENT, SourceState.CONNECTING), **session.store.shared_sources}
    snapshot = Snapshot(key, sources={WORKLOAD: Source(WORKLOAD, SourceState.OFF), **sources})
    return View(snapshot, diagnose(snapshot, Memory(), session.now(), session.rules))


def _look_at_saved(
    settings: Settings, names: Sequence[str], paths: Sequence[Path], at: datetime | None
) -> OneShotResult:
    access = settings.access
    if settings.record:
        raise UserError("--record needs a live cluster. You cannot use it with --from.")
    try:
        selector = parse_selector(access.selector or "")
    except ValueError as error:
        raise UserError(str(error)) from None
    only = names[0] if len(names) == 1 else None
    session = saved_session(settings, paths, at, only)
    views = [view for view in session.views.values() if _selected(view, access.namespace, selector)]
    if names and list(session.views) != [UNNAMED]:
        spelled = (
            name if "/" in name or not access.namespace else f"{access.namespace}/{name}" for name in names
        )
        views = [session.views[key] for key in dict.fromkeys(map(session.resolve, spelled))]
    if session.views and not views:
        known = listed(map(str, session.views), 8)
        raise UserError(f"No cluster in {session.feed.label} matches -n and -l. It has {known}.")
    management = session.store.shared_sources.get(MANAGEMENT)
    answered = not session.feed.damaged and (management is None or management.live)
    return OneShotResult(session, trouble_first(views), answered, session.feed.basis, session.feed.warnings)


def _selected(view: View, namespace: str | None, selector: Selector) -> bool:
    cluster = view.snapshot.cluster
    labelled = selector.matches(cluster.labels if cluster else {})
    return view.key == UNNAMED or (namespace in (None, view.key.namespace) and labelled)
