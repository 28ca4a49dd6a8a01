"""Findings: a short list with the selected one unfolded, and one finding in full."""

from collections.abc import Sequence
from datetime import datetime

from diagnosis.model.findings import Confidence, Finding
from diagnosis.model.sources import MANAGEMENT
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

NEXT = Span("Next    ", Tone.GOOD)
CAUTION = Span("Caution ", Tone.WARN)
FIX = Span("Fix     ", Tone.ACCENT)
RUN = Span("$       ", Tone.DIM)
LONGEST_HANDOVER = 20_000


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
    if not view.diagnosis.conclusive or view.snapshot.source(MANAGEMENT).failing:
        return "None so far, but some data could not be read."
    if view.diagnosis.errors:
        return "None, but a pattern failed."
    return "None."


class FindingsPane(Pane):
    least = 4

    def __init__(self, title: str = "Findings") -> None:
        super().__init__(title)
        self.findings: Sequence[Finding] = ()
        self._now: datetime | None = None
        self._picked: tuple[str, str] | None = None
        self._drawn: list[Finding] = []

    @property
    def selected(self) -> Finding | None:
        picked = (finding for finding in self.findings if finding.identity == self._picked)
        return next(picked, self.findings[0] if self.findings else None)

    def fill(self, findings: Sequence[Finding], now: datetime) -> None:
        self.findings, self._now = findings, now

    def note(self) -> Line:
        selected = self.selected
        if selected is None or len(self.findings) == 1:
            return ()
        return [Span(f"{self.findings.index(selected) + 1} of {len(self.findings)}", Tone.DIM)]

    def wanted(self, width: int) -> int:
        if self.selected is None:
            return len(self._explain_empty(width))
        return len(self.findings) + sum(map(len, _unfolded(self.selected, width)))

    def wanted_with_commands(self, width: int) -> int:
        commands = self.selected.commands[:3] if self.selected else ()
        return self.wanted(width) + sum(len(_command(command, width)) for command in commands) + 1

    def draw(self, width: int, height: int, focused: bool) -> list[Line]:
        selected, self._drawn = self.selected, []
        if selected is None or self._now is None:
            return self._explain_empty(width)
        shown = min(len(self.findings), max(1, height - 3))
        top = scrolled(0, self.findings.index(selected), len(self.findings), shown)
        lines: list[Line] = []
        for finding in self.findings[top : top + shown]:
            line = [MARGIN, *headline(finding, self._now, width - 3)]
            chosen = finding is selected
            lines.append(
                on(Ground.CURSOR, fit([POINTER, *line], width)) if chosen and focused else [MARGIN, *line]
            )
            if chosen:
                lines += _details(finding, height - shown, width)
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
        return as_text(self.selected) if self.selected else ""


def _unfolded(finding: Finding, width: int, indent: int = 4) -> list[list[Line]]:
    parts = [paragraph(finding.summary, width - 1, Tone.TEXT, (gap(indent),))]
    for label, text in ((NEXT, finding.advice), (CAUTION, finding.caution), (FIX, ", ".join(finding.fixes))):
        if text:
            parts.append(paragraph(text, width - 1, Tone.TEXT, (gap(indent), label)))
    return parts


def _details(finding: Finding, room: int, width: int) -> list[Line]:
    lines = _squeezed(_unfolded(finding, width), room, width)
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


def _squeezed(parts: list[list[Line]], room: int, width: int) -> list[Line]:
    """Each part gets a line. Then the summary grows, and then the caution before the advice."""
    shares = [min(len(parts[0]), 2, room)] + [0] * (len(parts) - 1)
    for index in range(1, len(parts)):
        shares[index] = int(sum(shares) < room)
    for most in (3, room):
        for index in (0, *range(len(parts) - 1, 0, -1)):
            shares[index] = min(len(parts[index]), most, shares[index] + room - sum(shares))
    return [line for part, share in zip(parts, shares, strict=True) for line in at_most(part, share, width)]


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


def finding_blocks(finding: Finding, now: datetime, width: int) -> list[Block]:
    lines = [line for part in _unfolded(finding, width + 1, indent=2) for line in part]
    blocks = [Block([headline(finding, now, width), *lines]), section("Evidence")]
    blocks += evidence_blocks(finding, width)
    if finding.commands:
        blocks.append(section("Commands"))
        prompt = (Span(" $ ", Tone.DIM),)
        blocks += [Block(paragraph(text, width, label=prompt), clean(text)) for text in finding.commands]
    if finding.handover:
        text = clean(finding.handover, LONGEST_HANDOVER)
        quoted = [line for part in text.split("\n") for line in paragraph(part, width, label=(gap(1),))]
        blocks += (section("Request to send"), Block(quoted, text))
    return blocks


def as_text(finding: Finding) -> str:
    lines = [
        f"{finding.pattern} ({finding.confidence}) on {finding.subject}",
        f"Since {finding.since:%Y-%m-%dT%H:%M:%SZ}",
        finding.summary,
        finding.advice and f"Next: {finding.advice}",
        finding.caution and f"Caution: {finding.caution}",
        *(f"Evidence, {item.source}: {item.text}" for item in finding.evidence),
        *(f"Not checked: {text}" for text in finding.unchecked),
        *(f"$ {command}" for command in finding.commands),
    ]
    return "\n".join([*map(one_line, filter(None, lines)), clean(finding.handover, LONGEST_HANDOVER)]).strip()
