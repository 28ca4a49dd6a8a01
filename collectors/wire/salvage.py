"""The slow way to read an object whose fields do not all have the types that we expect."""

from datetime import date
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import msgspec

from collectors.wire.meta import Time
from diagnosis.text.times import parse_time

_fields = cache(msgspec.structs.fields)


def salvage(value: object, hint: Any) -> Any:
    """Converts all that fits and leaves the rest at its default. None when nothing fits."""
    try:
        return msgspec.convert(value, hint)
    except (msgspec.ValidationError, UnicodeError):
        pass
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        tried = (salvage(value, arm) for arm in arguments if arm is not NoneType)
        return next((result for result in tried if result is not None), None)
    if origin is tuple and isinstance(value, list):
        return tuple(kept for item in value if (kept := salvage(item, arguments[0])) is not None)
    if origin is dict and isinstance(value, dict):
        return {str(key): _as_text(item) or "" for key, item in value.items()}
    if isinstance(hint, type) and issubclass(hint, msgspec.Struct) and isinstance(value, dict):
        present = (field for field in _fields(hint) if value.get(field.encode_name) is not None)
        fields = {field.name: salvage(value[field.encode_name], field.type) for field in present}
        kept = {name: item for name, item in fields.items() if item is not None}
        return hint(**kept) if all(field.name in kept for field in _fields(hint) if field.required) else None
    if hint == Time:
        return parse_time(str(value))
    if hint is int:
        # Some tools write 3 as 3.0 or "3".
        digits = str(value).removesuffix(".0") if isinstance(value, str | float) else ""
        return int(digits) if digits.isdecimal() and len(digits) < 19 else None
    return _as_text(value) if hint is str else None


def _as_text(value: object) -> str | None:
    """YAML reads an unquoted True, 1.31 or 2026-01-10 as something other than text."""
    return str(value) if isinstance(value, str | int | float | date) else None
