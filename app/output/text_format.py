"""The plain text of `check` and `preflight`: the verdict, the findings, then what could not be seen."""

import os
import re
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import click

from app.output.json_format import sources_of
from app.session.one_shot import ContextPart, FleetResult
from app.session.session import Mode, Session
from diagnosis.model.commands import Command, RunsOn, Shell
from diagnosis.model.findings import Finding, State
from diagnosis.model.sources import Source, SourceState
from diagnosis.reports.finding_layout import Section, item_text, sections
from diagnosis.rollout.status import RolloutState
from diagnosis.text.format import age, count
from diagnosis.text.sanitize import one_line
from diagnosis.text.times import spelled
from diagnosis.view import View

_COLOURS = {
    State.STALLED: "red",
    State.DEGRADED: "yellow",
    State.UNKNOWN: "magenta",
    State.UPGRADING: "cyan",
    State.STEADY: "green",
}
_COMMAND = re.compile(r"`stallwatch (?!demo)([^`]+)`")
_MARGIN = " " * 4
_LABEL_WIDTH = 13


def show(lines: Iterable[str]) -> None:
    click.echo("\n".join(lines), color=False if os.environ.get("NO_COLOR") else None)


def warn(*messages: str) -> None:
    for message in messages:
        click.echo(f"stallwatch: {one_line(message)}", err=True)


def fleet_text(fleet: FleetResult) -> Iterator[str]:
    clusters = fleet.clusters
    for session, view in clusters:
        if len(clusters) > 1 and view.diagnosis.state is State.STEADY and not _worth_telling(view):
            yield verdict_text(session, view)
        else:
            yield from cluster_text(session, view)
            yield ""
    if len(clusters) > 1:
        words = Counter(_state_word(view) for _, view in clusters)
        yield f"{count(len(clusters), 'cluster')}: {', '.join(f'{n} {word}' for word, n in words.items())}."
    yield from gaps_text(fleet)


def gaps_text(fleet: FleetResult) -> Iterator[str]:
    """The contexts that gave no cluster, and what saved input rests on."""
    for found in fleet.results:
        if found.absence:
            yield from wrapped(found.absence)
            for source in found.shared_sources:
                if source.detail or not source.live:
                    yield from wrapped(with_flags(found.session, source_text(source)), "  ")
    for found in fleet.results:
        if found.basis:
            yield from wrapped(found.basis)


def notes_of(found: ContextPart) -> list[str]:
    """For a document. A context that does not answer may have no row, and must not be missed."""
    lead = f"Context {found.session.feed.label}: " if found.session.one_of_several else ""
    return found.notes + [lead + source_text(source) for source in found.shared_sources if source.failing]


def cluster_text(session: Session, view: View) -> Iterator[str]:
    diagnosis = view.diagnosis
    yield verdict_text(session, view)
    for sentence in (*diagnosis.progress.sentences(diagnosis.at), *_status_text(view)):
        yield from wrapped(with_flags(session, sentence), "  ")
    yield from _trace_text(view)
    for finding in diagnosis.findings:
        yield ""
        yield from finding_text(session, view, finding)
    doubt = (
        "" if diagnosis.conclusive else ", but the cluster is not proven healthy. A problem is still possible"
    )
    yield "" if diagnosis.findings else f"  No finding{doubt}."
    yield from sources_text(session, view)


def sources_text(session: Session, view: View) -> Iterator[str]:
    for error in view.diagnosis.errors:
        yield from wrapped(f"A pattern failed and was skipped: {error}", "  ")
    sources = sources_of(view)
    if plain := [f"{source.name} {source.state}" for source in sources if not _remarkable(source)]:
        yield from wrapped(f"Sources: {', '.join(plain)}", "  ")
    for source in filter(_remarkable, sources):
        yield from wrapped(with_flags(session, source_text(source)), "  ", _MARGIN)


def done_text(start: str, view: View) -> str:
    version, reason = view.diagnosis.progress.to_version, view.diagnosis.status.reason
    return f"{start} done" + (f" at {version}" if version else "") + (f", but {reason}" if reason else "")


def source_text(source: Source) -> str:
    via = f" through {source.via}" if source.via else ""
    seen = f", last seen {spelled(source.last_seen)}" if source.last_seen and not source.live else ""
    return f"Source {source.name} is {source.state}{via}{seen}{': ' if source.detail else '.'}{source.detail}"


def wrapped(text: str, first: str = "", rest: str | None = None) -> list[str]:
    """Wraps on a terminal only, so that grep finds a whole phrase in a pipe."""
    text = one_line(text)
    if not sys.stdout.isatty():
        return [first + text]
    # A command in backticks stays on one line, so that it can be copied.
    lines = textwrap.wrap(
        _COMMAND.sub(lambda found: found[0].replace(" ", "\0"), text),
        max(40, min(shutil.get_terminal_size().columns, 140)),
        initial_indent=first,
        subsequent_indent=" " * len(first) if rest is None else rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace("\0", " ") for line in lines]


