"""`stallwatch report`: Markdown for a support case, from a live cluster or from saved input."""

from pathlib import Path

import click

from app.config.settings import Settings
from app.output.gather import gather
from app.output.report import refuse_existing, report_of, write_new
from app.output.text_format import warn
from app.session.one_shot import look_at_all
from diagnosis.reports.incident import MOST_LADDERS

WRITTEN, COULD_NOT_TELL = 0, 3


def run(settings: Settings, cluster: str | None, file: Path | None) -> int:
    """0 whatever it found; 3 if no API answered, or the selection may be mistyped."""
    file = None if file == Path("-") else file
    if file:
        refuse_existing(file)
    fleet = look_at_all(settings, [cluster] if cluster else [], lambda found: gather(found, MOST_LADDERS))
    # A context that does not hold the named cluster has nothing to report.
    shown = [found for found in fleet.results if found.views or not cluster] or fleet.results
    warn(*fleet.warnings, *(found.absence for found in shown if found.absence))
    if file:
        write_new(file, report_of(*shown))
        click.echo(f"Wrote {file}", err=True)
    else:
        click.echo(report_of(*shown), nl=False)
    if answered := [found for found in shown if found.answered]:
        return WRITTEN if all(found.whole for found in answered) else COULD_NOT_TELL
    return WRITTEN if any(view.snapshot.has_objects for _, view in fleet.clusters) else COULD_NOT_TELL
