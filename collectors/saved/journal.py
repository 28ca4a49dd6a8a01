"""Rewrites `journalctl -o json` as the lines that `journalctl -o short-iso-precise` prints."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from collectors.saved.cursor import BadJson, Cursor

_ENTRY = re.compile(rb'"__(?:REALTIME_TIMESTAMP|CURSOR)"\s*:\s*"')
_FIELDS = ("__REALTIME_TIMESTAMP", "_HOSTNAME", "SYSLOG_IDENTIFIER", "_SYSTEMD_UNIT", "_PID", "MESSAGE")


def is_journal(head: bytes) -> bool:
    return _ENTRY.search(head, 0, 65536) is not None


def as_lines(chunks: Iterable[bytes], damaged: list[int]) -> Iterator[bytes]:
    """Reads json-pretty too. Puts the line of each entry that it cannot read in `damaged`."""
    cursor = Cursor(chunks)
    while cursor.finds_object():
        try:
            yield _lines(cursor.value()).encode(errors="replace")
        except BadJson:
            damaged.append(cursor.number)
            cursor.skip_line()


def _lines(entry: dict[str, Any]) -> str:
    stamp, host, program, unit, pid, message = (_text(entry.get(name)) for name in _FIELDS)
    if not re.fullmatch(r"[0-9]{1,17}", stamp):
        return ""
    time = datetime.fromtimestamp(int(stamp) / 1e6, UTC).isoformat(timespec="microseconds")
    writer = program or unit.removesuffix(".service") or "unknown"
    return "".join(f"{time} {host or '-'} {writer}[{pid or 0}]: {line}\n" for line in message.splitlines())


def _text(value: object) -> str:
    """Unprintable text is an array of bytes, a repeated field is an array of values, and a huge one is null."""
    if isinstance(value, list):
        if all(type(item) is int and 0 <= item < 256 for item in value):
            return bytes(value).decode(errors="replace")
        return " ".join(
            _text(item) for item in value if not isinstance(item, list) or list not in map(type, item)
        )
    return value if isinstance(value, str) else ""
