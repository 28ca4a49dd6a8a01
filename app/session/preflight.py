"""Gets the answers that the preflight checks ask for, for the command and for the dashboard's key."""

import asyncio
import contextlib

from app.session.session import Mode, Session
from collectors.errors import Unavailable
from diagnosis.model.meta import ClusterKey
from diagnosis.model.probes import Probe
from diagnosis.preflight.assess import Assessment, assess
from diagnosis.preflight.context import PreflightOptions
from diagnosis.view import View

ANSWER_SECONDS = 15.0


async def preflight(
    session: Session, view: View, plan: PreflightOptions, timeout: float = ANSWER_SECONDS
) -> Assessment:
    """Only reads. Whatever stays unanswered is named in the result."""
    if session.mode not in (Mode.LIVE, Mode.DEMO):
        return assess(view, view.diagnosis.at, plan, can_ask=False)

    def look() -> Assessment:
        session.step()
        return assess(session.views.get(view.key, view), session.now(), plan)

    asked: set[Probe] = set()
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            # An answer can raise a further question, as a webhook does about its backend.
            while wanted := look().view.diagnosis.wants.probes - asked:
                asked |= wanted
                await asyncio.gather(*(_ask(session, view.key, probe) for probe in wanted))
    return look()


async def _ask(session: Session, cluster: ClusterKey, probe: Probe) -> None:
    with contextlib.suppress(Unavailable):
        await session.feed.probe(cluster, probe)
