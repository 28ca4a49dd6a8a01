"""Takes out of a recording's line what must not be kept."""

import re
from functools import lru_cache
from typing import Any

from diagnosis.text.masking import MASK
from diagnosis.text.sanitize import clean

# Any other annotation can hold anything, a whole object with its secrets included.
_READ_ANNOTATIONS = re.compile(
    r"[^/]*\bclusters?\.x-k8s\.io/(?!conversion-data|kubeadm-cluster-configuration)"
    r"|(?:tkg|run)\.tanzu\.vmware\.com/resolve-|.*/paused$"
    r"|kubernetes\.vmware\.com/password-update-last-timestamp"
    r"|stallwatch"
)
_LONGEST_CACHED = 300
_clean_short = lru_cache(maxsize=8192)(clean)


def redacted(value: Any, key: str = "") -> Any:
    if isinstance(value, str):
        return _clean_short(value) if len(value) <= _LONGEST_CACHED else clean(value)
    if isinstance(value, list | tuple):
        return [redacted(item) for item in value]
    if not isinstance(value, dict):
        return value
    if key == "annotations":
        value = {name: text for name, text in value.items() if _READ_ANNOTATIONS.match(name)}
    if key in ("annotations", "labels", "matchLabels"):
        return {redacted(name): _redacted_under(name, text) for name, text in value.items()}
    return {name: redacted(item, name) for name, item in value.items()}


def _redacted_under(name: str, text: str) -> Any:
    """Only its name may show that a value is a secret, as in password=hunter2."""
    shown = redacted(text)
    return shown if redacted(f"{name}={shown}").endswith(shown) else MASK
