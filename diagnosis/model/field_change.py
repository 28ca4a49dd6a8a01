"""A change to one field of an object, as the audit log and the marks store it."""

import json
from collections.abc import Mapping
from typing import Any

from msgspec import Struct


class Named(Struct, frozen=True):
    """The item of a list that has this name, wherever it stands now."""

    name: str


FieldPath = tuple[str | Named, ...]


class Change(Struct, frozen=True):
    """None stands for an absent field. With `before` equal to `after`, it only guards the write."""

    path: FieldPath
    before: Any
    after: Any

    @property
    def field(self) -> str:
        if self.path[:-1] in (("metadata", "annotations"), ("metadata", "labels")):
            return f"{str(self.path[1]).removesuffix('s')} {self.path[2]}"
        return "".join(map(_spelled, self.path)).removeprefix(".")

    @property
    def is_guard(self) -> bool:
        return bool(self.before == self.after)


def annotation(key: str) -> FieldPath:
    return ("metadata", "annotations", key)


def shown(value: Any) -> str:
    if isinstance(value, Mapping) and "expression" in value:
        return str(value["expression"])
    plain = isinstance(value, str) and value.isprintable() and value
    return value if plain else json.dumps(value)


def _spelled(part: str | Named) -> str:
    if isinstance(part, Named):
        return f"[{part.name}]"
    return f".{part}" if part.isalnum() else f"[{part}]"
