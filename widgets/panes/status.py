"""The lines at the top of a screen that say whether it is moving."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime

from diagnosis.model.findings import Finding, State
from diagnosis.model.management import Machine
from diagnosis.model.sources import MANAGEMENT, Source, SourceState
from diagnosis.reports.estimate import estimate
from diagnosis.text.format import count
from diagnosis.view import View
from widgets.base.layout import WIDE
from widgets.base.lines import Ground, Line, Span, Tone, fit, flow, gap, joined, on, say, width_of
from widgets.base.marks import DOT, STATES, meter, since, staleness, version_change
from widgets.base.pane import MARGIN
from widgets.panes.findings import headline

GROUNDS = {State.STALLED: Ground.ALARM, State.DEGRADED: Ground.CAUTION, State.UNKNOWN: Ground.CAUTION}


def banner(state: State, line: Line, width: int) -> Line:
    return on(GROUNDS.get(state, Ground.NONE), fit([MARGIN, *line], width))


def cluster_status(view: View, now: datetime, width: int) -> list[Line]:
    state, progress = view.diagnosis.state, view.diagnosis.progress
    word = STATES[state]
    lead: list[Span] = [word._replace(text=word.text.upper())]
    if stale := staleness(view.snapshot.source(MANAGEMENT), now):
        lead.append(Span(f" ({stale})", Tone.STRONG))
    lead += (gap(2), say(" → ".join(version_change(progress, width >= WIDE)), Tone.STRONG))
    if progress.rolling:
        total = progress.total
        lead += (gap(2), *meter(total.done, total.desired, 20 if width >= WIDE else 8))
        lead.append(Span(f" {total.done}/{total.desired} done"))
    first, *rest = flow([lead, *_remarks(view, state, now, brief=width < WIDE)], width - 2, DOT)
    lines = [banner(state, first, width)]
    if rest:
        lines.append([gap(3), *joined(rest, DOT)])
    return lines


def _remarks(view: View, state: State, now: datetime, brief: bool) -> list[Line]:
    progress = view.diagnosis.progress
    if not progress.rolling:
        remarks = ["no rollout", f"{progress.total.ready}/{progress.total.desired} Machines ready"]
        if state is State.UNKNOWN:
            remarks = ["waiting for its data sources"]
        return [[Span(remark)] for remark in remarks]
    parts: list[Line] = []
    guess = estimate(view, now)
    if guess and guess.high is not None:
        parts.append([say(guess.text, Tone.STRONG)])
    if progress.last_step:
        idle = since(progress.last_step.at, now)
        parts.append(
            [Span(f"no progress for {idle}" if state is State.STALLED else f"last progress {idle} ago")]
        )
    if state is State.STALLED and brief:
        # The finding below says what is being waited for.
        return [*parts, [Span("no estimate")]]
    if guess and guess.high is None:
        parts.append([say(guess.text, Tone.DIM)])
    if progress.waiting_for:
        parts.append([say(f"waiting for {progress.waiting_for}", Tone.DIM)])
    return parts


def fleet_status(views: Collection[View], management: Source, now: datetime, width: int) -> Line:
    tally = Counter(view.diagnosis.state for view in views)
    states = [state for state in State if tally[state]]
    parts: list[Line] = [
        [STATES[state]._replace(text=STATES[state].text.replace(" ", f" {tally[state]} "))]
        for state in states
    ]
    if stale := staleness(management, now):
        parts.insert(0, [Span(f"? {stale}", Tone.STRONG)])
    if views:
        parts.append([Span(f"of {count(len(views), 'cluster')}", Tone.DIM)])
    elif not stale:
        waiting = management.state is SourceState.CONNECTING
        parts.append([Span("○ Connecting" if waiting else "○ No clusters", Tone.DIM)])
    worst = states[0] if states else State.UNKNOWN if stale else State.STEADY
    return banner(worst, joined(parts, gap(3)), width)


def machine_status(
    view: View, machine: Machine, finding: Finding | None, now: datetime, width: int
) -> list[Line]:
    """What the Machine is, under the finding in view."""
    role = "control plane" if machine.is_control_plane else "worker"
    facts = (machine.phase, role, machine.version, view.snapshot.address_of(machine))
    parts = [[say(fact)] for fact in facts if fact] + [[Span(f"age {since(machine.created, now)}")]]
    if stale := staleness(view.snapshot.source(MANAGEMENT), now):
        parts.insert(0, [Span(f" {stale} ", Tone.STRONG, Ground.CAUTION)])
    line = [MARGIN, *joined(parts, DOT)]
    if finding is None:
        return [line]
    state = view.diagnosis.state
    words = [STATES[state], gap(2)] if state is State.STALLED else []
    words += headline(finding, now, width - 2 - width_of(words))[2 if words else 0 :]
    return [banner(state, words, width), line]


def gone_banner(what: str, width: int) -> Line:
    words = f"▲ This {what} no longer exists. Its last state is below."
    return banner(State.UNKNOWN, [Span(words, Tone.STRONG)], width)
