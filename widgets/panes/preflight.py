"""The go or no-go of a preflight: its checks, its risks, and the command that starts the upgrade."""

from collections.abc import Sequence

from diagnosis.preflight.go_no_go import Assessment, CheckOutcome, CheckResult, GoNoGo
from diagnosis.reports.finding_layout import Section
from diagnosis.text.sanitize import one_line
from widgets.base.document import Contents
from widgets.base.lines import Line, Span, Tone, gap, paragraph, say
from widgets.panes.finding_text import as_text, command_part, finding_contents, section_contents
from widgets.panes.phase import Phase
from widgets.panes.status import banner

# The worst first, in both.
VERDICTS = {
    GoNoGo.NO_GO: (Phase.STALLED, "✗ NO-GO"),
    GoNoGo.UNKNOWN: (Phase.UNKNOWN, "? UNKNOWN"),
    GoNoGo.GO: (Phase.STEADY, "✓ GO"),
}
OUTCOMES = {
    CheckOutcome.FAILED: (Span("✗", Tone.BAD), "failed"),
    CheckOutcome.WARNING: (Span("▲", Tone.WARN), "warning"),
    CheckOutcome.NOT_CHECKED: (Span("?", Tone.WARN), "not checked"),
    CheckOutcome.PASSED: (Span("✓", Tone.GOOD), "passed"),
}


def verdict_span(verdict: GoNoGo) -> Span:
    phase, words = VERDICTS[verdict]
    return Span(words, phase.value.tone)


def verdict_line(verdict: GoNoGo, results: Sequence[Assessment], width: int) -> Line:
    if len(results) == 1:
        counts = [(results[0].count(outcome), word) for outcome, (_, word) in OUTCOMES.items()]
    else:
        counts = [(sum(result.verdict is each for result in results), each.value) for each in GoNoGo]
    tally = ", ".join(f"{number} {word}" for number, word in counts if number)
    when = Span(f"  as of {results[0].view.diagnosis.at:%H:%M:%S}Z", Tone.DIM)
    return banner(VERDICTS[verdict][0], [verdict_span(verdict), Span(f"  {tally}"), when], width)


def worst_first(result: Assessment) -> list[CheckResult]:
    return sorted(result.checks, key=lambda check: list(OUTCOMES).index(check.result))


def obstacles(result: Assessment) -> str:
    """The checks that stand against a go."""
    against = (c for c in worst_first(result) if c.result is CheckOutcome.FAILED or c.withholds_go)
    return ", ".join(check.name for check in against)


def sheet_contents(result: Assessment, width: int) -> Contents:
    diagnosis = result.view.diagnosis
    if result.start:
        yield from paragraph(result.start_advice, width, label=(gap(1),))
        yield from (command_part(result.start, width), ())
    for check in worst_first(result):
        mark, word = OUTCOMES[check.result]
        word += " (accepted)" if check.accepted else ""
        yield [gap(1), mark, say(f" {check.name}", Tone.STRONG), Span(f"  {word}", mark.tone)]
        passed = check.result is CheckOutcome.PASSED
        yield from paragraph(check.detail, width, Tone.DIM if passed else Tone.TEXT, (gap(3),))
        yield from (command_part(command, width) for command in check.commands)
    for risk in diagnosis.findings:
        yield [Span("─" * width, Tone.RULE)]
        yield from finding_contents(risk, diagnosis.at, width)
    yield from section_contents(Section.UNCHECKED, diagnosis.errors, diagnosis.at, width)


def sheet_text(result: Assessment) -> str:
    checks = (one_line(f"{check.result}: {check.name}. {check.detail}") for check in result.checks)
    sheet = "\n".join([f"Verdict: {result.verdict}, {result.current} to {result.target}", *checks])
    diagnosis = result.view.diagnosis
    return "\n\n".join([sheet, *(as_text(finding, diagnosis.at) for finding in diagnosis.findings)])
