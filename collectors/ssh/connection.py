"""An open connection to a node, which runs the commands of the fixed list and no others."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field

import asyncssh
from asyncssh import SSHClientConnection, SSHClientProcess

from collectors.ssh.commands import GUARD, Reading
from collectors.ssh.login import EXPIRED, MISSED_HEARTBEATS, Client, cause
from collectors.ssh.login_failures import expired_password
from collectors.ssh.ssh_config import Route
from collectors.ssh.target import Denied, LinkLost, SshFailure, SshTarget, SshTiming

# sshd allows ten sessions on a connection. Three are tails, and a fix needs one.
SHORT_COMMANDS = 5
MOST_OUTPUT = 16 * 1024 * 1024

_NO_SUDO = "There is no sudo"
_SUDO_REFUSALS = (
    (r"password is required|askpass|authentication is required", "sudo needs a password"),
    (r"must have a tty|terminal is required", "sudo needs a terminal"),
    (r"not in the sudoers|not allowed to|may not run sudo", "sudo is not allowed"),
    (r"sudo: (command )?not found", _NO_SUDO),
)


@dataclass(frozen=True)
class CommandOutput:
    status: int
    data: bytes
    errors: str

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    @property
    def complaint(self) -> str:
        lines = (self.errors.strip() or self.text.strip()).splitlines()
        return lines[-1][:300] if lines else f"exit status {self.status}"


class Flow:
    """The output of a command that may never end."""

    def __init__(self, connection: SSHClientConnection, process: SSHClientProcess[bytes]) -> None:
        self._connection = connection
        self._process = process
        self._errors = b""

    async def read(self, patience: float | None) -> bytes | None:
        """None if nothing came in that time, and no bytes at the end."""
        # asyncssh reopens its window however far behind its reader is. Taking all that has come keeps
        # a backlog out of memory, and makes the next read give way to the event loop.
        try:
            async with asyncio.timeout(patience):
                return await self._process.stdout.read(MOST_OUTPUT)
        except TimeoutError:
            return None

    async def ending(self, data: bytes = b"") -> CommandOutput:
        await self._process.wait_closed()
        await asyncio.sleep(0)
        status = self._process.returncode
        if status is None and self._connection.is_closed():
            raise LinkLost("The connection was lost.")
        return CommandOutput(-1 if status is None else status, data, self._errors.decode(errors="replace"))

    async def drain_errors(self) -> None:
        with contextlib.suppress(OSError, asyncssh.Error):
            while more := await self._process.stderr.read(MOST_OUTPUT):
                self._errors = (self._errors + more)[-8192:]


@dataclass(eq=False)
class SshConnection:
    # For app/fixes alone. Collectors go through `run` and `stream`.
    connection: SSHClientConnection
    route: Route
    target: SshTarget
    client: Client
    _timing: SshTiming
    # Whether commands that need root go through `sudo -n`, and if they cannot have root, why not.
    sudo: bool = True
    sudo_problem: str = ""
    warning: str = ""
    _guarded: bool = True
    _sessions: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(SHORT_COMMANDS))

    @property
    def user(self) -> str:
        return self.client.user

    def __str__(self) -> str:
        way = f" through {self.route[-2]}" if len(self.route) > 1 else ""
        return f"{self.user}@{self.route[-1]}{way}"

    @property
    def ssh_arguments(self) -> list[str]:
        """With these, the ssh command reaches this node in the same way."""
        *hops, host = self.route
        jump = ["-J", ",".join(f"{hop.user}@{hop}".lstrip("@") for hop in hops)] if hops else []
        port = ["-p", str(host.port)] if host.port != 22 else []
        return [*jump, *port, f"{self.user}@{self.target.address}"]

    async def check_sudo(self) -> None:
        """Once per connection, since sudo logs each refusal and may count it against the account."""
        output = await self.run(Reading.SUDO_CHECK)
        said = output.errors + output.text
        if output.status == 0:
            return
        if EXPIRED.search(said):
            raise expired_password(self.user, str(self.route[-1]))
        for regex, problem in _SUDO_REFUSALS:
            if re.search(regex, said):
                self.sudo = False
                if self.user != "root" or problem != _NO_SUDO:
                    self.sudo_problem = (
                        f"{problem} for {self.user}, so only what that user may read is shown. "
                        "Allow it NOPASSWD sudo, or give another --ssh-user."
                    )
                return
        # Whatever sudo or a shell says of a failure names sudo. nologin, false and an sftp-only account do not.
        if output.status == 1 and "sudo" not in said:
            raise Denied(
                f"{self} logs in but cannot run commands ({output.complaint}). Give another --ssh-user."
            )

    async def run(self, reading: Reading, **values: object) -> CommandOutput:
        data, limit = bytearray(), self._timing.command
        try:
            async with self._sessions, asyncio.timeout(limit), self.stream(reading, values) as flow:
                while chunk := await flow.read(None):
                    data += chunk
                    if len(data) > MOST_OUTPUT:
                        raise SshFailure(f"{reading.program} wrote more than {MOST_OUTPUT >> 20} MiB.")
                return await flow.ending(bytes(data))
        except TimeoutError:
            raise SshFailure(f"{reading.program} did not finish in {limit:g} s.") from None

    @contextlib.asynccontextmanager
    async def stream(
        self, reading: Reading, values: Mapping[str, object], *, endless: bool = False
    ) -> AsyncIterator[Flow]:
        guarded = endless and self._guarded
        line = (GUARD if guarded else "") + reading.line(values, sudo=self.sudo)
        try:
            process: SSHClientProcess[bytes] = await self.connection.create_process(
                line, encoding=None, request_pty=False
            )
            flow = Flow(self.connection, process)
            errors = asyncio.create_task(flow.drain_errors())
            try:
                if not endless:
                    process.stdin.write_eof()
                yield flow
                # Where the guard is not understood, or standard input is not held open, go without.
                if guarded and process.returncode in (2, 127, 143, -15):
                    self._guarded = False
            finally:
                errors.cancel()
                process.close()
        except (OSError, asyncssh.Error) as error:
            if isinstance(error, asyncssh.ChannelOpenError) and not self.connection.is_closed():
                raise SshFailure(f"sshd refused a session: {cause(error)}. Check its MaxSessions.") from error
            raise LinkLost(f"The connection was lost: {cause(error)}.") from error

    async def lost(self) -> tuple[str, float]:
        """Waits for the connection to end. Gives the cause, and how long it had been silent."""
        await self.connection.wait_closed()
        reason = cause(self.client.lost)
        if "keepalive" in reason:
            return "it stopped answering", self._timing.heartbeat * MISSED_HEARTBEATS
        return reason, 0
