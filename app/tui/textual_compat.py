"""Every use of Textual's private API. Each has a test, and pyproject.toml caps Textual's version."""

import contextlib
import os
import sys
from typing import IO, Any

from textual._xterm_parser import XTermParser
from textual.app import App
from textual.driver import Driver
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message
from textual.screen import Screen
from textual.strip import Strip


def key_parser() -> XTermParser:
    """Turns a terminal's input into Textual's events."""
    return XTermParser(False)


def rendered(screen: Screen[Any]) -> list[Strip]:
    """The rows as the terminal would show them."""
    return screen._compositor.render_strips()


class _HangUpSafeFile:
    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self.fileno = file.fileno

    def write(self, text: str) -> None:
        with contextlib.suppress(OSError):
            self._file.write(text)

    def flush(self) -> None:
        try:
            self._file.flush()
        except OSError:
            # Nothing written from here on can arrive, and Python would fail on it as it exits.
            sink = os.open(os.devnull, os.O_WRONLY)
            os.dup2(sink, self.fileno())
            os.close(sink)


class HangUpSafeDriver(LinuxDriver):
    """Textual's writer thread dies of a failed write, and the app then blocks for ever on its queue."""

    _file: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._file = _HangUpSafeFile(self._file)

    def send_message(self, message: Message) -> None:
        """Textual's own starts a task for each key, which then waits for one more turn of a busy loop."""
        self._loop.call_soon_threadsafe(self._app.post_message, message)


class QuietApp(App[None], inherit_bindings=False):
    """Keeps a crash in `failure`. Textual would print every local variable, and some of those hold keys."""

    failure: BaseException | None = None

    @property
    def driver(self) -> Driver | None:
        return self._driver

    def write_to_terminal(self, sequence: str) -> None:
        if self._driver is not None:
            self._driver.write(sequence)

    def _fatal_error(self) -> None:
        self.failure = self.failure or sys.exc_info()[1] or self._exception
        self._close_messages_no_wait()
