"""Turns a file into plain UTF-8 with line feeds, however it was compressed, encoded or coloured."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from collectors.files import limits
from collectors.files.limits import NotText, Unreadable
from collectors.files.packing import CHUNK, Chunks, Meter, chunks_of, decompressed, peek

STANDARD_INPUT = Path("-")

_CONTROLS = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])
# Colours, cursor moves and window titles, as `script` and tmux save them.
_ESCAPES = re.compile(
    rb"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|[()][A-Z0-9]|[=>])"
)
_LINE_ENDS = re.compile(rb"\r+\n?")


@dataclass(frozen=True)
class SavedFile:
    """A file that can be read more than once."""

    path: Path
    # What came through a pipe, or out of an archive.
    data: bytes | None = None
    # The pieces that follow it, if it was split.
    pieces: tuple[Path, ...] = ()

    def raw(self) -> Chunks:
        try:
            for path in (self.path, *self.pieces):
                with path.open("rb") if self.data is None else io.BytesIO(self.data) as file:
                    yield from chunks_of(file)
        except OSError as error:
            raise Unreadable(f"{error.strerror}.") from None

    def chunks(self) -> Chunks:
        meter = Meter()
        return as_text(decompressed(meter.reading(self.raw()), meter)[1])

    def lines(self) -> Iterator[bytes]:
        unfinished = b""
        for chunk in self.chunks():
            *finished, unfinished = (unfinished + chunk).split(b"\n")
            yield from finished
            if len(unfinished) > limits.RECORDING_LINE_BYTES:
                raise limits.too_large(limits.RECORDING_LINE_BYTES, "one line of a recording")
        yield unfinished


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def as_text(chunks: Chunks) -> Chunks:
    """Each ends with a line feed, but for the last and for pieces of a very long line."""
    head, chunks = peek(chunks)
    # Three bytes show a byte order mark, and are too few for a guess. With no mark it is UTF-8.
    texts = codecs.iterdecode(chunks, json.detect_encoding(head[:3]), "replace")
    head, chunks = peek(text.encode() for text in texts)
    controls = len(head) - len(head.translate(None, _CONTROLS))
    if controls > len(head) // 50 + 2 or head.count(0) > len(head) * 0.6:
        raise NotText("it is not text.")
    return map(_tidy, _complete_lines(chunks))


def _complete_lines(chunks: Chunks) -> Chunks:
    unfinished, size = b"", 0
    for chunk in chunks:
        unfinished += chunk
        if (size := size + len(chunk)) > limits.FILE_BYTES:
            raise limits.too_large(limits.FILE_BYTES, "a file")
        end = unfinished.rfind(b"\n") + 1 or (len(unfinished) if len(unfinished) > 4 * CHUNK else 0)
        if end:
            yield unfinished[:end]
            unfinished = unfinished[end:]
    yield unfinished


def _tidy(chunk: bytes) -> bytes:
    if b"\0" in chunk:
        # A crash leaves zeros in a log. So does PowerShell's >>, after a mark that is no UTF-8.
        chunk = chunk.replace(b"\0", b"").replace("\N{REPLACEMENT CHARACTER}".encode() * 2, b"")
    if b"\x1b" in chunk:
        chunk = _ESCAPES.sub(b"", chunk)
    if b"\r" in chunk:
        chunk = _LINE_ENDS.sub(b"\n", chunk)
    # Text that was copied from a ticket or a chat has no-break spaces.
    return chunk.replace(codecs.BOM_UTF8, b"").replace(b"\xc2\xa0", b" ")
