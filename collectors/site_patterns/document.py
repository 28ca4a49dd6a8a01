"""Reads YAML into structs node by node, so that each refusal has its line. msgspec alone gives no line."""

from collections.abc import Callable, Collection, Mapping
from datetime import timedelta
from difflib import get_close_matches
from enum import Enum
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin

import msgspec
import yaml

from collectors.errors import UserError
from collectors.files.decode import SavedFile
from collectors.files.limits import Unreadable
from diagnosis.site_patterns.timed_regex import TimedRegex
from diagnosis.text.durations import parse_duration

SCHEMA_VERSION = 1
LARGEST_FILE = 256 * 1024

T = TypeVar("T")
# The keys and list positions that lead to a value.
Place = tuple[str | int, ...]
_PARSERS: dict[object, tuple[Callable[[str], object], str]] = {
    TimedRegex: (TimedRegex, "{}."),
    timedelta: (parse_duration, "is not valid: {}"),
}


def _refusal(path: Path, line: int, reason: str) -> UserError:
    return UserError(f"{path}, line {line}: {reason}")


def suggest(word: str, known: Collection[str], otherwise: str = "") -> str:
    near = get_close_matches(word, known, 1)
    return f"Did you mean {near[0]}?" if near else otherwise or f"Use one of: {', '.join(known)}."


class Document:
    """One YAML mapping. Every scalar starts as text, so `status: False` and `reason: 404` mean what they say."""

    def __init__(self, path: Path, node: yaml.Node) -> None:
        self.path = path
        self._lines: dict[Place, int] = {(): node.start_mark.line + 1}
        self._node = node
        self.keys = self._mapping(node, ())

    def read(self, struct: type[T]) -> T:
        # First, since a newer file's other keys would mislead.
        self._check_version()
        value: T = self._read(self._node, struct, ())
        return value

    def refuse(self, place: Place, reason: str) -> UserError:
        line = next(
            self._lines[place[:end]] for end in range(len(place), -1, -1) if place[:end] in self._lines
        )
        name = ".".join(key for key in place if isinstance(key, str))
        return _refusal(self.path, line, f"{name or 'this'} {reason}")

    def _check_version(self) -> None:
        place = ("schemaVersion",)
        if "schemaVersion" not in self.keys:
            raise self.refuse(place, f"is missing. Start with `schemaVersion: {SCHEMA_VERSION}`.")
        version = self._text(self.keys["schemaVersion"], place)
        if version != str(SCHEMA_VERSION):
            newer = f"is {version}, but this stallwatch reads {SCHEMA_VERSION}. Upgrade stallwatch."
            is_newer = version.isdecimal() and not version.startswith("0")
            raise self.refuse(place, newer if is_newer else f"must be {SCHEMA_VERSION}.")

    def _read(self, node: yaml.Node, wanted: Any, place: Place) -> Any:
        if get_origin(wanted) is UnionType:
            return self._read(node, get_args(wanted)[0], place)
        if get_origin(wanted) is tuple:
            items = node.value if isinstance(node, yaml.SequenceNode) else [node]
            self._lines |= {(*place, at): item.start_mark.line + 1 for at, item in enumerate(items)}
            return tuple(self._read(item, get_args(wanted)[0], (*place, at)) for at, item in enumerate(items))
        if isinstance(wanted, type) and issubclass(wanted, msgspec.Struct):
            return self._struct(node, wanted, place)
        return self._scalar(self._text(node, place), wanted, place)

    def _struct(self, node: yaml.Node, struct: type[msgspec.Struct], place: Place) -> msgspec.Struct:
        given = self._mapping(node, place)
        fields = {field.encode_name: field for field in msgspec.structs.fields(struct)}
        for key in given:
            if key not in fields:
                raise self.refuse((*place, key), f"is not a known key. {suggest(key, fields)}")
        values = {}
        for key, field in fields.items():
            if key in given:
                values[field.name] = self._read(given[key], field.type, (*place, key))
            elif field.required:
                raise self.refuse((*place, key), "is missing.")
        try:
            return struct(**values)
        except ValueError as error:
            raise self.refuse(place, f"is not valid: {str(error).rstrip('.')}.") from None

    def _scalar(self, text: str, wanted: Any, place: Place) -> object:
        if choices := _choices(wanted):
            for word, value in choices.items():
                if word.lower() == text.lower():
                    return value
            raise self.refuse(place, f"cannot be {text!r}. Use one of: {', '.join(choices)}.")
        try:
            return _PARSERS[wanted][0](text) if wanted in _PARSERS else msgspec.convert(text, wanted)
        except msgspec.ValidationError:
            raise self.refuse(place, f"must be {get_args(wanted)[1].description}.") from None
        except ValueError as error:
            raise self.refuse(place, _PARSERS[wanted][1].format(error)) from None

    def _mapping(self, node: yaml.Node, place: Place) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode):
            raise self.refuse(place, "must be a mapping of keys to values.")
        values: dict[str, yaml.Node] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.refuse(place, "has a key that is not a word.")
            self._lines[(*place, key.value)] = key.start_mark.line + 1
            if key.value in values:
                raise self.refuse((*place, key.value), "is given twice. Keep one.")
            values[key.value] = value
        return values

    def _text(self, node: yaml.Node, place: Place) -> str:
        if not isinstance(node, yaml.ScalarNode):
            quote = "Put it in quotes if it starts with [ or {, or contains a colon."
            raise self.refuse(place, f"must be text. {quote}")
        if not node.value.strip():
            raise self.refuse(place, "is empty.")
        return str(node.value).strip()


def _choices(wanted: Any) -> Mapping[str, object]:
    if wanted is bool:
        return {"true": True, "false": False, "yes": True, "no": False}
    if isinstance(wanted, type) and issubclass(wanted, Enum):
        return {member.value: member for member in wanted}
    return {str(value): value for value in get_args(wanted)} if get_origin(wanted) is Literal else {}


def documents(path: Path) -> list[Document]:
    """A file holds one document, several, or a list."""
    text = _text_of(path)
    # A pattern with a lost letter would never match.
    if (lost := text.find("\N{REPLACEMENT CHARACTER}")) >= 0:
        raise _refusal(path, text.count("\n", 0, lost) + 1, "this is not UTF-8 text. Save the file as UTF-8.")
    items: list[yaml.Node] = []
    try:
        loader = yaml.BaseLoader(text)
        while loader.check_node() and (node := loader.get_node()):
            items += node.value if isinstance(node, yaml.SequenceNode) else [node]
    except RecursionError:
        raise _refusal(path, loader.line + 1, "this is nested more than a pattern can be.") from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = f"{error.context or ''} {error.problem or ''}".strip()
        hint = "Indent with spaces, and put regular expressions in single quotes."
        raise _refusal(path, mark.line + 1 if mark else 1, f"this is not YAML: {problem}. {hint}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise _refusal(path, line, "there is a control character here. Remove it.") from None
    return [Document(path, item) for item in items if item.value != ""]


def _text_of(path: Path) -> str:
    raw = b""
    try:
        if path.exists() and not path.is_file():
            raise Unreadable("it is not a regular file.")
        for chunk in SavedFile(path).chunks():
            raw += chunk
            if len(raw) > LARGEST_FILE:
                raise Unreadable(f"it is over {LARGEST_FILE // 1024} KiB. Split it.")
    except Unreadable as error:
        raise UserError(f"Cannot read the pattern file {path}: {error}") from None
    return raw.decode()
