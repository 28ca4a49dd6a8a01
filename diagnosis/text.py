"""Makes text from a cluster harmless to show: no escapes, no secrets, no endless lines."""

import re

from diagnosis.masking import mask

MAX_LENGTH = 4000

_ESCAPES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # CSI: colours and cursor moves
    r"|(?:\x1b[\]PX^_]|[\x90\x9d])[^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)?"  # titles, clipboard, links
    r"|\x1b[ -/]*[0-~]"
)
# Controls, bidirectional overrides, line separators and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def clean(text: str, limit: int = MAX_LENGTH) -> str:
    """Keeps line feeds. Masks before it cuts, so that a cut never leaves half a secret unmasked."""
    dropped = len(text) - limit
    text = text[: limit * 2]
    if not text.isprintable():
        text = _ESCAPES.sub("", text).replace("\r", "").replace("\t", "    ")
        text = _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)
    text = mask(text)
    return f"{text[:limit]} [{dropped} more characters]" if dropped > 40 else text


def one_line(text: str, limit: int = MAX_LENGTH) -> str:
    return clean(text, limit).replace("\n", " ")
