"""The terminal under the dashboard: one that may hang up, and its clipboard."""

import asyncio
import base64
import contextlib
import os
import signal
import sys
import termios
from asyncio.subprocess import DEVNULL, PIPE
from codecs import getincrementaldecoder
from select import select
from typing import Any

from textual import constants

from app.tui.textual_compat import HangUpSafeDriver, key_parser

TMUX_SECONDS = 3
# How long an Esc may still turn out to begin a sequence, such as an arrow key's.
ESCAPE_SECONDS = 0.04
IDLE_SECONDS = 0.2


class Terminal(HangUpSafeDriver):
    # Whether the alternate screen is ours.
    has_screen = False
    _suspended = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "ESCDELAY" not in os.environ:
            constants.ESCAPE_DELAY = ESCAPE_SECONDS  # type: ignore[misc]

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self.has_screen = True

    def stop_application_mode(self) -> None:
        self.has_screen = False
        super().stop_application_mode()

    def suspend_application_mode(self) -> None:
        super().suspend_application_mode()
        self._suspended = True

    def resume_application_mode(self) -> None:
        self._suspended = False
        super().resume_application_mode()

    def write(self, data: str) -> None:
        """While another program has the terminal, nothing takes from Textual's queue, and it would block."""
        if not self._suspended:
            super().write(data)

    def run_input_thread(self) -> None:
        """Textual's own takes up to 200 ms to see an Esc, and dies of a byte that is not UTF-8."""
        parser, decode = key_parser(), getincrementaldecoder("utf-8")("replace").decode
        data = b""
        while not self.exit_event.is_set():
            wait = constants.ESCAPE_DELAY * 1.1 if data else IDLE_SECONDS
            try:
                ready = select([self.fileno], [], [], wait)[0]
                data = os.read(self.fileno, 4096) if ready else b""
            except OSError:
                ready, data = [self.fileno], b""
            if ready and not data:
                # The terminal is gone, and a SIGHUP reaches only the process that it controls.
                os.kill(os.getpid(), signal.SIGHUP)
                return
            text = decode(data)
            for event in (*(parser.feed(text) if text else ()), *parser.tick()):
                self.process_message(event)


def stop_until_foreground() -> None:
    """Stops the whole job, as the terminal would. Without a shell to resume it, the kernel ignores this."""
    handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    os.killpg(0, signal.SIGTSTP)
    signal.signal(signal.SIGTSTP, handler)
    # After `bg` this stops the job again, until it is in the foreground.
    with contextlib.suppress(termios.error):
        termios.tcdrain(sys.stdin)


def through_tmux(text: str) -> str:
    """OSC 52, wrapped for a tmux with allow-passthrough."""
    return f"\x1bPtmux;\x1b\x1b]52;c;{base64.b64encode(text.encode()).decode()}\a\x1b\\"


async def load_tmux_buffer(text: str) -> None:
    """By default tmux ignores OSC 52 from a program, but does pass on a buffer of its own."""
    with contextlib.suppress(OSError):
        tmux = await asyncio.create_subprocess_exec(
            "tmux", "load-buffer", "-w", "-", stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL
        )
        try:
            await asyncio.wait_for(tmux.communicate(text.encode()), TMUX_SECONDS)
        finally:
            if tmux.returncode is None:
                tmux.kill()
