"""How to reach one API server: its address, TLS, credentials and route. It sends no request itself."""

import asyncio
import contextlib
import socket
import ssl
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from aiohttp.client_proto import ResponseHandler

from collectors.errors import Unavailable
from collectors.kube.context import host_port
from collectors.kube.credentials import Credentials, Login
from collectors.kube.dial import Redirect, dial, proxy_for, reason
from collectors.kube.errors import Unreachable
from collectors.options import Address
from diagnosis.text.sanitize import one_line

USER_AGENT = f"stallwatch/{version('stallwatch')}"
CONNECT_SECONDS = 10
# OpenSSL's verification codes.
EXPIRED = 10
WRONG_NAME = (62, 64)


@dataclass(frozen=True)
class Connection:
    credentials: Credentials
    # A control plane node's own API server, in place of the endpoint.
    node: Address | None = None
    # The local end of a tunnel through the jump host.
    tunnel: Address | None = None
    redirect: Redirect | None = None

    @property
    def context(self) -> str:
        return self.credentials.profile.context

    @property
    def identity(self) -> str:
        return self.credentials.identity

    @property
    def address(self) -> Address:
        return self.node or self.credentials.profile.address

    @property
    def via(self) -> str:
        return self.node[0] if self.node else ""

    @property
    def server(self) -> str:
        """The URL that request paths are appended to."""
        endpoint = urlsplit(self.credentials.profile.server)
        return endpoint._replace(netloc=host_port(self.address)).geturl()

    def __str__(self) -> str:
        return host_port(self.address) + (" through the jump host" if self.tunnel else "")

    async def login(self) -> Login:
        """Its `headers` go with each request. After a 401, call `credentials.rejected(login)`."""
        return await self.credentials.login()

    def connector(self, login: Login) -> "Connector":
        """A new pool of verified connections, for an aiohttp session to own."""
        return Connector(self, login)

    @contextlib.contextmanager
    def explaining(self) -> Iterator[None]:
        """Turns whatever the network raises into Unreachable."""
        try:
            yield
        except TimeoutError:
            raise Unreachable(f"{self} does not answer.") from None
        except (aiohttp.ClientError, OSError) as error:
            cause = reason(error) if isinstance(error, OSError) else "it closed, or did not speak HTTP"
            raise Unreachable(f"The connection to {self} broke: {one_line(cause, 200)}.") from None


class Connector(aiohttp.BaseConnector):
    """Raises Unreachable when it cannot connect, in which case nothing of the request was sent."""

    def __init__(self, connection: Connection, login: Login) -> None:
        # Each watch holds a connection for minutes, so a limit on the pool would starve the rest.
        super().__init__(limit=0, keepalive_timeout=15)
        self.tls = login.tls
        self.certificate_expires: datetime | None = None
        self._connection = connection

    async def _create_connection(self, req: Any, traces: Any, timeout: Any) -> ResponseHandler:
        where = self._connection
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                *others, last = self._names()
                for name in others:
                    try:
                        return await self._open(name)
                    except ssl.SSLCertVerificationError as error:
                        if error.verify_code not in WRONG_NAME:
                            raise
                return await self._open(last)
        except TimeoutError:
            raise Unreachable(f"{where} does not answer.") from None
        except ssl.SSLCertVerificationError as error:
            raise _untrusted(where, error) from None
        except ssl.SSLError as error:
            raise Unreachable(f"TLS with {where} failed: {error.reason or error}.", tls=True) from None
        except (OSError, UnicodeError, Unavailable) as error:
            raise Unreachable(f"Cannot reach {where}: {one_line(reason(error), 400).rstrip('.')}.") from None

    def _names(self) -> list[str]:
        """The names that the certificate may have. kubeadm puts all three into each node's."""
        profile, node = self._connection.credentials.profile, self._connection.node
        names = [profile.tls_name or profile.address[0]]
        if node and profile.ca:
            names += [node[0], "kubernetes"]
        return list(dict.fromkeys(names))

    async def _open(self, name: str) -> ResponseHandler:
        transport, protocol = await self._loop.create_connection(
            self._factory,
            sock=await self._socket(),
            ssl=self.tls,
            server_hostname=name if self.tls else None,
            # A silent server never answers our goodbye, and must not hold a socket for that.
            ssl_shutdown_timeout=0.5 if self.tls else None,
        )
        if not_after := (transport.get_extra_info("peercert") or {}).get("notAfter"):
            self.certificate_expires = datetime.fromtimestamp(ssl.cert_time_to_seconds(not_after), UTC)
        return protocol

    async def _socket(self) -> socket.socket:
        connection = self._connection
        if connection.tunnel:
            return await dial(connection.tunnel, "", None)
        profile = connection.credentials.profile
        proxy = profile.proxy if connection.redirect else proxy_for(profile, connection.address)
        return await dial(connection.address, proxy, connection.redirect)


def _untrusted(where: Connection, error: ssl.SSLCertVerificationError) -> Unreachable:
    if error.verify_code == EXPIRED:
        message = f"The TLS certificate of {where} has expired. Renew it, or check this machine's clock."
        return Unreachable(message, tls=True, certificate_expired=True)
    key = "tls-server-name" if error.verify_code in WRONG_NAME else "certificate-authority"
    return Unreachable(
        f"The TLS certificate of {where} is not trusted: {one_line(error.verify_message).rstrip('.')}. "
        f"Check the kubeconfig's {key}.",
        tls=True,
    )
