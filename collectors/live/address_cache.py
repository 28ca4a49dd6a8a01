"""The management cluster's control plane addresses, kept for a day when its endpoint is dead at launch."""

import contextlib
import hashlib
import ipaddress
import logging
import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from collectors.kube.context import Server

log = logging.getLogger(__name__)

VERSION = 1


class _Versioned(msgspec.Struct):
    version: int


class _File(_Versioned):
    # By server URL and certificate authority.
    servers: dict[str, list[str]] = {}


class Remembered:
    """With no path, it remembers for this run only."""

    def __init__(self, path: Path | None, server: Server) -> None:
        # Without the cluster's own authority, whoever has such an address today could pose as the server.
        self._path = path if server.ca else None
        self._key = f"{server.url} {hashlib.sha256(server.ca).hexdigest()[:16]}"
        # Why the file is not used, if it is not.
        self.problem = ""
        self.addresses = [text for text in self._read().servers.get(self._key, ()) if _is_address(text)]

    def keep(self, addresses: Sequence[str]) -> None:
        if not addresses or set(addresses) == set(self.addresses):
            return
        self.addresses = list(addresses)
        content = self._read()
        if self._path is None or self.problem:
            return
        content.servers[self._key] = self.addresses
        draft = self._path.with_suffix(f".{os.getpid()}")
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            draft.write_bytes(msgspec.json.format(msgspec.json.encode(content)) + b"\n")
            draft.replace(self._path)
        except OSError as error:
            log.warning("cannot remember addresses in %s: %s", self._path, error)

    def _read(self) -> _File:
        # It is only a cache, so one that is missing or damaged is simply written anew.
        with contextlib.suppress(OSError, ValueError, RecursionError):
            data = self._path.read_bytes() if self._path else b""
            if (version := msgspec.json.decode(data, type=_Versioned).version) <= VERSION:
                return msgspec.json.decode(data, type=_File)
            self.problem = (
                f"{self._path} has version {version}, which needs a newer stallwatch. It is not used."
            )
        return _File(VERSION)


def _is_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True
