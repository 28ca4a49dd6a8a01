"""Writes every update of the store to a new file, so that a kill loses less than a second."""

import asyncio
import contextlib
import json
import logging
import os
import threading
import zlib
from collections import deque
from collections.abc import AsyncIterator, Callable
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic
from typing import Any

from collectors.errors import UserError
from collectors.recording.format import FORMAT, VERSION, fields_of
from collectors.recording.redaction import redacted
from collectors.store.store import Store
from collectors.store.updates import Listing, ObjectSeen, Update

log = logging.getLogger(__name__)

FLUSH_SECONDS = 0.25
# A recording is judged as of its last line, and a stall writes none.
TICK_SECONDS = 1.0
# Updates that may wait for a disk that hangs.
MOST_WAITING = 500_000


class Recorder:
    def __init__(self, path: Path, store: Store, context: str) -> None:
        self.path = path
        # Why the recording stopped early. The watch goes on without it.
        self.failure = ""
        self.on_failure: Callable[[str], None] = lambda text: None
        self._store = store
        self._context = context
        self._waiting: deque[tuple[datetime, Update | dict[str, Any]]] = deque()
        self._known: set[tuple[Listing, str, str]] = set()
        self._packer = zlib.compressobj(wbits=31) if path.suffix.lower() == ".gz" else None
        self._writing = threading.Lock()
        # Said now, before a screen opens. Creating the file checks it again, without a race.
        if os.path.lexists(path):
            raise self._exists()
        if not path.parent.is_dir():
            raise UserError(f"Cannot record to {path}: there is no folder {path.parent}.")

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            self._file = os.fdopen(os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")
        except FileExistsError:
            raise self._exists() from None
        except OSError as error:
            raise UserError(f"Cannot record to {self.path}: {error.strerror}.") from None
        self._add({"format": FORMAT, "version": VERSION, "context": self._context})
        self._store.taps.append(self._add)
        flushing = asyncio.create_task(self._keep_flushing())
        try:
            yield
        finally:
            # It ends by itself only once it has reported a failure.
            is_unreported = flushing.cancel()
            self._store.taps.remove(self._add)
            self._add({"tick": True})
            with contextlib.suppress(OSError), self._file:
                self._flush(last=True)
            if self.failure and is_unreported:
                self.on_failure(self.failure)

    def _exists(self) -> UserError:
        return UserError(f"{self.path} exists, and a recording never overwrites a file. Choose another name.")

    def _add(self, item: Update | dict[str, Any]) -> None:
        if len(self._waiting) >= MOST_WAITING:
            self._fail("the disk is too slow")
        elif not self.failure:
            self._waiting.append((self._store.clock.now(), item))

    async def _keep_flushing(self) -> None:
        written = monotonic()
        while not self.failure:
            if not self._waiting and monotonic() - written >= TICK_SECONDS - FLUSH_SECONDS:
                self._add({"tick": True})
            if self._waiting:
                # Masking a large list takes seconds, and a disk can hang.
                await asyncio.to_thread(self._flush)
                written = monotonic()
            await asyncio.sleep(FLUSH_SECONDS)
        self.on_failure(self.failure)

    def _flush(self, last: bool = False) -> None:
        with self._writing:
            try:
                while self._waiting and not self.failure:
                    batch = [self._waiting.popleft() for _ in range(min(len(self._waiting), 500))]
                    self._write("".join(self._line(*entry) for entry in batch).encode())
                # After a failure nothing may follow: it would not fit the packed data that came before.
                if last and not self.failure:
                    self._write(b"", zlib.Z_FINISH)
            except Exception as error:
                log.debug("the recording failed", exc_info=True)
                self._fail(getattr(error, "strerror", None) or repr(error))

    def _write(self, data: bytes, mode: int = zlib.Z_SYNC_FLUSH) -> None:
        """After a sync flush, all that came before can be unpacked without the stream's end."""
        self._file.write(self._packer.compress(data) + self._packer.flush(mode) if self._packer else data)
        self._file.flush()

    def _line(self, at: datetime, item: Update | dict[str, Any]) -> str:
        fields = item if isinstance(item, dict) else fields_of(item)
        if isinstance(item, ObjectSeen):
            identity = (item.listing, item.object.metadata.namespace, item.object.metadata.name)
            if item.deleted:
                self._known.discard(identity)
            elif identity not in self._known:
                self._known.add(identity)
                fields["type"] = "ADDED"
        time = at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        return json.dumps({"at": time, **redacted(fields)}, separators=(",", ":")) + "\n"

    def _fail(self, reason: str) -> None:
        self.failure = self.failure or (
            f"The recording {self.path} stopped: {reason}. The part already written can be read."
        )
