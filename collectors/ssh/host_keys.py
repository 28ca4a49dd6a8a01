"""Host keys of nodes, pinned on first use. They go by Machine UID, since addresses get reused."""

import fcntl
import os
from pathlib import Path

import msgspec
from asyncssh import SSHKey, import_public_key

from collectors.ssh.login import Trust
from collectors.ssh.target import Denied, SshTarget
from collectors.xdg import FOLDERS

VERSION = 1
# Machines come and go, so past this many the oldest pins are dropped.
MOST_PINS = 20_000


class Pin(msgspec.Struct):
    machine: str
    key: str


class _Versioned(msgspec.Struct):
    version: int


class _File(_Versioned):
    machines: dict[str, Pin] = {}


class Pins:
    def __init__(self, path: Path | None) -> None:
        self.path = path or FOLDERS.user_data_path / "host-keys.json"
        # Pins that could not be written still hold until we exit.
        self._unsaved: dict[str, Pin] = {}

    def trust(self, uid: str) -> Trust:
        """Empty before the first use."""
        pin = self._read().get(uid) or self._unsaved.get(uid)
        try:
            return Trust((import_public_key(pin.key),) if pin else ())
        except ValueError as error:
            raise Denied(f"The entry {uid} in {self.path} is not a valid key. Remove it.") from error

    def add(self, target: SshTarget, key: SSHKey) -> str:
        """Returns a warning if the pin could not be saved."""
        pin = Pin(f"{target.cluster}/{target.machine}", key.export_public_key().decode().strip())
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with open(f"{self.path}.lock", "w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                pins = self._read()
                pins.setdefault(target.uid, pin)
                self._write(dict(list(pins.items())[-MOST_PINS:]))
        except OSError as error:
            self._unsaved[target.uid] = pin
            return f"Its host key is pinned for this run only: {self.path}: {error.strerror}."
        return ""

    def _read(self) -> dict[str, Pin]:
        try:
            raw = self.path.read_bytes()
            version = msgspec.json.decode(raw, type=_Versioned).version
            if version > VERSION:
                raise Denied(
                    f"{self.path} has version {version}, and this stallwatch reads up to {VERSION}. "
                    "Upgrade stallwatch, or move the file away."
                )
            return msgspec.json.decode(raw, type=_File).machines
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise Denied(
                f"Cannot read the pinned host keys in {self.path}: {error}. Fix the file, or move it away."
            ) from error

    def _write(self, pins: dict[str, Pin]) -> None:
        draft = Path(f"{self.path}.new")
        with draft.open("wb") as file:
            file.write(msgspec.json.format(msgspec.json.encode(_File(VERSION, pins))) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path)
