"""The audit log: JSON Lines, with each write on disk before it is sent."""

import getpass
import os
import socket
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from app.config.settings import Settings
from collectors.errors import UserError
from collectors.xdg import FOLDERS
from diagnosis.fixes.commands import Intent
from diagnosis.fixes.plan import Request
from diagnosis.fixes.preview import FixStatus

VERSION = 1


class WriteResult(StrEnum):
    APPLIED = "applied"
    NOT_APPLIED = "not applied"
    UNKNOWN = "unknown"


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


@dataclass
class AuditRecord:
    """One fix or undo, gathered from its lines."""

    head: AuditLine
    attempts: list[Attempt] = field(default_factory=list)
    outcome: FixStatus | None = None
    summary: str = ""
    undone: bool = False

    def add(self, line: AuditLine) -> None:
        if line.write:
            self.attempts.append(Attempt(line.write))
        elif line.result and self.attempts:
            intent = self.attempts[-1].intent
            self.attempts[-1] = Attempt(replace(intent, uid=intent.uid or line.uid), line.result, line.detail)
        elif line.outcome:
            self.outcome, self.summary = line.outcome, line.detail

    @property
    def made(self) -> tuple[Intent, ...]:
        """A write of unknown result counts, since an undo first looks at what is there."""
        sent = (each.intent for each in self.attempts if each.result is not WriteResult.NOT_APPLIED)
        return tuple(intent for intent in sent if intent.undoable)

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
        try:
            content = self.path.read_bytes() if self.path.is_file() else b""
        except OSError as error:
            raise UserError(f"The audit log {self.path} cannot be read: {error.strerror}.") from error
        entries: dict[str, AuditRecord] = {}
        damaged = []
        for number, text in enumerate(content.splitlines(), 1):
            try:
                self._check_version(text, number)
                line = msgspec.json.decode(text, type=AuditLine)
            except (ValueError, RecursionError):
                if text.strip():
                    damaged.append(number)
                continue
            entries.setdefault(line.id, AuditRecord(line)).add(line)
            if line.outcome is FixStatus.UNDONE and line.undoes in entries:
                entries[line.undoes].undone = True
        return AuditHistory(list(reversed(entries.values())), damaged)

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


def _sync_folder(folder: Path) -> None:
    """A new file survives a power cut only once its folder is on disk too."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
