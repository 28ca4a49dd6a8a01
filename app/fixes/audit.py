"""The audit log: JSON Lines, with each write on disk before it is sent."""

import getpass
import os
import socket
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path

import msgspec
from msgspec import Struct

from app.config.settings import Settings
from collectors.errors import UserError
from collectors.xdg import FOLDERS
from diagnosis.fixes.actions import Target
from diagnosis.fixes.plan import AppliedChange, Request
from diagnosis.fixes.preview import FixStatus
from diagnosis.model.field_change import Change

VERSION = 1


class WriteResult(StrEnum):
    APPLIED = "applied"
    NOT_APPLIED = "not applied"
    UNKNOWN = "unknown"


class Intent(Struct, frozen=True, kw_only=True, omit_defaults=True):
    # patch, create, delete, stop or remove.
    action: str
    server: str
    identity: str
    target: Target
    uid: str = ""
    subresource: str = ""
    changes: tuple[Change, ...] = ()
    command: str
    undoable: bool = False


class AuditLine(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Holds one of `write`, `result` (of the write before it) and `outcome`."""

    version: int
    at: datetime
    # Shared by all lines of one fix.
    id: str
    user: str
    context: str
    cluster: str
    fix: str
    undoes: str = ""
    write: Intent | None = None
    result: WriteResult | None = None
    outcome: FixStatus | None = None
    # Of the object that a write created.
    uid: str = ""
    detail: str = ""


class _Versioned(Struct):
    version: int


@dataclass
class Attempt:
    intent: Intent
    # It stays unknown when the program was killed before the reply.
    result: WriteResult = WriteResult.UNKNOWN
    detail: str = ""
    created_uid: str = ""


@dataclass
class AuditRecord:
    """One fix or undo, gathered from its lines."""

    head: AuditLine
    attempts: list[Attempt] = field(default_factory=list)
    outcome: FixStatus | None = None
    summary: str = ""
    undone: bool = False

    @property
    def made(self) -> tuple[AppliedChange, ...]:
        """A write of unknown result counts, since an undo first looks at what is there."""
        return tuple(
            AppliedChange(
                intent.target, intent.uid or attempt.created_uid, intent.changes, intent.subresource
            )
            for attempt in self.attempts
            if (intent := attempt.intent).undoable and attempt.result is not WriteResult.NOT_APPLIED
        )

    @property
    def undoable(self) -> bool:
        return bool(self.made) and not self.undone

    @property
    def undo_request(self) -> Request:
        return Request(fix=self.head.fix, undoes=self.head.id, made=self.made)


@dataclass(frozen=True)
class AuditHistory:
    # Newest first.
    entries: list[AuditRecord]
    # The numbers of lines that could not be read, such as one cut short by a crash.
    damaged: list[int]


class AuditLog:
    def __init__(self, settings: Settings) -> None:
        self.path: Path = settings.audit_log or FOLDERS.user_state_path / "audit.jsonl"

    def append(self, line: AuditLine) -> None:
        """Returns only once the line is on disk. Raises OSError otherwise."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(self.path, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o600)
        with open(descriptor, "ab") as file:
            size = os.fstat(descriptor).st_size
            torn = size and os.pread(descriptor, 1, size - 1) != b"\n"
            # One write, so that the lines of two programs never mix.
            file.write((b"\n" if torn else b"") + msgspec.json.encode(line) + b"\n")
            file.flush()
            os.fsync(descriptor)
        if not size:
            _sync_folder(self.path.parent)

    def stamp(self) -> tuple[int, int] | None:
        """Changes whenever the file does."""
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_size, status.st_mtime_ns

    def read(self) -> AuditHistory:
        entries: dict[str, AuditRecord] = {}
        damaged = []
        for number, text in self._texts():
            try:
                self._check_version(text, number)
                line = msgspec.json.decode(text, type=AuditLine)
            except (ValueError, RecursionError):
                damaged.append(number)
            else:
                gather(entries, line)
        return AuditHistory(list(reversed(entries.values())), damaged)

    def _texts(self) -> Iterator[tuple[int, bytes]]:
        try:
            content = self.path.read_bytes() if self.path.is_file() else b""
        except OSError as error:
            raise UserError(f"The audit log {self.path} cannot be read: {error.strerror}.") from error
        return ((number, text) for number, text in enumerate(content.splitlines(), 1) if text.strip())

    def _check_version(self, text: bytes, number: int) -> None:
        version = msgspec.json.decode(text, type=_Versioned).version
        if version > VERSION:
            raise UserError(
                f"Line {number} of the audit log {self.path} has format version {version}, and this "
                f"stallwatch reads up to {VERSION}. Upgrade stallwatch to view it or to undo from it."
            )


def local_user() -> str:
    try:
        name = getpass.getuser()
    except (KeyError, OSError):
        name = f"uid {os.getuid()}"
    behind = os.environ.get("SUDO_USER")
    return f"{name}@{socket.gethostname()}{f' (sudo by {behind})' if behind else ''}"


def gather(entries: dict[str, AuditRecord], line: AuditLine) -> None:
    entry = entries.setdefault(line.id, AuditRecord(line))
    if line.write:
        entry.attempts.append(Attempt(line.write))
    elif line.result and entry.attempts:
        entry.attempts[-1] = Attempt(entry.attempts[-1].intent, line.result, line.detail, line.uid)
    elif line.outcome:
        entry.outcome, entry.summary = line.outcome, line.detail
        if line.outcome is FixStatus.UNDONE and line.undoes in entries:
            entries[line.undoes].undone = True


def _sync_folder(folder: Path) -> None:
    """A new file survives a power cut only once its folder is on disk too."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
