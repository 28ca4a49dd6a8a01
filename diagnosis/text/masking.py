"""Masks tokens, keys and passwords, and spares what a diagnosis needs: names, digests and token IDs.

All masking goes through here. Masking twice changes nothing more.
"""

import re
from collections.abc import Iterable

from diagnosis.text import secret_names
from diagnosis.text.secret_names import Span, is_secret_name, named_secrets
from diagnosis.text.secret_shapes import BASE64, EXACT_SHAPES, SHAPES, Shape

MASK = secret_names.MASK


def mask(text: str) -> str:
    if len(text) < 8:
        return text
    lowered = text.lower()
    text = _mask_shapes(text, lowered, EXACT_SHAPES)
    return _mask_shapes(_masked(text, named_secrets(text)), lowered, SHAPES)


def _mask_shapes(text: str, lowered: str, shapes: Iterable[Shape]) -> str:
    for shape in shapes:
        for hint in shape.hints or ("",):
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
    OPENERS = ("PRIVATE KEY", "certificate key:", ": |", ": >", " name: ", '"name": ')

    # Long enough to be no word, unless it stands alone or after a log's prefix, as a key's last line does.
    _BODY = re.compile(
        rf"(?<!{BASE64}){BASE64}{{24,}}+|(?:^|(?<=[\]:|>] ))\s{{0,40}}+{BASE64}++(?=[\s\"',]*+$)"
    )
    _BLOCK = re.compile(r"(?<![\w.-])([\w.-]{1,80}+): [|>][+-]?\d?$")
    _VARIABLE = re.compile(r"""\bname"?: ["']?([\w.-]{1,80}+)["']?,?$""")
    _VALUE = re.compile(r"""(\bvalue"?: )(?![|>][+-]?$).+""")

    def __init__(self) -> None:
        self._key_lines = 0
        # The column of a YAML block's name, to the right of which its lines are secret.
        self._column: int | None = None
        self._value_follows = False

    @property
    def open(self) -> bool:
        return self._key_lines > 0 or self._column is not None or self._value_follows

    def mask(self, line: str) -> str:
        if "PRIVATE KEY" in line and "-----" in line:
            self._key_lines = 200 if line.rfind("-----BEGIN") > line.rfind("-----END") else 0
        elif line.rstrip().endswith("certificate key:"):
            self._key_lines = 1
        elif self._key_lines:
            self._key_lines -= 1
            # A line of another writer may come in between, so it passes and the key goes on.
            return self._BODY.sub(MASK, line)
        elif self._column is not None and line[max(0, self._column - 1) : self._column + 1].isspace():
            return line[: len(line) - len(line[self._column :].lstrip())] + MASK
        return self._mask_variable(line)

    def _mask_variable(self, line: str) -> str:
        announced, end = self._value_follows, line.rstrip()
        block = self._BLOCK.search(end, max(0, len(end) - 100)) if ": |" in end or ": >" in end else None
        variable = self._VARIABLE.search(end, max(0, len(end) - 100)) if "name" in end[-100:] else None
        self._column = block.start() if block and (announced or is_secret_name(block[1])) else None
        self._value_follows = variable is not None and is_secret_name(variable[1])
        return self._VALUE.sub(rf"\1{MASK}", line, 1) if announced else line
