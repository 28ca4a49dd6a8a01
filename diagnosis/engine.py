"""The one pure step from a snapshot to findings."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields, replace
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import Any, TypeVar

from msgspec import structs

from diagnosis.evidence.inquiry import Inquiry
from diagnosis.evidence.steps import shown_steps
from diagnosis.framework.further import ask_further, worth_following
from diagnosis.framework.memory import Memory, Onsets
from diagnosis.framework.pattern import Pattern, PatternContext, Wants
from diagnosis.framework.permitted import with_permitted_commands
from diagnosis.framework.phrases import LogPhrases
from diagnosis.framework.root_cause import fold
from diagnosis.model.findings import Evidence, Finding, Runbook, State
from diagnosis.model.probes import ProbeKind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, Source, SourceState
from diagnosis.model.trace import ObjectLink, TraceStep
from diagnosis.rollout.addons import PACKAGES
from diagnosis.rollout.machines import is_windows
from diagnosis.rollout.progress import Progress, measure
from diagnosis.rollout.status import RolloutState, RolloutStatus, status
from diagnosis.site_patterns.entries import SiteEntries
from diagnosis.symptoms.logs_alone import from_logs_alone
from diagnosis.text.sanitize import clean, one_line
from diagnosis.trace.tracer import CONTROLLERS_AFTER, Tracer

MOST_EVIDENCE = 20
# Well under any waiting time, and over the time between two visits to a rolling cluster.
VISIT_HOLDS = timedelta(seconds=90)
Record = TypeVar("Record", bound=Finding | Runbook | ObjectLink | TraceStep)
_UNDECIDED = RolloutStatus(RolloutState.UNKNOWN)


@dataclass(frozen=True)
class Rules:
    patterns: tuple[Pattern, ...]
    # Replaces every pattern's waiting time.
    grace: timedelta | None = None
    site: SiteEntries = field(default_factory=SiteEntries)
    # Whether the port-forward probe may be asked for. A denial can alert a security team.
    port_forward: bool = True

    @cached_property
    def phrases(self) -> Collection[str]:
        return LogPhrases(self.patterns, self.site.knowledge)


@dataclass(frozen=True)
class Diagnosis:
    at: datetime
    progress: Progress
    # Root cause first.
    findings: tuple[Finding, ...]
    memory: Memory
    wants: Wants
    # Patterns that failed, each with its error.
    errors: tuple[str, ...] = ()
    status: RolloutStatus = _UNDECIDED
    # From the Cluster down. Empty when nothing waits.
    trace: tuple[TraceStep, ...] = ()

    @property
    def state(self) -> State:
        return self.status.state

    @property
    def conclusive(self) -> bool:
        return self.status.conclusive


def diagnose(snapshot: Snapshot, memory: Memory, now: datetime, rules: Rules) -> Diagnosis:
    management, workload = snapshot.source(MANAGEMENT), snapshot.source(WORKLOAD)
    wants, onsets = Wants(), Onsets(memory, now)
    resting = _has_rested(workload, now, wants)
    fresh = snapshot.without_workload() if workload.failing or resting else snapshot
    # While we cannot see, waits must not run on: the rollout may well be moving.
    as_of = min(now, management.last_seen or now) if management.failing else now
    progress = fresh.derived(measure)
    history = memory.history.up_to(snapshot, progress, now)

    read_after = CONTROLLERS_AFTER if rules.grace is None else min(CONTROLLERS_AFTER, rules.grace)
    tracer = Tracer(fresh, progress, as_of, partial(onsets.of, since=None), wants.reads, read_after)
    inquiry = Inquiry(tracer, rules.site.knowledge)
    found: list[Finding] = []
    errors: list[str] = []
    # Until the first lists are in, a rollout's last step or a stall's true cause may be in the next page.
    runnable = () if management.state is SourceState.CONNECTING else rules.patterns
    for pattern in runnable:
        grace = pattern.grace if rules.grace is None else rules.grace
        case = PatternContext(
            fresh, progress, as_of, grace, wants, onsets, inquiry, pattern.id, rules.grace, history
        )
        if resting and pattern.from_inside:
            case = replace(
                case, snapshot=snapshot, now=min(as_of, workload.last_seen or as_of), wants=Wants()
            )
        try:
            detected = list(pattern.detect(case)) or from_logs_alone(case, pattern)
            found.extend([_ranked(case, finding) for finding in detected])
        except Exception as error:
            errors.append(one_line(f"{pattern.id}: {type(error).__name__}: {error}", 300))

    patterns = {pattern.id: pattern for pattern in rules.patterns}
    findings = tuple(
        _cleaned(with_permitted_commands(snapshot, finding), now) for finding in fold(found, patterns)
    )
    wants.machines.update(worth_following(fresh))
    try:
        # Controllers and their logs are read only once a wait has lasted.
        for due in (chain.since + read_after for chain in tracer.chains if chain.since):
            if as_of < due:
                wants.wake(due)
        trace = tuple(map(_on_one_line, shown_steps(inquiry, findings)))
        ask_further(inquiry.scene, findings, wants)
    except Exception as error:
        trace = ()
        errors.append(one_line(f"trace: {type(error).__name__}: {error}", 300))
    errors += rules.site.errors.values()
    # What we run over SSH is for Linux.
    wants.machines -= {
        m.name for name in wants.machines if (m := snapshot.machine(name)) and is_windows(snapshot, m)
    }
    if not rules.port_forward:
        wants.probes = {probe for probe in wants.probes if probe.kind is not ProbeKind.PORT_FORWARD}
    rollout = status(fresh, progress, findings, now, errors, snapshot if resting else None)
    if snapshot.cluster and not progress.rolling:
        wants.probes.add(PACKAGES)
    if rollout.until:
        wants.wake(rollout.until)
    if wants.wake_at and wants.wake_at <= now:
        wants.wake_at = None
    can_see = not (management.failing or workload.failing or resting or errors)
    remembered = Memory(onsets.kept(), history.with_findings(findings, now, can_see))
    return Diagnosis(now, progress, findings, remembered, wants, tuple(errors), rollout, trace)


def _ranked(case: PatternContext, finding: Finding) -> Finding:
    """What blocks nothing has no wait to explain."""
    return finding if finding.is_ranked or not finding.blocking else case.ranking_for(finding).weigh(finding)


def _has_rested(workload: Source, now: datetime, wants: Wants) -> bool:
    """Whether the cluster is between two visits, and the last one is too old to speak for now."""
    if workload.state not in (SourceState.RESTING, SourceState.CONNECTING) or workload.last_seen is None:
        return workload.state is SourceState.RESTING
    expires = workload.last_seen + VISIT_HOLDS
    if now < expires:
        wants.wake(expires)
    return now >= expires


def _cleaned(finding: Finding, now: datetime) -> Finding:
    """Names and messages come from the cluster, and a finding goes straight to screens and files."""
    evidence = list(dict.fromkeys(finding.evidence))[:MOST_EVIDENCE]
    return replace(
        _on_one_line(finding),
        since=min(finding.since, now),
        evidence=tuple(map(_cleaned_evidence, evidence)),
        unchecked=tuple(map(one_line, dict.fromkeys(finding.unchecked))),
        commands=tuple(dict.fromkeys(finding.commands)),
        handover=clean(finding.handover),
        blockers=tuple(map(_on_one_line, dict.fromkeys(finding.blockers))),
    )


def _cleaned_evidence(item: Evidence) -> Evidence:
    subject = item.subject and _on_one_line(item.subject)
    return structs.replace(item, source=one_line(item.source), text=clean(item.text), subject=subject)


def _on_one_line(record: Record) -> Record:
    """With each of its texts cleaned, and those of its link or runbook."""
    changes: dict[str, Any] = {}
    for each in fields(record):
        value = getattr(record, each.name)
        if type(value) is str:
            changes[each.name] = one_line(value)
        elif isinstance(value, ObjectLink | Runbook):
            changes[each.name] = _on_one_line(value)
    return replace(record, **changes)
