"""`stallwatch check`: one diagnosis, of live fleets or of saved input."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

import click

from app.config.settings import Settings
from app.output.json_format import exit_status, to_json
from app.output.text_format import fleet_text, show, warn
from app.session.one_shot import look_at_all


def run(
    settings: Settings,
    cluster: str | None = None,
    *,
    output: str = "text",
    paths: Sequence[Path] = (),
    at: datetime | None = None,
    timeout: timedelta | None = None,
) -> int:
    fleet = look_at_all(settings, [cluster] if cluster else [], paths, at, timeout)
    warn(*fleet.warnings)
    if output == "json":
        click.echo(to_json(fleet))
    else:
        show(fleet_text(fleet))
    return exit_status(fleet)
