"""`stallwatch patterns`: the catalogue, or one pattern explained."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches

import click

from app.config.settings import Settings
from app.output.json_format import Json, attributes, to_json
from app.output.text_format import labelled_facts, show, wrapped
from collectors.errors import UserError
from collectors.site_patterns.load import BUILT_IN, load_site
from diagnosis.framework.pattern import Pattern
from diagnosis.patterns import built_in
from diagnosis.text.format import age
from diagnosis.text.sanitize import one_line


def run(settings: Settings, pattern: str | None = None, output: str = "text") -> int:
    patterns = [*built_in(), *load_site(settings.pattern_folders).patterns]
    if pattern is not None:
        patterns = [_find(patterns, pattern)]
    if output == "json":
        show([to_json({"patterns": [_json(each, settings) for each in patterns]})])
    else:
        show(_catalogue(patterns) if pattern is None else _explained(patterns[0], settings))
    return 0


def _find(patterns: Sequence[Pattern], wanted: str) -> Pattern:
    by_id = {pattern.id: pattern for pattern in patterns}
    if wanted in by_id:
        return by_id[wanted]
    near = get_close_matches(wanted, by_id) or [known for known in by_id if wanted and wanted in known]
    hint = f"Did you mean {' or '.join(near)}?" if near else "`stallwatch patterns` lists them all."
    raise UserError(f"There is no pattern {wanted}. {hint}")


def _catalogue(patterns: Sequence[Pattern]) -> Iterator[str]:
    width = max((len(pattern.id) for pattern in patterns), default=0)
    for group in dict.fromkeys(pattern.group for pattern in patterns):
        yield click.style(one_line(group), bold=True)
        for pattern in patterns:
            if pattern.group == group:
                origin = "" if pattern.origin == BUILT_IN else f" ({pattern.origin})"
                yield from wrapped(pattern.title + origin, f"  {pattern.id:{width}}  ")
        yield ""
    yield "`stallwatch patterns ID` explains one."


def _explained(pattern: Pattern, settings: Settings) -> Iterator[str]:
    yield click.style(pattern.id, bold=True)
    yield from wrapped(pattern.title, "  ")
    yield ""
    yield from wrapped(pattern.explanation, "  ")
    yield ""
    override = "" if settings.grace is None else f"{age(settings.grace)} from --grace, instead of "
    facts = {
        "Group": pattern.group,
        "Grace": override + age(pattern.grace),
        "Explains": ", ".join(_explains(pattern)),
        "Fixes": ", ".join(pattern.fixes),
        "From": pattern.origin,
    }
    yield from labelled_facts(facts, 10)


def _explains(pattern: Pattern) -> list[str]:
    return sorted(pattern.symptoms)


def _json(pattern: Pattern, settings: Settings) -> Json:
    grace = pattern.grace if settings.grace is None else settings.grace
    derived = {"waitSeconds": int(grace.total_seconds()), "explains": _explains(pattern)}
    return attributes(pattern, "id group title explanation fixes origin") | derived
