"""One finding in full: on screen with its runbook, evidence and trace, and as text to copy."""

from collections.abc import Sequence
from datetime import datetime
from itertools import chain

from diagnosis.model.commands import Command
from diagnosis.model.findings import Confidence, Finding
from diagnosis.model.trace import TraceStep
from diagnosis.reports.finding_layout import Item, Note, Section, item_text, sections
from diagnosis.text.sanitize import one_line
from diagnosis.view import View
from widgets.base.document import Contents, Part
from widgets.base.lines import Line, Span, Tone, gap, paragraph, say, shorten, width_of
from widgets.base.marks import DOT, finding_mark, since
from widgets.base.pane import MARGIN
from widgets.panes.trace import trace_lines

# The sections that stand under the headline, with their labels. The others get a title.
_LABELS = {
    Section.SUMMARY: Span(""),
    Section.CAUSE: Span("Cause   ", Tone.WARN),
    Section.NEXT: Span("Next    ", Tone.GOOD),
    Section.CAUTION: Span("Caution ", Tone.WARN),
    Section.FIXES: Span("Fix     ", Tone.ACCENT),
}
Unfolded = dict[Section, list[Line]]


def headline(finding: Finding, now: datetime, width: int) -> Line:
    mark = finding_mark(finding)
    sure = finding.confidence is Confidence.CONFIRMED
    confidence = Span(finding.confidence, Tone.TEXT if sure else Tone.WARN)
    line = [mark, MARGIN, say(finding.pattern, mark.tone), gap(2)]
    line += (confidence, DOT, Span(since(finding.since, now)), DOT)
    subject, room = one_line(finding.subject), width - width_of(line)
    if len(subject) > room and subject.count("/") == 2:
        kind, _, name = subject.split("/")
        subject = f"{kind}/{name}"
    # A static pod's name ends with that of its node.
    nodes = [name for name in finding.machines if subject.endswith(f"-{name}")]
    return [*line, Span(shorten(subject, room, nodes), Tone.DIM)]


def trace_of(view: View, finding: Finding | None) -> Sequence[TraceStep]:
    """The trace is the first finding's, and would mislead under another."""
    return view.diagnosis.trace if finding is None or finding in view.diagnosis.findings[:1] else ()


def unfolded(
    finding: Finding, trace: Sequence[TraceStep], width: int, indent: int = 4, runbook_hint: str = ""
) -> Unfolded:
    layout = sections(finding, trace)
    if runbook_hint and finding.runbook:
        layout.setdefault(Section.FIXES, []).append(runbook_hint)
    return {
        part: paragraph("; ".join(map(str, layout[part])), width - 1, Tone.TEXT, (gap(indent), label))
        for part, label in _LABELS.items()
        if part in layout
    }


def section(title: str) -> list[Line]:
    return [(), [say(title, Tone.WARN if title == Section.UNCHECKED else Tone.ACCENT)]]


def finding_contents(
    finding: Finding, now: datetime, width: int, trace: Sequence[TraceStep] = (), with_evidence: bool = True
) -> Contents:
    yield headline(finding, now, width)
    yield from chain(*unfolded(finding, trace, width + 1, indent=2).values())
    for part, items in sections(finding, trace).items():
        if part is Section.TRACE:
            yield from (*section(part), *([MARGIN, *line] for line in trace_lines(trace, now, width - 1)))
        elif part not in _LABELS and (with_evidence or part is not Section.EVIDENCE):
            yield from section_contents(part, items, now, width)


def section_contents(part: Section, items: Sequence[Item], now: datetime, width: int) -> Contents:
    """A command or a text to send can be copied alone."""
    yield from section(part) if items else ()
    bullet = Span(" ? ", Tone.WARN) if part is Section.UNCHECKED else Span(" • ", Tone.DIM)
    for item in items:
        text = item_text(item, now)
        if isinstance(item, Note):
            label = Span(f" {item.label:<8}", Tone.DIM)
            yield from paragraph(item.text, width, Tone.WARN if item.warns else Tone.TEXT, (label,))
        elif isinstance(item, Command):
            yield command_part(item, width)
        elif part is Section.HANDOVER:
            yield Part(
                [row for line in text.split("\n") for row in paragraph(line, width, label=[MARGIN])], text
            )
        else:
            yield from paragraph(text, width, label=(bullet,))


def command_part(command: Command, width: int) -> Part:
    return Part(paragraph(command.short, width, label=(Span(" $ ", Tone.DIM),)), command.full)


def as_text(finding: Finding, now: datetime, trace: Sequence[TraceStep] = ()) -> str:
    lines = [
        one_line(f"{finding.pattern} ({finding.confidence}) on {finding.subject}"),
        f"Since {finding.since:%Y-%m-%dT%H:%M:%SZ}",
    ]
    for part, items in sections(finding, trace).items():
        for item in items:
            label = "$ " if isinstance(item, Command) else part and f"{part}: "
            text = item_text(item, now)
            lines.append(label + (text if part is Section.HANDOVER else one_line(text)))
    return "\n".join(lines)
