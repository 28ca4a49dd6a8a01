"""Findings: a short list with the selected one unfolded, and one finding in full."""

from collections.abc import Sequence
from datetime import datetime

from diagnosis.model.findings import Confidence, Finding, Runbook
from diagnosis.model.sources import MANAGEMENT
from diagnosis.model.trace import TraceStep
from diagnosis.text.format import brief
from diagnosis.text.sanitize import clean, one_line
from diagnosis.view import View
from widgets.base.document import Block
from widgets.base.lines import (
    Ground,
    Line,
    Span,
    Tone,
    at_most,
    fit,
    gap,
    on,
    paragraph,
    plain,
    say,
    shorten,
    width_of,
)
from widgets.base.marks import DOT, finding_mark, since
from widgets.base.pane import MARGIN, POINTER, Pane, scrolled
from widgets.panes.trace import step_lines, trace_lines, trace_text

SUMMARY = Span("")
NEXT = Span("Next    ", Tone.GOOD)
CAUTION = Span("Caution ", Tone.WARN)
FIX = Span("Fix     ", Tone.ACCENT)
CAUSE = Span("Cause   ", Tone.WARN)
RUN = Span("$       ", Tone.DIM)
LONGEST_HANDOVER = 20_000
# A summary that has this much of a message has quoted it.
QUOTED_ENOUGH = 40

# The lines of each part of a finding, by its label.
Parts = dict[Span, list[Line]]


def headline(finding: Finding, now: datetime, width: int) -> Line:
    mark = finding_mark(finding)
    sure = finding.confidence is Confidence.CONFIRMED
    line = [mark, MARGIN, say(finding.pattern, mark.tone), gap(2)]
    line += (
        Span(finding.confidence, Tone.TEXT if sure else Tone.WARN),
        DOT,
        Span(since(finding.since, now)),
        DOT,
    )
    return [*line, Span(shorten(say(finding.subject).text, width - width_of(line)), Tone.DIM)]


def no_findings(view: View) -> str:
    if view.diagnosis.status.missing or view.snapshot.source(MANAGEMENT).failing:
        return "None so far, but some data could not be read."
    if view.diagnosis.errors:
        return "None, but a pattern failed."
    return "None." if view.diagnosis.conclusive else "None so far."


class FindingsPane(Pane):
    least = 4

    def __init__(self, title: str = "Findings") -> None:
        super().__init__(title)
        self.findings: Sequence[Finding] = ()
        self.trace: Sequence[TraceStep] = ()
        # The key of the screen that has the runbook.
        self.runbook_key = "e"
        self._now: datetime | None = None
        self._picked: tuple[str, str] | None = None
        self._drawn: list[Finding] = []

    @property
    def selected(self) -> Finding | None:
        picked = (finding for finding in self.findings if finding.identity == self._picked)
        return next(picked, self.findings[0] if self.findings else None)

    @property
    def selected_trace(self) -> Sequence[TraceStep]:
        """The trace is the first finding's."""
        return self.trace if not self.findings or self.selected is self.findings[0] else ()

    def fill(self, findings: Sequence[Finding], now: datetime, trace: Sequence[TraceStep] = ()) -> None:
        self.findings, self._now, self.trace = findings, now, trace

    def note(self) -> Line:
        selected = self.selected
        if selected is None or len(self.findings) == 1:
            return ()
        return [Span(f"{self.findings.index(selected) + 1} of {len(self.findings)}", Tone.DIM)]

    def wanted(self, width: int) -> int:
        if self.selected is None:
            return len(self._without_findings(width))
        return len(self.findings) + sum(map(len, self._parts(self.selected, width).values()))

    def needed(self, width: int) -> int:
        """The height in which the cause, the next step and the caution are whole."""
        return self.wanted(width) - max(0, len(self.findings) - 1)

    def wanted_with_commands(self, width: int) -> int:
        commands = self.selected.commands[:3] if self.selected else ()
        return self.wanted(width) + sum(len(_command(command, width)) for command in commands) + 1

    def draw(self, width: int, height: int, focused: bool) -> list[Line]:
        selected, self._drawn = self.selected, []
        if selected is None or self._now is None:
            return self._without_findings(width)
        shown = min(len(self.findings), max(1, height + 1 - self.needed(width)))
        top = scrolled(0, self.findings.index(selected), len(self.findings), shown)
        lines: list[Line] = []
        for finding in self.findings[top : top + shown]:
            line = [MARGIN, *headline(finding, self._now, width - 3)]
            chosen = finding is selected
            lines.append(
                on(Ground.CURSOR, fit([POINTER, *line], width)) if chosen and focused else [MARGIN, *line]
            )
            if chosen:
                lines += _details(finding, self._parts(finding, width), height - shown, width)
            self._drawn += [finding] * (len(lines) - len(self._drawn))
        return lines

    def move(self, distance: int) -> None:
        if selected := self.selected:
            index = max(0, min(self.findings.index(selected) + distance, len(self.findings) - 1))
            self._picked = self.findings[index].identity

    def click(self, row: int) -> bool:
        if row < len(self._drawn):
            self._picked = self._drawn[row].identity
        return row < len(self._drawn)

    def copy(self) -> str:
        return as_text(self.selected, self.selected_trace) if self.selected else ""

    def _parts(self, finding: Finding, width: int) -> Parts:
        return _unfolded(finding, self.selected_trace, width, runbook=f"{self.runbook_key} shows the runbook")

    def _without_findings(self, width: int) -> list[Line]:
        """A rollout that is not stalled may still wait, and the end of its trace says for what."""
        if not self.trace or self._now is None:
            return self._explain_empty(width)
        deepest = step_lines(
            self.trace[-1], [gap(2), Span("○ ", Tone.WARN)], self._now, width - 1, is_cause=True
        )
        return [*self._explain_empty(width), *at_most(deepest, 4, width)]


