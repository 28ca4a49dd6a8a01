"""A container's log, read again and again with the runtime's timestamps, which tell what is new."""

from collections.abc import Iterable
from datetime import UTC, datetime

from collectors.logs.scanner import LogScanner
from collectors.logs.timestamps import line_time
from diagnosis.model.logs import Stream
from diagnosis.model.tail import Tail

# A runtime's timestamp has its year, so no clock is needed to read it.
_ANY_TIME = datetime(2000, 1, 1, tzinfo=UTC)
_STAMP_BYTES = 40


class Bookmark:
    def __init__(self, latest: datetime | None = None) -> None:
        self._latest = latest
        self._known_until: datetime | None = None

    def resume(self) -> str:
        """Call it before each request. It gives the time to ask from, or nothing before the first line."""
        self._known_until = self._latest
        return f"{self._latest:%Y-%m-%dT%H:%M:%SZ}" if self._latest else ""

    def unread(self, lines: Iterable[bytes]) -> bytes:
        """A request counts whole seconds, so its first lines are known already."""
        return b"".join(line + b"\n" for line in lines if self._is_new(line))

    def _is_new(self, line: bytes) -> bool:
        at = line_time(line[:_STAMP_BYTES].decode(errors="replace"), _ANY_TIME)
        if self._known_until and (at is None or at <= self._known_until):
            return False
        self._latest = at or self._latest
        return True


class StampedLog(Bookmark):
    def __init__(self, tail: Tail) -> None:
        """It goes on from the tail's last line."""
        super().__init__(line_time(tail.lines[-1], _ANY_TIME) if tail.lines else None)
        self.tail = tail
        self._scanner = LogScanner(Stream.CONTAINER, (), lambda: _ANY_TIME, tail=tail)
        self._scanner.total = tail.total

    def add(self, lines: Iterable[bytes]) -> None:
        self._scanner.feed(self.unread(lines))
