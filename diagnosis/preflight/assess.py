"""Runs every preflight check on one cluster."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from diagnosis.engine import Rules
from diagnosis.framework.memory import Memory, Onsets
from diagnosis.framework.pattern import Pattern, PatternContext, Wants
from diagnosis.model.findings import Confidence, Finding
from diagnosis.model.probes import ProbeKind
from diagnosis.preflight import admission, budgets, control_plane, health, pauses, target
from diagnosis.preflight.context import CheckContext, PreflightOptions
from diagnosis.rollout.status import with_risks
from diagnosis.text.sanitize import one_line
from diagnosis.view import View

# In the order that an upgrade would meet them.
CHECKS: tuple[Callable[[CheckContext], Iterable[Finding]], ...] = (
    target.version_step,
    target.release,
    pauses.paused_objects,
    pauses.upgrade_hooks,
    control_plane.certificates,
    admission.port_forward,
    health.machines,
    health.etcd_cluster,
    health.remediation,
    control_plane.crowded_node,
    admission.fragile_webhooks,
    pauses.deletion_hooks,
    budgets.budgets,
)
# These checks guess at a cause from a Machine's symptoms. A finding that holds now knows better.
_BY_SYMPTOM = (health.machines, health.etcd_cluster)
_ONE_PER_CLUSTER = ("paused", "lifecycle-hook", "certificate-expired", "etcd-portforward-blocked")


@dataclass(frozen=True, slots=True)
class Assessment:
    # Its findings are the stalls that hold now and then the risks. Its wants are the checks' own.
    view: View
    # What was not checked, and why.
    unchecked: tuple[str, ...]


def assess(view: View, now: datetime, plan: PreflightOptions, *, can_ask: bool = True) -> Assessment:
    """`can_ask` is False for saved input: what it leaves out is unchecked, but no API has failed."""
    diagnosis = view.diagnosis
    case = PatternContext(view.snapshot, diagnosis.progress, now, timedelta(), Wants(), Onsets(Memory(), now))
    context = CheckContext(case, plan)
    present = [finding for finding in diagnosis.findings if finding.blocking]
    risks: list[Finding] = []
    errors = list(diagnosis.errors)
    for check in CHECKS:
        try:
            found = list(check(context))
        except Exception as error:
            errors.append(one_line(f"preflight {check.__name__}: {type(error).__name__}: {error}"))
            continue
        risks += [
            risk for risk in found if not any(_covers(held, risk, check in _BY_SYMPTOM) for held in present)
        ]
    # A probe can confirm what the diagnosis, which was not allowed to send it, only suspects.
    present = [held for held in present if not any(_confirms(risk, held) for risk in risks)]
    findings = (*present, *risks)
    conclusive = (
        diagnosis.conclusive and not (can_ask and context.blind) and len(errors) == len(diagnosis.errors)
    )
    judged = replace(
        diagnosis,
        at=now,
        state=with_risks(diagnosis.state, findings, conclusive),
        findings=findings,
        wants=case.wants,
        conclusive=conclusive,
        errors=tuple(errors),
    )
    return Assessment(View(view.snapshot, judged), tuple(dict.fromkeys(context.unchecked)))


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
