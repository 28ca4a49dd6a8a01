"""`stallwatch check`: one diagnosis, of a live fleet or of saved input."""

import shlex
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

import click

from app.config.settings import Settings
from app.output.json_format import exit_status, to_json
from app.output.text_format import show, source_text, views_text, wrapped
from app.session.one_shot import OneShotResult, look
from app.session.session import Mode
from diagnosis.text.sanitize import one_line


def run(
    settings: Settings,
    cluster: str | None = None,
    *,
    output: str = "text",
    paths: Sequence[Path] = (),
    at: datetime | None = None,
    timeout: timedelta | None = None,
) -> int:
    return tell(look(settings, [cluster] if cluster else [], paths, at, timeout), output)


def tell(found: OneShotResult, output: str) -> int:
    """Prints the result, and gives its exit status. Warnings go to standard error in either format."""
    for warning in found.warnings:
        click.echo(f"stallwatch: {one_line(warning)}", err=True)
    if output == "json":
        notes = filter(None, (found.basis, *found.warnings))
        click.echo(to_json(found.views, found.session.now(), found.shared_sources, notes))
    else:
        show(_text(found))
    return exit_status(found.views, found.answered)


def _text(found: OneShotResult) -> Iterator[str]:
    session = found.session
    fix_flags = shlex.join(session.settings.access.flags()) if session.mode is Mode.LIVE else None
    yield from views_text(found.views, fix_flags=fix_flags)
    if not found.views:
        label = session.feed.label
        yield from wrapped(
            f"No cluster found in {label}. Check --context, -n and -l."
            if found.answered
            else f"Cannot diagnose: the management API of {label} did not respond."
        )
        for source in found.shared_sources:
            yield from wrapped(source_text(source), "  ") if source.detail or not source.live else ()
    if found.basis:
        yield from wrapped(found.basis)
