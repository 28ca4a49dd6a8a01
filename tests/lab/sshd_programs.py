"""The programs that come first on a lab node's PATH.

Each stand-in is a real process that asks a thread of ours what the simulated node would print.
"""

import asyncio
import contextlib
import shlex
import shutil
import socket
import sys
import threading
from pathlib import Path

from collectors.ssh.commands import GUARD
from simulator.ssh.crictl import Reply
from simulator.ssh.node import SimulatedNode
from simulator.ssh.programs import run

SIMULATED = ("crictl", "journalctl", "ip", "nproc", "timeout", "cat")
EXPIRED_PASSWORD = "WARNING: Your password has expired.\nPassword change required but no TTY available.\n"

# Like an old journalctl, it notices that nobody is reading only when it next writes.
_CLIENT = """
import os, sys, _socket
link = _socket.socket()
link.connect(("127.0.0.1", int(sys.argv[1])))
link.sendall("\\0".join([os.environ.get("LAB_ROOT", ""), *sys.argv[2:]]).encode().hex().encode() + b"\\n")
replies = open(link.fileno(), "rb", closefd=False)
status = 255
for head in replies:
    output, errors, status = map(int, head.split())
    for stream, size in (sys.stdout.buffer, output), (sys.stderr.buffer, errors):
        stream.write(replies.read(size))
        stream.flush()
os._exit(status)
"""


class StandIns:
    def __init__(self, node: SimulatedNode, folder: Path) -> None:
        self._node = node
        self._folder = folder
        self.sudo_wants_password = False
        self.password_expired = False
        # Programs that are not installed, such as "crictl".
        self.missing: set[str] = set()
        # The command lines that came over SSH.
        self.commands: list[str] = []
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.log_folder = folder / "log"
        self.session = folder / "session"
        self.bin = folder / "bin"
        self.log_folder.mkdir()
        self.bin.mkdir()
        self._write_programs()

    def replace(self, name: str, script: str | None) -> None:
        """Puts a shell script in a program's place. With None, the machine's own program is used."""
        path = self.bin / name
        path.unlink(missing_ok=True)
        if script is not None:
            _write_script(path, script)

    def start(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(
            target=self._loop.run_until_complete, args=[self._serve()], daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()
        self._loop.close()

    def _write_programs(self) -> None:
        (self._folder / "client.py").write_text(_CLIENT)
        port = str(self._socket.getsockname()[1])
        ask = shlex.join([sys.executable, "-IS", str(self._folder / "client.py"), port])
        _write_script(
            self.session,
            f"export LAB_NODE={shlex.quote(str(self._folder))}\n"
            f"export PATH={shlex.quote(str(self.bin))}:/usr/bin:/bin\n"
            f'{ask} session "$SSH_ORIGINAL_COMMAND" </dev/null || exit\n'
            'exec bash --norc -c "$SSH_ORIGINAL_COMMAND"',
        )
        for name in SIMULATED:
            self.replace(name, f'exec {ask} {name} "$@"')
        self.replace("sudo", f'{ask} sudo -n true </dev/null || exit\nshift\nLAB_ROOT=1 exec "$@"')
        for name in ("tail", "stat"):
            self.replace(name, _with_own_logs(name))

    async def _serve(self) -> None:
        answers: set[asyncio.Task] = set()

        def accept(reader, writer) -> None:
            answers.add(task := asyncio.create_task(self._answer(reader, writer)))
            task.add_done_callback(answers.discard)

        server = await asyncio.start_server(accept, sock=self._socket)
        await self._stopping.wait()
        server.close()
        for task in answers:
            task.cancel()
        await asyncio.gather(*answers, return_exceptions=True)
        await self._loop.shutdown_asyncgens()

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, ValueError):
            root, *words = bytes.fromhex((await reader.readline()).decode()).decode().split("\0")
            async for reply in self._replies(words, bool(root)):
                output, errors = reply.output.encode(errors="surrogateescape"), reply.errors.encode()
                writer.write(b"%d %d %d\n%b%b" % (len(output), len(errors), reply.status, output, errors))
                await writer.drain()

    async def _replies(self, words: list[str], root: bool):
        yield Reply()
        match words:
            case ["session", line]:
                self.commands.append(line.removeprefix(GUARD))
                if self.password_expired:
                    yield Reply(errors=EXPIRED_PASSWORD, status=1)
            case ["sudo", *_] if self.sudo_wants_password:
                yield Reply(errors="sudo: a password is required\n", status=1)
            case [program, *_] if program in self.missing:
                yield Reply(errors=f"bash: {program}: command not found\n", status=127)
            case ["crictl", *_] if not root:
                denied = "dial unix /run/containerd/containerd.sock: connect: permission denied\n"
                yield Reply(errors=denied, status=1)
            case ["journalctl", *options] if not root:
                if "-f" in options:
                    await asyncio.Future()
            case _:
                async for reply in run(self._node, words):
                    yield reply


def _with_own_logs(name: str) -> str:
    """The real program, on the node's own /var/log, which only root may read."""
    return f"""
for word; do
    shift
    case $word in /var/log/*)
        [ "$LAB_ROOT" ] || {{ echo "{name}: cannot open '$word': Permission denied" >&2; exit 1; }}
        word=$LAB_NODE${{word#/var}}
    esac
    set -- "$@" "$word"
done
exec {shutil.which(name)} "$@"
"""


def _write_script(path: Path, script: str) -> None:
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
