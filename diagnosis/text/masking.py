"""Masks tokens, keys and passwords, and spares what a diagnosis needs: names, digests and token IDs.

All masking goes through here. Masking twice changes nothing more.
"""

from collections.abc import Iterable

from diagnosis.text import secret_names
from diagnosis.text.secret_lines import KeyLines, LoginLists, NextValue, YamlBlocks
from diagnosis.text.secret_names import Span, named_secrets
from diagnosis.text.secret_shapes import EXACT_SHAPES, SHAPES, Shape

MASK = secret_names.MASK


def mask(text: str) -> str:
    if len(text) < 8:
        return text
    lowered = text.lower()
    text = _mask_shapes(text, lowered, EXACT_SHAPES)
    text = _mask_shapes(_masked(text, named_secrets(text)), lowered, SHAPES)
    openers = KeyBlocks.OPENERS if "\n" in text else LoginLists.OPENERS
    for opener in openers:
        if opener in text:
            return "\n".join(map(KeyBlocks().mask, text.split("\n")))
    return text


def _mask_shapes(text: str, lowered: str, shapes: Iterable[Shape]) -> str:
    for shape in shapes:
        for hint in shape.hints:
            if hint in lowered:
                text = _masked(text, shape(text))
                break
    return text


def _masked(text: str, spans: Iterable[Span]) -> str:
    kept, place = [], 0
    for start, end in spans:
        kept.append(text[place:start])
        place = end
    return MASK.join([*kept, text[place:]])


class KeyBlocks:
    """Masks the secrets that an earlier line announced, in a log that is read line by line."""

    # A line that announces one holds one of these.
    OPENERS = (*KeyLines.OPENERS, *YamlBlocks.OPENERS, *NextValue.OPENERS, *LoginLists.OPENERS)

    def __init__(self) -> None:
        self._keys, self._blocks = KeyLines(), YamlBlocks()
        self._values, self._logins = NextValue(), LoginLists()

    @property
    def open(self) -> bool:
        in_block = self._blocks.column is not None
        return bool(self._keys.left or in_block or self._values.expected or self._logins.open)

    def mask(self, line: str) -> str:
        line = self._blocks.mask(self._keys.mask(line), announced=bool(self._values.expected))
        return self._logins.mask(self._values.mask(line))
