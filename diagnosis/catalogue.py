"""Finds the built-in patterns: each module of `diagnosis.patterns` defines one, as PATTERN."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from diagnosis import patterns
from diagnosis.pattern import Pattern


@cache
def built_in() -> tuple[Pattern, ...]:
    modules = (
        import_module(f"{patterns.__name__}.{found.name}") for found in iter_modules(patterns.__path__)
    )
    return tuple(sorted((module.PATTERN for module in modules), key=lambda pattern: pattern.rank))