def with_flags(session: Session, text: str) -> str:
    """Our own advice names commands, such as `stallwatch doctor`, without knowing how we were started."""
    if session.mode is not Mode.LIVE:
        return text
    return _COMMAND.sub(lambda found: f"`{session.command(*found[1].split())}`", text)


def _remarkable(source: Source) -> bool:
    return bool(source.via) or (source.state is not SourceState.LIVE and bool(source.detail))


def _worth_telling(view: View) -> bool:
    diagnosis = view.diagnosis
    failing = any(source.failing for source in view.snapshot.sources.values())
    return bool(diagnosis.findings or diagnosis.errors or failing or diagnosis.status.reason)


def _state_word(view: View) -> str:
    held = view.diagnosis.status.verdict is RolloutState.HELD and not view.diagnosis.findings
    return "held" if held else view.diagnosis.state.value


def verdict_text(session: Session, view: View) -> str:
    state, progress = view.diagnosis.state, view.diagnosis.progress
    name = click.style(one_line(session.name_of(view.key)) or "(unnamed cluster)", bold=True)
    word = click.style(_state_word(view).upper(), fg=_COLOURS[state], bold=True)
    versions = dict.fromkeys(filter(None, (progress.from_version, progress.to_version)))
    return f"{name}  {word}  {one_line(' -> '.join(versions))}".rstrip()


def _status_text(view: View) -> Iterator[str]:
    status = view.diagnosis.status
    label = {RolloutState.DONE: "Note", RolloutState.HELD: "Held"}.get(status.verdict, "Not done")
    # What a rollout waits for has just been said.
    if not view.diagnosis.progress.rolling:
        yield from (f"{label}: {text.rstrip('.')}." for text in status.reasons if text not in status.missing)
    if status.verdict is not RolloutState.HELD:
        yield from (f"Held: {hold.pool} is {hold.why}." for hold in status.held)
    yield from (f"Missing: {text.rstrip('.')}." for text in status.missing)


def _trace_text(view: View) -> Iterator[str]:
    if view.diagnosis.trace:
        yield "  Trace:"
    for depth, step in enumerate(view.diagnosis.trace):
        waits = step.waits and f" {step.waits}"
        since = f" ({age(view.diagnosis.at - step.since)})" if step.since else ""
        message = f": {step.message}" if step.message else ""
        yield from wrapped(
            f"{step.object.ref}{waits}{since}{message}", f"{_MARGIN}-> " if depth else _MARGIN, " " * 9
        )


def finding_text(session: Session, view: View, finding: Finding) -> Iterator[str]:
    title = click.style(one_line(finding.pattern), fg="red" if finding.blocking else "yellow", bold=True)
    weight = "blocking" if finding.blocking else "not blocking"
    now = view.diagnosis.at
    lasted = now - finding.since
    duration = f", for {age(lasted)}" if lasted.total_seconds() >= 1 else ""
    yield f"  {title} ({finding.confidence}, {weight}{duration})  {one_line(finding.subject)}"
    for section, items in sections(finding).items():
        if section is Section.SUMMARY:
            yield from wrapped(finding.summary, _MARGIN)
        elif section is Section.NEXT:
            yield from _labelled(section, [with_flags(session, finding.advice)])
        elif section is Section.FIXES and session.mode is Mode.LIVE:
            yield from _labelled(
                section, [_fix_command(session, view, finding, fix) for fix in finding.fixes]
            )
        elif section is Section.HANDOVER:
            yield from _labelled(section, item_text(items[0], now).splitlines())
        else:
            yield from _labelled(
                section, [each if isinstance(each, Command) else item_text(each, now) for each in items]
            )


def _fix_command(session: Session, view: View, finding: Finding, fix: str) -> Command:
    from diagnosis.fixes.choosing import object_of

    place = (str(view.key), fix, "--object", object_of(view.snapshot, finding))
    preview = [] if session.can_write else ["--dry-run", "--read-only"]
    return Command(RunsOn.LOCAL, (Shell(session.command("fix", *place, *preview)),))


def _labelled(section: Section, items: Iterable[str | Command]) -> Iterator[str]:
    """A command is never wrapped, so that it can be copied."""
    for number, item in enumerate(filter(None, items)):
        first = _MARGIN + ("" if number else f"{section}:").ljust(_LABEL_WIDTH)
        if isinstance(item, Command):
            yield first + item.full
        else:
            yield from wrapped(item, first, " " * (len(first) + 2))


def labelled_facts(facts: Mapping[str, str], width: int) -> Iterator[str]:
    """An empty fact is left out."""
    for label, value in facts.items():
        if value:
            yield from wrapped(value, f"  {label + ':':{width}}")
