"""Runs every preflight check on one cluster."""

from dataclasses import replace
from datetime import datetime, timedelta

from diagnosis.engine import Rules
from diagnosis.framework.memory import Memory, Onsets
from diagnosis.framework.pattern import Pattern, PatternContext, Wants
from diagnosis.model.findings import Confidence, Finding
from diagnosis.model.probes import ProbeKind
from diagnosis.model.sources import MANAGEMENT
from diagnosis.preflight.checks import all_checks
from diagnosis.preflight.context import CheckContext, PreflightOptions
from diagnosis.preflight.go_no_go import Assessment, CheckResult, result_of
from diagnosis.rollout.status import with_risks
from diagnosis.text.sanitize import one_line
from diagnosis.view import View

_ONE_PER_CLUSTER = ("paused", "lifecycle-hook", "certificate-expired", "etcd-portforward-blocked")


def assess(view: View, now: datetime, plan: PreflightOptions, *, can_ask: bool = True) -> Assessment:
    """`can_ask` is False for saved input: what it leaves out is unchecked, but no API has failed."""
    diagnosis = view.diagnosis
    case = PatternContext(view.snapshot, diagnosis.progress, now, timedelta(), Wants(), Onsets(Memory(), now))
    present = [finding for finding in diagnosis.findings if finding.blocking]
    risks: list[Finding] = []
    results: list[CheckResult] = []
    unchecked: list[str] = []
    errors = list(diagnosis.errors)
    conclusive = diagnosis.conclusive
    for check in all_checks():
        context = CheckContext(case, diagnosis, plan)
        try:
            found = list(check.run(context))
        except Exception as error:
            errors.append(one_line(f"preflight {check.name}: {type(error).__name__}: {error}"))
            context.miss("An error in stallwatch", errors[-1])
            found, conclusive = [], False
        if context.seen and (management := view.snapshot.source(MANAGEMENT)).failing:
            context.miss("Whether this is still so", f"the management cluster is {management.state}")
        results.append(result_of(check.name, context, found))
        unchecked += context.unchecked
        conclusive &= not (can_ask and context.blind)
        risks += [
            risk for risk in found if not any(_covers(held, risk, check.by_symptom) for held in present)
        ]
    # A probe can confirm what the diagnosis, which was not allowed to send it, only suspects.
    present = [held for held in present if not any(_confirms(risk, held) for risk in risks)]
    findings = (*present, *sorted(risks, key=lambda risk: not risk.blocking))
    judged = replace(
        diagnosis,
        at=now,
        state=with_risks(diagnosis.state, findings, conclusive),
        findings=findings,
        wants=case.wants,
        conclusive=conclusive,
        errors=tuple(errors),
    )
    return Assessment(
        View(view.snapshot, judged), tuple(dict.fromkeys(unchecked)), tuple(results), context.current
    )


def _covers(held: Finding, risk: Finding, by_symptom: bool) -> bool:
    """Whether a stall that holds now already tells of this risk."""
    if by_symptom:
        return (
            held.pattern == risk.pattern or not held.machines or bool(set(risk.machines) & set(held.machines))
        )
    if held.pattern != risk.pattern or _confirms(risk, held):
        return False
    if risk.pattern == "deletion-hook":
        return bool(set(risk.machines) & set(held.machines))
    named = held.subject == risk.subject or held.subject.removeprefix("Webhook/") in risk.summary.split()
    return named or risk.pattern in _ONE_PER_CLUSTER


def _confirms(risk: Finding, held: Finding) -> bool:
    both = risk.pattern == held.pattern == "etcd-portforward-blocked"
    return both and (risk.confidence, held.confidence) == (Confidence.CONFIRMED, Confidence.SUSPECTED)


def without_port_forward(rules: Rules) -> Rules:
    """The same patterns, but none can ask for the port-forward probe."""
    return replace(rules, patterns=tuple(map(_quietened, rules.patterns)))


def _quietened(pattern: Pattern) -> Pattern:
    def detect(case: PatternContext) -> list[Finding]:
        try:
            return list(pattern.detect(case))
        finally:
            case.wants.probes -= {
                probe for probe in case.wants.probes if probe.kind is ProbeKind.PORT_FORWARD
            }

    return replace(pattern, detect=detect)
