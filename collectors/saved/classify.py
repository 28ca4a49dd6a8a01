"""The first pass over saved input: reads its recordings and dumps, and notes which files may be logs."""

import json
import re
import zlib
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from pathlib import Path

from collectors.files import limits
from collectors.files.decode import SavedFile
from collectors.files.limits import NotText, Unreadable
from collectors.files.packing import Chunks, held
from collectors.files.walk import Progress, TextFile, Walk
from collectors.recording.format import is_header
from collectors.recording.reader import Recording, is_recording, survey
from collectors.saved import manifest
from collectors.saved.cursor import Cursor
from collectors.saved.documents import Documents, holds_objects
from collectors.saved.dumps import Item, KubectlOutput
from collectors.saved.journal import is_journal
from diagnosis.model.meta import latest
from diagnosis.text.format import brief
from diagnosis.text.sanitize import one_line
from diagnosis.text.times import parse_time

# A document's `metadata` comes within this many chunks of its start.
_LOOKBACK = 8
_PRETTY_RECORDING = re.compile(rb'\s*(?:\[\s*)?\{\s*"at"\s*:\s*"')
_DATE = re.compile(rb"20\d\d-\d\d-\d\d(?=[T ]\d\d:)")
# What must-gather writes in its file `timestamp`.
_GO_TIME = re.compile(rb"^(20\d\d-\d\d-\d\d \d\d:\d\d:\d\d)\S* ([+-]\d{4}) \S+(?: m=\S+)?$", re.M)


@dataclass(frozen=True)
class Text:
    """A file that may be a log."""

    origin: SavedFile
    # The lines of the documents in it.
    taken: list[range]


@dataclass
class Sorted:
    walk: Walk = field(init=False)
    recordings: list[Recording] = field(default_factory=list)
    outputs: list[KubectlOutput] = field(default_factory=list)
    texts: dict[Path, Text] = field(default_factory=dict)
    # The folders of bundles that stallwatch wrote.
    bundles: list[Path] = field(default_factory=list)
    # What could not be read, and why. True where that may have taken away a part of the cluster's state.
    problems: dict[tuple[Path, str], bool] = field(default_factory=dict)
    # When a collecting tool says that it ran.
    collected: datetime | None = None
    # A date from any text, which gives a year to the timestamps that have none.
    any_date: datetime | None = None
    # A dump came straight through a pipe.
    piped: bool = False

    @property
    def items(self) -> list[Item]:
        return [item for output in self.outputs for item in output.items]

    def skip(self, path: Path, reason: str) -> None:
        self.problems.setdefault((path, reason), False)

    def refuse(self, path: Path, error: Unreadable) -> None:
        self.problems[path, str(error)] = not isinstance(error, NotText)

    def in_bundle(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self.bundles))


def sort_out(paths: Iterable[Path], progress: Progress) -> Sorted:
    found = Sorted()
    found.walk = walk = Walk(found.refuse, progress)
    for file in walk.given(paths):
        walk.read(file, lambda text: _sort_file(text, found))
    # A bundle's recording holds all that its other files show to people.
    recorded = {recording.file.path.parent for recording in found.recordings}
    found.bundles = [folder for folder in found.bundles if folder in recorded]
    # An archive's order is chance, and must not decide between two copies of an object.
    found.outputs = sorted((o for o in found.outputs if not found.in_bundle(o.path)), key=lambda o: o.path)
    found.texts = {
        path: text
        for path, text in found.texts.items()
        if not found.in_bundle(path) or path.parent.parent.name == "logs"
    }
    return found


def _sort_file(file: TextFile, found: Sorted) -> None:
    chunks, recent, number = file.chunks, deque[bytes](), 1
    head = b""
    for chunk in chunks:
        if not chunk.isspace() and len(head) < 4096:
            head += chunk
            if _is_special(file, head, chain(recent, [chunk], chunks), found):
                return
        recent.append(chunk)
        # Only the end of the chunk before matters, for what lies across the two.
        if holds_objects(recent[-2][-200:] + chunk if len(recent) > 1 else chunk):
            _add_dump(file, Cursor(chain(recent, chunks), number), found)
            return
        if len(recent) > _LOOKBACK:
            number += recent.popleft().count(b"\n")
    if not head:
        found.skip(file.path, "it is empty.")
    elif file.path.name.endswith("errors.json") and head.lstrip().startswith((b"[", b"{")):
        said = brief(one_line(head[:2000].decode(errors="replace")).strip('[]{}" '))
        found.skip(file.path, f"the tool that made the bundle could not read something: {said}.")
    elif file.path.name == "timestamp" and (stamps := _GO_TIME.findall(head)):
        found.collected = latest(found.collected, parse_time(b"".join(stamps[-1]).decode()))
    else:
        found.texts[file.path] = Text(file.origin, [])
        if date := _DATE.search(head, 0, 4096):
            found.any_date = latest(found.any_date, parse_time(date[0].decode()))


def _is_special(file: TextFile, head: bytes, chunks: Chunks, found: Sorted) -> bool:
    """Deals with the files that their first lines identify."""
    if is_header(head, manifest.FORMAT, manifest.VERSION):
        found.bundles.append(file.path.parent)
    elif is_recording(head):
        is_member = file.path != file.origin.path
        _add_recordings(_kept(file.path, chunks) if is_member else file.origin, found)
    elif _PRETTY_RECORDING.match(head):
        _add_recordings(_kept(file.path, _one_per_line(Cursor(chunks))), found)
    elif is_journal(head):
        found.texts[file.path] = Text(file.origin, [])
    else:
        return False
    return True


def _kept(path: Path, chunks: Chunks) -> SavedFile:
    """A recording is read again as it plays, which a stream does not allow."""
    packer = zlib.compressobj(1, wbits=31)
    return SavedFile(path, held(map(packer.compress, chunks), "a recording in an archive") + packer.flush())


def _one_per_line(cursor: Cursor) -> Chunks:
    """Undoes what jq does to a recording."""
    try:
        while cursor.finds_object():
            yield f"{json.dumps(cursor.value())}\n".encode()
    except RecursionError:
        raise limits.too_deep() from None


def _add_recordings(file: SavedFile, found: Sorted) -> None:
    recordings, notes = survey(file)
    found.recordings += recordings
    for note in notes:
        found.skip(file.path, note)


def _add_dump(file: TextFile, cursor: Cursor, found: Sorted) -> None:
    read = Documents(file.path, cursor)
    found.outputs += read.outputs
    found.piped = found.piped or (file.origin.data is not None and file.path == file.origin.path)
    damage = [*read.problems, *(mistake for output in read.outputs for mistake in output.mistakes)]
    # A List shows by itself whether it is whole.
    if file.was_cut() and not all(output.is_list for output in read.outputs[-1:]):
        damage.append("its compressed data is cut off. Copy it again.")
    found.problems |= {(file.path, reason): True for reason in damage}
    if read.has_other_text or not (read.outputs or read.problems):
        found.texts[file.path] = Text(file.origin, read.taken)
