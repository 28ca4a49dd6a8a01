"""Lines of toned text, and the arithmetic of fitting them into terminal cells."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum, auto
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size

from diagnosis.text.sanitize import clean, one_line

ELLIPSIS = "…"
# Enough for the two generated parts that end a Machine's name.
NAME_ENDING = 12
_WORDS = re.compile(r"[^\W_]+|.").findall
# ASCII and our own marks and rules, which are nearly all that is drawn.
_ONE_CELL_EACH = re.compile("[ -~·…→↑↓─-▟▲▸○●✓✗]*").fullmatch


class Tone(IntEnum):
    TEXT = auto()
    STRONG = auto()
    DIM = auto()
    RULE = auto()
    ACCENT = auto()
    GOOD = auto()
    WARN = auto()
    BAD = auto()
    MATCH = auto()


class Ground(IntEnum):
    NONE = auto()
    BAR = auto()
    CURSOR = auto()
    # These three set the text's colour too.
    ALARM = auto()
    CAUTION = auto()
    BADGE = auto()


class Span(NamedTuple):
    """Make one with `say`, unless its text is a literal or comes from another span."""

    text: str
    tone: Tone = Tone.TEXT
    ground: Ground = Ground.NONE


Line = Sequence[Span]


def say(text: str, tone: Tone = Tone.TEXT, ground: Ground = Ground.NONE) -> Span:
    """The way in for outside text: it loses its escapes and secrets before anything cuts it."""
    return Span(one_line(text), tone, ground)


@lru_cache(maxsize=512)
def gap(width: int) -> Span:
    return Span(" " * width)


def width_of(line: Line) -> int:
    texts = [span[0] for span in line]
    whole = "".join(texts)
    return len(whole) if _ONE_CELL_EACH(whole) else sum(map(cell_len, texts))


def plain(line: Line) -> str:
    return "".join(span.text for span in line)


def cut(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    return set_cell_size(text, width - 1) + ELLIPSIS if width > 0 else ""


def shorten(name: str, width: int, others: Iterable[str] = ()) -> str:
    """Cuts out the words that most others share, or else the middle: generated names differ at the end."""
    if cell_len(name) <= width or width < 4 or not name.isascii():
        return cut(name, width)
    sharers = Counter(word for other in others if other != name for word in set(_WORDS(other)))
    weights = (100 // (1 + sharers[word]) for word in _WORDS(name) for _ in word)
    before = [0, *accumulate(weights)]
    size = len(name) - width + 1
    head = max((width - 1) // 3, width - 1 - NAME_ENDING)
    if sharers:
        head = min(range(width), key=lambda at: (before[at + size] - before[at], abs(at - head)))
    return name[:head] + ELLIPSIS + name[head + size :]


def fit(line: Line, width: int) -> list[Span]:
    """Exactly this wide: padded, or cut with an ellipsis."""
    spare = width - width_of(line)
    if spare >= 0:
        return [*line, gap(spare)] if spare else list(line)
    fitted: list[Span] = []
    for span in line:
        size = cell_len(span.text)
        if size >= width:
            return [*fitted, span._replace(text=cut(f"{span.text} ", width))]
        fitted.append(span)
        width -= size
    return fitted


def spread(left: Line, right: Line, width: int) -> list[Span]:
    return fit([*fit(left, max(0, width - width_of(right))), *right], width)


def on(ground: Ground, line: Line) -> list[Span]:
    return [Span(text, tone, ground if own is Ground.NONE else own) for text, tone, own in line]


def joined(parts: Iterable[Line], between: Span) -> list[Span]:
    return [span for part in parts if part for span in (between, *part)][1:]


def flow(parts: Iterable[Line], width: int, between: Span) -> list[Line]:
    """Lays parts side by side, and starts a new line where the next would not fit."""
    rows: list[Line] = []
    for part in parts:
        longer = [*rows[-1], between, *part] if rows else None
        if longer and width_of(longer) <= width:
            rows[-1] = longer
        else:
            rows.append(part)
    return rows


def fold(text: str, width: int) -> list[str]:
    """Wraps at spaces, and inside a word only when it is wider than a line."""
    width = max(2, width)
    rows = []
    while cell_len(text) > width:
        head = text[:width] if text.isascii() else chop_cells(text[: width * 4], width)[0] or text[0]
        space = text.rfind(" ", 1, len(head) + 1)
        if space > width // 3:
            head = text[:space]
        rows.append(head)
        text = text[len(head) :].lstrip(" ")
    return [*rows, text] if text or not rows else rows


def paragraph(text: str, width: int, tone: Tone = Tone.TEXT, label: Line = ()) -> list[Line]:
    """Outside text, wrapped, with a label hanging to the left of it."""
    indent = width_of(label)
    return [
        [*(label if index == 0 else (gap(indent),)), Span(row, tone)]
        for index, row in enumerate(_folded(text, width - indent))
    ]


@lru_cache(maxsize=256)
def _folded(text: str, width: int) -> list[str]:
    return [row for line in clean(text).split("\n") for row in fold(line, width)]


def at_most(rows: list[Line], count: int, width: int) -> list[Line]:
    """The first rows, the last of them marked when more were left out."""
    if len(rows) <= count or count < 1:
        return rows[: max(0, count)]
    last = [*rows[count - 1], Span(f" {ELLIPSIS}", Tone.DIM)]
    return [*rows[: count - 1], fit(last, width)]


def share(paragraphs: Sequence[list[Line]], room: int, width: int) -> list[Line]:
    """Each is cut to an equal part of the room."""
    each = max(1, room // max(1, len(paragraphs)))
    return at_most([line for lines in paragraphs for line in at_most(lines, each, width)], room, width)
