"""The only use of aiohttp's private interface: a connection pool over transports that we open.

aiohttp's own TCPConnector has no SOCKS support, and cannot try a second name for a certificate.
"""

import asyncio
import ssl
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial

import aiohttp
from aiohttp.client_proto import ResponseHandler

Protocols = Callable[[], ResponseHandler]
Opened = tuple[asyncio.Transport, ResponseHandler]


class Connector(aiohttp.BaseConnector):
    """Every request goes over what `connect` opens, whatever the host in its URL."""

    def __init__(self, connect: Callable[[Protocols], Awaitable[Opened]]) -> None:
        # Each watch holds a connection for minutes, so a limit on the pool would block the rest.
        super().__init__(limit=0, keepalive_timeout=15)
        self.certificate_expires: datetime | None = None
        self._connect = connect

    async def _create_connection(self, req: object, traces: object, timeout: object) -> ResponseHandler:
        transport, protocol = await self._connect(partial(ResponseHandler, asyncio.get_running_loop()))
        if not_after := (transport.get_extra_info("peercert") or {}).get("notAfter"):
            self.certificate_expires = datetime.fromtimestamp(ssl.cert_time_to_seconds(not_after), UTC)
        return protocol
