"""One file for each topic. Each defines its checks as CHECKS."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from diagnosis.preflight.context import Check


@cache
def all_checks() -> tuple[Check, ...]:
    modules = (import_module(f"{__name__}.{found.name}") for found in iter_modules(__path__))
    return tuple(
        sorted((check for module in modules for check in module.CHECKS), key=lambda check: check.rank)
    )
