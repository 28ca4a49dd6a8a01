"""Masks an object field by field: a field's name can show a secret that its value alone does not."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from diagnosis.text.masking import MASK, mask
from diagnosis.text.sanitize import MAX_LENGTH, clean
from diagnosis.text.secret_names import holds_secret, is_secret_name

_LONGEST_CACHED = 300
# How far before a flag the name of its command is looked for.
_COMMAND_WORDS = 12
_clean_short = lru_cache(maxsize=8192)(clean)


def mask_fields(value: Any, name: str = "", limit: int = MAX_LENGTH) -> Any:
    """Takes and gives plain JSON values. `name` is that of the field that holds `value`."""
    if isinstance(value, str):
        if holds_secret(name, value):
            return MASK
        return _clean_short(value) if len(value) <= _LONGEST_CACHED else clean(value, limit)
    if isinstance(value, list | tuple):
        return [
            MASK if _is_secret_argument(value, index) else mask_fields(item, name, limit)
            for index, item in enumerate(value)
        ]
    if not isinstance(value, dict):
        return MASK if value and not isinstance(value, bool) and holds_secret(name, str(value)) else value
    # All that lies under `credentials` is secret, unless it only refers to a Secret.
    inherited = name if is_secret_name(name) and not {"name", "secretName"} & value.keys() else ""
    # As in a container's `env` and a topology's `variables`, and in kubeadm's encoded `files`.
    holders = {"value": str(value.get("name", "")), "content": "password" if "encoding" in value else ""}
    return {
        _clean_short(key): mask_fields(item, inherited or holders.get(key) or key, limit)
        for key, item in value.items()
    }


def _is_secret_argument(words: Sequence[Any], index: int) -> bool:
    """As in ["--password", "x"], or after a short flag of a command that takes a password."""
    flag, word = words[index - 1] if index else None, words[index]
    if not (isinstance(flag, str) and isinstance(word, str) and flag.startswith("-")):
        return False
    if "=" in flag or word.startswith("--"):
        return False
    command = " ".join(str(each)[:_LONGEST_CACHED] for each in words[max(0, index - _COMMAND_WORDS) : index])
    word = word[:_LONGEST_CACHED]
    return holds_secret(flag, word) or not mask(f"{command} {word}").endswith(mask(word))
