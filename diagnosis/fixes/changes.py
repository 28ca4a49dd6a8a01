"""Reads the fields of an object, and makes the guarded JSON Patch that changes them."""

from collections.abc import Iterable, Mapping
from typing import Any

from diagnosis.model.field_change import Change, FieldPath, Named

Json = Mapping[str, Any]
Operation = dict[str, Any]


def value_at(document: Any, *path: str | Named) -> Any:
    for part in path:
        key = _key_in(document, part)
        if key is None:
            return None
        document = document[key]
    return document


def holds(document: Any, path: FieldPath, value: Any) -> bool:
    """Controllers write a flag that is off either as false or not at all."""
    found = value_at(document, *path)
    return bool(found == value) or (found is False and value is None)


def change_to(document: Json, path: FieldPath, after: Any) -> Change:
    return Change(path, value_at(document, *path), after)


def json_patch(document: Json, changes: Iterable[Change]) -> list[Operation]:
    """Tests the UID and each old value instead of the resourceVersion, which any status update moves."""
    tests = [_operation("test", "/metadata/uid", value_at(document, "metadata", "uid"))]
    edits: list[Operation] = []
    for change in changes:
        guards, edit = _operations(document, change)
        tests += [guard for guard in guards if guard not in tests]
        if change.is_guard:
            continue
        # Two keys of a map that is absent would each add the map, and the second would replace the first.
        twin = next((old for old in edits if old["path"] == edit["path"] and old["op"] == "add"), None)
        if twin and not edit["path"].endswith("/-"):
            twin["value"] = twin["value"] | edit["value"]
        else:
            edits.append(edit)
    return tests + edits


def _operations(document: Any, change: Change) -> tuple[list[Operation], Operation]:
    guards: list[Operation] = []
    pointer = ""
    for depth, part in enumerate(change.path):
        key = _key_in(document, part)
        if key is None:
            value = _nested(change.path[depth + 1 :], change.after)
            if isinstance(part, Named):
                return [*guards, _operation("test", pointer, document)], _operation(
                    "add", f"{pointer}/-", value
                )
            pointer += f"/{_escaped(part)}"
            # To an API server, a test for null passes where the field is absent.
            return [*guards, _operation("test", pointer, None)], _operation("add", pointer, value)
        document, pointer = document[key], f"{pointer}/{_escaped(str(key))}"
        if isinstance(part, Named):
            guards.append(_operation("test", f"{pointer}/name", part.name))
    guards.append(_operation("test", pointer, change.before))
    if change.after is None:
        return guards, {"op": "remove", "path": pointer}
    return guards, _operation("replace", pointer, change.after)


def _key_in(document: Any, part: str | Named) -> str | int | None:
    if isinstance(part, str):
        return part if isinstance(document, Mapping) and document.get(part) is not None else None
    items = document if isinstance(document, list) else []
    return next((index for index, item in enumerate(items) if value_at(item, "name") == part.name), None)


def _nested(path: FieldPath, value: Any) -> Any:
    for part in reversed(path):
        value = [value] if isinstance(part, Named) else {part: value}
    return value


def _operation(verb: str, pointer: str, value: Any) -> Operation:
    return {"op": verb, "path": pointer, "value": value}


def _escaped(key: str) -> str:
    return key.replace("~", "~0").replace("/", "~1")
