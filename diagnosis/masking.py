"""Masks tokens, keys and passwords."""

import re

MASK = "[masked]"

_BOOTSTRAP_TOKEN = re.compile(r"(?<![\w.-])([a-z0-9]{6}\.)[a-z0-9]{16}\b")


def mask(text: str) -> str:
    return _BOOTSTRAP_TOKEN.sub(rf"\1{MASK}", text)


class KeyBlocks:
    """Masks the body of a private key in a log that is read line by line."""

    def __init__(self) -> None:
        self.open = False

    def mask(self, line: str) -> str:
        if "PRIVATE KEY" in line:
            self.open = line.rfind("-----BEGIN") > line.rfind("-----END")
        elif self.open:
            head, space, last = line.rstrip().rpartition(" ")
            if re.fullmatch(r"[A-Za-z0-9+/=]+", last):
                return head + space + MASK
            self.open = False
        return line
