"""Follows a unit's journal from a cursor, and drops the lines that a resumed read repeats.

journalctl gives a cursor only as it ends. So each connection first reads up to the present, which
also tells when the backlog is done, and then follows from there.
"""

import re
from collections import Counter, deque
from functools import cached_property
from typing import TYPE_CHECKING

from collectors.ssh.commands import Reading
from collectors.ssh.follower import Follower
from collectors.ssh.target import SshFailure
from diagnosis.model.logs import Stream

if TYPE_CHECKING:
    from collectors.ssh.connection import SshConnection

REMEMBERED_LINES = 500
LONGEST_LINE = 1024 * 1024

_CURSOR = re.compile(rb"-- cursor: ([!-,.-~][!-~]{0,400})\s*")
_STAMP = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")


class Repeats:
    """Knows the lines since the cursor, or since the start where journalctl gives none."""

    def __init__(self) -> None:
        self._first: int | None = None
        self._count = 0
        self._recent: deque[int] = deque(maxlen=REMEMBERED_LINES)
        self._latest_stamp = b""
        self._resuming = False
        self._to_skip = 0
        self._expected: Counter[int] = Counter()

    def resume(self, *, from_cursor: bool) -> None:
        self._resuming = self._count > 0 or not from_cursor
        self._to_skip, self._expected = 0, Counter()

    def rebase(self) -> None:
        """The cursor has moved past all lines so far."""
        self._first, self._count = None, 0

    def new(self, lines: list[bytes]) -> list[bytes]:
        if self._resuming and lines:
            self._resuming = False
            if hash(lines[0][:200]) == self._first:
                self._to_skip = self._count
            else:
                # The journal lost its start, to a vacuum or a reboot, so counting cannot work.
                self._expected = Counter(self._recent)
                self._first, self._count = None, 0
        if self._to_skip:
            lines, self._to_skip = lines[self._to_skip :], max(0, self._to_skip - len(lines))
        if not lines:
            return []
        self._first = hash(lines[0][:200]) if self._first is None else self._first
        self._count += len(lines)
        lines = self._unseen(lines) if self._expected else lines
        if lines:
            self._recent.extend(map(hash, lines[-REMEMBERED_LINES:]))
            self._latest_stamp = _stamp(lines[-1]) or self._latest_stamp
        return lines

    def _unseen(self, lines: list[bytes]) -> list[bytes]:
        for index, line in enumerate(lines):
            stamp = _stamp(line)
            if self._expected[hash(line)] > 0:
                self._expected[hash(line)] -= 1
            elif not (line.startswith(b" ") or (stamp and stamp < self._latest_stamp)):
                self._expected = Counter()
                return lines[index:]
        return []


def _stamp(line: bytes) -> bytes:
    match = _STAMP.match(line)
    return match[0] if match else b""


class JournalFollower(Follower):
    _cursor = ""
    _held = b""

    @property
    def _unit(self) -> str:
        return "kubeadm" if self.stream is Stream.CLOUD_INIT else self.stream

    @cached_property
    def _repeats(self) -> Repeats:
        return Repeats()

    async def _follow_once(self, link: "SshConnection") -> None:
        await self._pass(link, Reading.JOURNAL, Reading.JOURNAL_AFTER)
        self._catch_up()
        self._all_well(
            "" if self.tail.total else link.sudo_problem or f"{self._unit} has logged nothing yet."
        )
        await self._pass(link, Reading.JOURNAL_FOLLOW, Reading.JOURNAL_FOLLOW_AFTER)

    async def _pass(self, link: "SshConnection", from_start: Reading, from_cursor: Reading) -> None:
        self._held = b""
        self._repeats.resume(from_cursor=bool(self._cursor))
        if self._cursor:
            ending = await self._read(link, from_cursor, unit=self._unit, cursor=self._cursor)
        else:
            ending = await self._read(link, from_start, unit=self._unit)
        if ending.status == 0 and self._held:
            self._consume(b"\n")
        # Some versions fail, and say nothing, when there is nothing to show.
        if ending.status > 0 and ending.errors.strip():
            if self._cursor and "cursor" in ending.complaint.lower():
                self._cursor = ""
            raise SshFailure(f"Cannot read the {self._unit} journal: {ending.complaint.rstrip('.')}.")

    def _consume(self, chunk: bytes) -> None:
        data = self._held + chunk
        *lines, self._held = data.split(b"\n")
        if len(self._held) > LONGEST_LINE:
            self._held = self._scanner.squeeze(self._held)
        cursor = None
        if data.startswith(b"-- ") or b"\n-- " in data:
            cursor = _CURSOR.fullmatch(lines[-1]) if lines else None
            lines = [line for line in lines if not line.startswith(b"-- ")]
        if lines := self._repeats.new(lines):
            self._feed(b"\n".join(lines) + b"\n")
        if cursor:
            self._cursor = cursor[1].decode()
            self._repeats.rebase()
