"""Turns a file into plain UTF-8 with line feeds, however it was packed, encoded or coloured."""

import codecs
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from collectors.files import limits
from collectors.files.limits import Unreadable

STANDARD_INPUT = Path("-")

_CHUNK = 256 * 1024
_GZIP = b"\x1f\x8b"
_ARCHIVE = re.compile(rb"PK\x03\x04|\xfd7zXZ|BZh[1-9]1AY|\x28\xb5\x2f\xfd|7z\xbc\xaf|.{257}ustar", re.DOTALL)
_CONTROLS = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])
# Colours, cursor moves and window titles, as `script` and tmux save them.
_ESCAPES = re.compile(
    rb"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|[()][A-Z0-9]|[=>])"
)
_LINE_ENDS = re.compile(rb"\r+\n?")


@dataclass(frozen=True)
class SavedFile:
    path: Path
    modified: datetime
    # What came through a pipe, which cannot be read twice.
    data: bytes | None = None

    @classmethod
    def at(cls, path: Path) -> "SavedFile":
        try:
            if path == STANDARD_INPUT or not path.is_file():
                with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as pipe:
                    data = pipe.read(limits.DUMP_BYTES + 1)
                if len(data) > limits.DUMP_BYTES:
                    raise limits.too_large(limits.DUMP_BYTES, "a pipe")
                return cls(path, datetime.now(UTC), data)
            status = path.stat()
        except OSError as error:
            raise Unreadable(f"{error.strerror}.") from None
        if status.st_size > limits.FILE_BYTES:
            raise limits.too_large(limits.FILE_BYTES, "a file")
        return cls(path, datetime.fromtimestamp(max(0, min(status.st_mtime, 1e11)), UTC))

    @property
    def name(self) -> str:
        return "standard input" if self.path == STANDARD_INPUT else str(self.path)

    def chunks(self) -> Iterator[bytes]:
        """Each ends with a line feed, but for the last and for pieces of a very long line."""
        chunks = self._raw()
        for _ in range(limits.GZIP_LAYERS):
            head, chunks = _peek(chunks)
            if head.startswith(_GZIP):
                chunks = _unpacked(chunks)
        head, chunks = _peek(chunks)
        # A crash can leave zeros at the start of a log, and they are no encoding's.
        if head[:4].strip(b"\0") and not (encoding := json.detect_encoding(head)).startswith("utf-8"):
            head, chunks = _peek(text.encode() for text in codecs.iterdecode(chunks, encoding, "replace"))
        _refuse_binary(head)
        return map(_tidy, _complete_lines(chunks))

    def lines(self) -> Iterator[bytes]:
        unfinished = b""
        for chunk in self.chunks():
            *finished, unfinished = (unfinished + chunk).split(b"\n")
            yield from finished
            if len(unfinished) > limits.RECORDING_LINE_BYTES:
                raise limits.too_large(limits.RECORDING_LINE_BYTES, "one line of a recording")
        yield unfinished

    def _raw(self) -> Iterator[bytes]:
        try:
            with self.path.open("rb") if self.data is None else io.BytesIO(self.data) as file:
                while chunk := file.read(_CHUNK):
                    yield chunk
        except OSError as error:
            raise Unreadable(f"{error.strerror}.") from None


def _peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= 4096:
            break
    return head[:4096], chain([head], chunks)


def _unpacked(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Unlike the gzip module, it gives all that a stream holds before the point where it was cut off."""
    inflater = zlib.decompressobj(wbits=31)
    packed = unpacked = 0
    for data in chunks:
        packed += len(data)
        while True:
            if inflater.eof:
                data = data.lstrip(b"\0\r\n")
                if not data:
                    break
                inflater = zlib.decompressobj(wbits=31)
            try:
                piece = inflater.decompress(data, _CHUNK)
            except zlib.error as error:
                raise Unreadable(
                    f"its gzip data is damaged ({error}). Copy it again, in binary mode."
                ) from None
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            unpacked += len(piece)
            if unpacked > limits.FILE_BYTES:
                raise limits.too_large(limits.FILE_BYTES, "a file once unpacked")
            if unpacked > max(limits.DUMP_BYTES, packed * limits.GZIP_RATIO):
                raise Unreadable(
                    f"it unpacks to more than {limits.GZIP_RATIO} times its size, which is the limit."
                )
            if not piece and not data:
                break
            yield piece


def _refuse_binary(head: bytes) -> None:
    if _ARCHIVE.match(head):
        raise limits.NotText("it is an archive. Unpack it, and pass the folder to --from.")
    controls = len(head) - len(head.translate(None, _CONTROLS))
    if controls > len(head) // 50 + 2 or head.count(0) > len(head) * 0.6:
        raise limits.NotText("it is not text.")


def _complete_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    held = b""
    for chunk in chunks:
        held += chunk
        end = held.rfind(b"\n") + 1 or (len(held) if len(held) > 4 * _CHUNK else 0)
        if end:
            yield held[:end]
            held = held[end:]
    yield held


def _tidy(chunk: bytes) -> bytes:
    if b"\0" in chunk:
        # PowerShell's >> appends UTF-16 to a file of any encoding, and a crash leaves zeros in a log.
        chunk = chunk.replace(b"\0", b"").replace(codecs.BOM_UTF16_LE, b"")
    if b"\x1b" in chunk:
        chunk = _ESCAPES.sub(b"", chunk)
    if b"\r" in chunk:
        chunk = _LINE_ENDS.sub(b"\n", chunk)
    # Text that was copied from a ticket or a chat has no-break spaces.
    return chunk.replace(codecs.BOM_UTF8, b"").replace(b"\xc2\xa0", b" ")
