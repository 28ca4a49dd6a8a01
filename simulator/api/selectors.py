"""The labelSelector and fieldSelector of a request."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from simulator.api.errors import Refusal
from simulator.world.parts import Object

_TERM = re.compile(
    r"\s*(!?)\s*(?P<key>[\w./-]+)\s*(?:(==?|!=)\s*([^\s(),]*)|\s(in|notin)\s*\(([^()]*)\))?\s*"
)


def matcher(namespace: str, query: Mapping[str, str]) -> Callable[[Object], bool]:
    labels, fields = _terms(query.get("labelSelector", "")), _terms(query.get("fieldSelector", ""))
    return lambda obj: (
        namespace in ("", obj["metadata"].get("namespace"))
        and all(_holds(term, obj["metadata"].get("labels", {}).get(term["key"])) for term in labels)
        and all(_holds(term, _field(obj, term["key"])) for term in fields)
    )


def _terms(text: str) -> list[re.Match[str]]:
    if not text.strip():
        return []
    terms = [_TERM.fullmatch(term) for term in re.split(r",(?![^()]*\))", text)]
    if None in terms:
        raise Refusal(400, f"unable to parse requirement: {text!r}")
    return list(filter(None, terms))


def _holds(term: re.Match[str], found: str | None) -> bool:
    negated, _, comparison, value, membership, members = term.groups()
    if comparison:
        return (found == value) == (comparison != "!=")
    if membership:
        return (found in [member.strip() for member in members.split(",")]) == (membership == "in")
    return (found is None) == bool(negated)


def _field(value: Any, path: str) -> str:
    for name in path.split("."):
        value = value.get(name, "") if isinstance(value, dict) else ""
    return str(value)
