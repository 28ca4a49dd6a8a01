"""Finds the text files under the given paths: in folders, in archives, and in archives within those."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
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
    # The pieces that follow the first, of each file that was split.
    pieces: dict[Path, list[SavedFile]] = field(default_factory=dict)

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
        for _, paths_of_one in groupby(found.values(), lambda path: _PIECE.sub("", str(path))):
            first, *others = paths_of_one
            try:
                files.append(SavedFile.at(first))
                self.pieces[first] = [SavedFile(path) for path in others]
            except Unreadable as error:
                self.refuse(first, error)
        return files

    def read(self, file: SavedFile, take: Callable[[TextFile], None]) -> None:
        """Hands each text file in it to `take`, which may raise Unreadable."""
        meter = Meter()
        raw = chain(file.raw(), *(piece.raw() for piece in self.pieces.get(file.path, ())))
        try:
            self._read(file.path, meter.reading(raw), _Visit(file, meter, take), 0)
        except PastLimit as error:
            self.refuse(file.path, error)

    def _read(self, path: Path, chunks: Chunks, visit: "_Visit", depth: int) -> None:
        meter, cuts = visit.meter, visit.meter.cuts
        try:
            head, content = packing.decompressed(chunks, meter)
            if packing.is_tar(head):
                self._read_members(path, packing.tar_members(content, meter), visit, depth)
            elif packing.is_zip(head):
                self._read_zip(path, content, visit, depth)
            else:
                self._files += 1
                text = as_text(self._counted(content))
                visit.take(TextFile(path, text, visit.origin, lambda: meter.cuts > cuts))
        except PastLimit:
            raise
        except Unreadable as error:
            self.refuse(path, error)

    def _read_zip(self, path: Path, content: Chunks, visit: "_Visit", depth: int) -> None:
        """Its index is at its end, so it is read in place, or else from memory."""
        in_place = not (depth or visit.meter.unpacked or self.pieces.get(path))
        with visit.origin.open() if in_place else io.BytesIO(packing.held(content, "a nested zip")) as file:
            if in_place:
                visit.meter.packed = file.seek(0, io.SEEK_END)
            self._read_members(path, packing.zip_members(file, visit.meter), visit, depth)

    def _read_members(self, archive: Path, members: Iterator[Member], visit: "_Visit", depth: int) -> None:
        if depth == limits.ARCHIVE_LAYERS:
            raise PastLimit(f"its archives are nested more than {depth} levels deep, which is the limit.")
        files = (member for member in members if self._count(archive) and member.chunks)
        # A name that is no piece is its own group, even where an archive holds it twice.
        for _, group in groupby(
            files, lambda m: _PIECE.sub("", m.name) if _PIECE.search(m.name) else object()
        ):
            pieces = iter(group)
            first = next(pieces)
            *folders, name = [part for part in PurePosixPath(first.name).parts if part.strip("./")] or ["_"]
            path = archive.joinpath(*folders, name)
            if name.startswith(".") or not _NOT_EVIDENCE.isdisjoint(folders):
                continue
            if first.size > limits.FILE_BYTES and not name.endswith((".tar", ".gz", ".tgz", ".xz")):
                self.refuse(path, limits.too_large(limits.FILE_BYTES, "a file"))
                continue
            joined = chain.from_iterable(piece.chunks or () for piece in chain([first], pieces))
            self._read(path, joined, visit, depth + 1)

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
        for chunk in chunks:
            self._bytes += len(chunk)
            self.progress(self._files, self._bytes)
            yield chunk


@dataclass(frozen=True)
class _Visit:
    origin: SavedFile
    meter: Meter
    take: Callable[[TextFile], None]
