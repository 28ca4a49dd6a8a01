"""SSH servers on loopback for simulated nodes. They have no shell, and start no process."""

import asyncio
import contextlib
import itertools
import shlex
import socket
from collections.abc import AsyncIterator, Collection

from collectors.options import Address
from collectors.ssh.commands import GUARD
from collectors.ssh.library import load_asyncssh
from simulator.ssh.crictl import Reply
from simulator.ssh.node import SimulatedNode
from simulator.ssh.programs import EXPIRED_PASSWORD, run

load_asyncssh()

import asyncssh  # noqa: E402  Only after its warnings are silenced.

USERS = ("vmware-system-user", "capv")


class NodeServers:
    """Serves nodes, each on a port of its own. Use it on the event loop, and `close` it at the end.

    `private_key` is what goes into the Secret `<cluster>-ssh`, and `redirect` suits `Access.redirect`.
    """

    def __init__(self, users: Collection[str] = USERS, password: str | None = None) -> None:
        self.users = users
        self.password = password
        self.key = asyncssh.generate_private_key("ssh-ed25519")
        self.private_key: bytes = self.key.export_private_key()
        # Of each login: the node, the user, and whether it was let in.
        self.logins: list[tuple[str, str, bool]] = []
        self._listeners: dict[str, _Listener] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def add(self, node: SimulatedNode) -> None:
        """It takes the place of any other node at that address."""
        self.remove(node.address)
        listener = self._listeners[node.address] = _Listener(node, self)
        self._tasks.add(listener.task)
        listener.task.add_done_callback(self._tasks.discard)

    def remove(self, address: str) -> None:
        if listener := self._listeners.pop(address, None):
            listener.task.cancel()

    def redirect(self, address: Address) -> Address:
        listener = self._listeners.get(address[0])
        if listener is None or not listener.node.powered:
            raise OSError("no route to host")
        return listener.address

    async def close(self) -> None:
        for address in list(self._listeners):
            self.remove(address)
        await asyncio.gather(*self._tasks, return_exceptions=True)


class _Listener:
    def __init__(self, node: SimulatedNode, servers: NodeServers) -> None:
        self.node = node
        self.servers = servers
        self.connections: set[asyncssh.SSHServerConnection] = set()
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.address: Address = self._socket.getsockname()
        self.task = asyncio.create_task(self._listen())
        self.task.add_done_callback(lambda _: self._socket.close())

    async def _listen(self) -> None:
        loop = asyncio.get_running_loop()

        def power_changed() -> None:
            loop.call_soon_threadsafe(self._drop_connections)

        acceptor = await asyncssh.listen(
            sock=self._socket,
            server_factory=lambda: _Gate(self),
            server_host_keys=[asyncssh.generate_private_key("ssh-ed25519")],
            process_factory=self._session,
            encoding=None,
            config=None,
            gss_host=None,
        )
        self.node.power_listeners.append(power_changed)
        try:
            await asyncio.Future()
        finally:
            self.node.power_listeners.remove(power_changed)
            acceptor.close()
            self._drop_connections()

    def _drop_connections(self) -> None:
        for connection in list(self.connections):
            connection.abort()

    async def _session(self, process: asyncssh.SSHServerProcess[bytes]) -> None:
        answering = asyncio.create_task(self._answer(process))
        try:
            await process.wait_closed()
        finally:
            answering.cancel()

    async def _answer(self, process: asyncssh.SSHServerProcess[bytes]) -> None:
        line = (process.command or "").removeprefix(GUARD)
        self.node.note_command(line)
        errors = process.stdout if line.endswith("2>&1") else process.stderr
        status = 0
        with contextlib.suppress(OSError, asyncssh.Error):
            if "stallwatch-lock" in line:
                words = shlex.split(line)
                await _hold_lock(self.node, words[words.index("stallwatch-lock") + 2], process)
                return
            async for reply in _interpret(self.node, line.removesuffix("2>&1")):
                process.stdout.write(reply.output.encode(errors="surrogateescape"))
                errors.write(reply.errors.encode())
                status = reply.status
                await process.stdout.drain()
            process.exit(status)


async def _hold_lock(node: SimulatedNode, who: str, process: asyncssh.SSHServerProcess[bytes]) -> None:
    """Plays the script that holds a node's lock for as long as its client keeps talking."""
    if node.lock_holder:
        process.stdout.write(f"busy {node.lock_holder}\n".encode())
    else:
        node.lock_holder = who
        try:
            process.stdout.write(b"held\n")
            while (await process.stdin.readline()) not in (b"", b"done\n"):
                process.stdout.write(b"held\n")
        finally:
            node.lock_holder = ""
    process.exit(0)


async def _interpret(node: SimulatedNode, line: str) -> AsyncIterator[Reply]:
    """Knows as much of a shell as our commands need: `;`, `|| ...` and `| head -c N`."""
    if node.password_expired:
        yield Reply(errors=EXPIRED_PASSWORD, status=1)
        return
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";")
    lexer.whitespace_split = True
    for is_separator, group in itertools.groupby(lexer, ";".__eq__):
        words = list(itertools.takewhile("||".__ne__, group))
        if is_separator:
            continue
        if words[-4:-1] == ["|", "head", "-c"]:
            replies = [reply async for reply in run(node, words[:-4])]
            data = "".join(reply.output for reply in replies).encode(errors="surrogateescape")
            head = data[: int(words[-1])].decode(errors="surrogateescape")
            yield Reply(head, "".join(reply.errors for reply in replies))
        else:
            async for reply in run(node, words):
                yield reply


class _Gate(asyncssh.SSHServer):
    def __init__(self, listener: _Listener) -> None:
        self._listener = listener
        self._servers = listener.servers
        self._user: str | None = None

    def connection_made(self, conn: asyncssh.SSHServerConnection) -> None:
        self._connection = conn
        self._listener.connections.add(conn)
        if not self._listener.node.powered:
            conn.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._listener.connections.discard(self._connection)
        self._note_login(False)

    def begin_auth(self, username: str) -> bool:
        self._user = username
        return True

    def auth_completed(self) -> None:
        self._note_login(True)

    def public_key_auth_supported(self) -> bool:
        return True

    def validate_public_key(self, username: str, key: asyncssh.SSHKey) -> bool:
        return username in self._servers.users and key.public_data == self._servers.key.public_data

    def password_auth_supported(self) -> bool:
        return self._servers.password is not None

    def validate_password(self, username: str, password: str) -> bool:
        return username in self._servers.users and password == self._servers.password

    def _note_login(self, accepted: bool) -> None:
        user, self._user = self._user, None
        if user is not None:
            self._servers.logins.append((self._listener.node.name, user, accepted))
