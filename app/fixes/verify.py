"""Waits for the effect. A finding that went away with its source proves nothing."""

import asyncio
from time import monotonic

from app.fixes.apply import Applier, Pace
from app.fixes.cluster_access import ClusterAccess
from collectors.errors import Unavailable
from diagnosis.fixes.changes import holds, value_at
from diagnosis.fixes.plan import FixContext, FixPlan, NoEffect, Refusal, Request
from diagnosis.fixes.preview import FixResult, FixStatus, Preview
from diagnosis.model.probes import Probe
from diagnosis.view import View


async def verify(applier: Applier, plan: FixPlan, deadline: float) -> FixResult:
    access, preview, pace = applier.access, applier.preview, applier.pace
    probing = [asyncio.create_task(_keep_probing(access, probe, pace)) for probe in plan.probes]
    told, reread_at = "", monotonic() + pace.reread
    try:
        while True:
            awaited, took_reads = await _awaited(access, preview, plan)
            late = monotonic() >= deadline
            if not awaited or late or monotonic() >= reread_at:
                reread_at = monotonic() + pace.reread
                if reversal := await _reversal(access, plan, exactly=not awaited):
                    return FixResult(FixStatus.REVERTED, reversal)
            if not awaited:
                return FixResult(FixStatus(plan.outcome), preview.fix.success)
            if late:
                return FixResult(
                    FixStatus.PENDING, f"Still waiting for {awaited}. {preview.fix.otherwise}".strip()
                )
            if awaited != told:
                applier.journal.tell(f"Waiting for {awaited}.")
                told = awaited
            # The servers are asked far less often than the snapshot.
            await asyncio.sleep(min(pace.poll * 4, deadline - monotonic()) if took_reads else pace.poll / 4)
    except NoEffect as setback:
        return FixResult(FixStatus.NO_EFFECT, str(setback))
    finally:
        for task in probing:
            task.cancel()


async def _awaited(access: ClusterAccess, preview: Preview, plan: FixPlan) -> tuple[str, bool]:
    """What is still awaited, and whether it took reads to tell."""
    view = access.view()
    if view is None:
        return f"{preview.cluster} to be found again", False
    for source in map(view.snapshot.source, preview.fix.needs):
        if not source.live:
            return f"the {source.name} API, which is {source.state}", False

    def look(context: FixContext) -> tuple[str, bool]:
        awaited = plan.awaited(context)
        if not awaited and plan.outcome == "cured":
            awaited = _uncleared(access.live_view(), preview.request)
        return awaited, bool(context.objects or context.answers)

    try:
        return await access.run_planner(look, preview.request)
    except (Refusal, Unavailable) as error:
        return f"a read that shows the effect ({str(error).rstrip('.')})", True


def _uncleared(view: View, request: Request) -> str:
    for finding in view.diagnosis.findings:
        # A fix that needed no finding has cured nothing while any blocks.
        if finding.identity == (request.pattern, request.subject) if request.pattern else finding.blocking:
            return f"the finding {finding.pattern} to clear"
    return ""


async def _reversal(access: ClusterAccess, plan: FixPlan, exactly: bool) -> str:
    """With `exactly`, only a return to the old value counts, since the effect has been seen."""
    for write in (write for write in plan.writes if write.lasting):
        try:
            now = await access.read(write.target)
        except Unavailable:
            continue
        for edit in (edit for edit in write.edits if now and not holds(now, edit.path, edit.after)):
            if holds(now, edit.path, edit.before):
                return (
                    f"An operator or a person has reverted {edit.field} of {write}. "
                    "Make the change in the tool that manages that object."
                )
            if not exactly:
                return f"{edit.field} of {write} is now {value_at(now, *edit.path)}."
    return ""


async def _keep_probing(access: ClusterAccess, probe: Probe, pace: Pace) -> None:
    """Soon at first, then no more often than a diagnosis would ask."""
    pause = pace.poll * 2
    while True:
        await asyncio.sleep(pause)
        await access.probe(probe.kind, probe.target)
        pause = min(pause * 3, probe.refresh.total_seconds())
