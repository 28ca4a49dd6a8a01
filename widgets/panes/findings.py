"""Findings: a short list with the selected one unfolded."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from diagnosis.model.commands import Command
from diagnosis.model.findings import Finding
from diagnosis.model.sources import MANAGEMENT
from diagnosis.model.trace import TraceStep
from diagnosis.reports.finding_layout import Section
from diagnosis.rollout.stages.stage import StageStatus
from diagnosis.view import View
from widgets.base.cards import Cards
from widgets.base.lines import Line, Span, Tone, at_most, fit, gap, paragraph, plain, say, width_of
from widgets.base.marks import STATUSES
from widgets.base.pane import FAR, MARGIN, pointed, scrolled
from widgets.panes.finding_text import Unfolded, as_text, headline, unfolded
from widgets.panes.trace import step_lines

# The lines that each part has before any part gets more.
_FIRST_SHARES = {Section.SUMMARY: 2, Section.NEXT: 2, Section.CAUTION: 1, Section.FIXES: 1}
_ESSENTIAL_SHARES = _FIRST_SHARES | {Section.NEXT: FAR}
# Every new Node reports errors at first, such as that its network is not ready.
ROUTINE_WAIT = timedelta(minutes=2)
RUN = Span("$       ", Tone.DIM)


def no_findings(view: View) -> str:
    if view.diagnosis.status.missing or view.snapshot.source(MANAGEMENT).failing:
        return "None so far, but some data could not be read."
    if view.diagnosis.errors:
        return "None, but a pattern failed."
    return "None." if view.diagnosis.conclusive else "None so far."


class FindingsPane(Cards[Finding]):
    least = 4
    searches = False
    trace: Sequence[TraceStep] = ()
    # The key of the screen that has the runbook, and the whole next step.
    runbook_key = "e"

    def __init__(self) -> None:
        super().__init__("Findings", lambda finding: finding.identity)

    @property
    def selected_trace(self) -> Sequence[TraceStep]:
        """The trace is the first finding's."""
        return self.trace if not self.items or self.selected is self.items[0] else ()

    def fill(self, findings: Sequence[Finding], now: datetime, trace: Sequence[TraceStep] = ()) -> None:
        self.items, self.now, self.trace = findings, now, trace

    def note(self) -> Line:
        selected = self.selected
        if selected is None:
            return [say(self.empty, Tone.DIM)] if self.empty else ()
        if len(self.items) == 1:
            return ()
        return [Span(f"{self.items.index(selected) + 1} of {len(self.items)}", Tone.DIM)]

    def wanted(self, width: int) -> int:
        if self.selected is None:
            return len(self._without_findings(width))
        return len(self.items) + sum(map(len, self._parts(self.selected, width).values()))

    def needed(self, width: int) -> int:
        """The height in which the cause, the next step and the caution are whole."""
        return self.wanted(width) - max(0, len(self.items) - 1)

    def essential(self, width: int) -> int:
        """The height in which the next step is whole, and each other part begins."""
        parts = self._parts(self.selected, width) if self.selected else {}
        return 1 + sum(min(len(lines), _ESSENTIAL_SHARES.get(part, 0)) for part, lines in parts.items())

    def wanted_with_commands(self, width: int) -> int:
        commands = self.selected.commands[:3] if self.selected else ()
        return self.wanted(width) + sum(len(_command(command, width)) for command in commands) + 1

    def draw(self, width: int, height: int, focused: bool) -> list[Line]:
        selected, self._drawn = self.selected, []
        if selected is None:
            return self._without_findings(width)
        shown = min(len(self.items), max(1, height + 1 - self.needed(width)))
        top = scrolled(0, self.items.index(selected), len(self.items), shown)
        lines: list[Line] = []
        for finding in self.items[top : top + shown]:
            line = [MARGIN, *headline(finding, self.now, width - 3)]
            lines.append(pointed(line, width, focused and finding is selected))
            if finding is selected:
                lines += self._details(finding, height - shown, width)
            self._drawn += [finding] * (len(lines) - len(self._drawn))
        return lines

    def copy(self) -> str:
        return as_text(self.selected, self.now, self.selected_trace) if self.selected else ""

    def _parts(self, finding: Finding, width: int) -> Unfolded:
        hint = f"{self.runbook_key} shows the runbook"
        return unfolded(finding, self.selected_trace, width, runbook_hint=hint)

    def _details(self, finding: Finding, room: int, width: int) -> list[Line]:
        lines = _squeezed(self._parts(finding, width), room, width, self.runbook_key)
        for command in finding.commands:
            # Only in room to spare, and never half a command.
            rows = _command(command, width)
            if len(lines) + len(rows) >= room:
                break
            lines += rows
        return lines

    def _without_findings(self, width: int) -> list[Line]:
        """A rollout that is not stalled may still wait, and the end of its trace says for what."""
        if not self.trace:
            return []
        step = self.trace[-1]
        if step.since and self.now - step.since < ROUTINE_WAIT:
            step = replace(step, message="")
        mark = [gap(2), STATUSES[StageStatus.WAITING], MARGIN]
        return at_most(step_lines(step, mark, self.now, width - 1, is_cause=True, tone=Tone.DIM), 4, width)


def _command(command: Command, width: int) -> list[Line]:
    """The comment that says where to run it is never split."""
    label = (gap(4), RUN)
    rows = paragraph(command.short, width - 1, Tone.DIM, label)
    if command.comment in plain(rows[-1]):
        return rows
    comment = paragraph(command.comment, width - 1, Tone.DIM, (gap(width_of(label)),))
    return paragraph(command.short_script, width - 1, Tone.DIM, label) + comment


def _squeezed(parts: Unfolded, room: int, width: int, key: str) -> list[Line]:
    """Each part begins, and then the next step is whole, before anything else gets a line."""
    shares = dict.fromkeys(parts, 0)
    then = dict.fromkeys((Section.NEXT, Section.SUMMARY, Section.CAUSE, Section.CAUTION, Section.FIXES), room)
    for label, most in (*_FIRST_SHARES.items(), *then.items()):
        if label in parts:
            shares[label] = min(len(parts[label]), most, shares[label] + room - sum(shares.values()))
    lines: list[Line] = []
    for label, part in parts.items():
        rows = at_most(part, shares[label], width)
        if label is Section.NEXT and 0 < len(rows) < len(part):
            pointer = say(f" {key} shows all ", Tone.ACCENT)
            rows[-1] = [*fit(rows[-1], width - len(pointer.text)), pointer]
        lines += rows
    return lines
