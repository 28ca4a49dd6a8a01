"""Reads compressed data and archives as streams. Nothing is written to disk, and no link is followed."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from collectors.files import limits
from collectors.files.limits import NotText, PastLimit, Unreadable

Chunks = Iterator[bytes]

CHUNK = 256 * 1024

_COMPRESSIONS: dict[str, tuple[re.Pattern[bytes], Callable[[Any], Any]]] = {
    "gzip": (re.compile(rb"\x1f\x8b"), gzip.open),
    "xz": (re.compile(rb"\xfd7zXZ"), lzma.open),
    "bzip2": (re.compile(rb"BZh[1-9]1AY"), bz2.open),
}
_TAR = re.compile(rb".{257}ustar(?:\0| )", re.DOTALL)
_ZIP = re.compile(rb"PK(?:\x03\x04|\x05\x06)")
_OTHER_PACKING = re.compile(rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a")
_COPY_AGAIN = "Copy it again, in binary mode."


@dataclass
class Meter:
    """Counts what one file unpacks to, in all its layers, so that a bomb is refused as it begins."""

    packed: int = 0
    unpacked: int = 0
    # How many compressed streams have ended early.
    cuts: int = 0

    def reading(self, chunks: Chunks) -> Chunks:
        for chunk in chunks:
            self.packed += len(chunk)
            yield chunk

    def unpacking(self, chunks: Chunks) -> Chunks:
        for chunk in chunks:
            self.unpacked += len(chunk)
            self.allow(0)
            yield chunk

    def allow(self, more: int) -> None:
        if self.unpacked + more > limits.ARCHIVE_BYTES:
            raise PastLimit(limits.too_large(limits.ARCHIVE_BYTES, "an archive once unpacked"))
        if self.unpacked + more > max(limits.HELD_BYTES, self.packed * limits.PACKING_RATIO):
            raise PastLimit(
                f"it unpacks to more than {limits.PACKING_RATIO} times its size, which is the limit."
            )


class Member(NamedTuple):
    name: str
    size: int
    # None for what is no regular file, such as a folder or a link. It lasts until the next member.
    chunks: Chunks | None


def peek(chunks: Chunks) -> tuple[bytes, Chunks]:
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= 4096:
            break
    return head[:4096], chain([head], chunks)


def chunks_of(file: IO[bytes]) -> Chunks:
    return iter(lambda: file.read(CHUNK), b"")


def batched(pieces: Iterable[bytes]) -> Chunks:
    batch = bytearray()
    for piece in pieces:
        batch += piece
        if len(batch) >= CHUNK:
            yield bytes(batch)
            batch.clear()
    yield bytes(batch)


def held(chunks: Chunks, what: str) -> bytes:
    """For what has to be read twice, or from its end, and comes from a stream."""
    data = io.BytesIO()
    for chunk in chunks:
        data.write(chunk)
        if data.tell() > limits.HELD_BYTES:
            raise limits.too_large(limits.HELD_BYTES, what)
    return data.getvalue()


def decompressed(chunks: Chunks, meter: Meter) -> tuple[bytes, Chunks]:
    """Its first bytes, and all of it."""
    for _ in range(limits.COMPRESSION_LAYERS + 1):
        head, chunks = peek(chunks)
        if _OTHER_PACKING.match(head):
            raise NotText("it is packed with zstd, 7z or rar. Unpack it, and pass the folder to --from.")
        name = next((name for name, (magic, _) in _COMPRESSIONS.items() if magic.match(head)), None)
        if name is None:
            return head, chunks
        chunks = meter.unpacking(batched(_decompressing(name, chunks, meter)))
    raise PastLimit(f"it is compressed more than {limits.COMPRESSION_LAYERS} times, which is the limit.")


def members(head: bytes, chunks: Chunks, meter: Meter, in_place: Path | None) -> Iterator[Member] | None:
    """None for what is no archive. A zip's index is at its end, so it is read in place, or else from memory."""
    if _TAR.match(head):
        return _tar_members(chunks, meter)
    if not _ZIP.match(head):
        return None
    if in_place:
        meter.packed = in_place.stat().st_size
    return _zip_members(in_place.open("rb") if in_place else io.BytesIO(held(chunks, "a nested zip")), meter)


def _tar_members(chunks: Chunks, meter: Meter) -> Iterator[Member]:
    stream: Any = _Stream(chunks)
    try:
        with tarfile.open(fileobj=stream, mode="r|", tarinfo=_StrictHeader) as archive:
            while member := archive.next():
                # tarfile would keep every header.
                archive.members.clear()  # type: ignore[attr-defined]
                file = archive.extractfile(member) if member.isfile() else None
                content = _tar_content(file) if file else None
                if content and member.issparse():
                    content = meter.unpacking(content)
                yield Member(member.name, member.size, content)
    except (tarfile.TarError, ValueError, RecursionError):
        raise _broken_tar() from None


def _zip_members(file: IO[bytes], meter: Meter) -> Iterator[Member]:
    with file:
        try:
            archive = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
            raise Unreadable(f"the zip archive is cut off or damaged. {_COPY_AGAIN}") from None
        meter.allow(sum(info.file_size for info in archive.infolist()))
        for info in archive.infolist():
            is_link = info.external_attr >> 28 == 0o12
            content = None if info.filename.endswith("/") or is_link else _zip_content(archive, info)
            yield Member(
                info.filename.replace("\\", "/"), info.file_size, content and meter.unpacking(content)
            )


def _decompressing(name: str, chunks: Chunks, meter: Meter) -> Chunks:
    """Gives all that lies before a cut, as a recording that is still being written has one."""
    file = _COMPRESSIONS[name][1](_Stream(chunks))
    try:
        while piece := file.read1(CHUNK):
            yield piece
    except EOFError:
        meter.cuts += 1
    except (OSError, zlib.error, lzma.LZMAError, MemoryError) as error:
        # A line feed that a transfer added after the end is no damage.
        if "Not a gzipped file" not in str(error):
            raise Unreadable(f"its {name} data is damaged. {_COPY_AGAIN}") from None


def _tar_content(file: IO[bytes]) -> Chunks:
    try:
        yield from chunks_of(file)
    except tarfile.TarError:
        raise Unreadable("it is cut off.") from None


def _broken_tar() -> Unreadable:
    return Unreadable(f"the tar archive is cut off or damaged, so files may be missing. {_COPY_AGAIN}")


def _zip_content(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Chunks:
    # zipfile unpacks the other methods without a bound on memory.
    if info.flag_bits & 1 or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable(
            "it is encrypted, or not packed with deflate. Unpack it, and pass the folder to --from."
        )
    try:
        with archive.open(info) as file:
            yield from chunks_of(file)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OSError):
        raise Unreadable(f"its zip data is damaged. {_COPY_AGAIN}") from None


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a missing or damaged header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            header = super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise _broken_tar() from None
        if header.size < 0:
            raise _broken_tar()
        return header


class _Stream:
    """Chunks as a file, for the libraries that want one."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks, self._left = chunks, bytearray()

    def read(self, size: int) -> bytes:
        while len(self._left) < size and (chunk := next(self._chunks, None)) is not None:
            self._left += chunk
        piece = bytes(self._left[:size])
        del self._left[:size]
        return piece
