"""Masks an object field by field: a field's name can show a secret that its value alone does not."""

from functools import lru_cache
from typing import Any

from diagnosis.text.masking import MASK
from diagnosis.text.sanitize import MAX_LENGTH, clean
from diagnosis.text.secret_names import holds_secret, is_secret_name

_LONGEST_CACHED = 300
_clean_short = lru_cache(maxsize=8192)(clean)


def mask_fields(value: Any, name: str = "", limit: int = MAX_LENGTH) -> Any:
    """Takes and gives plain JSON values. `name` is that of the field that holds `value`."""
    if isinstance(value, str):
        if holds_secret(name, value):
            return MASK
        return _clean_short(value) if len(value) <= _LONGEST_CACHED else clean(value, limit)
    if isinstance(value, list | tuple):
        return [mask_fields(item, name, limit) for item in value]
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
