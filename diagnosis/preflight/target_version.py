"""The version that a person gives with --to: a Kubernetes version, a prefix of one, or a TKr's version or name."""

import re

from diagnosis.model.versions import plus_spelling, sort_key


def is_named_by(target: str, *versions: str) -> bool:
    """As Tanzu's resolver does, it takes any prefix that ends at a separator, such as v1.31 or v1.31.4."""
    prefix = plus_spelling(target).removeprefix("v")
    spellings = (plus_spelling(version).removeprefix("v") for version in versions)
    return any(
        text == prefix or text.startswith(tuple(prefix + mark for mark in ".+-")) for text in spellings
    )


def release_numbers(version: str) -> tuple[int, ...]:
    """Major, minor and, if it is given, patch."""
    return sort_key(re.split(r"[+-]", version)[0])
