"""`stallwatch report`: Markdown for a support case, from a live cluster or from saved input."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

import click

from app.config.settings import Settings
from app.output.json_format import COULD_NOT_TELL
from app.output.report import refuse_existing, report_of, write_new
from app.output.text_format import source_text
from app.session.one_shot import look
from diagnosis.text.sanitize import one_line


def run(
    settings: Settings,
    cluster: str | None = None,
    *,
    file: Path | None = None,
    paths: Sequence[Path] = (),
    at: datetime | None = None,
    timeout: timedelta | None = None,
) -> int:
    """0 once it is written, whatever it found; 3 if it holds no cluster because no API answered."""
    file = None if file == Path("-") else file
    if file:
        refuse_existing(file)
    found = look(settings, [cluster] if cluster else [], paths, at, timeout)
    for warning in found.warnings:
        click.echo(f"stallwatch: {one_line(warning)}", err=True)
    failing = [source_text(source) for source in found.shared_sources if source.failing]
    text = report_of(found.session, found.views, [*filter(None, [found.basis]), *found.warnings, *failing])
    if file:
        write_new(file, text)
        click.echo(f"Wrote {file}", err=True)
    else:
        click.echo(text, nl=False)
    return 0 if found.answered or any(view.snapshot.has_objects for view in found.views) else COULD_NOT_TELL
