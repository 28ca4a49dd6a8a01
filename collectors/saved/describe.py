"""Turns what `kubectl describe` prints back into an object.

For a custom resource it prints every field, but respells the keys and leaves out the marks of list items.
"""

import re
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import cache
from typing import Any, get_args, get_origin

import msgspec

from collectors.files import limits
from collectors.saved import describe_built_in
from collectors.saved.cursor import WARNING, Cursor
from collectors.saved.describe_layout import Entry, outline, rows_of
from collectors.saved.kinds import NAMED_KINDS, mapping
from collectors.wire.codecs import Api, codec_for
from diagnosis.text.durations import parse_duration

_NAME = re.compile(r"( *)Name: +\S+ *$")
_SECOND_LINE = re.compile(r" *(?:Namespace|Roles|Labels):")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_CONSTANTS = {"true": True, "false": False, "<nil>": None}
_OF_TEXTS = ("labels", "annotations", "matchLabels")
_AGE = re.compile(r"(\w+)(?: \(x(\d{1,9}) over \w+\))?")

# An Event with no time, and its age.
Aged = tuple[dict[str, Any], timedelta]


def starts(line: str, cursor: Cursor) -> bool:
    return bool(_NAME.match(line) and _SECOND_LINE.match(cursor.next_line()))


def read(cursor: Cursor, is_command: Callable[[str], object]) -> tuple[dict[str, Any], list[Aged]]:
    """The object, and its events."""
    whole = outline(_lines(cursor, is_command))
    metadata = {
        "name": whole.text("Name"),
        "namespace": whole.text("Namespace"),
        "labels": _pairs(whole["Labels"], "="),
        "annotations": _pairs(whole["Annotations"], ":"),
    }
    if "Kind" in whole:
        found = {
            name.lower(): _value(name.lower(), whole[name], 0) for name in ("Metadata", "Spec", "Status")
        }
        found |= {"apiVersion": whole.text("API Version"), "kind": whole.text("Kind")}
    else:
        found = describe_built_in.read(whole)
    found["metadata"] = mapping(found.get("metadata")) | metadata
    return found, list(_events(whole["Events"], found))


def _lines(cursor: Cursor, is_command: Callable[[str], object]) -> Iterator[str]:
    """Up to the next description, or the end of the events, which come last."""
    first = cursor.line() or ""
    margin, size, in_events = first[: first.index("Name")], 0, False
    cursor.skip_line()
    yield first.removeprefix(margin).rstrip()
    while (whole := cursor.line()) is not None:
        line = whole.removeprefix(margin).rstrip()
        begins = not line.startswith(" ")
        if begins and (in_events or starts(line, cursor) or line.startswith("```") or is_command(line)):
            return
        if (size := size + len(line) + 1) > limits.OBJECT_BYTES:
            raise limits.too_large(limits.OBJECT_BYTES, "one object")
        in_events = in_events or line.startswith("Events:")
        cursor.skip_line()
        if not WARNING.match(line):
            yield line


def _pairs(entry: Entry, sign: str) -> dict[str, str]:
    """A long annotation goes on below its name, further indented."""
    if entry.value == "<none>":
        return {}
    pairs: dict[str, str] = {}
    key, column = "", min((len(line) - len(line.lstrip()) for line in entry.more), default=0)
    for line in filter(None, (entry.value, *entry.more)):
        name, found, value = line.strip().partition(sign)
        if found and re.fullmatch(r"[\w./-]+", name) and not line[column:].startswith(" "):
            key, pairs[name] = name, value.strip()
        elif key:
            pairs[key] += line.strip()
    return pairs


def _value(key: str, entry: Entry, depth: int) -> Any:
    if depth > limits.NESTING:
        raise limits.too_deep()
    if entry.value:
        text = "\n".join((entry.value, *entry.more)).rstrip()
        return int(text) if _INTEGER.fullmatch(text) else _CONSTANTS.get(text, text)
    if not entry.children:
        return [line.strip() for line in entry.more if line.strip()] or None
    keyed = [(_key(child.key), child) for child in entry.children]
    if key in _OF_TEXTS:
        return {name: child.value for name, child in keyed}
    if key not in _vocabulary()[1] and len({name for name, _ in keyed}) == len(keyed):
        return {name: _value(name, child, depth + 1) for name, child in keyed}
    # Keys are sorted, so one that does not sort later begins the next item.
    items: list[dict[str, Any]] = []
    for name, child in keyed:
        if not items or name <= next(reversed(items[-1])):
            items.append({})
        items[-1][name] = _value(name, child, depth + 1)
    return items


def _key(label: str) -> str:
    """`Node Ref` is nodeRef. Runs of capitals are split in more than one way, so known keys come first."""
    if known := _vocabulary()[0].get(label.replace(" ", "").lower()):
        return known
    first, *others = label.split(" ")
    return "".join((first.lower(), *others)) if first.replace("-", "").isalpha() else label


@cache
def _vocabulary() -> tuple[dict[str, str], set[str]]:
    """The keys that we read, by their letters, and those that always hold a list: one item looks like a map."""
    unseen: list[Any] = [codec.wire for kind in NAMED_KINDS if (codec := codec_for(Api.MANAGEMENT, *kind))]
    seen, hints = set(), list[tuple[str, Any]]()
    while unseen:
        hint = unseen.pop()
        unseen += get_args(hint)
        if isinstance(hint, type) and issubclass(hint, msgspec.Struct) and hint not in seen:
            seen.add(hint)
            fields = [(each.encode_name, each.type) for each in msgspec.structs.fields(hint)]
            hints += fields
            unseen += [inner for _, inner in fields]
    is_list = {
        (name, any(get_origin(arm) is tuple for arm in (hint, *get_args(hint)))) for name, hint in hints
    }
    lists = {name for name, holds in is_list if holds and (name, False) not in is_list} - {"network"}
    return {name.lower(): name for name, _ in hints}, lists


def _events(entry: Entry, found: dict[str, Any]) -> Iterator[Aged]:
    name, namespace = found["metadata"]["name"], found["metadata"]["namespace"]
    about = {
        "apiVersion": found.get("apiVersion"),
        "kind": found["kind"],
        "name": name,
        "namespace": namespace,
    }
    for number, row in enumerate(rows_of(entry)):
        age = _AGE.fullmatch(row.get("Age", ""))
        try:
            ago = parse_duration(age[1] if age else "")
        except ValueError:
            continue
        metadata = {"name": f"{name}.{found['kind'].lower()}-{number}", "namespace": namespace or "default"}
        event = {"apiVersion": "v1", "kind": "Event", "metadata": metadata, "involvedObject": about}
        told = {column.lower(): row.get(column, "") for column in ("Type", "Reason", "Message")}
        yield event | told | {"count": int(age[2] or 1) if age else 1}, ago
