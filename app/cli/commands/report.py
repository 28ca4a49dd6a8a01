"""`stallwatch report`: Markdown for a support case, from a live cluster or from saved input."""

import asyncio
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

import click

from app.config.settings import Settings
from app.output.gather import Tails, gather
from app.output.json_format import COULD_NOT_TELL
from app.output.report import ContextPart, refuse_existing, report_of, write_new
from app.output.text_format import warn
from app.session.build import live_sessions
from app.session.multi import MultiSession
from app.session.one_shot import OneShotResult, look_at_all, settle_all
from diagnosis.model.meta import ClusterKey
from diagnosis.reports.incident import MOST_LADDERS

Gathered = list[tuple[OneShotResult, dict[ClusterKey, Tails]]]


def run(
    settings: Settings,
    cluster: str | None = None,
    *,
    file: Path | None = None,
    paths: Sequence[Path] = (),
    at: datetime | None = None,
    timeout: timedelta | None = None,
) -> int:
    """0 once it is written, whatever it found; 3 if it holds no cluster, or the selection may be mistyped."""
    file = None if file == Path("-") else file
    if file:
        refuse_existing(file)
    names = [cluster] if cluster else []
    if paths or at:
        gathered: Gathered = [(found, {}) for found in look_at_all(settings, names, paths, at).results]
    else:
        gathered = asyncio.run(_live(live_sessions(settings, only=names), names, timeout))
    warn(*(warning for found, _ in gathered for warning in found.warnings))
    # A context that does not hold the named cluster has nothing to report.
    shown = [(found, tails) for found, tails in gathered if found.views or not names] or gathered
    text = report_of(*(_part(found, tails) for found, tails in shown))
    if file:
        write_new(file, text)
        click.echo(f"Wrote {file}", err=True)
    else:
        click.echo(text, nl=False)
    results = [found for found, _ in shown]
    empty = [found.absence for found in results if found.answered and not found.views]
    warn(*empty)
    seen = any(found.answered or any(view.snapshot.has_objects for view in found.views) for found in results)
    narrowed = not names and any(found.partial for found in results)
    return 0 if seen and not empty and not narrowed else COULD_NOT_TELL


async def _live(sessions: MultiSession, names: Sequence[str], timeout: timedelta | None) -> Gathered:
    async with sessions.running():
        results = (await settle_all(sessions, names, timeout)).results
        tails = await asyncio.gather(*(gather(found, timeout, MOST_LADDERS) for found in results))
        return list(zip(results, tails, strict=True))


def _part(found: OneShotResult, tails: dict[ClusterKey, Tails]) -> ContextPart:
    notes = filter(None, (found.basis, *found.warnings, found.absence))
    return ContextPart(found.session, found.views, list(notes), tails)
