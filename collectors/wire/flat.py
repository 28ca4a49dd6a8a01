"""Makes a kind's wire struct from the places that its model's fields are annotated with."""

import inspect
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from functools import cache
from operator import attrgetter
from types import NoneType, UnionType
from typing import Any, NamedTuple, get_args, get_origin

from msgspec import defstruct

from collectors.wire.generic import WireGeneric
from collectors.wire.meta import (
    LabelSelector,
    ObjectStatus,
    Reference,
    Time,
    Wire,
    WireResource,
    duration,
    real_time,
)
from diagnosis.model.holding import At
from diagnosis.model.management import ControlPlane
from diagnosis.model.meta import GenericObject, Ref, Resource, Selector


class _Source(NamedTuple):
    """One place in an object, and the field or parameter that it fills."""

    name: str
    path: str
    type: Any
    absent: object
    get: Callable[[Wire], Any]
    # Takes what is written there, and the whole object. None where the value serves as it is.
    convert: Callable[[Any, Any], object] | None


@cache
def flat(model: Any, *steps: Callable[..., Resource]) -> type[WireResource]:
    """A step adds what needs logic. It takes the model, and then parameters that are annotated with `At`.

    One step needs no model before it, since its first parameter names it.
    """
    if inspect.isfunction(model):
        return flat(next(iter(inspect.get_annotations(model).values())), model)
    own = _sources(model)
    further = [(step, _sources(step), _empty_arguments(step)) for step in steps]
    base = WireGeneric if issubclass(model, GenericObject | ControlPlane) else WireResource
    common = WireGeneric.generic if issubclass(model, GenericObject) else base.common

    def to_model(wire: Any, group: str, kind: str) -> Resource:
        found: Resource = model(**(common(wire, group, kind) | _values(wire, own)))
        for step, sources, empty in further:
            found = step(found, **(empty | _values(wire, sources)))
        return found

    every = (*own, *(source for _, sources, _ in further for source in sources))
    wire_struct: type[WireResource] = _struct(model.__name__, every, base, to_model=to_model)
    return wire_struct


def _values(wire: Wire, sources: list[_Source]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, _, _, absent, get, convert in sources:
        if name not in values and (written := get(wire)) != absent:
            value = convert(written, wire) if convert else written
            if value is not None:
                values[name] = value
    return values


@cache
def _annotated(holder: Any) -> list[tuple[str, Any, At]]:
    hints = inspect.get_annotations(holder).items()
    marked = ((name, get_args(hint)) for name, hint in hints if hasattr(hint, "__metadata__"))
    return [(name, hint, at) for name, (hint, at) in marked]


@cache
def _sources(holder: Any) -> list[_Source]:
    """Of a function's parameters, or of a struct's fields and those that it inherits."""
    own = [_source(name, hint, path, at) for name, hint, at in _annotated(holder) for path in at.paths]
    return own + _sources(holder.__base__) if getattr(holder, "__base__", None) else own


def _source(name: str, hint: Any, path: str, at: At) -> _Source:
    if parse := at.parse:
        return _Source(name, path, int | str, "", attrgetter(path), lambda value, _: parse(str(value)))
    written, convert = _form(hint, path)
    path = path.partition("[]")[0]
    return _Source(name, path, written, _empty(written), attrgetter(path), convert)


def _form(hint: Any, path: str) -> tuple[Any, Callable[[Any, Any], object] | None]:
    """How a value of this type is written in an object, and how it is read."""
    # The type itself, without `| None` or a tuple around it.
    bare = next(iter(get_args(hint)), hint)
    if in_each := path.partition("[].")[2]:
        each = _source("", bare, in_each, At())
        return tuple[_struct("Item", [each]), ...], lambda items, _: tuple(map(each.get, items))  # type: ignore[misc]
    if bare is datetime:
        return Time | None, lambda time, _: real_time(time)
    if bare is timedelta and path.endswith("Seconds"):
        return int | None, lambda seconds, _: duration("", seconds)
    if bare is timedelta:
        return str, lambda text, _: duration(text)
    if bare is Ref:
        return Reference, lambda reference, whole: reference.to_model(whole.metadata.namespace, path)
    if bare is Selector:
        return LabelSelector | None, lambda selector, _: selector.to_model()
    if not (isinstance(bare, type) and (inner := _sources(bare))):
        return hint, None
    part = _struct(bare.__name__, inner)
    if get_origin(hint) is tuple:
        return tuple[part, ...], lambda items, _: tuple(bare(**_values(item, inner)) for item in items)  # type: ignore[valid-type]
    return part | None, lambda item, _: bare(**_values(item, inner))


def _empty_arguments(step: Any) -> dict[str, object]:
    return {name: _empty(hint) for name, hint, _ in _annotated(step)}


def _empty(hint: Any) -> object:
    if NoneType in get_args(hint):
        return None
    return _empty(get_args(hint)[0]) if isinstance(hint, UnionType) else (get_origin(hint) or hint)()


def _struct(name: str, sources: Iterable[_Source], base: type[Wire] = Wire, **methods: object) -> Any:
    below: dict[str, list[_Source]] = {}
    for source in sources:
        key, _, rest = source.path.partition(".")
        below.setdefault(key, []).append(source._replace(path=rest))
    fields = []
    for key, found in below.items():
        if any(source.path for source in found):
            part = _struct(key, found, ObjectStatus if key == "status" else Wire)
            fields.append((key, part, part()))
        else:
            fields.append((key, found[0].type, found[0].absent))
    return defstruct(
        name, fields, bases=(base,), namespace=methods, frozen=True, omit_defaults=True, gc=False
    )
