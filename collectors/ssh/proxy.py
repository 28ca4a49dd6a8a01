"""Runs a ProxyCommand, and gives a socket that is joined to it."""

import asyncio
import contextlib
import os
import signal
import socket
import subprocess
import tempfile

from collectors.ssh.short_reads import ShortReadSocket
from collectors.ssh.target import SshFailure


class Proxy:
    def __init__(self, command: str) -> None:
        ours, theirs = socket.socketpair()
        self.socket = ShortReadSocket(fileno=ours.detach())
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        with theirs:
            # In a session of its own it cannot fight the dashboard for the terminal.
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", f"exec {command}"],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=self._errors,
                start_new_session=True,
            )

    async def __aenter__(self) -> "Proxy":
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._errors:
            await self._end()
            self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 300))
            complaint = self._errors.read().decode(errors="replace").strip()
        if complaint and type(error) is SshFailure:
            raise SshFailure(f"{error} It said: {complaint}") from error

    async def _end(self) -> None:
        try:
            # It has just lost its input, and may still be passing our goodbye on.
            for _ in range(10):
                if self._process.poll() is not None:
                    return
                await asyncio.sleep(0.03)
        finally:
            # The whole group, since what the command started can outlive it.
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self.socket.close()
