"""Runs every preflight check on one cluster."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from diagnosis.evidence.inquiry import Inquiry
from diagnosis.framework.memory import Memory, Onsets
from diagnosis.framework.pattern import PatternContext, Wants
from diagnosis.knowledge.built_in import knowledge
from diagnosis.model.findings import Confidence, Finding
from diagnosis.model.sources import MANAGEMENT
from diagnosis.preflight.checks import all_checks
from diagnosis.preflight.context import CannotCheck, Check, CheckContext, PreflightOptions, Supply, Unchecked
from diagnosis.preflight.go_no_go import Assessment, CheckResult, GoNoGo, result_of
from diagnosis.preflight.version_change import changes_nothing, version_change
from diagnosis.rollout.status import with_risks
from diagnosis.text.sanitize import one_line
from diagnosis.trace.tracer import Tracer
from diagnosis.view import View

_ONE_PER_CLUSTER = ("paused", "lifecycle-hook", "certificate-expired", "etcd-portforward-blocked")


def assess(view: View, now: datetime, plan: PreflightOptions) -> Assessment:
    snapshot, diagnosis = view.snapshot, view.diagnosis
    inquiry = Inquiry(Tracer(snapshot, diagnosis.progress, now, lambda _: now), knowledge)
    case = PatternContext(
        snapshot, diagnosis.progress, now, timedelta(), Wants(), Onsets(Memory(), now), inquiry
    )
    risks: list[Finding] = []
    results: list[CheckResult] = []
    unchecked: list[Unchecked] = []
    errors: list[str] = []
    taken: dict[Supply, int] = {}
    for check in all_checks():
        context = CheckContext(case, diagnosis, plan)
        results.append(result_of(check, context, _run(check, context, errors)))
        unchecked += context.unchecked
        taken |= context.taken
        risks += [risk for risk in context.risks if not _is_told(risk, check, view)]
    # A probe can confirm what the diagnosis, which was not allowed to send it, only suspects.
    present = [f for f in diagnosis.findings if f.blocking and not any(_confirms(risk, f) for risk in risks)]
    findings = (*present, *sorted(risks, key=lambda risk: not risk.blocking))
    proven = diagnosis.conclusive and not errors
    conclusive = proven and not any(each.withholds_go for each in results)
    judged = replace(
        diagnosis,
        at=now,
        status=with_risks(diagnosis.status, findings, conclusive),
        findings=findings,
        wants=case.wants,
        errors=(*diagnosis.errors, *errors),
    )
    gaps = tuple(dict.fromkeys(unchecked))
    result = Assessment(
        View(snapshot, judged), gaps, tuple(results), context.current, context.target, proven, taken
    )
    change = version_change(snapshot, result.target) if result.verdict is GoNoGo.GO else None
    if change is None or change.is_stand_in or changes_nothing(snapshot, change):
        return result
    return replace(result, start=change.command)


def assess_wave(
    clusters: Sequence[tuple[View, PreflightOptions]], now: datetime | None = None
) -> list[Assessment]:
    """Clusters of one management cluster that roll together draw on the same address pools and quotas.

    With no `now`, each is judged as of its own diagnosis.
    """
    alone = [assess(view, now or view.diagnosis.at, plan) for view, plan in clusters]
    total: Counter[Supply] = Counter()
    for result in alone:
        total.update(result.taken)
    together = []
    for (view, plan), result in zip(clusters, alone, strict=True):
        others = {supply: total[supply] - own for supply, own in result.taken.items() if total[supply] > own}
        shared = replace(plan, taken_by_others=others)
        together.append(assess(view, result.view.diagnosis.at, shared) if others else result)
    return together


def _run(check: Check, context: CheckContext, errors: list[str]) -> str:
    """A check that breaks adds to `errors`, and does not stop the others."""
    seen, management = "", context.snapshot.source(MANAGEMENT)
    try:
        seen = check.run(context)
    except CannotCheck as gap:
        context.skip(*gap.args)
    except Exception as error:
        errors.append(one_line(f"preflight {check.name}: {type(error).__name__}: {error}"))
        context.skip("An error in stallwatch", errors[-1])
    if seen and management.failing:
        context.skip("Whether this is still so", f"the management cluster is {management.state}")
    return seen


def _is_told(risk: Finding, check: Check, view: View) -> bool:
    """Whether a stall that holds now already tells of this risk."""
    stalls = [finding for finding in view.diagnosis.findings if finding.blocking]
    alike = [held for held in stalls if held.pattern == risk.pattern and not _confirms(risk, held)]
    if check.by_symptom:
        return bool(alike) or any(not held.machines or {*held.machines} & {*risk.machines} for held in stalls)
    if risk.pattern == "deletion-hook":
        return any({*held.machines} & {*risk.machines} for held in alike)
    # A stall names one webhook, and a risk names the configuration that holds it.
    owners = (owner for owner in view.snapshot.admissions if owner.ref == risk.subject)
    subjects = [risk.subject, *(f"Webhook/{hook.name}" for owner in owners for hook in owner.webhooks)]
    return any(risk.pattern in _ONE_PER_CLUSTER or held.subject in subjects for held in alike)


def _confirms(risk: Finding, held: Finding) -> bool:
    both = risk.pattern == held.pattern == "etcd-portforward-blocked"
    return both and (risk.confidence, held.confidence) == (Confidence.CONFIRMED, Confidence.SUSPECTED)
