"""Merge patches and JSON patches. Neither changes the object that it is given."""

import copy
from typing import Any

from simulator.api.errors import Refusal
from simulator.world.parts import Object


def merge_patch(old: Any, change: Any) -> Any:
    if not isinstance(change, dict):
        return change
    merged = dict(old) if isinstance(old, dict) else {}
    for key, value in change.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge_patch(merged.get(key), value)
    return merged


def difference(old: Object, new: Object) -> Object:
    """The merge patch that turns one into the other."""
    change: Object = {}
    for key in old.keys() - new.keys():
        # Emptied field by field, so that what others have added to it stays.
        change[key] = dict.fromkeys(old[key]) if key in ("annotations", "labels") else None
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            if inner := difference(old[key], value):
                change[key] = inner
        elif key not in old or old[key] != value:
            change[key] = value
    return change


def json_patch(old: Object, operations: list[Object]) -> Object:
    patched = copy.deepcopy(old)
    for operation in operations:
        try:
            _operate(patched, operation)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise Refusal(422, "the server rejected our request due to an error in our request") from None
    return patched


def _operate(document: Any, operation: Object) -> None:
    *way, last = (part.replace("~1", "/").replace("~0", "~") for part in operation["path"].split("/")[1:])
    for part in way:
        document = document[int(part) if isinstance(document, list) else part]
    key = last if isinstance(document, dict) else len(document) if last == "-" else int(last)
    match operation["op"]:
        case "add" if isinstance(document, list) and isinstance(key, int) and key <= len(document):
            document.insert(key, operation["value"])
        case "add" | "replace":
            document[key] = operation["value"]
        case "remove":
            del document[key]
        case "test":
            # As in the API server, a missing member equals null.
            if (document.get(key) if isinstance(document, dict) else document[key]) != operation["value"]:
                raise ValueError
        case _:
            raise ValueError
