"""The plain text of `check` and `preflight`: the verdict, the findings, then what could not be seen."""

import os
import shlex
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence

import click

from app.output.json_format import sources_of, timestamp
from diagnosis.model.findings import Finding, State
from diagnosis.model.sources import Source, SourceState
from diagnosis.rollout.progress import Counts
from diagnosis.text.format import age, count
from diagnosis.text.sanitize import clean, one_line
from diagnosis.view import View

_COLOURS = {
    State.STALLED: "red",
    State.DEGRADED: "yellow",
    State.UNKNOWN: "magenta",
    State.UPGRADING: "cyan",
    State.STEADY: "green",
}
_MARGIN = " " * 4
_LABEL_WIDTH = 13


def show(lines: Iterable[str]) -> None:
    click.echo("\n".join(lines), color=False if os.environ.get("NO_COLOR") else None)


def warn(*messages: str) -> None:
    for message in messages:
        click.echo(f"stallwatch: {one_line(message)}", err=True)


def views_text(views: Sequence[View], *, fix_flags: str | None = None) -> Iterator[str]:
    """`fix_flags` go into each `stallwatch fix` command. None means that no fix can be made from here."""
    for view in views:
        if len(views) > 1 and view.diagnosis.state is State.STEADY and not _worth_telling(view):
            yield _verdict(view)
        else:
            yield from cluster_text(view, fix_flags)
            yield ""
    if len(views) > 1:
        states = [view.diagnosis.state for view in views]
        tally = ", ".join(f"{states.count(state)} {state}" for state in State if state in states)
        yield f"{count(len(views), 'cluster')}: {tally}."


def cluster_text(view: View, fix_flags: str | None = None) -> Iterator[str]:
    diagnosis = view.diagnosis
    yield _verdict(view)
    for sentence in _progress_text(view):
        yield from wrapped(sentence, "  ")
    for finding in diagnosis.findings:
        yield ""
        yield from _finding_text(view, finding, fix_flags)
    doubt = "" if diagnosis.conclusive else ", but some data is missing. A problem is still possible"
    yield "" if diagnosis.findings else f"  No finding{doubt}."
    for error in diagnosis.errors:
        yield from wrapped(f"A pattern failed and was skipped: {error}", "  ")
    sources = sources_of(view)
    if plain := [f"{source.name} {source.state}" for source in sources if not _remarkable(source)]:
        yield from wrapped(f"Sources: {', '.join(plain)}", "  ")
    for source in filter(_remarkable, sources):
        yield from wrapped(source_text(source), "  ", _MARGIN)


def source_text(source: Source) -> str:
    via = f" through {source.via}" if source.via else ""
    seen = f", last seen {timestamp(source.last_seen)}" if source.last_seen and not source.live else ""
    return f"Source {source.name} is {source.state}{via}{seen}{': ' if source.detail else '.'}{source.detail}"


def wrapped(text: str, first: str = "", rest: str | None = None) -> list[str]:
    """Wraps on a terminal only, so that grep finds a whole phrase in a pipe."""
    text = one_line(text)
    if not sys.stdout.isatty():
        return [first + text]
    return textwrap.wrap(
        text,
        max(40, min(shutil.get_terminal_size().columns, 140)),
        initial_indent=first,
        subsequent_indent=" " * len(first) if rest is None else rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _remarkable(source: Source) -> bool:
    return bool(source.via) or (source.state is not SourceState.LIVE and bool(source.detail))


def _worth_telling(view: View) -> bool:
    diagnosis = view.diagnosis
    failing = any(source.failing for source in view.snapshot.sources.values())
    return bool(diagnosis.findings or diagnosis.errors or failing or not diagnosis.conclusive)


def _verdict(view: View) -> str:
    state, progress = view.diagnosis.state, view.diagnosis.progress
    name = click.style(one_line(str(view.key)) or "(unnamed cluster)", bold=True)
    word = click.style(state.upper(), fg=_COLOURS[state], bold=True)
    versions = dict.fromkeys(filter(None, (progress.from_version, progress.to_version)))
    return f"{name}  {word}  {one_line(' -> '.join(versions))}".rstrip()


def _progress_text(view: View) -> Iterator[str]:
    progress = view.diagnosis.progress
    if progress.groups:
        yield f"Control plane {_counts(progress.control_plane)}. Workers {_counts(progress.workers)}."
    if progress.rolling and progress.waiting_for:
        yield f"Waiting for {progress.waiting_for}."
    if progress.rolling and progress.last_step:
        yield f"Last step {age(view.diagnosis.at - progress.last_step.at)} ago: {progress.last_step.what}."


def _counts(counts: Counts) -> str:
    return f"{counts.updated}/{counts.desired} updated, {counts.ready} ready"


def _finding_text(view: View, finding: Finding, fix_flags: str | None) -> Iterator[str]:
    title = click.style(one_line(finding.pattern), fg="red" if finding.blocking else "yellow", bold=True)
    weight = "blocking" if finding.blocking else "not blocking"
    lasted = view.diagnosis.at - finding.since
    duration = f", for {age(lasted)}" if lasted.total_seconds() >= 1 else ""
    yield f"  {title} ({finding.confidence}, {weight}{duration})  {one_line(finding.subject)}"
    yield from wrapped(finding.summary, _MARGIN)
    yield from _labelled("Evidence", [f"{item.source}: {item.text}" for item in finding.evidence])
    yield from _labelled("Not checked", finding.unchecked)
    yield from _labelled("Next step", [finding.advice])
    yield from _labelled("Caution", [finding.caution])
    yield from _labelled("Commands", finding.commands, wrap=False)
    runs = [f"stallwatch fix {shlex.quote(str(view.key))} {fix} {fix_flags}".strip() for fix in finding.fixes]
    yield from _labelled("Fixes", [", ".join(finding.fixes)] if fix_flags is None else runs, wrap=False)
    yield from _labelled("To send", clean(finding.handover).splitlines())


def _labelled(label: str, texts: Iterable[str], *, wrap: bool = True) -> Iterator[str]:
    """A command is never wrapped, so that it can be copied."""
    for number, text in enumerate(filter(None, texts)):
        first = _MARGIN + ("" if number else f"{label}:").ljust(_LABEL_WIDTH)
        yield from wrapped(text, first, " " * (len(first) + 2)) if wrap else [first + one_line(text)]
