"""One file for each topic. Every function with `@check` is found."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from diagnosis.preflight.context import Check, id_of


@cache
def all_checks() -> tuple[Check, ...]:
    modules = (import_module(f"{__name__}.{found.name}") for found in iter_modules(__path__))
    checks = (item for module in modules for item in vars(module).values() if isinstance(item, Check))
    return tuple(sorted(checks, key=lambda check: check.rank))


def check_ids(names: Iterable[str]) -> frozenset[str]:
    """The checks that a person means, by their names or by `all`."""
    known = [check.id for check in all_checks()]
    given = {id_of(word) for name in names for word in name.split(",")}
    if unknown := sorted(given - {*known, "all"}):
        raise ValueError(f'there is no check "{unknown[0]}". Known: all, {", ".join(known)}.')
    return frozenset(known if "all" in given else given)
