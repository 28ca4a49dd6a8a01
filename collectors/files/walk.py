"""Finds the text files under the given paths: in folders, in archives, and in archives within those."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path, PurePosixPath

from collectors.errors import UserError
from collectors.files import limits, packing
from collectors.files.decode import STANDARD_INPUT, SavedFile, as_text
from collectors.files.limits import NotText, PastLimit, Unreadable
from collectors.files.packing import Chunks, Member, Meter

# Other hidden folders are read: a Tanzu bundle lies wholly under .config.
_NOT_EVIDENCE = frozenset({".git", ".hg", ".svn", ".ssh", ".kube", ".cache", ".venv", "__MACOSX"})
# vCenter splits a large archive into pieces.
_PIECE = re.compile(r"\.FRAG-\d+$")

# Hears how many files and unpacked bytes have been read.
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class TextFile:
    # Of a member, its archive's path and then its own.
    path: Path
    # They can be read once, and only until the next file is asked for.
    chunks: Chunks
    # The given file that it is, or lies in.
    origin: SavedFile
    # Once it has been read: whether its compressed data ended early.
    was_cut: Callable[[], bool]


@dataclass
class Walk:
    """One pass over the input."""

    refuse: Callable[[Path, Unreadable], None]
    progress: Progress
    entries: int = 0
    _files: int = 0
    _bytes: int = 0

    def given(self, paths: Iterable[Path]) -> list[SavedFile]:
        """Each file once, however many paths lead to it."""
        found: dict[str, Path] = {}
        for given in paths:
            try:
                is_folder = given != STANDARD_INPUT and os.stat(given) and given.is_dir()
            except OSError as error:
                raise UserError(f"Cannot read {given}: {error.strerror}.") from None
            for path in self._under(given) if is_folder else [given]:
                found.setdefault(os.path.realpath(path), path)
        files = []
        for _, (first, *others) in groupby(found.values(), lambda path: _PIECE.sub("", str(path))):
            try:
                files.append(SavedFile(first, _piped(first), tuple(others)))
            except Unreadable as error:
                self.refuse(first, error)
        return files

    def read(self, origin: SavedFile, take: Callable[[TextFile], None]) -> None:
        """Hands each text file in it to `take`, which may raise Unreadable."""
        meter = Meter()

        def unpack(path: Path, chunks: Chunks, depth: int) -> None:
            cuts = meter.cuts
            try:
                head, content = packing.decompressed(chunks, meter)
                is_on_disk = not (depth or meter.unpacked or origin.data or origin.pieces)
                members = packing.members(head, content, meter, path if is_on_disk else None)
                if members is None:
                    take(TextFile(path, as_text(self._counted(content)), origin, lambda: meter.cuts > cuts))
                elif depth == limits.ARCHIVE_LAYERS:
                    raise PastLimit(
                        f"its archives are nested more than {depth} levels deep, which is the limit."
                    )
                else:
                    for member in self._files_in(path, members):
                        unpack(*member, depth + 1)
            except Unreadable as error:
                if depth and isinstance(error, PastLimit):
                    raise
                self.refuse(path, error)

        unpack(origin.path, meter.reading(origin.raw()), 0)

    def _files_in(self, archive: Path, members: Iterator[Member]) -> Iterator[tuple[Path, Chunks]]:
        files = (member for member in members if self._count(archive) and member.chunks)
        # A name that is no piece is its own group, even where an archive holds it twice.
        for _, pieces in groupby(
            files, lambda m: _PIECE.sub("", m.name) if _PIECE.search(m.name) else object()
        ):
            first = next(pieces)
            *folders, name = [part for part in PurePosixPath(first.name).parts if part.strip("./")] or ["_"]
            path = archive.joinpath(*folders, name)
            if name.startswith(".") or not _NOT_EVIDENCE.isdisjoint(folders):
                continue
            if first.size > limits.FILE_BYTES and not name.endswith((".tar", ".gz", ".tgz", ".xz")):
                self.refuse(path, limits.too_large(limits.FILE_BYTES, "a file"))
            else:
                yield path, chain.from_iterable(piece.chunks or () for piece in chain([first], pieces))

    def _under(self, top: Path) -> Iterator[Path]:
        """Leaves out hidden files, and pipes and devices, on which a read could wait for ever."""
        inside, visited = os.path.join(os.path.realpath(top), ""), set()

        def is_twin(path: Path) -> bool:
            """A link to what the walk meets anyway, under a name that tells more."""
            return path.is_symlink() and os.path.join(os.path.realpath(path), "").startswith(inside)

        def refuse_folder(error: OSError) -> None:
            self.refuse(Path(error.filename), Unreadable(f"{error.strerror}."))

        for folder, folders, names in os.walk(top, onerror=refuse_folder, followlinks=True):
            visited.add(os.path.realpath(folder))
            self._count(top)
            below = (Path(folder, name) for name in sorted(folders) if name not in _NOT_EVIDENCE)
            folders[:] = [p.name for p in below if not is_twin(p) and os.path.realpath(p) not in visited]
            for path in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
                if not self._count(top) or is_twin(path):
                    continue
                if os.path.isfile(path):
                    yield path
                else:
                    self.refuse(path, NotText("it is not a regular file."))

    def _count(self, where: Path) -> bool:
        self.entries += 1
        if self.entries > limits.FILES:
            raise UserError(
                f"{where} has more than {limits.FILES:,} files, which is the limit. Pass a part of it."
            )
        return True

    def _counted(self, chunks: Chunks) -> Chunks:
        self._files += 1
        for chunk in chunks:
            self._bytes += len(chunk)
            self.progress(self._files, self._bytes)
            yield chunk


def _piped(path: Path) -> bytes | None:
    """A pipe is held in memory, since the input is read twice."""
    try:
        if path == STANDARD_INPUT:
            return packing.held(packing.chunks_of(sys.stdin.buffer), "a pipe")
        return None if path.is_file() else packing.held(SavedFile(path).raw(), "a pipe")
    except OSError as error:
        raise Unreadable(f"{error.strerror}.") from None
