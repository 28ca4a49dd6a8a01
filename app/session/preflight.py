"""Gets the answers that the preflight checks ask for, for the command and for the dashboard's key."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from app.session.dry_run import dry_run
from app.session.multi import MultiSession
from app.session.one_shot import ContextPart, FleetResult, settle_all
from app.session.session import Mode, Session
from collectors.errors import tried
from collectors.tasks import stop
from diagnosis.model.meta import ClusterKey
from diagnosis.model.probes import Probe
from diagnosis.model.reads import Read
from diagnosis.model.sources import WORKLOAD, SourceState
from diagnosis.preflight.assess import assess, assess_wave
from diagnosis.preflight.context import PreflightOptions
from diagnosis.preflight.go_no_go import Assessment, GoNoGo
from diagnosis.preflight.version_change import version_change
from diagnosis.view import View

ANSWER_SECONDS = 15.0
# Clusters of a fleet that are held open at a time. It must stay under the feed's cap on watched ones.
AT_ONCE = 8


@dataclass
class FleetAssessment:
    fleet: FleetResult
    to: str
    clusters: list[tuple[Session, Assessment]]

    def __post_init__(self) -> None:
        self.clusters.sort(key=lambda pair: (list(GoNoGo).index(pair[1].verdict), pair[1].view.key))

    @property
    def verdict(self) -> GoNoGo:
        """The worst. With no cluster, or with a context that did not respond, it is never go."""
        worst = self.clusters[0][1].verdict if self.clusters else GoNoGo.UNKNOWN
        return GoNoGo.UNKNOWN if worst is GoNoGo.GO and not self.fleet.whole else worst


async def assess_all(sessions: MultiSession, names: Sequence[str], plan: PreflightOptions) -> FleetAssessment:
    for session in sessions:
        # With --probe too: the preflight's own single try is the only one that was asked for.
        session.rules = replace(session.rules, port_forward=False)
    async with sessions.running():
        return await assess_fleet(await settle_all(sessions, names), plan)


async def assess_fleet(fleet: FleetResult, plan: PreflightOptions) -> FleetAssessment:
    async def of_context(found: ContextPart) -> list[tuple[Session, Assessment]]:
        session = found.session
        results = await preflight(session, found.views, plan, session.settings.patience, ask=found.answered)
        return [(session, result) for result in results]

    each = await asyncio.gather(*map(of_context, fleet.results))
    return FleetAssessment(fleet, plan.to, [pair for pairs in each for pair in pairs])


async def preflight(
    session: Session,
    views: Sequence[View],
    plan: PreflightOptions,
    timeout: float = ANSWER_SECONDS,
    ask: bool = True,
) -> list[Assessment]:
    """Of clusters that would be upgraded together. It changes nothing, and names whatever stays unanswered."""
    # The flag adds to what the configuration of this context accepts.
    plan = replace(plan, allow_unchecked=plan.allow_unchecked | session.settings.allow_unchecked)
    if not (ask and session.is_live):
        return assess_wave([(view, plan) for view in views])
    answered: list[tuple[View, PreflightOptions]] = []
    for start in range(0, len(views), AT_ONCE):
        batch = views[start : start + AT_ONCE]
        await _open(session, [view.key for view in batch if view.key in session.views], timeout)
        answered += await asyncio.gather(*(_ask_all(session, view, plan, timeout) for view in batch))
    return [_pasteable(session, result) for result in assess_wave(answered, session.now())]


def _pasteable(session: Session, result: Assessment) -> Assessment:
    start = result.start
    if start and session.mode is Mode.LIVE and session.context:
        start = session.kubectl(result.view.snapshot).addressed(start)
    return replace(result, view=session.pasteable(result.view), start=start)


async def _open(session: Session, keys: list[ClusterKey], seconds: float) -> None:
    """A cluster that rests between visits has only old pods and budgets to show."""
    session.feed.attend(keys)

    def is_away(key: ClusterKey) -> bool:
        state = view.snapshot.source(WORKLOAD).state if (view := session.views.get(key)) else None
        return state in (SourceState.RESTING, SourceState.CONNECTING)

    away = list(filter(is_away, keys))
    await session.until(lambda: not any(is_away(key) or session.feed.busy(key) for key in away), seconds)


async def _ask_all(
    session: Session, view: View, plan: PreflightOptions, timeout: float
) -> tuple[View, PreflightOptions]:
    """The cluster with the answers that the checks want. They can tell the exact version, so the dry run is last."""
    view = await _read_for_checks(session, session.views.get(view.key, view), plan, timeout)
    change = version_change(view.snapshot, plan.target_for(view.snapshot))
    return view, replace(plan, dry_run=await dry_run(session, change) if change else None)


async def _read_for_checks(session: Session, view: View, plan: PreflightOptions, timeout: float) -> View:
    key = view.key
    probes: dict[Probe, asyncio.Task[object]] = {}
    reads: set[Read] = set()
    result = assess(view, session.now(), plan)

    def is_answered() -> bool:
        """An answer can raise a further question, as a webhook does about its backend. No slow one delays that."""
        nonlocal view, result
        if (latest := session.views.get(key, view)) is not view:
            view, result = latest, assess(latest, session.now(), plan)
        wants = result.view.diagnosis.wants
        for probe in wants.probes - probes.keys():
            probes[probe] = asyncio.create_task(tried(session.feed.probe, key, probe))
        if wants.reads - reads:
            reads.update(wants.reads)
            session.also_read(key, reads)
            return False
        return all(task.done() for task in probes.values()) and not session.feed.busy(key)

    try:
        await session.until(is_answered, timeout)
        session.step()
        return session.views.get(key, view)
    finally:
        await stop(probes.values())
        session.also_read(key, ())
