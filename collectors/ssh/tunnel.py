"""Connections through the jump host. Each is a socket pair, so no other local user can open one."""

import asyncio
import contextlib
import socket
from contextlib import AsyncExitStack
from functools import partial
from typing import Any

import asyncssh

from collectors.options import OpenSocket
from collectors.ssh.dial import Dialer
from collectors.ssh.login import cause
from collectors.ssh.ssh_config import Route
from collectors.ssh.target import SshFailure
from collectors.tasks import stop, until_first_ends


class Tunnels:
    def __init__(self, dialer: Dialer) -> None:
        self._dialer = dialer
        self._openers: dict[Route, OpenSocket] = {}
        self._relays: set[asyncio.Task[None]] = set()

    async def along(self, route: Route) -> OpenSocket | None:
        """None if the route is direct."""
        if len(route) == 1 and not route[0].proxy_command:
            return None
        if len(route) > 1:
            # A socket that merely hung up would not say why.
            async with AsyncExitStack() as resources:
                await self._dial(route, resources)
        return self._openers.setdefault(route, partial(self._open_socket, route))

    async def close(self) -> None:
        await stop(self._relays)

    def _open_socket(self, route: Route) -> socket.socket:
        near, far = socket.socketpair()
        relay = asyncio.create_task(self._relay(route, far))
        self._relays.add(relay)
        relay.add_done_callback(self._relays.discard)
        return near

    async def _relay(self, route: Route, local: socket.socket) -> None:
        reader, writer = await asyncio.open_connection(sock=local)
        with contextlib.closing(writer), contextlib.suppress(SshFailure):
            async with AsyncExitStack() as resources:
                far_reader, far_writer = await self._dial(route, resources)
                await until_first_ends(_pump(reader, far_writer), _pump(far_reader, writer))

    async def _dial(self, route: Route, resources: AsyncExitStack) -> tuple[Any, Any]:
        streams: tuple[Any, Any]
        try:
            carrier = await self._dialer.carrier(route, resources)
            async with asyncio.timeout(self._dialer.timing.connect):
                if isinstance(carrier, socket.socket):
                    streams = await asyncio.open_connection(sock=carrier)
                else:
                    streams = await carrier.open_connection(*self._dialer.address(route[-1]))
        except (OSError, asyncssh.Error) as error:
            way = f"the jump host {route[-2]}" if len(route) > 1 else "its ProxyCommand"
            raise SshFailure(f"Cannot reach {route[-1]} through {way}: {cause(error)}.") from error
        resources.callback(streams[1].close)
        return streams


async def _pump(reader: Any, writer: Any) -> None:
    with contextlib.suppress(OSError, asyncssh.Error):
        while data := await reader.read(64 * 1024):
            writer.write(data)
            await writer.drain()
