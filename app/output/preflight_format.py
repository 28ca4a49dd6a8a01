"""The go or no-go of `preflight`: as text, as JSON, and as a Markdown sheet for a change ticket."""

from collections import Counter
from collections.abc import Iterator, Sequence

import click

from app.output.json_format import attributes, cluster_json, fleet_json, to_json
from app.output.text_format import finding_text, gaps_text, notes_of, sources_text, wrapped
from app.session.preflight import FleetAssessment
from app.session.session import Session
from diagnosis.preflight.go_no_go import Assessment, CheckOutcome, CheckResult, GoNoGo
from diagnosis.reports.finding_layout import as_markdown
from diagnosis.text.format import count
from diagnosis.text.markdown import bullets, code, fenced, prose
from diagnosis.text.sanitize import one_line
from diagnosis.text.times import spelled

_COLOURS = {
    GoNoGo.GO: "green",
    GoNoGo.NO_GO: "red",
    GoNoGo.UNKNOWN: "magenta",
    CheckOutcome.PASSED: "green",
    CheckOutcome.FAILED: "red",
    CheckOutcome.WARNING: "yellow",
    CheckOutcome.NOT_CHECKED: "magenta",
}
_MEANINGS = {
    GoNoGo.GO: "No risk found.",
    GoNoGo.UNKNOWN: "No risk found, but not everything could be checked.",
}


def preflight_json(sheet: FleetAssessment) -> Iterator[str]:
    document = fleet_json(sheet.fleet)
    document.update(clusters=[], verdict=sheet.verdict.value, target=sheet.to or None)
    for session, result in sheet.clusters:
        own = {
            "verdict": result.verdict.value,
            "target": result.target or None,
            "checks": [
                attributes(c, "id name result detail complete accepted commands") for c in result.checks
            ],
            "startCommand": result.start.full if result.start else None,
        }
        document["clusters"].append(cluster_json(result.view, session.context) | own)
        name = session.name_of(result.view.key)
        document["notes"] += (one_line(f"{name}: not checked: {text}") for text in result.unchecked)
    yield to_json(document)


def preflight_text(sheet: FleetAssessment) -> Iterator[str]:
    for session, result in sheet.clusters:
        name = click.style(one_line(_name(session, result)), bold=True)
        verdict = click.style(result.verdict.upper(), fg=_COLOURS[result.verdict], bold=True)
        yield f"{name}  {verdict}  {one_line(' -> '.join(filter(None, (result.current, result.target))))}".rstrip()
        for check in result.checks:
            word = _word(check.result)
            first, *rest = wrapped(f"{check.name}{_accepted(check)}: {check.detail}", f"  {word:<13}")
            yield from (first.replace(word, click.style(word, fg=_COLOURS[check.result]), 1), *rest)
            yield from (f"{'':15}$ {command.full}" for command in check.commands)
        if result.start:
            yield from ("", *wrapped(result.start_advice, "  "), f"  $ {result.start.full}")
        for finding in result.view.diagnosis.findings:
            yield from ("", *finding_text(session, result.view, finding))
        yield from ("", *sources_text(session, result.view), "")
    for sentence in _conclusions(sheet):
        yield from wrapped(sentence)
    yield from gaps_text(sheet.fleet)


def preflight_markdown(sheet: FleetAssessment) -> Iterator[str]:
    yield "\n\n".join(filter(None, _sheet(sheet)))


def _sheet(sheet: FleetAssessment) -> Iterator[str]:
    fleet = sheet.fleet
    sessions = [found.session for found in fleet.results]
    where = "Context" if sessions[0].context else "Saved input"
    yield f"# Upgrade preflight: {sheet.verdict.upper()}"
    yield bullets(
        [
            f"Date: {spelled(sessions[0].now())}",
            f"{where}: {', '.join(code(session.context or session.feed.label) for session in sessions)}",
            f"Target: {code(sheet.to) or 'the next minor version of each cluster'}",
        ]
    )
    yield from _conclusions(sheet)
    yield bullets(prose(note) for found in fleet.results for note in notes_of(found))
    yield _table(
        ("Cluster", "From", "To", "Verdict", "Checks"),
        [
            (
                code(_name(session, result)),
                code(result.current),
                code(result.target),
                f"**{result.verdict.upper()}**",
                _tally(result),
            )
            for session, result in sheet.clusters
        ],
    )
    for session, result in sheet.clusters:
        yield f"## {code(_name(session, result))}: {result.verdict.upper()}"
        rows = [
            (check.name, _word(check.result) + _accepted(check), prose(check.detail))
            for check in result.checks
        ]
        yield _table(("Check", "Result", "Detail"), rows)
        if looks := [command.full for check in result.checks for command in check.commands]:
            yield from ("To check what stallwatch cannot see:", fenced(looks))
        if result.start:
            yield from (result.start_advice, fenced([result.start.full]))
        for finding in result.view.diagnosis.findings:
            yield f"### {code(finding.pattern)} on {code(finding.subject)} ({finding.confidence})"
            yield from as_markdown(finding, result.view.diagnosis.at)


def _table(heading: tuple[str, ...], rows: Sequence[Sequence[str]]) -> str:
    # Renderers differ on how a bar is escaped in a cell, so none is left in one.
    cells = [[cell.replace("|", "\N{BROKEN BAR}") or "-" for cell in row] for row in rows]
    return (
        "\n".join(f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *cells))
        if rows
        else ""
    )


def _conclusions(sheet: FleetAssessment) -> Iterator[str]:
    results = [result for _, result in sheet.clusters]
    if not results:
        return
    yield _verdict(sheet, results)
    if not sheet.to:
        yield "No --to was given, so this checks the step to the next minor version."
    checks = [check for result in results for check in result.checks]
    if accepted := dict.fromkeys(check.id for check in checks if check.accepted):
        yield f"Accepted as not checked: {', '.join(accepted)}."
    unproven = [result for result in results if not result.state_is_proven]
    if unproven and sheet.verdict is GoNoGo.UNKNOWN:
        yield f"The state of {count(len(unproven), 'cluster')} is not proven. --allow-unchecked cannot accept that."
    elif sheet.verdict is GoNoGo.UNKNOWN and (left := dict.fromkeys(c.id for c in checks if c.withholds_go)):
        yield f"Check these another way, then accept each with --allow-unchecked NAME: {', '.join(left)}."


def _verdict(sheet: FleetAssessment, results: Sequence[Assessment]) -> str:
    risks = sum(finding.blocking for result in results for finding in result.view.diagnosis.findings)
    meaning = _MEANINGS.get(sheet.verdict, f"{count(risks, 'risk')} to an upgrade started now.")
    sentences = [f"{sheet.verdict.upper()}.", meaning]
    if len(results) > 1:
        verdicts = ", ".join(f"{n} {word}" for word, n in Counter(each.verdict for each in results).items())
        sentences.append(f"{count(len(results), 'cluster')}: {verdicts}.")
    return " ".join((*sentences, f"Checks: {_tally(*results)}."))


def _accepted(check: CheckResult) -> str:
    return " (accepted)" if check.accepted else ""


def _tally(*results: Assessment) -> str:
    numbers = {outcome: sum(result.count(outcome) for result in results) for outcome in CheckOutcome}
    return ", ".join(
        count(number, "warning") if outcome is CheckOutcome.WARNING else f"{number} {_word(outcome)}"
        for outcome, number in numbers.items()
        if number
    )


def _word(outcome: CheckOutcome) -> str:
    return outcome.replace("-", " ")


def _name(session: Session, result: Assessment) -> str:
    return session.name_of(result.view.key) or "(unnamed cluster)"
