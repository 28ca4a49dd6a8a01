"""A TLS port on 127.0.0.1 that leads to an API server."""

import asyncio
import contextlib
import logging
import ssl
from collections.abc import AsyncIterator
from datetime import datetime

from aiohttp import web

from collectors.kube.tls import unnamed
from collectors.options import Address
from simulator.api.server import ApiServer

LOOPBACK = "127.0.0.1"
log = logging.getLogger(__name__)


class Listener:
    def __init__(self, api: ApiServer, hosts: list[str]) -> None:
        self._authority = api.authority
        self._hosts = ["kubernetes", LOOPBACK, *hosts]
        self._http = web.Server(api.handle, handler_cancellation=True, access_log=None, logger=log)
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_verify_locations(cadata=api.authority.certificate)
        self._tls.verify_mode = ssl.CERT_OPTIONAL
        self.address: Address = (LOOPBACK, 0)
        self.expires: datetime | None = None
        self.certify(None)

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator["Listener"]:
        listener = await asyncio.get_running_loop().create_server(self._http, LOOPBACK, 0, ssl=self._tls)
        self.address = listener.sockets[0].getsockname()
        try:
            yield self
        finally:
            listener.close()
            self.cut()
            await self._http.shutdown(0.1)

    def certify(self, expires: datetime | None) -> None:
        pair = self._authority.issue("kube-apiserver", hosts=self._hosts, expires=expires)
        with unnamed(pair.certificate.encode()) as certificate, unnamed(pair.key.encode()) as key:
            self._tls.load_cert_chain(certificate, key)
        self.expires = expires
        self.cut()

    def cut(self) -> None:
        for connection in self._http.connections:
            if connection.transport:
                connection.transport.abort()
