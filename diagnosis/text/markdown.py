"""Puts text from a cluster into Markdown so that it stays text, and still reads well unrendered."""

import re
from collections.abc import Iterable, Sequence

from diagnosis.text.sanitize import clean, one_line

# No dialect makes anything of such a word: it has no mark of emphasis, and is no address or mention.
_PLAIN = re.compile(r"""[("']?[A-Za-z0-9][A-Za-z0-9+/=%'-]*(\.[0-9][A-Za-z0-9+/-]*)*[)"'.,;:?]*""")
_NOT_PLAIN = re.compile(r"www\.|//", re.IGNORECASE)
# A phrase in backticks, such as a command, counts as one word.
_WORD = re.compile(r"`[^`\s][^`]*+`[.,;:]?(?!\S)|\S+")
_LIST_MARK = re.compile(r"[0-9]+[.)]")


def code(text: str) -> str:
    text = one_line(text).strip()
    ticks = "`" * (_longest_ticks(text) + 1)
    pad = " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}" if text else ""


def prose(text: str) -> str:
    """Words that could mean anything to a renderer become code spans."""
    words = _WORD.findall(one_line(text))
    return " ".join(
        word if _is_plain(word, first=not place) else _marked(word) for place, word in enumerate(words)
    )


def fenced(lines: Iterable[str]) -> str:
    body = "\n".join(clean(line).rstrip() for line in lines)
    fence = "`" * max(3, _longest_ticks(body) + 1)
    return f"{fence}text\n{body}\n{fence}"


def columns(rows: Sequence[Sequence[str]]) -> str:
    """A table as a code block: Markdown's own tables differ on how a cell is escaped."""
    cells = [[one_line(cell) or "-" for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return fenced(
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in cells
    )


def bullets(items: Iterable[str]) -> str:
    """The items are Markdown already."""
    return "\n".join(f"- {item}" for item in items if item)


def _is_plain(word: str, *, first: bool) -> bool:
    starts_list = first and _LIST_MARK.fullmatch(word)
    return bool(_PLAIN.fullmatch(word)) and not _NOT_PLAIN.search(word) and not starts_list


def _marked(word: str) -> str:
    """The sentence's own punctuation stays outside."""
    bare = word.rstrip(".,;:") or word
    is_quoted = len(bare) > 2 and bare[0] == bare[-1] == "`" and bare.count("`") == 2
    return code(bare[1:-1] if is_quoted else bare) + word[len(bare) :]


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