def trace_of(view: View, finding: Finding) -> Sequence[TraceStep]:
    return view.diagnosis.trace if finding in view.diagnosis.findings[:1] else ()


def _unfolded(
    finding: Finding, trace: Sequence[TraceStep], width: int, indent: int = 4, runbook: str = ""
) -> Parts:
    remedies = [", ".join(finding.fixes), runbook if finding.runbook else ""]
    texts = {
        SUMMARY: finding.summary,
        CAUSE: _unquoted_cause(finding, trace),
        NEXT: finding.advice,
        CAUTION: finding.caution,
        FIX: "; ".join(filter(None, remedies)),
    }
    return {
        label: paragraph(text, width - 1, Tone.TEXT, (gap(indent), label))
        for label, text in texts.items()
        if text
    }


def _unquoted_cause(finding: Finding, trace: Sequence[TraceStep]) -> str:
    """The deepest object's own words, where the finding does not rest on something nearer to the cause."""
    if not trace or not trace[-1].message or finding.confidence is Confidence.CONFIRMED:
        return ""
    return (
        "" if is_quoted(trace[-1].message, finding) else f"{trace[-1].object.ref}: {brief(trace[-1].message)}"
    )


def is_quoted(message: str, finding: Finding) -> bool:
    """A summary may leave out the beginning or the end of a long message."""
    words = brief(message).rstrip(".")
    return words[:QUOTED_ENOUGH] in finding.summary or words[-QUOTED_ENOUGH:] in finding.summary


def _details(finding: Finding, parts: Parts, room: int, width: int) -> list[Line]:
    lines = _squeezed(parts, room, width)
    for command in finding.commands:
        # Only in room to spare, and never half a command.
        rows = _command(command, width)
        if len(lines) + len(rows) >= room:
            break
        lines += rows
    return lines


def _command(command: str, width: int) -> list[Line]:
    """The comment that says where to run it is never split."""
    label = (gap(4), RUN)
    rows = paragraph(command, width - 1, Tone.DIM, label)
    words, mark, place = command.rpartition("  # ")
    if not mark or f"# {place}" in plain(rows[-1]):
        return rows
    comment = paragraph(f"# {place}", width - 1, Tone.DIM, (gap(width_of(label)),))
    return paragraph(words, width - 1, Tone.DIM, label) + comment


