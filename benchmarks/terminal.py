"""Runs a program in a pseudo-terminal, and tells when something reached its screen."""

import contextlib
import fcntl
import os
import pty
import queue
import signal
import struct
import subprocess
import termios
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from time import monotonic

import psutil
import pyte

COLUMNS, ROWS = 200, 50
PATIENCE_SECONDS = 180
MIB = 1024 * 1024

Condition = Callable[[Sequence[str]], object]


def row_with(*words: str) -> Condition:
    return lambda rows: any(all(word in row for word in words) for row in rows)


def no_row_with(*words: str) -> Condition:
    return lambda rows: not row_with(*words)(rows)


class _Screen(pyte.Screen):
    def report_device_status(self, mode: int, **_: object) -> None:
        """pyte fails on the private forms of this query."""


class Terminal:
    """Bytes are dated as they arrive, so the time that pyte takes over them counts against no program."""

    def __init__(self, command: Sequence[str | Path], environment: Mapping[str, str]) -> None:
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        self.rows = [""] * ROWS
        self._screen = _Screen(COLUMNS, ROWS)
        self._stream = pyte.ByteStream(self._screen)
        self._chunks: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
        self.launched = self._drawn = monotonic()
        # k9s draws on /dev/tty, so the terminal must be the program's controlling one.
        self._child = subprocess.Popen(
            ["setsid", "--ctty", *command], env=environment, stdin=theirs, stdout=theirs, stderr=theirs
        )
        os.close(theirs)
        self._process = psutil.Process(self._child.pid)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self._child.send_signal(signal.SIGTERM)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(5)
        self._child.kill()
        self._child.wait()
        self._reader.join()
        os.close(self._ours)

    def cpu_seconds(self) -> float:
        times = self._process.cpu_times()
        return times.user + times.system

    def resident_mib(self) -> float:
        return self._process.memory_info().rss / MIB

    def peak_mib(self) -> float:
        status = Path(f"/proc/{self._child.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def frames(self, seconds: float) -> Iterator[float]:
        """For so long, yields the time of each change, while `rows` is the screen as of that time."""
        deadline = monotonic() + seconds
        while (left := deadline - monotonic()) > 0:
            try:
                arrived, data = self._chunks.get(timeout=left)
            except queue.Empty:
                return
            if not data:
                raise self.failure("The program ended")
            self._feed(data)
            self._drawn = arrived
            yield arrived

    def run_for(self, seconds: float) -> None:
        for _ in self.frames(seconds):
            pass

    def until(self, condition: Condition, what: str) -> float:
        """The time of the first screen, from the present one on, of which the condition holds."""
        if condition(self.rows):
            return self._drawn
        for arrived in self.frames(PATIENCE_SECONDS):
            if condition(self.rows):
                return arrived
        raise self.failure(f"Waited {PATIENCE_SECONDS} s for {what}")

    def after_launch(self, condition: Condition, what: str) -> float:
        return self.until(condition, what) - self.launched

    def press(self, key: str, answer: Condition) -> float:
        """The seconds until the key was answered."""
        if answer(self.rows):
            raise self.failure(f"The answer to {key!r} was on screen before the key")
        pressed = monotonic()
        os.write(self._ours, key.encode())
        return self.until(answer, f"the answer to {key!r}") - pressed

    def failure(self, words: str) -> RuntimeError:
        return RuntimeError("\n".join([f"{words}. The screen:", *(row.rstrip() for row in self.rows)]))

    def _feed(self, data: bytes) -> None:
        self._stream.feed(data)
        for y in self._screen.dirty:
            cells = self._screen.buffer[y]
            self.rows[y] = "".join([cells[x].data for x in range(COLUMNS)])
        self._screen.dirty.clear()

    def _read(self) -> None:
        # Linux reports the other end's closing as an error.
        with contextlib.suppress(OSError):
            while data := os.read(self._ours, 1 << 16):
                self._chunks.put((monotonic(), data))
        self._chunks.put((monotonic(), b""))
