"""ASCII mode: the canvas passes every cell through it, so that no pane can forget it."""

import re
import unicodedata
from functools import lru_cache

from rich.cells import cell_len

_LOOKALIKES = {
    "+": "✓",
    "x": "✗×",
    "*": "●•",
    "o": "○",
    "!": "▲",
    ">": "▸▶→›",
    "<": "←",
    "^": "↑",
    "v": "↓",
    "~": "…",
    ".": "░·",
    ":": "▒",
    "%": "▓",
    "#": "█■",
    "=": "━═",
    "-": "─–—▔▁▀▄",
    "|": "│┃║▌▐▊▎",
    "'": "‘’",
    '"': "“”",
}
_STAND_INS = {glyph: letter for letter, glyphs in _LOOKALIKES.items() for glyph in glyphs}
_FOREIGN = re.compile(r"[^\x00-\x7f]")


@lru_cache(maxsize=1024)
def _stand_in(character: str) -> str:
    if character in _STAND_INS:
        return _STAND_INS[character]
    if "\u2500" <= character <= "\u259f":
        return "+" if character < "\u2580" else "#"
    base = unicodedata.normalize("NFKD", character)[0]
    return (base if base.isascii() else "?") * cell_len(character)


def to_ascii(text: str) -> str:
    """As wide as it was."""
    if text.isascii():
        return text
    width = cell_len(text)
    return _FOREIGN.sub(lambda found: _stand_in(found[0]), text)[:width].ljust(width)
