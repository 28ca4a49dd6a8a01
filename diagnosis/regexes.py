"""Compiles a site's regular expression, refusing those that could backtrack without end.

Diagnosis runs on the thread that draws the screen and Python's matcher cannot be interrupted, so the
shape of the expression is judged before it ever runs. Only the standard library's own parser knows it.
"""

import re
import warnings
from collections.abc import Iterator
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

LONGEST = 500
# How many ways one attempt may try: two wildcards, or one and a fair number of alternatives.
_WILDCARD = 1000
_MOST_WAYS = 16 * _WILDCARD**2
_MOST_UNROLLED = 16

_REPEATS = ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT")
_CHARACTERS = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_SAMPLE = "".join(map(chr, range(256)))

# An operator of the parser, and its arguments.
_Item = tuple[Any, Any]


def safe_regex(source: str) -> re.Pattern[str]:
    """Ignores case. Raises ValueError with the cause and what to write instead."""
    if len(source) > LONGEST:
        raise ValueError(f"is longer than {LONGEST} characters")
    try:
        with warnings.catch_warnings():
            # Such as [[:digit:]], which Python would read as something else.
            warnings.simplefilter("error")
            tree = _parser.parse(source)
        items = list(_flat(tree))
        # A search tries every start, which a leading wildcard multiplies.
        leading = items and _is_repeat(items[0]) and items[0][1][1] > _MOST_UNROLLED
        ways = _ways(items) * (_WILDCARD if leading else 1)
        compiled = re.compile(source, re.IGNORECASE | re.DOTALL)
    except (re.error, Warning, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    if ways > _MOST_WAYS:
        raise ValueError(
            "could take too long to match. Use at most two wildcards such as .*, and none at the start: "
            "it matches anywhere in the text"
        )
    return compiled


def _flat(items: Any) -> Iterator[_Item]:
    """Opens groups and writes out small fixed repeats, so that each item's neighbour is in sight."""
    for operator, arguments in items:
        if operator.name == "SUBPATTERN":
            yield from _flat(arguments[3])
        elif operator.name == "ATOMIC_GROUP":
            yield from _flat(arguments)
        elif operator.name in _REPEATS and arguments[0] == arguments[1] <= _MOST_UNROLLED:
            body = list(_flat(arguments[2]))
            if len(body) * arguments[0] > LONGEST:
                raise ValueError("repeats too much")
            yield from body * arguments[0]
        else:
            yield operator, arguments


def _ways(items: list[_Item]) -> int:
    ways = 1
    for item, following in zip(items, [*items[1:], None], strict=False):
        name, arguments = item[0].name, item[1]
        if name.startswith("GROUPREF"):
            raise ValueError("refers back to a group, which could take too long to match")
        if name == "BRANCH":
            ways *= sum(_ways(list(_flat(branch))) * _trailing(branch) for branch in arguments[1])
        elif name in ("ASSERT", "ASSERT_NOT"):
            ways *= _ways(list(_flat(arguments[1]))) * _trailing(arguments[1])
        elif name in _REPEATS:
            ways *= _ways_of_repeat(item, following)
    return ways


def _ways_of_repeat(item: _Item, following: _Item | None) -> int:
    least, most, tree = item[1]
    body = list(_flat(tree))
    if most <= 1:
        return 1 + _ways(body) * _trailing(tree)
    if any(operator.name not in _CHARACTERS for operator, _ in body):
        raise ValueError(
            "repeats a group that holds a repeat or a choice, as (a+)+ does, which could take for ever "
            "to match. Repeat a character class instead, such as [a-z.]+"
        )
    # A repeat has one place to stop when what follows is something that it cannot swallow.
    if following is None or (body and not _starts(body[0]) & _starts(following)):
        return 1
    return int(min(most - least + 1, _WILDCARD))


def _trailing(tree: Any) -> int:
    """A repeat at the end of a choice has no neighbour in sight, so it counts as a wildcard."""
    items = list(_flat(tree))
    if not items or not _is_repeat(items[-1]):
        return 1
    least, most, _ = items[-1][1]
    return int(min(most - least + 1, _WILDCARD))


def _is_repeat(item: _Item) -> bool:
    return item[0].name in _REPEATS


def _starts(item: _Item) -> set[str]:
    """The characters that an item can begin with. All, where that is not plain."""
    if _is_repeat(item) and item[1][0] > 0 and (body := list(_flat(item[1][2]))):
        return _starts(body[0])
    if item[0].name not in _CHARACTERS:
        return set(_SAMPLE)
    one = _compiler.compile(_parser.SubPattern(_parser.State(), [item]), re.IGNORECASE | re.DOTALL)
    # Two sets that lie wholly outside the sample may still overlap.
    return set(one.findall(_SAMPLE)) or set(_SAMPLE)
