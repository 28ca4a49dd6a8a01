"""Tells somebody who has walked away that a rollout has stalled, finished or is held, once each."""

import asyncio
import contextlib
import json
import logging
import os
import signal
import tempfile
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from time import monotonic

from app.output.json_format import event_json
from app.output.text_format import done_text
from app.session.session import Mode, Session
from diagnosis.model.meta import ClusterKey
from diagnosis.rollout.status import RolloutState, RolloutStatus
from diagnosis.text.sanitize import one_line
from diagnosis.view import View

log = logging.getLogger(__name__)

BELL = "\a"
COMMAND_SECONDS = 30.0
COMMANDS_AT_ONCE = 4
# A stall's first probes and logs can change its name, so it is told once they are in, or after this long.
SETTLE_SECONDS = 15.0
RECHECK_SECONDS = 0.5
MESSAGE_LENGTH = 200


@dataclass
class _Story:
    """What has been seen and told of one cluster."""

    rolled: bool = False
    # The patterns of the stall that was told, and the rollout's last step at that time.
    patterns: set[str] = field(default_factory=set)
    step: datetime | None = None
    unsettled_since: float | None = None


class Notifier:
    """Use it as `async with Notifier(session, write).listening():`, around the session's life.

    `write` sends raw text to the terminal; None means that there is none. `on_error` hears why the
    user's command failed. `clusters` limits it to those; it can be set at any time.
    """

    def __init__(
        self,
        session: Session,
        write: Callable[[str], object] | None,
        on_error: Callable[[str], object] = log.warning,
        clusters: Collection[ClusterKey] | None = None,
    ) -> None:
        self.clusters = clusters
        self._session = session
        self._write = write
        self._on_error = on_error
        self._stories: dict[ClusterKey, _Story] = {}
        self._timers: dict[ClusterKey, asyncio.TimerHandle] = {}
        self._commands: set[asyncio.Task[None]] = set()
        self._places = asyncio.Semaphore(COMMANDS_AT_ONCE)

    @contextlib.asynccontextmanager
    async def listening(self) -> AsyncIterator["Notifier"]:
        """A normal exit waits for commands that still run. An error or a cancellation ends them."""
        unsubscribe = self._session.subscribe(self)
        try:
            self(list(self._session.views))
            yield self
            await asyncio.gather(*self._commands)
        finally:
            unsubscribe()
            for timer in self._timers.values():
                timer.cancel()
            for command in self._commands:
                command.cancel()
            await asyncio.gather(*self._commands, return_exceptions=True)

    def __call__(self, keys: Collection[ClusterKey]) -> None:
        for key in keys:
            if timer := self._timers.pop(key, None):
                timer.cancel()
            view = self._session.views.get(key)
            if view is None:
                self._stories.pop(key, None)
            elif self.clusters is None or key in self.clusters:
                self.consider(view)

    def consider(self, view: View, *, at_once: bool = False) -> None:
        """`at_once` is for a caller that has done its own waiting, and is about to leave."""
        story = self._stories.setdefault(view.key, _Story())
        result = view.diagnosis.status
        progress = view.diagnosis.progress
        step = progress.last_step.at if progress.last_step else None
        story.rolled |= progress.rolling and (at_once or not self._session.feed.busy(None))
        if result.verdict is RolloutState.STALLED:
            patterns = {finding.pattern for finding in view.diagnosis.findings if finding.blocking}
            # A better name for the same stall is no news. Another cause after a step is.
            if not story.patterns or (step != story.step and not patterns & story.patterns):
                if not at_once and self._unsettled(view.key, story):
                    return
                self._tell(view, result)
            story.patterns |= patterns
            story.step = step
            return
        story.unsettled_since = None
        at_rest = result.verdict in (RolloutState.DONE, RolloutState.HELD)
        if view.diagnosis.conclusive and (step != story.step or at_rest):
            story.patterns.clear()
        if at_rest and story.rolled:
            story.rolled = False
            self._tell(view, result)

    def _unsettled(self, key: ClusterKey, story: _Story) -> bool:
        story.unsettled_since = story.unsettled_since or monotonic()
        if self._session.feed.busy(key) and monotonic() - story.unsettled_since < SETTLE_SECONDS:
            if key not in self._timers:
                self._timers[key] = asyncio.get_running_loop().call_later(RECHECK_SECONDS, self, [key])
            return True
        story.unsettled_since = None
        return False

    def _tell(self, view: View, result: RolloutStatus) -> None:
        settings = self._session.settings
        message = _message(self._session.name_of(view.key), view, result)
        if self._write:
            with contextlib.suppress(OSError):
                self._write((BELL if settings.bell else "") + terminal_notification(message, os.environ))
        if settings.notify_command and self._session.mode in (Mode.LIVE, Mode.DEMO):
            document = event_json(self._session, view, result.verdict.value, message)
            task = asyncio.create_task(self._run_command(f"{json.dumps(document)}\n".encode()))
            self._commands.add(task)
            task.add_done_callback(self._commands.discard)

    async def _run_command(self, payload: bytes) -> None:
        command = self._session.settings.notify_command
        async with self._places:
            failure = await _feed_command(command, payload)
        if failure:
            self._on_error(one_line(f"The notify command {command[0]} {failure}"))


def terminal_notification(message: str, environment: Mapping[str, str]) -> str:
    """One escape sequence, since a terminal that knows both kinds would show it twice."""
    text = one_line(message, MESSAGE_LENGTH).replace(";", ",")
    term = environment.get("TERM", "")
    if term in ("dumb", "linux"):
        return ""
    knows_777 = "VTE_VERSION" in environment or term.startswith(("rxvt", "foot"))
    # Ended by ST and not by BEL, so that it never rings where the bell is off.
    sequence = f"\x1b]777;notify;stallwatch;{text}\x1b\\" if knows_777 else f"\x1b]9;stallwatch: {text}\x1b\\"
    if "TMUX" in environment or term.startswith("tmux"):
        return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\"
    return sequence


def _message(name: str, view: View, result: RolloutStatus) -> str:
    if result.finding:
        return one_line(
            f"{name} is {view.diagnosis.state}: {result.finding.pattern} on {result.finding.subject}"
        )
    if result.verdict is RolloutState.HELD:
        return one_line(f"{name} is held: {result.reason}")
    return one_line(done_text(f"{name} is", view))


async def _feed_command(command: tuple[str, ...], payload: bytes) -> str:
    """Says what went wrong, if anything. The command gets no shell, and no hold on our terminal."""
    with tempfile.TemporaryFile() as errors:
        try:
            process = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=DEVNULL, stderr=errors, start_new_session=True
            )
        except (OSError, ValueError) as error:
            return f"did not start: {getattr(error, 'strerror', error)}. Check --notify-command."
        try:
            async with asyncio.timeout(COMMAND_SECONDS):
                await process.communicate(payload)
        except TimeoutError:
            return f"was stopped after {COMMAND_SECONDS:g} seconds."
        finally:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()
        errors.seek(0)
        said = errors.read(MESSAGE_LENGTH * 4).decode(errors="replace").strip()
    return f"exited with status {process.returncode}. {said}".strip() if process.returncode else ""
