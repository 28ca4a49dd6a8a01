"""How to reach one API server: its address, TLS, credentials and route. It sends no request itself."""

import asyncio
import asyncio.sslproto
import contextlib
import ssl
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import aiohttp

from collectors.errors import Unavailable
from collectors.kube.connector import Connector, Opened, Protocols
from collectors.kube.context import Profile, host_port
from collectors.kube.credentials import Credentials, Login
from collectors.kube.dial import Redirect, dial, dial_proxy, environment_proxy, reason
from collectors.kube.errors import Unreachable
from collectors.options import Address, OpenSocket
from diagnosis.text.sanitize import one_line

USER_AGENT = f"stallwatch/{version('stallwatch')}"
CONNECT_SECONDS = 10
# OpenSSL's verification codes.
EXPIRED = 10
WRONG_NAME = (62, 64)
# asyncio gives each connection a buffer of this size, 256 KiB by default, and each watch has a connection.
# Those that are opened again after an outage seldom fit the holes that the old ones left in the heap.
asyncio.sslproto.SSLProtocol.max_size = 32 * 1024


@dataclass(frozen=True)
class Connection:
    credentials: Credentials
    # A control plane node's own API server, in place of the endpoint.
    node: Address | None = None
    # Set if the route leads through the jump host.
    tunnel: OpenSocket | None = None
    redirect: Redirect | None = None
    # It is then refused for an exec, a dry-run eviction or an access review too.
    read_only: bool = True

    @property
    def profile(self) -> Profile:
        return self.credentials.profile

    @property
    def identity(self) -> str:
        return self.credentials.identity

    @property
    def address(self) -> Address:
        return self.node or self.profile.server.address

    @property
    def via(self) -> str:
        return self.node[0] if self.node else ""

    @property
    def server(self) -> str:
        """The URL that request paths are appended to."""
        endpoint = urlsplit(self.profile.server.url)
        return endpoint._replace(netloc=host_port(self.address)).geturl()

    def __str__(self) -> str:
        return host_port(self.address) + (" through the jump host" if self.tunnel else "")

    async def login(self) -> Login:
        """Its `headers` go with each request. After a 401, call `credentials.rejected(login)`."""
        return await self.credentials.login()

    def connector(self, login: Login) -> Connector:
        """A new pool of verified connections, for an aiohttp session to own.

        It raises Unreachable when it cannot connect, in which case nothing of the request was sent.
        """
        return Connector(partial(self._connect, login.tls))

    @contextlib.contextmanager
    def explaining(self) -> Iterator[None]:
        """Turns whatever the network raises into Unreachable."""
        try:
            yield
        except TimeoutError:
            raise Unreachable(f"{self} does not answer.") from None
        except (aiohttp.ClientError, OSError) as error:
            closed = "the server closed it, or did not reply with HTTP"
            cause = reason(error) if isinstance(error, OSError) else closed
            raise Unreachable(f"The connection to {self} failed: {one_line(cause, 200)}.") from None

    async def _connect(self, tls: ssl.SSLContext | None, protocols: Protocols) -> Opened:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                *others, last = self._names()
                for name in others:
                    try:
                        return await self._open(tls, name, protocols)
                    except ssl.SSLCertVerificationError as error:
                        if error.verify_code not in WRONG_NAME:
                            raise
                return await self._open(tls, last, protocols)
        except TimeoutError:
            raise Unreachable(f"{self} does not answer.") from None
        except ssl.SSLCertVerificationError as error:
            raise _untrusted(self, error) from None
        except ssl.SSLError as error:
            raise Unreachable(f"TLS with {self} failed: {error.reason or error}.", tls=True) from None
        except (OSError, UnicodeError, Unavailable) as error:
            raise Unreachable(f"Cannot reach {self}: {one_line(reason(error), 400).rstrip('.')}.") from None

    def _names(self) -> list[str]:
        """The names that the certificate may have. kubeadm puts all three into each node's."""
        server = self.profile.server
        names = [server.tls_server_name or server.address[0]]
        if self.node and server.ca:
            names += [self.node[0], "kubernetes"]
        return list(dict.fromkeys(names))

    async def _open(self, tls: ssl.SSLContext | None, name: str, protocols: Protocols) -> Opened:
        loop, server = asyncio.get_running_loop(), self.profile.server
        # The answer to a TLS shutdown takes a round trip, or never comes, and tells us nothing.
        options: dict[str, Any] = {"server_hostname": name, "ssl_shutdown_timeout": 0.01} if tls else {}
        proxy = server.proxy_url or ("" if self.redirect else environment_proxy(server, self.address))
        if self.tunnel:
            sock = self.tunnel()
        elif proxy:
            sock = await dial_proxy(proxy, self.address, self.redirect)
        else:
            sock = await dial(self.address, self.redirect)
        return await loop.create_connection(protocols, sock=sock, ssl=tls, **options)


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
