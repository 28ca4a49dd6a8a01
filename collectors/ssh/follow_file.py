"""Follows cloud-init's output by byte offset, and checks after a gap that it is still the same file."""

import re
from typing import TYPE_CHECKING

from collectors.ssh.commands import CLOUD_INIT_LOG, Reading
from collectors.ssh.follower import Follower
from collectors.ssh.target import SshFailure
from diagnosis.text.sanitize import one_line

if TYPE_CHECKING:
    from collectors.ssh.connection import SshConnection

WAITING = f"Waiting for {CLOUD_INIT_LOG} to appear."
ANCHOR_BYTES = 2048

_NOTICE = re.compile(
    rb"(?:/usr)?(?:/bin/)?tail: "
    rb"([^\n]{0,200}(?:cloud-init-output\.log|inotify|no files remaining)[^\n]{0,200})\n"
)
_NEW_FILE = re.compile(rb"has appeared|has been replaced|truncated|following new file")
# sudo warns of an unresolved host name on many nodes, and then runs the command all the same.
_PREAMBLE = re.compile(rb"(?:(?:sudo|\S{0,20}sh): [^\n]*\n)+")


class FileFollower(Follower):
    # How much of the current file we have, and its last bytes.
    _offset = 0
    _anchor = b""
    # The file's size when we connected, if it could be read.
    _backlog: int | None = None
    # An unfinished line, held back since it may turn out to be one of tail's notices.
    _held = b""
    _starting = True
    _said = ""

    async def _follow_once(self, link: "SshConnection") -> None:
        self._held, self._said, self._backlog = b"", "", None
        if self._offset and not await self._has_anchor(link, CLOUD_INIT_LOG):
            await self._finish_rotated(link)
            self._begin_file()
        size = await link.run(Reading.FILE_SIZE, path=CLOUD_INIT_LOG)
        if size.status == 0 and size.text.strip().isdecimal():
            self._backlog = int(size.text)
        self._starting = True
        self._check_backlog()
        ending = await self._read(
            link, Reading.FILE_FOLLOW, path=CLOUD_INIT_LOG, start=f"+{self._offset + 1}"
        )
        if ending.status > 0 and self.tail.note != WAITING:
            raise SshFailure(f"Cannot read the cloud-init log: {self._said or ending.complaint}.")

    async def _has_anchor(self, link: "SshConnection", path: str) -> bool:
        start = f"+{self._offset - len(self._anchor) + 1}"
        piece = await link.run(Reading.FILE_PIECE, path=path, start=start, length=len(self._anchor))
        if not piece.data and re.search("(?i)permission denied|password", piece.errors):
            raise SshFailure(f"Cannot read the cloud-init log: {piece.complaint}.")
        return piece.data == self._anchor

    async def _finish_rotated(self, link: "SshConnection") -> None:
        """What was written between our last byte and the rotation is in the rotated file."""
        path = f"{CLOUD_INIT_LOG}.1"
        if await self._has_anchor(link, path):
            async with link.stream(
                Reading.FILE_REST, {"path": path, "start": f"+{self._offset + 1}"}
            ) as flow:
                while chunk := await flow.read(None):
                    self._take_content(chunk)
                await flow.ending()

    def _consume(self, chunk: bytes) -> None:
        data = self._held + chunk
        end = data.rfind(b"\n") + 1
        end = max(end, len(data) - 500)
        data, self._held = data[:end], data[end:]
        if self._starting and data:
            if preamble := _PREAMBLE.match(data):
                self._said = preamble[0].decode(errors="replace").splitlines()[-1]
                data = data[preamble.end() :]
            self._starting = not data
        start = 0
        if b"tail: " in data:
            for notice in _NOTICE.finditer(data):
                self._take_content(data[start : notice.start()])
                self._heed(notice[1])
                start = notice.end()
        self._take_content(data[start:])
        self._check_backlog()

    def _paused(self) -> None:
        if b"tail: " not in self._held:
            self._take_content(self._held)
            self._held = b""
        self._scanner.peek()
        self._publish()
        self._check_backlog()

    def _take_content(self, data: bytes) -> None:
        self._offset += len(data)
        self._anchor = (self._anchor + data[-ANCHOR_BYTES:])[-ANCHOR_BYTES:]
        self._feed(data)

    def _heed(self, notice: bytes) -> None:
        if _NEW_FILE.search(notice):
            self._begin_file()
            self._all_well()
        elif b"No such file" in notice:
            self._all_well(WAITING)
            self._catch_up()
        elif b"cloud-init-output" in notice:
            self._said = one_line(notice.decode(errors="replace"))
            self._set_problem(f"Cannot read the cloud-init log: {self._said}.")
            self._catch_up()

    def _begin_file(self) -> None:
        self._scanner.finish()
        self._offset, self._anchor = 0, b""

    def _check_backlog(self) -> None:
        if not self.caught_up and self._backlog is not None and self._offset >= self._backlog:
            self._catch_up()
