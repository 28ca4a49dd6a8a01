"""The lines at the top of a screen that say whether it is moving."""

from collections.abc import Iterator
from datetime import datetime

from diagnosis.model.findings import Finding
from diagnosis.model.management import Machine
from diagnosis.model.sources import MANAGEMENT
from diagnosis.reports.estimate import estimate
from diagnosis.reports.outcome import changes_to_undo
from diagnosis.rollout.status import RolloutState
from diagnosis.text.format import age, count
from diagnosis.view import View
from widgets.base.layout import WIDE
from widgets.base.lines import Ground, Line, Span, Tone, fit, flow, gap, joined, on, say, share, width_of
from widgets.base.marks import DOT, meter, since, staleness, version_change, warning
from widgets.base.pane import MARGIN
from widgets.panes.finding_text import headline
from widgets.panes.phase import Phase, phase_of, time_taken

UPGRADING = Span("→ upgrading", Tone.ACCENT)


def banner(phase: Phase, line: Line, width: int) -> Line:
    return on(phase.ground, fit([MARGIN, *line], width))


def cluster_status(view: View, now: datetime, width: int) -> list[Line]:
    phase, progress = phase_of(view), view.diagnosis.progress
    word = UPGRADING if phase is Phase.ROLLING else phase.value
    lead: list[Span] = [word._replace(text=word.text.upper())]
    if phase is Phase.TO_UNDO:
        lead.append(Span(f", {count(changes_to_undo(view), 'change')} to undo", word.tone))
    if stale := staleness(view.snapshot.source(MANAGEMENT), now):
        lead.append(Span(f" ({stale})", Tone.STRONG))
    if versions := version_change(view, width >= WIDE):
        lead += (gap(2), say(" → ".join(versions), Tone.STRONG))
    if progress.rolling:
        total = progress.total
        lead += (gap(2), *meter(total.updated, total.desired, 20 if width >= WIDE else 8))
        lead.append(Span(f" {total.updated}/{total.desired} updated"))
    first, *rest = flow([lead, *_remarks(view, phase, now, brief=width < WIDE)], width - 2, DOT)
    lines = [banner(phase, first, width)]
    if rest:
        lines.append([gap(3), *joined(rest, DOT)])
    return lines


def status_notes(view: View, width: int, room: int) -> list[Line]:
    """What is held and what could not be read. A source that fails has a warning of its own."""
    status = view.diagnosis.status
    warned = [source.detail for source in view.snapshot.sources.values() if source.failing and source.detail]
    missing = [text for text in status.missing if not any(detail in text for detail in warned)]
    notes = [warning("▲", f"Pool {hold.pool} is {hold.why}.", width) for hold in status.held]
    notes += [warning("?", text[:1].upper() + text[1:], width) for text in missing]
    return share(notes, room, width)


def _remarks_at_rest(view: View, phase: Phase) -> Iterator[str]:
    progress, status = view.diagnosis.progress, view.diagnosis.status
    if taken := time_taken(view):
        yield f"took {age(taken)}"
    elif status.verdict is RolloutState.DONE:
        yield "no rollout"
    elif status.verdict is RolloutState.UNKNOWN:
        yield "not known to be done"
        return
    if progress.groups:
        yield f"{progress.total.ready}/{progress.total.desired} Machines ready"
    if status.reason and status.verdict not in (RolloutState.HELD, RolloutState.UNKNOWN):
        yield status.reason


def _remarks(view: View, phase: Phase, now: datetime, brief: bool) -> list[Line]:
    progress = view.diagnosis.progress
    if not progress.rolling or phase is Phase.HELD:
        return [[say(remark)] for remark in _remarks_at_rest(view, phase)]
    parts: list[Line] = []
    guess = estimate(view, now)
    if guess and guess.high is not None:
        parts.append([say(guess.text, Tone.STRONG)])
    if progress.last_step:
        idle = since(progress.last_step.at, now)
        words = f"no progress for {idle}" if phase is Phase.STALLED else f"last progress {idle} ago"
        parts.append([Span(words)])
    if phase is Phase.STALLED and brief:
        # The finding below says what is being waited for.
        return parts
    if guess and guess.high is None:
        parts.append([say(guess.text, Tone.DIM)])
    if progress.waiting_for:
        parts.append([say(f"waiting for {progress.waiting_for}", Tone.DIM)])
    return parts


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
    phase = phase_of(view)
    words = [phase.value, gap(2)] if phase is Phase.STALLED else []
    words += headline(finding, now, width - 2 - width_of(words))[2 if words else 0 :]
    return [banner(phase, words, width), line]


def gone_banner(what: str, width: int) -> Line:
    return banner(Phase.UNKNOWN, [Span(f"▲ This {what}. Its last state is below.", Tone.STRONG)], width)
