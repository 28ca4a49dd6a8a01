"""Loopback ports that lead through the jump host, for an API server that cannot be reached without it."""

import asyncio
import contextlib
import socket
from contextlib import AsyncExitStack
from functools import partial
from typing import Any

import asyncssh

from collectors.options import Address
from collectors.ssh.dial import Dialer
from collectors.ssh.login import cause
from collectors.ssh.ssh_config import Route
from collectors.ssh.target import SshFailure, SshTiming


class Tunnels:
    def __init__(self, dialer: Dialer, timing: SshTiming) -> None:
        self._dialer = dialer
        self._timing = timing
        self._servers: dict[Route, asyncio.Server] = {}
        self._relays: set[asyncio.Task[None]] = set()
        self._opening = asyncio.Lock()

    async def open(self, address: Address) -> Address | None:
        return await self.along(await self._dialer.route(*address))

    async def along(self, route: Route) -> Address | None:
        """None if the route is direct."""
        if len(route) == 1 and not route[0].proxy_command:
            return None
        if len(route) > 1:
            # A port that merely hung up would not say why.
            async with AsyncExitStack() as resources:
                await self._dial(route, resources)
        async with self._opening:
            if route not in self._servers:
                self._servers[route] = await asyncio.start_server(
                    partial(self._accept, route), "127.0.0.1", 0
                )
        return "127.0.0.1", self._servers[route].sockets[0].getsockname()[1]

    async def close(self) -> None:
        for server in self._servers.values():
            server.close()
        for relay in self._relays:
            relay.cancel()
        await asyncio.gather(*self._relays, return_exceptions=True)

    def _accept(self, route: Route, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        relay = asyncio.create_task(self._relay(route, reader, writer))
        self._relays.add(relay)
        relay.add_done_callback(self._relays.discard)
        relay.add_done_callback(lambda _: writer.close())

    async def _relay(self, route: Route, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(SshFailure):
            async with AsyncExitStack() as resources:
                far_reader, far_writer = await self._dial(route, resources)
                pumps = [
                    asyncio.create_task(_pump(*ends)) for ends in ((reader, far_writer), (far_reader, writer))
                ]
                for pump in pumps:
                    resources.callback(pump.cancel)
                await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)

    async def _dial(self, route: Route, resources: AsyncExitStack) -> tuple[Any, Any]:
        streams: tuple[Any, Any]
        try:
            carrier = await self._dialer.carrier(route, resources)
            async with asyncio.timeout(self._timing.connect):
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
