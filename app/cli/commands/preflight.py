"""`stallwatch preflight`: what would stall an upgrade started now. It only reads."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

import click

from app.config.settings import Settings
from app.output.json_format import exit_status, fleet_json
from app.output.text_format import cluster_text, gaps_text, show, warn, wrapped
from app.session.build import live_sessions
from app.session.multi import MultiSession
from app.session.one_shot import TIMEOUT_SECONDS, FleetResult, OneShotResult, look_at_all, settle_all
from app.session.preflight import preflight
from app.session.session import Session
from collectors.errors import UserError
from diagnosis.model.meta import ClusterKey
from diagnosis.model.sources import WORKLOAD, SourceState
from diagnosis.preflight.assess import Assessment, assess, without_port_forward
from diagnosis.preflight.context import PreflightOptions
from diagnosis.text.format import count

# Clusters of a fleet that are held open at a time. It must stay under the feed's cap on watched ones.
AT_ONCE = 8


def run(
    settings: Settings,
    clusters: Sequence[str] = (),
    *,
    to: str | None = None,
    probe: bool = False,
    output: str = "text",
    paths: Sequence[Path] = (),
    at: datetime | None = None,
    timeout: timedelta | None = None,
) -> int:
    if probe and paths:
        raise UserError("--probe needs a live cluster. You cannot use it with --from.")
    plan = PreflightOptions(to=(to or "").strip(), probe=probe)
    if paths or at:
        fleet = look_at_all(settings, clusters, paths, at)
        results = [
            (session, assess(view, view.diagnosis.at, plan, can_ask=False))
            for session, view in fleet.clusters
        ]
    else:
        fleet, results = asyncio.run(
            assess_all(live_sessions(settings, only=clusters), clusters, plan, timeout)
        )
    for found in fleet.results:
        found.views = [result.view for session, result in results if session is found.session]
    warn(*fleet.warnings)
    if output == "json":
        document = fleet_json(fleet)
        document["notes"] += [
            f"{s.name_of(r.view.key)}: not checked: {text}" for s, r in results for text in r.unchecked
        ]
        click.echo(json.dumps(document, indent=2))
    else:
        show(_text(fleet, results))
    return exit_status(fleet)


async def assess_all(
    sessions: MultiSession, names: Sequence[str], plan: PreflightOptions, timeout: timedelta | None
) -> tuple[FleetResult, list[tuple[Session, Assessment]]]:
    for session in sessions:
        # With --probe too: the preflight's own single try is the only one that was asked for.
        session.rules = without_port_forward(session.rules)
    seconds = TIMEOUT_SECONDS if timeout is None else timeout.total_seconds()
    async with sessions.running():
        fleet = await settle_all(sessions, names, timeout)
        each = await asyncio.gather(*(_assess_context(found, plan, seconds) for found in fleet.results))
    return fleet, [
        (found.session, r) for found, results in zip(fleet.results, each, strict=True) for r in results
    ]


async def _assess_context(found: OneShotResult, plan: PreflightOptions, seconds: float) -> list[Assessment]:
    session = found.session
    if not found.answered:
        return [assess(view, session.now(), plan) for view in found.views]
    results: list[Assessment] = []
    for start in range(0, len(found.views), AT_ONCE):
        views = found.views[start : start + AT_ONCE]
        await _open(session, [view.key for view in views if view.key in session.views], seconds)
        results += await asyncio.gather(*(preflight(session, view, plan, seconds) for view in views))
    return results


async def _open(session: Session, keys: list[ClusterKey], seconds: float) -> None:
    """A cluster that rests between visits has only old pods and budgets to show."""
    session.feed.attend(keys)

    def is_away(key: ClusterKey) -> bool:
        state = view.snapshot.source(WORKLOAD).state if (view := session.views.get(key)) else None
        return state in (SourceState.RESTING, SourceState.CONNECTING)

    away = list(filter(is_away, keys))
    await session.until(lambda: not any(is_away(key) or session.feed.busy(key) for key in away), seconds)


def _text(fleet: FleetResult, results: list[tuple[Session, Assessment]]) -> Iterator[str]:
    for session, result in results:
        yield from cluster_text(session, result.view)
        for text in result.unchecked:
            yield from wrapped(f"Not checked: {text}", "  ", "    ")
        yield ""
    if risks := sum(len(result.view.diagnosis.findings) for _, result in results):
        yield f"{count(risks, 'risk')} to an upgrade started now."
    elif exit_status(fleet):
        yield "No risk found, but not everything could be checked."
    else:
        yield "No risk found in the checks that ran."
    yield from gaps_text(fleet)