def _squeezed(parts: Parts, room: int, width: int) -> list[Line]:
    """The summary begins, and the next step is whole, before anything else gets a line."""
    shares = dict.fromkeys(parts, 0)
    order = (
        (SUMMARY, 2),
        (NEXT, room),
        (CAUTION, 1),
        (FIX, 1),
        (SUMMARY, room),
        (CAUSE, room),
        (CAUTION, room),
    )
    for label, most in (*order, (FIX, room)):
        if label in parts:
            shares[label] = min(len(parts[label]), most, shares[label] + room - sum(shares.values()))
    return [line for label, part in parts.items() for line in at_most(part, shares[label], width)]


def section(title: str, tone: Tone = Tone.ACCENT) -> Block:
    return Block([(), [say(title, tone)]])


def evidence_blocks(finding: Finding, width: int) -> list[Block]:
    blocks = []
    for index, item in enumerate(finding.evidence):
        repeated = index and finding.evidence[index - 1].source == item.source
        lines = [] if repeated else paragraph(item.source, width, Tone.DIM, (gap(1),))
        blocks.append(Block(lines + paragraph(item.text, width, label=(Span(" • ", Tone.DIM),))))
    return blocks + unchecked_blocks(finding.unchecked, width)


def unchecked_blocks(texts: Sequence[str], width: int) -> list[Block]:
    blocks = [Block(paragraph(text, width, label=(Span(" ? ", Tone.WARN),))) for text in texts]
    return [section("Not checked", Tone.WARN), *blocks] if blocks else []


def trace_blocks(trace: Sequence[TraceStep], now: datetime, width: int) -> list[Block]:
    steps = trace_lines(trace, now, width - 1)
    return (
        [section("Trace"), *(Block([[MARGIN, *line] for line in lines]) for lines in steps)] if steps else []
    )


def finding_blocks(
    finding: Finding, now: datetime, width: int, trace: Sequence[TraceStep] = ()
) -> list[Block]:
    lines = [line for part in _unfolded(finding, trace, width + 1, indent=2).values() for line in part]
    blocks = [Block([headline(finding, now, width), *lines])]
    if book := finding.runbook:
        steps = _command_blocks(book.commands, width)
        before, risk, check = (
            Block(paragraph(text, width, tone, (Span(f" {label:<7}", Tone.DIM),)))
            for label, text, tone in (
                ("First", book.precondition, Tone.TEXT),
                ("Risk", book.risk, Tone.WARN),
                ("Check", book.check, Tone.TEXT),
            )
        )
        blocks += (section("Runbook"), before, risk, *steps, check)
    blocks += (section("Evidence"), *evidence_blocks(finding, width), *trace_blocks(trace, now, width))
    if finding.commands:
        blocks += (section("Commands"), *_command_blocks(finding.commands, width))
    if finding.handover:
        text = clean(finding.handover, LONGEST_HANDOVER)
        quoted = [line for part in text.split("\n") for line in paragraph(part, width, label=(gap(1),))]
        blocks += (section("Request to send"), Block(quoted, text))
    return blocks


def _command_blocks(commands: Sequence[str], width: int) -> list[Block]:
    return [Block(paragraph(text, width, label=(Span(" $ ", Tone.DIM),)), clean(text)) for text in commands]


def _runbook_text(book: Runbook) -> list[str]:
    commands = (f"$ {command}" for command in book.commands)
    return [f"Runbook, first: {book.precondition}", f"Risk: {book.risk}", *commands, f"Check: {book.check}"]


def as_text(finding: Finding, trace: Sequence[TraceStep] = ()) -> str:
    lines = [
        f"{finding.pattern} ({finding.confidence}) on {finding.subject}",
        f"Since {finding.since:%Y-%m-%dT%H:%M:%SZ}",
        finding.summary,
        finding.advice and f"Next: {finding.advice}",
        finding.caution and f"Caution: {finding.caution}",
        *(_runbook_text(finding.runbook) if finding.runbook else ()),
        *(f"Trace, {step}" for step in trace_text(trace)),
        *(f"Evidence, {item.source}: {item.text}" for item in finding.evidence),
        *(f"Not checked: {text}" for text in finding.unchecked),
        *(f"$ {command}" for command in finding.commands),
    ]
    return "\n".join([*map(one_line, filter(None, lines)), clean(finding.handover, LONGEST_HANDOVER)]).strip()
