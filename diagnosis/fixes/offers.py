"""Which of a finding's fixes can be made. The gate's own planner decides, so the two cannot disagree."""

import contextlib
from dataclasses import replace
from datetime import timedelta

from diagnosis.fixes.catalogue import FIXES
from diagnosis.fixes.eligibility import plan_for
from diagnosis.fixes.plan import (
    CannotSee,
    ChoiceNeeded,
    FixContext,
    HoldImpossible,
    NeedsRead,
    Refusal,
    Request,
)
from diagnosis.fixes.undo import undo_request
from diagnosis.model.findings import Finding, UnavailableFix
from diagnosis.model.marks import Mark
from diagnosis.model.meta import Kind
from diagnosis.model.probes import Answer, FixCheck, Probe, ProbeKind
from diagnosis.text.sanitize import one_line
from diagnosis.view import View

# An answer stands this long past the time at which it should have been renewed.
OVERDUE = timedelta(seconds=30)


def offers(finding: Finding) -> list[Request]:
    """The recommended one first. For a change left in place, its undo."""
    if isinstance(finding.inputs, Mark) and (undo := undo_request(finding.inputs)):
        return [undo]
    return [_request(fix, finding) for fix in finding.fixes]


def with_offers_checked(view: View) -> View:
    """Moves each fix that is known to be refused to `unavailable_fixes`, and asks for the reads that would tell."""
    findings = tuple(_checked(view, finding) for finding in view.diagnosis.findings)
    return View(view.snapshot, replace(view.diagnosis, findings=findings))


def probed_offer(view: View, probe: Probe) -> tuple[str, Finding] | None:
    offered = ((fix, finding) for finding in view.diagnosis.findings for fix in finding.all_fixes)
    return next((offer for offer in offered if _probe(view, *offer) == probe), None)


def context_for(view: View, fix: str, finding: Finding) -> FixContext:
    """With the answers that the diagnosis already has, so that no node is asked twice."""
    answers = {probe: answer for probe, answer in view.snapshot.answers.items() if _is_current(view, answer)}
    return FixContext(_request(fix, finding), view.snapshot, view.diagnosis.at, {}, answers)


def _checked(view: View, finding: Finding) -> Finding:
    obstacles = {fix: _obstacle(view, fix, finding) for fix in finding.fixes}
    return replace(
        finding,
        fixes=tuple(fix for fix, why in obstacles.items() if not why),
        unavailable_fixes=tuple(UnavailableFix(fix, one_line(why)) for fix, why in obstacles.items() if why),
    )


def _obstacle(view: View, fix: str, finding: Finding) -> str:
    context = context_for(view, fix, finding)
    try:
        with contextlib.suppress(NeedsRead, CannotSee, ChoiceNeeded, HoldImpossible):
            plan_for(FIXES[fix], context, finding)
    except Refusal as refusal:
        return str(refusal)
    probe = _probe(view, fix, finding)
    view.diagnosis.wants.probes.add(probe)
    answer = context.answers.get(probe)
    return answer.result.obstacle if answer and isinstance(answer.result, FixCheck) else ""


def _is_current(view: View, answer: Answer) -> bool:
    """One of our own fixes outdates all that was read before it."""
    is_recent = view.diagnosis.at - answer.at < answer.probe.refresh + OVERDUE
    return is_recent and all(note.at <= answer.at for note in view.snapshot.fixes)


def _request(fix: str, finding: Finding) -> Request:
    return Request(fix=fix, subject=finding.subject, pattern=finding.pattern)


def _probe(view: View, fix: str, finding: Finding) -> Probe:
    """A refusal from before a list or the confirming log was read must not stand, so they make a new probe."""
    complete, lists = view.snapshot.complete, "without-pods"
    if Kind.POD in complete:
        awaited = (f"without-{kind}" for kind in (Kind.NODE, Kind.BUDGET) if kind not in complete)
        lists = " ".join(("with-pods", *awaited))
    return Probe(ProbeKind.FIX, f"{fix} {finding.pattern} {finding.subject} {finding.confidence} {lists}")
