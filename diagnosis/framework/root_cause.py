"""Turns the patterns' findings into one finding per cause, root cause first."""

from collections.abc import Mapping
from dataclasses import replace

from diagnosis.framework.pattern import Pattern
from diagnosis.model.findings import Confidence, Evidence, Finding

CONTAINING_FIXES = ("pause-health-check", "pause-pool")


def fold(findings: list[Finding], patterns: Mapping[str, Pattern]) -> list[Finding]:
    def strength(finding: Finding) -> tuple[bool, int]:
        return finding.confidence is not Confidence.CONFIRMED, patterns[finding.pattern].rank

    standing = {finding.identity: finding for finding in sorted(findings, key=strength)}
    for identity in list(standing):
        for other in list(standing.values()):
            cause = standing.get(identity)
            if cause and cause.pattern != other.pattern and _explains(cause, other, patterns):
                standing[identity] = _absorb(cause, standing.pop(other.identity), patterns)
    ordered = sorted(
        standing.values(), key=lambda f: (not f.blocking, patterns[f.pattern].rank, f.since, f.subject)
    )
    cause = next((other for other in ordered[1:] if _outweighs(other, ordered[0], patterns)), None)
    return [cause, *(other for other in ordered if other is not cause)] if cause else ordered


def _outweighs(other: Finding, first: Finding, patterns: Mapping[str, Pattern]) -> bool:
    """The first finding knows only a symptom, and its own best evidence is what the other one proves."""
    pattern = patterns[first.pattern]
    if other.pattern in pattern.symptoms or patterns[other.pattern].is_symptom:
        return False
    is_unsure = first.confidence is Confidence.SUSPECTED or pattern.is_symptom
    proves = other.blocking and other.confidence is Confidence.CONFIRMED
    best = {item.subject for item in first.evidence[:1] if item.subject}
    return is_unsure and proves and any(item.subject in best for item in other.evidence[:1])


def _explains(cause: Finding, other: Finding, patterns: Mapping[str, Pattern]) -> bool:
    pattern, symptom = patterns[cause.pattern], patterns[other.pattern]
    if other.blocking and not cause.blocking:
        return False
    if symptom.is_last_resort:
        return True
    # A guess must not hide a fact.
    if (
        cause.confidence is Confidence.SUSPECTED
        and other.confidence is Confidence.CONFIRMED
        and not symptom.is_symptom
    ):
        return False
    same_machines = not (cause.machines and other.machines) or bool(set(cause.machines) & set(other.machines))
    return other.pattern in pattern.explains or (same_machines and other.pattern in pattern.explains_locally)


def _absorb(cause: Finding, symptom: Finding, patterns: Mapping[str, Pattern]) -> Finding:
    if patterns[symptom.pattern].is_last_resort:
        return cause
    evidence = (*cause.evidence, Evidence(f"symptom: {symptom.pattern}", symptom.summary))
    # While the cause is worked on, the fix that stops the symptom from spreading is still of use.
    containing = (fix for fix in symptom.fixes if fix in CONTAINING_FIXES and fix not in cause.fixes)
    return replace(cause, evidence=evidence, fixes=(*cause.fixes, *containing))
