"""The sections of a finding, in the order that every screen, text and report gives them."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import StrEnum
from itertools import groupby

from msgspec import Struct

from diagnosis.model.commands import Command
from diagnosis.model.findings import Confidence, Evidence, Finding, Runbook
from diagnosis.model.logs import without_prefix
from diagnosis.model.trace import TraceStep
from diagnosis.text.format import age, brief
from diagnosis.text.markdown import bullets, fenced, prose
from diagnosis.text.sanitize import clean

LONGEST_HANDOVER = 20_000
# A summary that has this much of a message has quoted it.
QUOTED_ENOUGH = 40


class Section(StrEnum):
    """The value is its title."""

    SUMMARY = ""
    CAUSE = "Cause"
    NEXT = "Next step"
    CAUTION = "Caution"
    FIXES = "Fixes"
    UNAVAILABLE = "Unavailable"
    RUNBOOK = "Runbook"
    EVIDENCE = "Evidence"
    UNCHECKED = "Not checked"
    TRACE = "Trace"
    COMMANDS = "Commands"
    HANDOVER = "To send"


class Note(Struct, frozen=True):
    """A sentence among the commands of a runbook."""

    label: str
    text: str
    warns: bool = False


Item = str | Note | Command | Evidence | TraceStep


def sections(finding: Finding, trace: Sequence[TraceStep] = ()) -> dict[Section, list[Item]]:
    """Only those that have an item."""
    layout: dict[Section, Sequence[Item]] = {
        Section.SUMMARY: [finding.summary],
        Section.CAUSE: [_unquoted_cause(finding, trace)],
        Section.NEXT: [finding.advice],
        Section.CAUTION: [finding.caution],
        Section.FIXES: [", ".join(finding.fixes)],
        Section.UNAVAILABLE: [f"{each.fix}: {each.why}" for each in finding.unavailable_fixes],
        Section.RUNBOOK: _steps(finding.runbook) if finding.runbook else [],
        Section.EVIDENCE: finding.evidence,
        Section.UNCHECKED: finding.unchecked,
        Section.TRACE: trace,
        Section.COMMANDS: finding.commands,
        Section.HANDOVER: [clean(finding.handover, LONGEST_HANDOVER)],
    }
    return {section: list(items) for section, items in layout.items() if any(items)}


def _steps(runbook: Runbook) -> list[Item]:
    before = [Note("Only if", runbook.precondition), Note("Risk", runbook.risk, warns=True)]
    if isinstance(runbook.check, Command):
        return [*before, *runbook.commands, Note("Check", "Run this afterwards."), runbook.check]
    return [*before, *runbook.commands, Note("Check", runbook.check)]


def _unquoted_cause(finding: Finding, trace: Sequence[TraceStep]) -> str:
    """The deepest object's own words, where the finding does not rest on something nearer to the cause."""
    if not trace or finding.confidence is Confidence.CONFIRMED:
        return ""
    deepest = trace[-1]
    if not deepest.message or is_quoted(deepest.message, finding):
        return ""
    return f"{deepest.object.ref}: {brief(deepest.message)}"


def is_quoted(message: str, finding: Finding) -> bool:
    """A summary may leave out the beginning or the end of a long message."""
    words = brief(message).rstrip(".")
    return words[:QUOTED_ENOUGH] in finding.summary or words[-QUOTED_ENOUGH:] in finding.summary


def message_in(item: Evidence) -> str:
    """cloud-init puts its own time before that of the script."""
    return without_prefix(item.line.message) if item.line else item.text


def count_and_age(item: Evidence, now: datetime) -> str:
    """As in "(x40, 12m ago)" of what was said, and "(for 12m)" of what still holds."""
    parts = [f"x{item.count:,}"] if item.count > 1 else []
    if item.last:
        parts.append(f"{age(now - item.last)} ago")
    elif item.first:
        parts.append(f"for {age(now - item.first)}")
    return f"({', '.join(parts)})" if parts else ""


def item_text(item: Item, now: datetime) -> str:
    match item:
        case Note():
            return f"{item.label}: {item.text}"
        case Command():
            return item.full
        case Evidence():
            return f"{item.source} {count_and_age(item, now)}".rstrip() + f": {message_in(item)}"
        case TraceStep():
            return ": ".join(filter(None, (item.object.ref, item.waits, item.message)))
    return item


def as_markdown(finding: Finding, now: datetime) -> Iterator[str]:
    for section, items in sections(finding).items():
        texts = [item_text(item, now) for item in items]
        if section is Section.SUMMARY:
            yield prose(texts[0])
        elif section in (
            Section.NEXT,
            Section.CAUTION,
            Section.FIXES,
            Section.UNAVAILABLE,
            Section.UNCHECKED,
        ):
            yield bullets(f"{section}: {prose(text)}" for text in texts)
        elif section is Section.RUNBOOK:
            yield f"{section}:"
            yield from _runbook_markdown(items, now)
        else:
            yield from (f"{section}:", fenced(line for text in texts for line in text.splitlines()))


def _runbook_markdown(steps: list[Item], now: datetime) -> Iterator[str]:
    """The notes stay out of the code blocks, which are pasted whole."""
    for kind, run in groupby(steps, type):
        texts = [item_text(step, now) for step in run]
        yield fenced(texts) if kind is Command else bullets(map(prose, texts))
