"""`stallwatch preflight`: what would stall an upgrade started now. It only reads."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from app.cli.commands import check
from app.config.settings import Settings
from app.output.json_format import exit_status
from app.output.text_format import cluster_text, wrapped
from app.session.build import live_session
from app.session.one_shot import TIMEOUT_SECONDS, OneShotResult, look, settle
from app.session.preflight import preflight
from app.session.session import Session
from collectors.errors import UserError
from diagnosis.model.meta import ClusterKey
from diagnosis.model.sources import WORKLOAD, SourceState
from diagnosis.model.versions import minor
from diagnosis.preflight.assess import Assessment, assess, without_port_forward
from diagnosis.preflight.context import PreflightOptions
from diagnosis.text.format import count
from diagnosis.view import trouble_first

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
    if to is not None and minor(to.strip()) is None:
        raise UserError(
            f"--to {to} is not a version. Write it like v1.31.4, v1.31.4+vmware.1, or a TKr's name."
        )
    if probe and paths:
        raise UserError("--probe needs a live cluster. You cannot use it with --from.")
    plan = PreflightOptions(to=(to or "").strip(), probe=probe)
    if paths or at:
        found = look(settings, clusters, paths, at)
        results = [assess(view, view.diagnosis.at, plan, can_ask=False) for view in found.views]
    else:
        found, results = asyncio.run(
            assess_all(live_session(settings, only=clusters), clusters, plan, timeout)
        )
    unchecked = {result.view.key: result.unchecked for result in results}
    found = replace(found, views=trouble_first(result.view for result in results))
    gaps = (f"{view.key}: not checked: {text}" for view in found.views for text in unchecked[view.key])
    return check.tell(found, output, _text(found, unchecked) if results else check.text(found), gaps)


async def assess_all(
    session: Session, names: Sequence[str], plan: PreflightOptions, timeout: timedelta | None
) -> tuple[OneShotResult, list[Assessment]]:
    # With --probe too: the preflight's own single try is the only one that was asked for.
    session.rules = without_port_forward(session.rules)
    seconds = TIMEOUT_SECONDS if timeout is None else timeout.total_seconds()
    async with session.running():
        found = await settle(session, names, timeout)
        results: list[Assessment] = []
        for start in range(0, len(found.views), AT_ONCE):
            views = found.views[start : start + AT_ONCE]
            if not found.answered:
                results += [assess(view, session.now(), plan) for view in views]
                continue
            await _open(session, [view.key for view in views if view.key in session.views], seconds)
            results += await asyncio.gather(*(preflight(session, view, plan, seconds) for view in views))
        return found, results


async def _open(session: Session, keys: list[ClusterKey], seconds: float) -> None:
    """A cluster that rests between visits has only old pods and budgets to show."""
    session.feed.attend(keys)

    def is_away(key: ClusterKey) -> bool:
        state = view.snapshot.source(WORKLOAD).state if (view := session.views.get(key)) else None
        return state in (SourceState.RESTING, SourceState.CONNECTING)

    away = list(filter(is_away, keys))
    await session.until(lambda: not any(is_away(key) or session.feed.busy(key) for key in away), seconds)


def _text(found: OneShotResult, unchecked: dict[ClusterKey, tuple[str, ...]]) -> Iterator[str]:
    for view in found.views:
        yield from cluster_text(view)
        for text in unchecked[view.key]:
            yield from wrapped(f"Not checked: {text}", "  ", "    ")
        yield ""
    if risks := sum(len(view.diagnosis.findings) for view in found.views):
        yield f"{count(risks, 'risk')} to an upgrade started now."
    elif exit_status(found.views, found.answered):
        yield "No risk found, but not everything could be checked."
    else:
        yield "No risk found in the checks that ran."
