"""One look at a fleet or at saved input, for the commands that answer once and end."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from time import monotonic

import click

from app.config.parse import parse_selector
from app.config.settings import Settings
from app.session.build import SavedSession, live_sessions, saved_sessions
from app.session.coverage import is_listed, no_cluster_in, not_searched, other_namespaces_unseen, why_unlisted
from app.session.multi import MultiSession, matching, names_in
from app.session.session import Session
from collectors.errors import Unavailable, UserError
from diagnosis.engine import diagnose
from diagnosis.framework.memory import Memory
from diagnosis.model.logs import Stream
from diagnosis.model.meta import UNNAMED, ClusterKey, Selector
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, Source, SourceState
from diagnosis.rollout.status import while_loading
from diagnosis.text.format import listed
from diagnosis.text.sanitize import one_line
from diagnosis.view import View, trouble_first, urgency

# A large fleet's workload clusters are visited in turn.
FEW_CLUSTERS = 10
SECONDS_PER_FURTHER_CLUSTER = 0.5

# The raw last lines of each log, by Machine and stream.
Tails = dict[tuple[str, Stream], list[str]]


@dataclass
class ContextPart:
    """What one management cluster adds to an answer or a report."""

    session: Session
    # Trouble first.
    views: list[View]
    warnings: list[str] = field(default_factory=list)
    # Whether the management API answered, or the saved input could be read whole.
    answered: bool = True
    # Whether it hides nothing that was asked for. An empty selection may be a mistyped one.
    whole: bool = True
    # Why it has no cluster, if one was expected.
    absence: str = ""
    # For saved input: which time it is judged as of, and why.
    basis: str = ""
    # For a cluster that this lacks, a report has the logs that the session follows.
    tails: dict[ClusterKey, Tails] = field(default_factory=dict)

    @property
    def shared_sources(self) -> list[Source]:
        return list(self.session.store.shared_sources.values())

    @property
    def notes(self) -> list[str]:
        return list(filter(None, (self.basis, *self.warnings, self.absence)))


@dataclass
class FleetResult:
    results: list[ContextPart]

    @property
    def clusters(self) -> list[tuple[Session, View]]:
        """Trouble first."""
        pairs = ((found.session, view) for found in self.results for view in found.views)
        return sorted(pairs, key=lambda pair: urgency(pair[1]))

    @property
    def whole(self) -> bool:
        return all(found.whole for found in self.results)

    @property
    def warnings(self) -> list[str]:
        return [warning for found in self.results for warning in found.warnings]


def look_at_all(
    settings: Settings, names: Sequence[str], further: Callable[[ContextPart], Awaitable[None]] | None = None
) -> FleetResult:
    """At the named clusters, or at all. `further` reads more of each live context, while it is connected."""
    if settings.saved_input:
        return _look_at_saved(settings, names)

    async def live(sessions: MultiSession) -> FleetResult:
        async with sessions.running():
            fleet = await settle_all(sessions, names)
            if further:
                await asyncio.gather(*map(further, fleet.results))
            return fleet

    return asyncio.run(live(live_sessions(settings, only=names)))


def choose(settings: Settings, name: str, *, sure: bool = False) -> Settings:
    """The settings of the context that holds this cluster.

    With `sure`, as for a write that nobody confirms, every context that could hold it must respond.
    """
    if not settings.contexts:
        return settings
    candidates = [each for each in settings.contexts if names_in(each.access.context, [name])]
    if len(candidates) == 1:
        return candidates[0]

    async def find(sessions: MultiSession) -> Settings:
        async with sessions.running():
            await asyncio.gather(*(_list(session, settings.patience) for session in sessions))
            silent = [session for session in sessions if not is_listed(session)]
            if not (found := sessions.locate(name, silent)):
                why = listed(map(why_unlisted, silent), 8)
                raise Unavailable(f"Cannot find {name}: the management API of {why}.")
            session, key = found
            for doubt in (not_searched(each, name, session.name_of(key)) for each in silent):
                if sure:
                    raise UserError(doubt)
                click.echo(f"stallwatch: {one_line(doubt)}", err=True)
            return session.settings

    return asyncio.run(find(live_sessions(settings, only=[""])))


async def settle(session: Session, name: str, timeout: timedelta | None = None) -> ContextPart:
    return (await settle_all(MultiSession([session]), [name], timeout)).results[0]


async def settle_all(
    sessions: MultiSession, names: Sequence[str], timeout: timedelta | None = None
) -> FleetResult:
    """Waits until no running feed has a first answer still to come, or the time is up."""
    results = await asyncio.gather(*(_settle(session, names, timeout) for session in sessions))
    for name in dict.fromkeys(names):
        silent = [
            found for found in results if not found.answered and names_in(found.session.context, [name])
        ]
        holder, key = sessions.locate(name, (found.session for found in silent)) or (None, UNNAMED)
        for found in silent:
            found.whole = False
            if holder is None:
                found.views.append(_unseen(found.session, name))
                found.absence = ""
            elif holder is not found.session:
                found.warnings.append(not_searched(found.session, name, holder.name_of(key)))
    return FleetResult(results)


async def _list(session: Session, limit: float) -> bool:
    return await session.until(lambda: session.store.shared_sources and not session.feed.busy(None), limit)


async def _settle(session: Session, names: Sequence[str], timeout: timedelta | None) -> ContextPart:
    settings = replace(session.settings, timeout=timeout) if timeout else session.settings
    limit, began = settings.patience, monotonic()
    in_time = await _list(session, limit)
    answered, keys = is_listed(session), matching(session, names)
    if names:
        session.feed.attend(keys)
    if settings.timeout is None and answered:
        limit += max(0, len(keys) - FEW_CLUSTERS) * SECONDS_PER_FURTHER_CLUSTER
    late = await _load(session, keys, began + limit)

    views = [session.views[key] for key in keys if key in session.views]
    views = [_as_loading(view) if view.key in late else view for view in views]
    found = ContextPart(session, trouble_first(views), answered=answered)
    if not views and not answered:
        found.absence = f"Cannot diagnose: the management API of {why_unlisted(session)}."
    elif not views and not names:
        found.absence = no_cluster_in(session)
    if not names:
        unseen = other_namespaces_unseen(session)
        found.warnings += [unseen] if unseen else []
        found.whole = answered and bool(views) and not (unseen and settings.access.selector)
    if not in_time:
        label = session.feed.label
        found.warnings.append(f"The management API of {label} did not return all data within {limit:g} s.")
    elif late:
        loading = listed(map(session.name_of, late))
        found.warnings.append(f"Data for {loading} was still loading after {limit:g} s. Increase --timeout.")
    return found


async def _load(session: Session, keys: list[ClusterKey], deadline: float) -> list[ClusterKey]:
    """Gives the clusters that are still loading at the deadline. Each diagnosis can ask for more."""
    while True:
        await session.until(lambda: not any(map(session.feed.busy, keys)), max(0.0, deadline - monotonic()))
        session.step(everything=True)
        late = list(filter(session.feed.busy, keys))
        if not late or monotonic() >= deadline:
            return late
        await asyncio.sleep(0)


def _as_loading(view: View) -> View:
    return View(view.snapshot, replace(view.diagnosis, status=while_loading(view.diagnosis.status)))


def _unseen(session: Session, name: str) -> View:
    *scope, short = name.split("/")
    key = ClusterKey(scope[-1] if scope else session.settings.access.namespace or "", short)
    sources = {WORKLOAD: Source(WORKLOAD, SourceState.OFF), MANAGEMENT: session.management}
    snapshot = Snapshot(key, sources=sources | session.store.shared_sources)
    return View(snapshot, diagnose(snapshot, Memory(), session.now(), session.rules))


def _look_at_saved(settings: Settings, names: Sequence[str]) -> FleetResult:
    namespace = settings.access.namespace
    selector = parse_selector(settings.access.selector or "")
    only = names[0] if len(names) == 1 else None
    sessions = saved_sessions(settings, settings.saved_input, settings.at, only)
    fleet = MultiSession(sessions)
    seen = [(session, view) for session in fleet for view in session.views.values()]
    chosen = {(session, view.key) for session, view in seen if _selected(view, namespace, selector)}
    if names and [view.key for _, view in seen] != [UNNAMED]:
        chosen = {fleet.resolve(f"{namespace}/{n}" if namespace and "/" not in n else n) for n in names}
    if seen and not chosen:
        known = listed((session.name_of(view.key) for session, view in seen), 8)
        raise UserError(f"No cluster in {listed(fleet.sessions)} matches -n and -l. It has {known}.")
    results = [_saved_part(each, [key for session, key in chosen if session is each]) for each in sessions]
    # A context of which nothing was chosen says nothing, unless it has a warning.
    return FleetResult(
        [found for found in results if found.views or found.warnings or not found.session.views]
    )


def _saved_part(session: SavedSession, keys: Sequence[ClusterKey]) -> ContextPart:
    saved, management = session.feed, session.store.shared_sources.get(MANAGEMENT)
    answered = not saved.damaged and (management is None or management.live)
    views = trouble_first(session.views[key] for key in keys)
    absence = "" if views else f"No cluster found in {saved.label}."
    return ContextPart(
        session, views, saved.warnings, answered, answered and not absence, absence, saved.basis
    )


def _selected(view: View, namespace: str | None, selector: Selector) -> bool:
    cluster = view.snapshot.cluster
    labelled = selector.matches(cluster.labels if cluster else {})
    return view.key == UNNAMED or (namespace in (None, view.key.namespace) and labelled)
