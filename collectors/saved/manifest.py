"""The table of contents of a bundle that stallwatch wrote. docs/bundle.md describes the format."""

import re

from collectors.files.limits import Unreadable

FORMAT = "stallwatch-bundle"
VERSION = 1
NAME = "manifest.json"

_FORMAT = re.compile(rb'"format"\s*:\s*"%s"' % FORMAT.encode())
_VERSION = re.compile(rb'"version"\s*:\s*(\d{1,9})')


def is_manifest(head: bytes) -> bool:
    """Of any version, so it is not parsed. Raises Unreadable for one that is newer than we are."""
    if not (head.lstrip().startswith(b"{") and _FORMAT.search(head, 0, 4096)):
        return False
    if (version := _VERSION.search(head)) and int(version[1]) > VERSION:
        raise Unreadable(
            f"it is of a bundle of version {int(version[1])}, and this stallwatch reads version {VERSION}."
            " Upgrade stallwatch."
        )
    return True
