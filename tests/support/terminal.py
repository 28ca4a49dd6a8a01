"""Runs a program in a pseudo-terminal, and reads its screen."""

import contextlib
import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
from time import monotonic

import pyte

COLUMNS, ROWS = 120, 36
PATIENCE = 90


class Terminal:
    def __init__(self, process, descriptor):
        self.process = process
        self._descriptor = descriptor
        self._screen = pyte.Screen(COLUMNS, ROWS)
        self._stream = pyte.ByteStream(self._screen)

    @property
    def text(self):
        return "\n".join(self._screen.display)

    def press(self, keys):
        os.write(self._descriptor, keys.encode())

    def until(self, condition):
        deadline = monotonic() + PATIENCE
        while True:
            ended = self.process.poll() is not None
            self._read()
            if condition():
                return
            assert not ended and monotonic() < deadline, self.text

    def shows(self, text):
        self.until(lambda: text in self.text)

    def status(self):
        self.until(lambda: self.process.returncode is not None)
        return self.process.returncode

    def _read(self):
        # Linux reports the other end's closing as an error.
        with contextlib.suppress(OSError):
            if select.select([self._descriptor], [], [], 0.1)[0]:
                self._stream.feed(os.read(self._descriptor, 1 << 20))


@contextlib.contextmanager
def in_terminal(*command, **options):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
    environment = {
        name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES", "TMUX")
    }
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    process = subprocess.Popen(
        command, env=environment | {"TERM": "xterm-256color"}, start_new_session=True, **streams, **options
    )
    os.close(theirs)
    try:
        yield Terminal(process, ours)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
