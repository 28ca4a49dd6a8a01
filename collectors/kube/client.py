"""The transport for all reading. It can GET what `allowlist` lists, and nothing else."""

import asyncio
import contextlib
import ssl
from collections.abc import AsyncIterator, Mapping
from datetime import datetime
from email.utils import parsedate_to_datetime
from time import monotonic
from typing import Generic, TypeVar
from urllib.parse import urlencode

import aiohttp
import msgspec
from msgspec import Struct
from yarl import URL

from collectors.errors import Unavailable
from collectors.kube import allowlist
from collectors.kube.connection import USER_AGENT, Connection
from collectors.kube.connector import Connector
from collectors.kube.credentials import Login
from collectors.kube.errors import ApiError, Unreachable
from collectors.wire.codecs import PageMetadata
from diagnosis.text.sanitize import one_line

T = TypeVar("T")
Query = Mapping[str, str | int]

JSON = "application/json, */*"
REQUEST_SECONDS = 8.0
# A page of 500 objects is a few megabytes. etcd itself refuses an object of more than 1.5.
LARGEST_REPLY = 256 * 2**20
LONGEST_LINE = 16 * 2**20
LONGEST_RETRY_AFTER = 300.0
RETRIES = 2
BRIEF_SECONDS = 4.0


class _Cause(msgspec.Struct):
    message: str = ""


class _Details(msgspec.Struct):
    causes: list[_Cause] | None = None


class ErrorStatus(msgspec.Struct):
    code: int = 0
    message: str = ""
    details: _Details | None = None

    @property
    def text(self) -> str:
        """A refused eviction names its budget only among the causes."""
        causes = [cause.message for cause in (self.details and self.details.causes) or ()]
        return " ".join([self.message, *(cause for cause in causes if cause not in self.message)])


class Page(Struct, Generic[T]):
    items: list[T] | None = None
    metadata: PageMetadata = PageMetadata()


class Reply(Struct, frozen=True):
    status: int
    body: bytes
    retry_after: float = 0
    date: datetime | None = None
    seconds: float = 0

    @property
    def message(self) -> str:
        try:
            text = msgspec.json.decode(self.body, type=ErrorStatus).text
        except (ValueError, RecursionError):
            text = self.body[:2000].decode(errors="replace").strip()
        return one_line(text, 1000)

    def error(self) -> ApiError:
        return ApiError(self.status, self.message, self.retry_after)

    def content(self) -> bytes:
        """The body of a success. Any other status raises."""
        if self.status not in (200, 201):
            raise self.error()
        return self.body


