"""Makes text from a cluster harmless to show: no escapes, no secrets, no endless lines."""

import re
from functools import lru_cache

from diagnosis.text.masking import mask

MAX_LENGTH = 4000
# Masking looks this far past the cut, so that it still knows a secret that the cut divides.
_LOOKAHEAD = 2000
# Room for the note on what was cut. Within it nothing is cut, so cleaning twice changes nothing more.
_SLACK = 40
# Names, reasons and statuses repeat in every object and frame. Longer texts would only fill the cache.
_CACHED_LENGTH = 400

_ESCAPES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]"  # CSI: colours and cursor moves
    r"|(?:\x1b[\]PX^_]|[\x90\x9d])[^\x07\x1b\x90\x9c\x9d\n]*+(?:\x07|\x1b\\|\x9c)"  # titles, clipboard, links
    r"|\x1b[ -/]*+[0-~]"
    r"|\r++(?=\n|$)"
    # Invisible characters, which could disguise a name or split a secret.
    "|[\xad\u061c\u180e\u200b-\u200f\u2060-\u2064\ufeff\U000e0000-\U000e007f]"
)
# Controls, bidirectional overrides, line separators and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u206f\ud800-\udfff\ufff9-\ufffb]")
_RETURNS = re.compile(r"\r+")


def clean(text: str, limit: int = MAX_LENGTH) -> str:
    """Keeps line feeds. Masks before it cuts, so that a cut never leaves half a secret unmasked."""
    return (_clean_short if len(text) <= _CACHED_LENGTH else _clean)(text, limit)


def _clean(text: str, limit: int) -> str:
    unread = max(0, len(text) - limit - _LOOKAHEAD)
    text = text[: limit + _LOOKAHEAD]
    if not text.isprintable():
        text = _ESCAPES.sub("", _RETURNS.sub("\r", text)).replace("\r", " ").replace("\t", "    ")
        text = _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)
    text = mask(text)
    if not unread and len(text) <= limit + _SLACK:
        return text
    # What escapes and masks took out must not bring the unexamined end into view.
    shown = min(limit, max(0, len(text) - 200)) if unread else limit
    return f"{text[:shown]} [{len(text) - shown + unread} more characters]"


_clean_short = lru_cache(maxsize=8192)(_clean)


def one_line(text: str, limit: int = MAX_LENGTH) -> str:
    return clean(text, limit).replace("\n", " ")
