"""`stallwatch check`: one diagnosis, of a live fleet or of saved input."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

import click

from app.config.settings import Settings
from app.output.json_format import exit_status, to_json
from app.output.text_format import show, source_text, views_text, warn, wrapped
from app.session.one_shot import OneShotResult, look
from app.session.session import Mode


def run(
    settings: Settings,
    cluster: str | None = None,
    *,
    output: str = "text",
    paths: Sequence[Path] = (),
    at: datetime | None = None,
    timeout: timedelta | None = None,
) -> int:
    found = look(settings, [cluster] if cluster else [], paths, at, timeout)
    return tell(found, output, text(found))


def tell(found: OneShotResult, output: str, lines: Iterable[str], notes: Iterable[str] = ()) -> int:
    """Prints the result, and gives its exit status. Warnings go to standard error in either format."""
    warn(*found.warnings)
    if output == "json":
        notes = filter(None, (found.basis, *found.warnings, *notes))
        click.echo(to_json(found.views, found.session.now(), found.shared_sources, notes))
    else:
        show([*lines, *(wrapped(found.basis) if found.basis else ())])
    return exit_status(found.views, found.answered)


def text(found: OneShotResult) -> Iterator[str]:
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