class Reader:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._session: aiohttp.ClientSession | None = None
        self._connector: Connector | None = None
        self._tls: ssl.SSLContext | None = None
        self._closed = False
        self._kept: dict[tuple[str, str], Reply] = {}

    async def __aenter__(self) -> "Reader":
        return self

    async def __aexit__(self, *_: object) -> None:
        self._closed = True
        if self._connector:
            self._connector.close_spares()
        if self._session:
            await self._session.close()

    @property
    def certificate_expires(self) -> datetime | None:
        return self._connector.certificate_expires if self._connector else None

    @property
    def spares(self) -> int:
        """How many connections are open, or opening, that no request has used yet."""
        return len(self._connector.spares) if self._connector else 0

    async def open_spares(self, count: int) -> None:
        await self._session_for(await self.connection.login())
        assert self._connector
        self._connector.open_spares(count)

    def keep(self, path: str, query: Query, reply: Reply) -> None:
        """The next such request gets this reply, with no round trip."""
        self._kept[path, urlencode(query)] = reply

    async def ask(
        self, path: str, query: Query | None = None, timeout: float = REQUEST_SECONDS, accept: str = ""
    ) -> Reply:
        """The reply, whatever its status. Only a 401 raises."""
        if not accept and (kept := self._kept.pop((path, urlencode(query or {})), None)):
            return kept
        began = monotonic()
        async with self._open(
            path, query, timeout, {"Accept-Encoding": "gzip", "Accept": accept or JSON}
        ) as response:
            async with asyncio.timeout(timeout):
                return await read_reply(response, began)

    async def get(self, path: str, query: Query | None = None, timeout: float = REQUEST_SECONDS) -> bytes:
        return (await self.ask(path, query, timeout)).content()

    async def read(self, path: str, shape: type[T], query: Query | None = None) -> T:
        """A small reply, decoded. It is asked for again if the server is only briefly busy."""
        reply = await self.ask(path, query)
        for _ in range(RETRIES):
            if (reply.status < 500 and reply.status != 429) or reply.retry_after > BRIEF_SECONDS:
                break
            await asyncio.sleep(reply.retry_after or 0.3)
            reply = await self.ask(path, query)
        try:
            return msgspec.json.decode(reply.content(), type=shape)
        except (ValueError, RecursionError):
            raise Unavailable(
                f"The reply of {self.connection} to {path} is not a Kubernetes API reply."
            ) from None

    async def find(self, path: str, shape: type[T], query: Query | None = None) -> T | None:
        """As `read`, but None when there is no such thing."""
        try:
            return await self.read(path, shape, query)
        except ApiError as error:
            if error.status != 404:
                raise
        return None

    @contextlib.asynccontextmanager
    async def stream(
        self, path: str, query: Query, silence: float, timeout: float = REQUEST_SECONDS
    ) -> AsyncIterator[AsyncIterator[list[bytes]]]:
        """Batches of whole lines, until the server ends the reply or has been silent for that long."""
        async with self._open(path, query, timeout, {"Accept-Encoding": "identity"}) as response:
            if response.status != 200:
                async with asyncio.timeout(timeout):
                    raise (await read_reply(response)).error()
            yield _lines(response.content, silence)

    @contextlib.asynccontextmanager
    async def _open(
        self, path: str, query: Query | None, timeout: float, headers: dict[str, str]
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        allowlist.require("GET", path)
        with self.connection.explaining():
            response, login = await self._send(path, query, timeout, headers)
            if response.status == 401:
                # A new token may be waiting in the kubeconfig, a token file or a plugin.
                response.close()
                self.connection.credentials.rejected(login)
                renewed = await self.connection.login()
                if (renewed.headers, renewed.tls) != (login.headers, login.tls):
                    response, login = await self._send(path, query, timeout, headers)
            try:
                if response.status == 401:
                    raise self.connection.credentials.rejected(login)
                self.connection.credentials.accepted()
                yield response
            finally:
                response.release()

    async def _send(
        self, path: str, query: Query | None, timeout: float, headers: dict[str, str]
    ) -> tuple[aiohttp.ClientResponse, Login]:
        login = await self.connection.login()
        session = await self._session_for(login)
        sent = [*login.headers, *headers.items()]
        url = f"{self.connection.server}{path}" + (f"?{urlencode(query)}" if query else "")
        async with asyncio.timeout(timeout):
            # A redirect could lead the credentials, or a request that is not on the list, anywhere.
            return await session.get(URL(url, encoded=True), headers=sent, allow_redirects=False), login

    async def _session_for(self, login: Login) -> aiohttp.ClientSession:
        if self._closed:
            raise Unreachable(f"The connection to {self.connection} was closed.")
        if self._session and self._tls is login.tls:
            return self._session
        outdated = self._session
        self._connector, self._tls = self.connection.connector(login), login.tls
        self._session = aiohttp.ClientSession(
            connector=self._connector,
            timeout=aiohttp.ClientTimeout(total=None),
            headers={"User-Agent": USER_AGENT, "Accept": JSON},
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        if outdated:
            await outdated.close()
        return await self._session_for(login)


async def read_reply(response: aiohttp.ClientResponse, began: float | None = None) -> Reply:
    began = began or monotonic()
    chunks, size = [], 0
    async for chunk in response.content.iter_any():
        chunks.append(chunk)
        size += len(chunk)
        if size > LARGEST_REPLY:
            raise Unavailable(f"The server's reply is larger than {LARGEST_REPLY >> 20} MiB.")
    wait = response.headers.get("Retry-After", "")
    retry_after = min(float(wait), LONGEST_RETRY_AFTER) if wait.isascii() and wait.isdigit() else 0
    try:
        date = parsedate_to_datetime(response.headers.get("Date", ""))
    except ValueError:
        date = None
    date = date if date and date.tzinfo else None
    return Reply(response.status, b"".join(chunks), retry_after, date, monotonic() - began)


async def _lines(content: aiohttp.StreamReader, silence: float) -> AsyncIterator[list[bytes]]:
    rest = b""
    while True:
        try:
            async with asyncio.timeout(silence):
                chunk = await content.readany()
        except TimeoutError:
            return
        if not chunk:
            return
        *lines, rest = (rest + chunk).split(b"\n")
        rest = rest[:LONGEST_LINE]
        if lines:
            yield lines
