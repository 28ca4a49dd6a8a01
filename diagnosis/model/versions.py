"""Kubernetes and Tanzu versions."""

import re
from functools import lru_cache

_VERSION = re.compile(r"v?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?(.*)", re.DOTALL)


def plus_spelling(version: str) -> str:
    """Names and labels write the + of a version as ---."""
    return version.replace("---", "+")


def minor(version: str) -> tuple[int, int] | None:
    match = _VERSION.fullmatch(version)
    return (int(match[1]), int(match[2])) if match else None


@lru_cache(maxsize=256)
def sort_key(version: str) -> tuple[int, ...]:
    """Orders by build metadata too: to Cluster API, +vmware.2 is an upgrade from +vmware.1."""
    return tuple(int(number) for number in re.findall(r"\d{1,9}", version))


def same_build(one: str, other: str) -> bool:
    """Whether two versions agree, where either may carry a further suffix such as -tkg.2."""
    if one == other:
        return True
    short, long = sorted((plus_spelling(v).removeprefix("v") for v in (one, other)), key=len)
    return short == long or (bool(short) and long.startswith((f"{short}-", f"{short}+")))


def is_older(one: str, other: str) -> bool:
    return bool(one and other) and not same_build(one, other) and sort_key(one) < sort_key(other)
