"""`stallwatch explain`: what a reason or an error line means, with no cluster."""

import sys
from collections.abc import Iterator, Sequence

import click

from app.config.settings import Settings
from app.output.json_format import attributes, to_json
from app.output.text_format import labelled_facts, show, warn, wrapped
from collectors.errors import UserError
from collectors.site_patterns.load import load_site
from diagnosis.knowledge.matcher import Match
from diagnosis.knowledge.pasted import explaining
from diagnosis.knowledge.schema import Nature
from diagnosis.text.sanitize import clean, one_line

LONGEST_TEXT = 20_000
MOST_SHOWN = 3
_NATURES = {
    Nature.NORMAL: "normal in a healthy rollout",
    Nature.TRANSIENT: "a fault that can end by itself",
    Nature.PERMANENT: "a fault that does not end by itself",
}
_UNKNOWN = (
    "stallwatch does not know this text. Give the condition's reason, or the whole error line. "
    "`stallwatch check CLUSTER` ranks all of a cluster's errors, known or not, "
    "and `stallwatch patterns ID` explains a finding's id."
)


def run(settings: Settings, text: Sequence[str], output: str = "text") -> int:
    pasted = _text(text)
    site = load_site(settings.pattern_folders).entries
    matches = explaining(site.knowledge(), pasted)
    warn(*site.errors.values())
    if output == "json":
        show([to_json({"matches": [*map(_json, matches)]})])
    else:
        show(_explained(matches) if matches else wrapped(_UNKNOWN))
    return 0 if matches else 1


def _text(words: Sequence[str]) -> str:
    text = " ".join(words)
    if text == "-":
        text = sys.stdin.buffer.read(LONGEST_TEXT + 1).decode(errors="replace")
    if not text.strip():
        raise UserError(
            "The text is empty. Give a reason or an error line: `stallwatch explain CloningFailed`."
        )
    if len(text.encode(errors="replace")) > LONGEST_TEXT:
        raise UserError(
            f"The text is over {LONGEST_TEXT:,} bytes. For a whole log, run `stallwatch check --from FILE`."
        )
    return clean(text, LONGEST_TEXT)


def _explained(matches: Sequence[Match]) -> Iterator[str]:
    for place, match in enumerate(matches[:MOST_SHOWN]):
        entry = match.entry
        yield from [""] if place else []
        yield click.style(one_line(f"{match.component.component}: {entry.id}"), bold=True)
        facts = {
            "Meaning": match.meaning(),
            "It is": _NATURES[entry.nature],
            "Applies to": "; ".join(
                filter(None, (", ".join(entry.kinds), ", ".join(entry.types), entry.versions))
            ),
            "Next step": match.advice(),
            "Fixed in": ", ".join(entry.fixed_in),
            "Source": entry.source,
        }
        yield from labelled_facts(facts, 12)
    if len(matches) > MOST_SHOWN:
        yield f"\n{len(matches) - MOST_SHOWN} more can apply. Add the message to choose, or list all with -o json."


def _json(match: Match) -> dict[str, object]:
    words = {"component": match.component.component, "meaning": match.meaning(), "advice": match.advice()}
    return attributes(match.entry, "id nature source versions fixed_in") | words
