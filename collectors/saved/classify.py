"""Walks the given files and folders, and sorts what they hold into recordings, dumps and other text."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from collectors.errors import UserError
from collectors.files import limits
from collectors.files.decode import STANDARD_INPUT, SavedFile
from collectors.files.limits import Unreadable
from collectors.recording.reader import Recording, is_recording, survey
from collectors.saved.documents import HOLDS_OBJECTS, Contents, split
from collectors.saved.dumps import KubectlOutput, output_of


@dataclass
class Sorted:
    recordings: list[Recording] = field(default_factory=list)
    outputs: list[KubectlOutput] = field(default_factory=list)
    # What may be a log. Of a dump, it is the text between the documents.
    texts: list[SavedFile] = field(default_factory=list)
    # What could not be read, by file and with the reason.
    problems: list[tuple[str, str]] = field(default_factory=list)
    # Whether that took away what may be a part of the cluster's state.
    damaged: bool = False

    def refuse(self, name: str, reason: object, *, damaged: bool = True) -> None:
        self.problems.append((name, str(reason)))
        self.damaged = self.damaged or damaged


def sort_out(paths: Iterable[Path]) -> Sorted:
    found, files = Sorted(), []
    for path in _files_under(paths, found):
        try:
            files.append(SavedFile.at(path))
        except Unreadable as error:
            found.refuse(str(path), error)
    # Oldest first, so that of two looks at one object the later wins.
    for file in sorted(files, key=lambda file: file.modified):
        try:
            _sort_file(file, found)
        except Unreadable as error:
            found.refuse(file.name, error, damaged=not isinstance(error, limits.NotText))
    return found


def _files_under(paths: Iterable[Path], found: Sorted) -> list[Path]:
    files: dict[str, Path] = {}
    for given in paths:
        if given != STANDARD_INPUT:
            try:
                os.stat(given)
            except OSError as error:
                raise UserError(f"Cannot read {given}: {error.strerror}.") from None
        for path in _walk(given, found) if given != STANDARD_INPUT and given.is_dir() else [given]:
            files.setdefault(os.path.realpath(path), path)
            if len(files) > limits.FILES:
                raise UserError(
                    f"{given} has more than {limits.FILES:,} files, which is the limit. Pass a subfolder."
                )
    return list(files.values())


def _walk(top: Path, found: Sorted) -> Iterator[Path]:
    """Leaves out hidden files, and pipes and devices, on which a read could wait for ever."""
    visited = set()
    for folder, folders, names in os.walk(
        top, onerror=lambda error: found.refuse(str(error.filename), f"{error.strerror}."), followlinks=True
    ):
        visited.add(os.path.realpath(folder))
        if len(visited) > limits.FILES:
            raise UserError(
                f"{top} has more than {limits.FILES:,} folders, which is the limit. Pass a subfolder."
            )
        fresh = (name for name in folders if os.path.realpath(Path(folder, name)) not in visited)
        folders[:] = sorted(name for name in fresh if not name.startswith((".", "__MACOSX")))
        for path in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            if os.path.isfile(path):
                yield path
            else:
                found.refuse(str(path), "it is not a regular file.", damaged=False)


def _sort_file(file: SavedFile, found: Sorted) -> None:
    size, holds_objects, blank = 0, False, True
    for chunk in file.chunks():
        if size < limits.MIB and is_recording(chunk):
            return _add_recordings(file, found)
        size += len(chunk)
        blank = blank and not chunk.strip()
        holds_objects = holds_objects or HOLDS_OBJECTS.search(chunk) is not None
        if holds_objects and size > limits.DUMP_BYTES:
            raise limits.too_large(limits.DUMP_BYTES, "a dump")
    if blank:
        return found.refuse(file.name, "it is empty.", damaged=False)
    if not holds_objects:
        return found.texts.append(file)
    return _add_dump(file, split(b"".join(file.chunks()).decode(errors="replace")), found)


def _add_recordings(file: SavedFile, found: Sorted) -> None:
    recordings, notes = survey(file)
    found.recordings += recordings
    for note in notes:
        found.refuse(file.name, note, damaged=False)


def _add_dump(file: SavedFile, contents: Contents, found: Sorted) -> None:
    values = [document.value for document in contents.documents]
    values = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    if values and all(isinstance(value, dict) and "at" in value for value in values):
        # A recording that went through jq.
        try:
            lines = "\n".join(json.dumps(value) for value in values)
        except RecursionError:
            raise limits.too_deep() from None
        return _add_recordings(replace(file, data=lines.encode()), found)
    found.outputs += [output_of(file, document) for document in contents.documents]
    for problem in contents.problems:
        found.refuse(file.name, problem)
    found.texts.append(replace(file, data=contents.rest.encode()))
    return None
