"""SSH servers on loopback for simulated nodes. They have no shell, and start no process."""

import asyncio
import contextlib
import shlex
import socket
from functools import partial
from typing import NamedTuple
from weakref import WeakSet

from collectors.options import Address
from collectors.ssh.commands import GUARD
from collectors.ssh.library import load_asyncssh
from collectors.tasks import stop, until_first_ends
from simulator.ssh.node import SimulatedNode
from simulator.ssh.programs import run

load_asyncssh()

import asyncssh  # noqa: E402  Only after its warnings are silenced.

USERS = ("vmware-system-user", "capv")
Process = asyncssh.SSHServerProcess[bytes]


class Gate(asyncssh.SSHServer):
    def __init__(self, key: asyncssh.SSHKey, connections: WeakSet[asyncssh.SSHServerConnection]) -> None:
        self._key = key
        self._connections = connections

    def connection_made(self, conn: asyncssh.SSHServerConnection) -> None:
        self._connections.add(conn)

    def public_key_auth_supported(self) -> bool:
        return True

    def validate_public_key(self, username: str, key: asyncssh.SSHKey) -> bool:
        return username in USERS and key.public_data == self._key.public_data


class _Served(NamedTuple):
    node: SimulatedNode
    address: Address
    task: asyncio.Task[None]


class NodeServers:
    """Serves nodes, each on a port of its own. Use it on the event loop, and `close` it at the end.

    `private_key` is what goes into the Secret `<cluster>-ssh`, and `redirect` suits `Access.redirect`.
    """

    def __init__(self) -> None:
        self.key = asyncssh.generate_private_key("ssh-ed25519")
        self.private_key: bytes = self.key.export_private_key()
        self._served: dict[str, _Served] = {}

    def add(self, node: SimulatedNode) -> None:
        """It takes the place of any other node at that address."""
        self.remove(node.address)
        listener = socket.create_server(("127.0.0.1", 0))
        task = asyncio.create_task(self._listen(node, listener))
        task.add_done_callback(lambda _: listener.close())
        self._served[node.address] = _Served(node, listener.getsockname(), task)

    def remove(self, address: str) -> None:
        if served := self._served.pop(address, None):
            served.task.cancel()

    def redirect(self, address: Address) -> Address:
        served = self._served.get(address[0])
        if served is None or not served.node.powered:
            raise OSError("no route to host")
        return served.address

    async def close(self) -> None:
        served, self._served = self._served, {}
        await stop(each.task for each in served.values())

    def gate(self, node: SimulatedNode, connections: WeakSet[asyncssh.SSHServerConnection]) -> Gate:
        return Gate(self.key, connections)

    async def _listen(self, node: SimulatedNode, listener: socket.socket) -> None:
        connections: WeakSet[asyncssh.SSHServerConnection] = WeakSet()

        def drop_connections() -> None:
            for connection in list(connections):
                connection.abort()

        node.on_power = drop_connections
        acceptor = await asyncssh.listen(
            sock=listener,
            server_factory=partial(self.gate, node, connections),
            server_host_keys=[asyncssh.generate_private_key("ssh-ed25519")],
            process_factory=partial(self.session, node),
            encoding=None,
            config=None,
            gss_host=None,
        )
        try:
            await asyncio.Future()
        finally:
            acceptor.close()
            drop_connections()

    async def session(self, node: SimulatedNode, process: Process) -> None:
        with contextlib.suppress(OSError, asyncssh.Error):
            await until_first_ends(_answer(node, process), process.wait_closed())


async def _answer(node: SimulatedNode, process: Process) -> None:
    line, status = (process.command or "").removeprefix(GUARD), 0
    errors = process.stdout if line.endswith("2>&1") else process.stderr
    match shlex.split(line.removesuffix("2>&1")):
        case ["bash", "-c", _, "stallwatch-lock", *_]:
            # The demo has one user, so a node's lock is always free. It is held while its client talks.
            process.stdout.write(b"held\n")
            while (await process.stdin.readline()) not in (b"", b"done\n"):
                process.stdout.write(b"held\n")
        case words:
            async for reply in run(node, words):
                process.stdout.write(reply.output.encode(errors="surrogateescape"))
                errors.write(reply.errors.encode())
                status = reply.status
                await process.stdout.drain()
    process.exit(status)
