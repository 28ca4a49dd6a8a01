"""The one gate of every fix and undo: preview, then (once confirmed) recheck, apply and verify."""

import asyncio
import contextlib
import logging
import secrets
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from time import monotonic

from app.fixes import dry_run
from app.fixes.allowlist import OutOfBounds
from app.fixes.apply import Applier, Pace
from app.fixes.audit import AuditLog, WriteResult, local_user
from app.fixes.cluster_access import ClusterAccess
from app.fixes.node_lock import node_locks
from app.fixes.progress import Halt, Journal
from app.fixes.restart import restart_in_turn
from app.fixes.verify import verify
from app.fixes.writer import Writer
from app.session.session import Session
from collectors.errors import Unavailable, UserError
from diagnosis.fixes.actions import Fetched
from diagnosis.fixes.catalogue import FIXES
from diagnosis.fixes.choosing import object_of
from diagnosis.fixes.eligibility import difference, finding_for, plan_for
from diagnosis.fixes.marking import new_origin
from diagnosis.fixes.plan import Author, FixPlan, Refusal, Request
from diagnosis.fixes.preview import FixResult, FixStatus, Preview
from diagnosis.fixes.remediation import frozen_marks
from diagnosis.fixes.undo import plan_undo
from diagnosis.model.marks import SEARCH
from diagnosis.model.meta import ClusterKey
from diagnosis.model.sources import WORKLOAD
from diagnosis.text.format import listed

log = logging.getLogger(__name__)

READ_ONLY = "This session is read-only, so nothing can be changed from it."

_writing: set[tuple[Session, ClusterKey]] = set()


