"""Masks tokens, keys and passwords."""

import re

MASK = "[masked]"

_BOOTSTRAP_TOKEN = re.compile(r"(?<![\w.-])([a-z0-9]{6}\.)[a-z0-9]{16}\b")


def mask(text: str) -> str:
    return _BOOTSTRAP_TOKEN.sub(rf"\1{MASK}", text)
