"""What following a file and following a journal have in common."""

import asyncio
import logging
from collections.abc import Callable
from time import monotonic
from typing import TYPE_CHECKING

from collectors.logs.scanner import LogScanner
from collectors.ssh.commands import Reading
from collectors.ssh.target import LinkLost, SshFailure, SshTarget, SshTiming
from collectors.store.store import Store
from collectors.store.updates import LinesSeen
from diagnosis.model.logs import Stream
from diagnosis.model.tail import Tail
from diagnosis.text.sanitize import one_line

if TYPE_CHECKING:
    from collectors.ssh.connection import CommandOutput, Flow, SshConnection

log = logging.getLogger(__name__)

# Output that pauses this long has no more of its last line to come.
PAUSE = 0.3


class Follower:
    """Outlives connections, so that it can resume where the last one ended."""

    def __init__(self, stream: Stream, target: SshTarget, store: Store, timing: SshTiming) -> None:
        self.stream = stream
        self.tail = Tail()
        # Whether all that the log held when we connected has been scanned, or cannot be.
        self.caught_up = False
        # Why the log cannot be read, if it cannot.
        self.problem = ""
        self.on_problem: Callable[[], None] = lambda: None
        self._scanner = LogScanner(
            stream, store.phrases, store.clock.now, node=target.machine, tail=self.tail
        )
        self._cluster = target.cluster
        self._store = store
        self._timing = timing
        self._published = 0.0

    async def follow(self, link: "SshConnection") -> None:
        pause = self._timing.first_retry
        self.tail.note = self.problem
        try:
            while True:
                began = monotonic()
                try:
                    await self._follow_once(link)
                except LinkLost:
                    return
                except SshFailure as error:
                    self._set_problem(str(error))
                except Exception as error:
                    log.exception("following the %s log failed", self.stream)
                    self._set_problem(one_line(f"Following the {self.stream} log failed: {error!r}.", 300))
                self._catch_up()
                lasted = monotonic() - began > self._timing.longest_retry
                pause = self._timing.first_retry if lasted else min(pause * 2, self._timing.longest_retry * 2)
                await asyncio.sleep(pause)
        finally:
            self._publish()

    async def _follow_once(self, link: "SshConnection") -> None:
        raise NotImplementedError

    def _consume(self, chunk: bytes) -> None:
        raise NotImplementedError

    def _paused(self) -> None:
        self._publish()

    async def _read(self, link: "SshConnection", reading: Reading, **values: object) -> "CommandOutput":
        """Consumes a command's output until it ends."""
        async with link.stream(reading, values, endless=True) as flow:
            while chunk := await self._next(flow):
                self._consume(chunk)
                if monotonic() - self._published >= self._timing.batch:
                    self._publish()
            return await flow.ending()

    async def _next(self, flow: "Flow") -> bytes | None:
        """A short silence ends a line, and a longer one the backlog."""
        for patience, after_silence in ((PAUSE, self._paused), (self._timing.quiet, self._catch_up)):
            if (chunk := await flow.read(patience)) is not None:
                return chunk
            after_silence()
        return await flow.read(None)

    def _feed(self, data: bytes) -> None:
        if data:
            self._scanner.feed(data)
            self._all_well()

    def _all_well(self, note: str = "") -> None:
        self._set_problem("")
        self.tail.note = note

    def _catch_up(self) -> None:
        self._publish()
        self.caught_up = True

    def _publish(self) -> None:
        self._published = monotonic()
        if lines := self._scanner.take():
            self._store.apply(LinesSeen(self._cluster, lines))

    def _set_problem(self, problem: str) -> None:
        if problem != self.problem:
            self.tail.note = self.problem = problem
            self.on_problem()
