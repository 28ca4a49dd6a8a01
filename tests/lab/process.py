"""Child processes that cannot outlive us, and waiting on conditions."""

import contextlib
import os
import random
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

# The subshell waits for our end of the pipe to close, which even `kill -9` of us does.
_TETHER = 'exec 3<&0; (read _ <&3; kill -9 0) & exec "$@" </dev/null 3<&-'


class Process:
    def __init__(self, command: Sequence[object], log: Path, env: dict[str, str] | None = None) -> None:
        self.log = log
        with log.open("ab") as output:
            self._child = subprocess.Popen(
                ["/bin/sh", "-c", _TETHER, "sh", *map(str, command)],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env=os.environ | (env or {}),
                start_new_session=True,
            )
        self.pid = self._child.pid

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    def stop(self) -> None:
        assert self._child.stdin
        if not self._child.stdin.closed:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self._child.stdin.close()
        self._child.wait()

    def wait_until(self, ready: Callable[[], object], what: str) -> None:
        wait_for(lambda: not self.running or ready(), what, timeout=150)
        if not self.running:
            raise RuntimeError(f"It exited before {what}:\n{self.log.read_text(errors='replace')[-2000:]}")


def wait_for(condition: Callable[[], T], what: str = "the condition", timeout: float = 60) -> T:
    """Blocks, so in async code give it to asyncio.to_thread."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout} s for {what}")
        time.sleep(0.05)
    return result


def free_port(host: str = "127.0.0.1") -> int:
    """Below those that the kernel gives to connections, which could take it while its server is down."""
    for port in random.SystemRandom().sample(range(10000, 30000), 100):
        with contextlib.suppress(OSError), socket.create_server((host, port)):
            return port
    raise OSError(f"No free port on {host}.")
