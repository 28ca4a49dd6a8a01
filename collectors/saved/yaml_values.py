"""YAML to plain values, straight from the parser's events.

PyYAML's own loaders are several times slower, overflow the C stack on deep nesting, expand aliases
without limit, and read the version 1.30 as a number.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml

from collectors.files import limits
from collectors.files.limits import Unreadable

_CONSTANTS = {
    spelling: value
    for word, value in (("true", True), ("false", False), ("null", None), ("~", None), ("", None))
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
# The scanner refuses these, though a log line quoted in a condition can hold them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
# Troubleshoot's masks are not quoted, and would read as aliases.
_REDACTED = re.compile(r"\*\*\*(HIDDEN|TOKEN_\w+)\*\*\*")
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class YamlDocument:
    """The items of a List or of a bare sequence go to `take` as they end, and are left out of the document."""

    def __init__(self, pieces: Iterator[str], take: Callable[[Any], None]) -> None:
        self._pieces, self._take = pieces, take
        self._lines = 0
        # The length of the text since the last item was handed over.
        self._held = 0
        # How many values there have been, and how many of them came from aliases.
        self._values = self._aliased = 0
        # Each anchor's value, and how many values it holds.
        self._anchors: dict[str, tuple[Any, int]] = {}

    def load(self, first_line: int) -> Any:
        self._next_event = _Loader(self).get_event
        try:
            events = iter(self._next_event, None)
            roots = [self._value(event, 1, True) for event in events if isinstance(event, yaml.NodeEvent)]
        except yaml.YAMLError as error:
            # Not the whole message, which quotes the line and so perhaps a secret.
            mark = getattr(error, "problem_mark", None)
            line = first_line + (min(mark.line, self._lines - 1) if mark else 0)
            problem = getattr(error, "problem", "bad text")
            raise Unreadable(f"line {line} is not valid YAML ({problem}).") from None
        finally:
            # The parser and this refer to each other, and the collector of such circles may be off.
            del self._next_event
        return next(iter(roots), None)

    def read(self, size: int = -1) -> str:
        """The parser reads the text as a file."""
        piece = next(self._pieces, "")
        self._lines += piece.count("\n")
        self._held += len(piece)
        if self._held > limits.OBJECT_BYTES:
            raise limits.too_large(limits.OBJECT_BYTES, "one object")
        if "***" in piece:
            piece = _REDACTED.sub(r"(\1)", piece)
        return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", piece)

    def _value(self, event: Any, depth: int, holds_items: bool) -> Any:
        kind, before = type(event), self._values
        if kind is yaml.ScalarEvent:
            value = event.value if event.style else _plain(event.value)
        elif kind is yaml.AliasEvent:
            return self._expand(event.anchor)
        elif depth == limits.NESTING:
            raise limits.too_deep()
        else:
            value = []
            while not isinstance(inner := self._next_event(), yaml.CollectionEndEvent):
                value.append(self._value(inner, depth + 1, depth == 1 and value[-1:] == ["items"]))
                if holds_items and kind is yaml.SequenceStartEvent:
                    self._take(value.pop())
                    self._held = 0
            value = _mapping(value) if kind is yaml.MappingStartEvent else value
        self._values += 1
        if event.anchor:
            self._anchors[event.anchor] = (value, self._values - before)
        return value

    def _expand(self, name: str) -> Any:
        if name not in self._anchors:
            raise Unreadable(f"the YAML alias *{name[:40]} has no anchor before it.")
        value, size = self._anchors[name]
        self._values += size + 1
        self._aliased += size
        # A generated List may share a part between all its items.
        if self._aliased > limits.ALIASED_VALUES + 10 * (self._values - self._aliased):
            raise Unreadable(f"its YAML aliases expand past the limit of {limits.ALIASED_VALUES:,} values.")
        return value


def _plain(text: str) -> Any:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    return int(text) if text[0] <= "9" and _INTEGER.fullmatch(text) else text


def _mapping(items: list[Any]) -> dict[str, Any]:
    mapping = dict(zip(map(str, items[::2]), items[1::2], strict=True))
    if "<<" not in mapping:
        return mapping
    inherited = mapping.pop("<<")
    for parent in inherited if isinstance(inherited, list) else [inherited]:
        if isinstance(parent, dict):
            mapping = parent | mapping
    return mapping
