"""The labelSelector and fieldSelector of a request."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from diagnosis.model.meta import Requirement, Selector
from simulator.api.errors import Refusal
from simulator.world.parts import Object

_TERM = re.compile(r"\s*(!?)\s*([\w./-]+)\s*(?:(==?|!=)\s*([^\s(),]*)|\s(in|notin)\s*\(([^()]*)\))?\s*")
_OPERATORS = {"=": "In", "==": "In", "in": "In", "!=": "NotIn", "notin": "NotIn"}


def matcher(namespace: str, query: Mapping[str, str]) -> Callable[[Object], bool]:
    labels, fields = _parse(query.get("labelSelector", "")), _parse(query.get("fieldSelector", ""))

    def matches(obj: Object) -> bool:
        values = {requirement.key: _field(obj, requirement.key) for requirement in fields.requirements}
        in_scope = not namespace or obj["metadata"].get("namespace") == namespace
        return in_scope and labels.matches(obj["metadata"].get("labels", {})) and fields.matches(values)

    return matches


def _parse(text: str) -> Selector:
    requirements = []
    for term in re.split(r",(?![^()]*\))", text) if text.strip() else ():
        if not (match := _TERM.fullmatch(term)):
            raise Refusal(400, f"unable to parse requirement: {term!r}")
        negated, key, comparison, value, membership, members = match.groups()
        if comparison or membership:
            values = (value,) if comparison else tuple(member.strip() for member in members.split(","))
            requirements.append(Requirement(key, _OPERATORS[comparison or membership], values))
        else:
            requirements.append(Requirement(key, "DoesNotExist" if negated else "Exists"))
    return Selector(tuple(requirements))


def _field(value: Any, path: str) -> str:
    for name in path.split("."):
        value = value.get(name, "") if isinstance(value, dict) else ""
    return str(value)
