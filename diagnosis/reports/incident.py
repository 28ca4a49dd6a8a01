"""An incident report in Markdown, for a support case."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from diagnosis.framework.history import Resolved
from diagnosis.model.findings import Finding
from diagnosis.model.grouping import grouped
from diagnosis.model.logs import Stream
from diagnosis.model.management import Machine
from diagnosis.model.marks import outstanding
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, SourceState, ssh_source
from diagnosis.model.trace import TraceStep
from diagnosis.reports.estimate import estimate
from diagnosis.reports.finding_layout import as_markdown, item_text
from diagnosis.reports.outcome import finished_rollout, proof_seen, verdict_words, versions_of
from diagnosis.reports.overview import ClusterRecord, FixRecord, full_name, overview
from diagnosis.reports.probe_results import result_rows
from diagnosis.reports.stages import etcd_cell, ladder, static_pods_cell
from diagnosis.reports.timeline import moments
from diagnosis.rollout.releases import RELEASE_LABEL
from diagnosis.rollout.status import RolloutState
from diagnosis.text.format import age, count
from diagnosis.text.markdown import bullets, code, columns, fenced, prose
from diagnosis.view import View

EXCERPT_LINES = 30
MOST_LADDERS = 3


def report(
    clusters: Sequence[ClusterRecord], *, now: datetime, program: str, origin: str, notes: Iterable[str] = ()
) -> str:
    """`origin` is the context or the files that were read, and `notes` are about them as a whole."""
    blocks = [
        "# Upgrade report",
        bullets(
            [
                f"As of {_time(now)}. All times are UTC.",
                f"Written by {prose(program)} from {code(origin) or 'saved input'}.",
                *map(prose, notes),
                "Known forms of tokens, keys and passwords are masked. Read this report before you send it.",
            ]
        ),
    ]
    if len(clusters) > 1:
        blocks += overview(clusters)
    several_contexts = len({cluster.context for cluster in clusters}) > 1
    for cluster in clusters:
        name = full_name(cluster.context if several_contexts else "", cluster.view.key)
        blocks.append(f"## {code(name) or 'Unnamed cluster'}: {verdict_words(cluster.view)}")
        blocks += _cluster(cluster)
    if not clusters:
        blocks.append("No cluster was found.")
    return "\n\n".join(filter(None, blocks)) + "\n"


def _cluster(cluster: ClusterRecord) -> Iterator[str]:
    view, now, fixes = cluster.view, cluster.now, cluster.fixes
    yield bullets(_standing(view, now))
    yield "### Findings"
    for finding in view.diagnosis.findings:
        yield from _finding(view, finding, now)
    if not view.diagnosis.findings:
        yield "None." if view.diagnosis.conclusive else "None, but there is not enough data to be sure."
    if trace := view.diagnosis.trace:
        yield from ("### Trace", "Each object waits for the one below it.")
        yield fenced(line for step in trace for line in _trace_lines(step, now))
    if resolved := view.diagnosis.memory.history.resolved:
        yield "### Resolved stalls"
        yield from (block for stall in resolved for block in _resolved(stall))
    if view.snapshot.machines:
        yield "### Machines"
        header = ("NAME", "PHASE", "VERSION", "NODE", "ADDRESS", "STATIC PODS", "ETCD", "WAITING AT")
        yield columns([header, *(_machine_row(view, machine) for machine in view.snapshot.machines)])
    yield "### Timeline"
    with_fixes = replace(view, snapshot=replace(view.snapshot, fixes=tuple(fix.note for fix in fixes)))
    rows = [(_time(item.at), item.subject, item.text) for item in moments(with_fixes, now)]
    yield columns(rows) if rows else "No events with a time were found."
    if results := list(result_rows(view.snapshot.answers.values())):
        yield from ("### Probe results", columns([("PROBE", "TARGET", "RESULT"), *results]))
    yield from _excerpts(view, cluster.tails)
    yield from _fixes_applied(fixes)
    left = outstanding(view.snapshot)
    yield "### Changes left in place"
    yield bullets(prose(str(mark)) for mark in left.changes) or "None were found."
    yield "### Not checked"
    yield bullets(map(prose, dict.fromkeys(not_checked(view)))) or "All required sources were read."


def _fixes_applied(fixes: Sequence[FixRecord]) -> Iterator[str]:
    yield "### Fixes applied"
    for fix in fixes:
        by = f" by {code(fix.user)}" if fix.user else ""
        note = fix.note
        yield f"{_time(note.at)}, {code(note.fix)}{by}: {prose(note.outcome)}. {prose(note.summary)}"
        yield fenced(fix.writes) if fix.writes else ""
    if not fixes:
        yield "No fixes are recorded."


def _standing(view: View, now: datetime) -> Iterator[str]:
    snapshot, progress = view.snapshot, view.diagnosis.progress
    if versions := " to ".join(map(code, dict.fromkeys(filter(None, versions_of(view))))):
        yield f"Kubernetes: {versions}"
    if (finished := finished_rollout(view)) and finished.ended:
        taken = age(finished.ended - finished.started)
        yield f"Took {taken}, from {_time(finished.started)} to {_time(finished.ended)}"
    if view.diagnosis.status.verdict is RolloutState.DONE:
        yield f"The proof saw: {prose('; '.join(proof_seen(view)))}"
    if cluster := snapshot.cluster:
        provider = cluster.infrastructure_ref.kind if cluster.infrastructure_ref else ""
        facts = {"API": cluster.api_version, "Provider": provider, "Class": cluster.class_name}
        facts["TKr"] = cluster.labels.get(RELEASE_LABEL, "")
        yield from (f"{label}: {code(value)}" for label, value in facts.items() if value)
    yield from map(prose, progress.sentences(now))
    if not view.diagnosis.findings and not progress.rolling and (reason := view.diagnosis.status.reason):
        yield f"Status: {view.diagnosis.status.verdict}: {prose(reason)}"
    if (guess := estimate(view, now)) and guess.high:
        yield f"Estimate: {guess.text}. {prose(guess.basis)}"


def _finding(view: View, finding: Finding, now: datetime) -> Iterator[str]:
    weight = "blocking" if finding.blocking else "not blocking"
    yield f"#### {prose(finding.pattern)} ({finding.confidence}, {weight})"
    yield f"On {code(finding.subject)}, since {_time(finding.since)} ({age(now - finding.since)})."
    yield from as_markdown(finding, now)
    for machine in filter(None, map(view.snapshot.machine, finding.machines[:MOST_LADDERS])):
        rungs = ladder(view, machine)
        if rungs.stopped:
            yield f"Where {code(machine.name)} stopped:"
            yield columns([(s.name, s.status, _time(s.at) if s.at else "", s.detail) for s in rungs.stages])


def _trace_lines(step: TraceStep, now: datetime) -> Iterator[str]:
    waits = step.waits and f" {step.waits}"
    since = f", since {_time(step.since)} ({age(now - step.since)})" if step.since else ""
    yield f"{step.object.ref}{waits}{since}"
    yield from (f"    {line}" for line in step.message.splitlines())


def _resolved(stall: Resolved) -> Iterator[str]:
    finding = stall.finding
    yield f"#### {prose(finding.pattern)} ({finding.confidence}, resolved)"
    yield prose(finding.summary)
    span = f"From {_time(finding.since)} to {_time(stall.until)} ({age(stall.until - finding.since)})"
    yield bullets([f"Subject: {code(finding.subject)}", span])
    if finding.evidence:
        yield fenced(item_text(item, stall.until) for item in finding.evidence)


def _machine_row(view: View, machine: Machine) -> tuple[str, ...]:
    snapshot = view.snapshot
    cells = (static_pods_cell(snapshot, machine), etcd_cell(snapshot, machine))
    stopped = ladder(view, machine).stopped
    return (
        *(machine.name, machine.phase, machine.version),
        *(snapshot.node_name_of(machine), snapshot.address_of(machine)),
        *(cell.text if cell else "" for cell in cells),
        stopped.name if stopped else "",
    )


def _excerpts(view: View, tails: Mapping[tuple[str, Stream], Sequence[str]]) -> Iterator[str]:
    cited = {item.line for finding in view.diagnosis.findings for item in finding.evidence if item.line}
    sources = {line.source for line in cited}
    known = dict.fromkeys((*view.snapshot.log_lines, *cited))
    by_log = grouped((line.source, line) for line in known if line.source in sources)
    if by_log or tails:
        yield "### Log excerpts"
    for source, lines in sorted(by_log.items()):
        shown = sorted(
            {*lines[-EXCERPT_LINES:], *cited.intersection(lines)}, key=lambda line: (line.number, line.text)
        )
        yield f"Relevant lines from the {prose(source)}, with line numbers. `>` marks evidence for a finding:"
        yield fenced(f"{'>' if line in cited else ' '} {line.number:>6}  {line.text}" for line in shown)
    for (machine, stream), recent in tails.items():
        yield f"The last {count(len(recent), 'line')} of the {stream} log of {prose(machine)}:"
        yield fenced(recent)


def not_checked(view: View) -> Iterator[str]:
    """As plain sentences."""
    snapshot, findings = view.snapshot, view.diagnosis.findings
    yield from (f"Missing: {text}." for text in view.diagnosis.status.missing)
    for finding in findings:
        yield from (f"For {finding.pattern}: {text}" for text in finding.unchecked)
    nodes = [ssh_source(name) for finding in findings for name in finding.machines[:MOST_LADDERS]]
    for source in map(snapshot.source, (MANAGEMENT, WORKLOAD, *sorted(snapshot.sources), *nodes)):
        # A source that is off, but was seen, has been read for as long as it was needed.
        if not source.live and not (source.state is SourceState.OFF and source.last_seen):
            state = "was not read" if source.state is SourceState.OFF else f"is {source.state}"
            seen = f", last seen {_time(source.last_seen)}" if source.last_seen else ""
            yield f"The source {source.name} {state}{seen}. {source.detail}".rstrip()
    if not nodes and not any(name.startswith(ssh_source("")) for name in snapshot.sources):
        yield "No node's logs or containers were read."
    for answer in snapshot.answers.values():
        if answer.error:
            yield f"The probe {answer.probe.kind} {answer.probe.target}".rstrip() + f" failed: {answer.error}"
    yield from (result.detail for result in snapshot.reads.values() if result.failed and result.detail)
    yield from (f"For changes left in place: {text}" for text in outstanding(snapshot).unchecked)
    yield from (f"A pattern failed and was skipped: {error}" for error in view.diagnosis.errors)


def _time(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M:%S}"
