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
# A rough count of the steps that a failing search takes in a long message, where a wildcard can stop
# anywhere, and a given word occurs now and then.
_ANYWHERE = 1000
_AT_A_WORD = 30
_MOST_STEPS = 16 * _ANYWHERE**2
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
        steps = _steps(items)
        compiled = re.compile(source, re.IGNORECASE | re.DOTALL)
    except (re.error, Warning, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    if steps > _MOST_STEPS:
        raise ValueError(
            "could take too long to match. Use at most two wildcards such as .*, each after a plain word: "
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


def _steps(items: list[_Item]) -> int:
    anchored = bool(items) and getattr(items[0][1], "name", "").startswith("AT_BEGINNING")
    starts = 1 if anchored else _AT_A_WORD if _is_word(items) else _ANYWHERE
    # A repeat at the very end cannot fail, and so is never tried again.
    if items and _is_repeat(items[-1]) and items[-1][1][0] == 0:
        _walk(items[-1:], 1)
        items = items[:-1]
    return _walk(items, starts)[0]


def _walk(items: list[_Item], tries: int) -> tuple[int, int]:
    """The steps spent on items that are entered this many times, and how many times they are left."""
    steps = 0
    for place, (operator, arguments) in enumerate(items):
        name = operator.name
        if name.startswith("GROUPREF"):
            raise ValueError("refers back to a group, which could take too long to match")
        if name in _REPEATS and arguments[1] > 1:
            length, stops = _repeat(items[place], items[place + 1 :])
            steps, tries = steps + tries * length, tries * stops
            continue
        if name == "BRANCH":
            trees = arguments[1]
        elif name in ("ASSERT", "ASSERT_NOT", *_REPEATS):
            trees = [arguments[-1], []]
        else:
            continue
        walks = [_walk(list(_flat(tree)), tries) for tree in trees]
        steps, tries = steps + sum(spent for spent, _ in walks), sum(left for _, left in walks)
    return steps + tries, tries


def _repeat(item: _Item, rest: list[_Item]) -> tuple[int, int]:
    """How far a repeat can run, and at how many places the rest is then tried."""
    least, most, tree = item[1]
    body = list(_flat(tree))
    if not body or any(operator.name not in _CHARACTERS for operator, _ in body):
        raise ValueError(
            "repeats a group that holds a repeat or a choice, as (a+)+ does, which could take for ever "
            "to match. Repeat a character class instead, such as [a-z.]+"
        )
    length = min(most, _ANYWHERE)
    # It has one place to stop when what follows is something that it cannot swallow.
    if rest and not _starts(body[0]) & _starts(rest[0]):
        return length, 1
    return length, min(most - least + 1, _AT_A_WORD if _is_word(rest) else _ANYWHERE)


def _is_word(items: list[_Item]) -> bool:
    return [operator.name for operator, _ in items[:3]] == ["LITERAL"] * 3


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
