"""Whether a fix that a finding offers would be refused: by its guards, or by this user's rights."""

import asyncio
import contextlib
from dataclasses import replace
from functools import partial

from collectors.errors import Unavailable
from collectors.kube import sdk
from collectors.live.fix_reads import FixReads
from diagnosis.fixes.catalogue import FIXES
from diagnosis.fixes.eligibility import plan_for
from diagnosis.fixes.offers import context_for, probed_offer
from diagnosis.fixes.plan import ChoiceNeeded, FixContext, FixPlan, HoldImpossible, Refusal
from diagnosis.model.findings import Finding
from diagnosis.model.probes import FixCheck, Probe
from diagnosis.text.sanitize import one_line
from diagnosis.view import View

# `check` waits for the answer, and a fix that is not judged by then is simply offered.
LONGEST_SECONDS = 5
MOST_CHOICES = 5


async def check_fix(reads: FixReads, view: View, probe: Probe) -> FixCheck:
    if offer := probed_offer(view, probe):
        fix, finding = offer
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_SECONDS):
                return FixCheck(one_line(await _obstacle(reads, context_for(view, fix, finding), finding)))
    return FixCheck()


async def _obstacle(reads: FixReads, context: FixContext, finding: Finding) -> str:
    try:
        plan = await reads.plan(partial(plan_for, FIXES[context.request.fix], finding=finding), context)
    except ChoiceNeeded as needed:
        if len(needed.choices) > MOST_CHOICES:
            return ""
        obstacle = ""
        for request in map(context.request.choosing, needed.choices):
            if not (obstacle := await _obstacle(reads, replace(context, request=request), finding)):
                break
        return obstacle
    except HoldImpossible:
        return ""
    except Refusal as refusal:
        return str(refusal)
    return await _missing_right(reads, plan)


async def _missing_right(reads: FixReads, plan: FixPlan) -> str:
    """Empty too where no access review can be made, as in a read-only session."""
    with contextlib.suppress(Unavailable):
        for any_of in plan.rights:
            connection = await reads.connection(any_of[0].api)
            if not connection.read_only and not any([await sdk.is_allowed(connection, r) for r in any_of]):
                return f"Forbidden. Ask for {any_of[0]} on the {any_of[0].api} cluster."
    return ""
