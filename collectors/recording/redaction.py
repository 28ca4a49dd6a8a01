"""Takes out of a recording's line what must not be kept."""

import re
from typing import Any

from diagnosis.text.fields import mask_fields

# Any other annotation can hold anything, a whole object with its secrets included.
_READ_ANNOTATIONS = re.compile(
    r"[^/]*\bclusters?\.x-k8s\.io/(?!conversion-data|kubeadm-cluster-configuration)"
    r"|(?:tkg|run)\.tanzu\.vmware\.com/resolve-|.*/paused$"
    r"|kubernetes\.vmware\.com/password-update-last-timestamp"
    r"|stallwatch"
)


def redacted(value: Any) -> Any:
    return mask_fields(_without_unread_annotations(value))


def _without_unread_annotations(value: Any, key: str = "") -> Any:
    if isinstance(value, list | tuple):
        return [_without_unread_annotations(item) for item in value]
    if not isinstance(value, dict):
        return value
    if key == "annotations":
        return {name: text for name, text in value.items() if _READ_ANNOTATIONS.match(name)}
    return {name: _without_unread_annotations(item, name) for name, item in value.items()}
