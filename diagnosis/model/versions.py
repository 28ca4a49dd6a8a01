"""Kubernetes and Tanzu versions."""

import re
from functools import lru_cache

_VERSION = re.compile(r"v?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?(.*)", re.DOTALL)
# As in +vmware.2 and +rke2r1.
_BUILD = re.compile(r"\+([\w.]{1,30}?)(\d{1,9})(?:-|$)")


def plus_spelling(version: str) -> str:
    """Names and labels write the + of a version as ---."""
    return version.replace("---", "+")


@lru_cache(maxsize=256)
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


def supported_skew(kubelet: tuple[int, int]) -> int:
    """How many minor versions Kubernetes lets a kubelet be behind the API server."""
    return 3 if kubelet >= (1, 25) else 2


def is_older(one: str, other: str) -> bool:
    return bool(one and other) and not same_build(one, other) and sort_key(one) < sort_key(other)


@lru_cache(maxsize=256)
def lags(running: str, wanted: str) -> bool:
    """Whether a kubelet or an API server reports less than the version that was asked for.

    Distributions report their own suffixes, so these count only where both are written alike.
    """
    have, want = (_VERSION.fullmatch(plus_spelling(version)) for version in (running, wanted))
    if not (have and want):
        return False
    parts = (1, 2, 3) if have[3] and want[3] else (1, 2)
    had, asked = ([int(match[part]) for part in parts] for match in (have, want))
    if had != asked:
        return had < asked
    # Only build metadata is ordered. What follows a hyphen may be a commit's hash.
    one, other = _BUILD.match(have[4]), _BUILD.match(want[4])
    return bool(one and other and one[1] == other[1] and int(one[2]) < int(other[2]))