class Gate:
    def __init__(self, session: Session, cluster: ClusterKey, pace: Pace | None = None) -> None:
        self._session, self._cluster, self._pace = session, cluster, pace or Pace()
        self._access = ClusterAccess(session, cluster)
        self._writer = Writer(self._access) if session.can_write else None
        self._spent: list[Preview] = []

    async def preview(self, request: Request) -> Preview:
        """Changes nothing. Whatever stands in the way is in the preview's `problem`."""
        session = self._session
        request = replace(request, author=Author(secrets.token_hex(4), local_user()))
        preview = Preview(
            fix=FIXES[request.fix],
            request=request,
            context=session.feed.label,
            cluster=self._cluster,
            at=session.now(),
            read_only=not session.can_write,
        )
        try:
            if not session.is_live:
                raise Refusal("Fixes are off, since this is not a live cluster.")
            await self._access.wake(preview.fix.needs)
            request, plan = await self._plan(request, preview.at)
            routes = await dry_run.routes(self._access, self._writer, plan)
            preview = replace(preview, request=request, plan=plan, routes=routes, warning=self._relapse(plan))
            text, warns = await dry_run.dry_run(self._access, self._writer, plan)
            return replace(preview, dry_run=text, dry_run_warns=warns)
        except dry_run.MarkForbidden:
            return await self.preview(replace(request, without_marks=True))
        except Refusal as refusal:
            return replace(preview, refusal=refusal)
        except (Unavailable, OutOfBounds) as error:
            return replace(preview, refusal=Refusal(str(error)))
        except Exception as error:
            return replace(preview, refusal=Refusal(_our_fault(error)))

    async def apply(self, preview: Preview, timeout: float, tell: Callable[[str], None]) -> FixResult:
        """The caller has the user's confirmation of this very preview, which serves once.

        Cancelling it ends it too with an outcome, which says what had been done by then.
        """
        if self._writer is None or not preview.confirmable:
            return FixResult(FixStatus.REFUSED, preview.problem or READ_ONLY)
        if any(preview is spent for spent in self._spent):
            return FixResult(FixStatus.REFUSED, "This preview has been used. Preview the fix again.")
        self._spent.append(preview)
        journal = Journal(self._session, preview, tell)
        applier = Applier(self._access, self._writer, journal, preview, self._pace)
        try:
            outcome = await self._carry_out(applier, monotonic() + timeout)
        except asyncio.CancelledError:
            if journal.all_taken:
                outcome = journal.halted(FixStatus.PENDING, "Stopped before the fix took effect.")
            else:
                outcome = journal.halted(FixStatus.PARTIAL, "Stopped before the last step.")
        except Halt as halt:
            outcome = journal.halted(halt.verdict, str(halt))
        except (Refusal, Unavailable, OutOfBounds) as refusal:
            outcome = journal.halted(FixStatus.REFUSED, str(refusal))
        except Exception as error:
            outcome = journal.halted(FixStatus.FAILED, _our_fault(error))
        return journal.close(await self._completed(outcome, applier))

    async def _carry_out(self, applier: Applier, deadline: float) -> FixResult:
        preview, journal = applier.preview, applier.journal
        nodes = preview.plan.locks if preview.plan else ()
        who = f"{preview.request.author.name} since {self._session.now():%H:%M:%S} UTC"
        with _sole_writer(self._session, self._cluster):
            # A patch needs no lock: it tests the old values, so the server lets only one of two through.
            async with node_locks(self._access, nodes, who, self._pace) as locks:
                _, plan = await self._plan(preview.request, preview.at)
                if changed := difference(preview.plan, plan):
                    raise Refusal(f"{changed} Preview the fix again.")
                for write in plan.writes:
                    await applier.write(write)
                for removal in plan.removals:
                    await applier.remove_learner(removal)
                if plan.restarts:
                    await restart_in_turn(applier, plan.restarts, locks, deadline)
        journal.all_taken = True
        if any(write.marking and write.target.api == WORKLOAD for write in plan.writes):
            await self._access.probe(SEARCH.kind)
        if preview.request.undoes:
            return FixResult(FixStatus.UNDONE, f"Restored {listed(dict.fromkeys(map(str, plan.writes)))}.")
        if not journal.done:
            raise Refusal("The cluster changed by itself, so no step was needed.")
        return await verify(applier, plan, deadline)

    async def _completed(self, outcome: FixResult, applier: Applier) -> FixResult:
        """Adds what the user needs next: who was first, what stays paused, and which fix follows."""
        preview, plan, view = applier.preview, applier.preview.plan, self._access.view()
        words = [outcome.summary]
        if plan and outcome.verdict is FixStatus.REFUSED and (origin := await self._rival(preview, plan)):
            words.append(f"The same fix was made {origin}.")
        if plan and view and plan.holds and applier.journal.done:
            words.append("The MachineHealthChecks stay paused until you undo this fix.")
            words.append(frozen_marks(view.snapshot, plan.patches))
        blocking = [f.pattern for f in view.diagnosis.findings if f.blocking] if view else []
        if blocking and outcome.verdict is FixStatus.CURED:
            words.append(f"The cluster is still stalled, by {listed(dict.fromkeys(blocking))}.")
        following = await self._following(preview) if outcome.verdict.succeeded else None
        return replace(outcome, summary=" ".join(filter(None, words)), next=following)

    async def _following(self, preview: Preview) -> Request | None:
        if preview.request.undoes:
            return None
        for fix in preview.fix.then:
            with contextlib.suppress(Refusal, Unavailable):
                request, _ = await self._plan(Request(fix=fix), self._session.now())
                finding = finding_for(FIXES[fix], request, view := self._access.live_view())
                return replace(request, object=object_of(view.snapshot, finding)) if finding else request
        return None

    async def _rival(self, preview: Preview, plan: FixPlan) -> str:
        """Who has made the same fix since our preview, where the object tells."""
        for step in plan.patches:
            with contextlib.suppress(Unavailable):
                now = Fetched(step.target, await self._access.read(step.target) or {})
                if origin := new_origin(step, now, preview.fix.id):
                    return origin
        return ""

    async def _plan(self, request: Request, at: datetime) -> tuple[Request, FixPlan]:
        fix, access = FIXES[request.fix], self._access
        if request.undoes:
            return request, await access.run_planner(partial(plan_undo, fix), request, at)
        if finding := finding_for(fix, request, access.live_view()):
            request = replace(request, subject=finding.subject, pattern=finding.pattern)
        # The reads take time, so each round of planning looks for the finding anew.
        return request, await access.run_planner(
            lambda context: plan_for(fix, context, finding_for(fix, request, access.live_view())), request, at
        )

    def _relapse(self, plan: FixPlan) -> str:
        """Says so if we made this very change before, and it was not we who took it back."""
        try:
            entries = AuditLog(self._session.settings).read().entries
        except UserError:
            return ""
        wanted = [(patch.uid, patch.edits) for patch in plan.patches if patch.lasting]
        for entry in (entry for entry in entries if not entry.undone and not entry.head.undoes):
            made = (each.intent for each in entry.attempts if each.result is WriteResult.APPLIED)
            if any((intent.uid, intent.changes) in wanted for intent in made):
                return (
                    f"This change was made at {entry.head.at:%Y-%m-%d %H:%M} UTC, and an operator or a "
                    "person has reverted it since. That may happen again."
                )
        return ""


@contextlib.contextmanager
def _sole_writer(session: Session, cluster: ClusterKey) -> Iterator[None]:
    """A fix goes on after its dialog is closed, and a second must not restart nodes beside it."""
    if (session, cluster) in _writing:
        raise Refusal(f"Another fix is still running on {cluster}. The audit log shows when it ends.")
    _writing.add((session, cluster))
    try:
        yield
    finally:
        _writing.remove((session, cluster))


def _our_fault(error: Exception) -> str:
    log.debug("a fix failed", exc_info=error)
    return (
        f"stallwatch failed ({type(error).__name__}: {error}). Run it with --debug-log FILE, and report this."
    )
