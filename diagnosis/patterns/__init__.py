"""One file for each stall. Its `detect` has a `Pattern` as its decorator."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from diagnosis.framework.pattern import Pattern


@cache
def built_in() -> tuple[Pattern, ...]:
    modules = (import_module(f"{__name__}.{found.name}") for found in iter_modules(__path__))
    return tuple(sorted((module.detect for module in modules), key=lambda pattern: pattern.rank))
