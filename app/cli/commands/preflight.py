"""`stallwatch preflight`: go or no-go for an upgrade started now. It changes nothing."""

import asyncio
from collections.abc import Sequence

from app.config.settings import Settings
from app.output.preflight_format import preflight_json, preflight_markdown, preflight_text
from app.output.text_format import show, warn
from app.session.build import live_sessions
from app.session.one_shot import look_at_all
from app.session.preflight import assess_all, assess_fleet
from collectors.errors import UserError
from diagnosis.preflight.checks import check_ids
from diagnosis.preflight.context import PreflightOptions
from diagnosis.preflight.go_no_go import GoNoGo

_FORMATS = {"text": preflight_text, "json": preflight_json, "markdown": preflight_markdown}
_EXIT_STATUS = {GoNoGo.GO: 0, GoNoGo.NO_GO: 1, GoNoGo.UNKNOWN: 3}


def run(
    settings: Settings,
    clusters: Sequence[str],
    to: str | None,
    allow_unchecked: Sequence[str],
    probe: bool,
    output: str,
) -> int:
    if probe and settings.saved_input:
        raise UserError("--probe needs a live cluster. You cannot use it with --from.")
    try:
        plan = PreflightOptions(to=to or "", probe=probe, allow_unchecked=check_ids(allow_unchecked))
    except ValueError as error:
        raise UserError(f"--allow-unchecked: {error}") from None
    if settings.saved_input:
        sheet = asyncio.run(assess_fleet(look_at_all(settings, clusters), plan))
    else:
        sheet = asyncio.run(assess_all(live_sessions(settings, only=clusters), clusters, plan))
    warn(*sheet.fleet.warnings)
    show(_FORMATS[output](sheet))
    return _EXIT_STATUS[sheet.verdict]
