"""Finds a way to an API server: its endpoint, or else one of its nodes, each direct or by the jump host."""

import asyncio
import contextlib
import re
from collections.abc import Callable, Coroutine, Iterable, Sequence
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any, NoReturn
from urllib.parse import urlsplit

from collectors.errors import Unavailable, UserError
from collectors.kube.client import Reader, Reply
from collectors.kube.connection import Connection
from collectors.kube.errors import ApiError, NoLogin, Rejected, Unreachable
from collectors.kube.timing import Timing
from collectors.options import Address, OpenSocket
from collectors.tasks import Jobs, stop, unattended
from diagnosis.model.probes import ApiHealth

# Gives the way to an address through the jump host, or None where there is none.
Tunnel = Callable[[Address], Coroutine[Any, Any, OpenSocket | None]]

API_PORT = 6443
MOST_NODES = 7
# While a server is merely unreachable, its credentials are read again this seldom.
RELOAD_SECONDS = 20.0
LOST_RBAC = "An API server that was restarted without etcd does that, since it cannot load its RBAC rules."
_FAILED_CHECK = re.compile(rb"^\[-\]([\w/.-]+)", re.M)


@dataclass(frozen=True)
class Contact:
    """What one heartbeat found."""

    connection: Connection
    health: ApiHealth
    reply: Reply | None = None
    # Why this route cannot be used.
    error: Unavailable | None = None


async def heartbeat(reader: Reader, timeout: float) -> Contact:
    """Raises only when there are no credentials to try. /readyz is open to every user, and asks etcd."""
    connection = reader.connection
    await connection.login()
    try:
        with connection.explaining():
            async with asyncio.timeout(timeout):
                reply = await reader.ask("/readyz", timeout=timeout)
                if _is_outage(reply) and reply.retry_after < timeout / 2:
                    await asyncio.sleep(reply.retry_after or timeout / 20)
                    reply = await reader.ask("/readyz", timeout=timeout)
    except Rejected as error:
        return Contact(
            connection, ApiHealth(True, detail="The API server rejects the credentials."), error=error
        )
    except Unreachable as error:
        connection.credentials.doubt(0 if error.tls else RELOAD_SECONDS)
        health = ApiHealth(False, detail=str(error), certificate_expired=error.certificate_expired)
        return Contact(connection, health, error=error)
    if _is_outage(reply):
        outage = ApiError(reply.status, f"{connection} cannot serve requests.", reply.retry_after)
        # A gateway's error comes from a load balancer, not from an API server.
        return Contact(
            connection, ApiHealth(reply.status not in (502, 504), None, str(outage)), reply, outage
        )
    if reply.status == 403 and connection.credentials.has_read_readiness:
        refused = Unavailable(f"{connection} now refuses even /readyz (HTTP 403). {LOST_RBAC}")
        return Contact(connection, ApiHealth(True, None, str(refused)), reply, refused)
    connection.credentials.has_read_readiness |= reply.status == 200
    failed = [name.decode() for name in _FAILED_CHECK.findall(reply.body)]
    health = ApiHealth(
        answers=True,
        etcd_ok=not {"etcd", "etcd-readiness"} & set(failed) if failed or reply.status == 200 else None,
        detail=f"Failing checks: {', '.join(failed[:8])}." if failed else "",
        certificate_expires=reader.certificate_expires,
    )
    return Contact(connection, health, reply)


def _is_outage(reply: Reply) -> bool:
    return reply.status >= 500 and not _FAILED_CHECK.search(reply.body)


def parse_node(text: str) -> tuple[str, int | None]:
    """A host, host:port or URL, as --node takes it."""
    try:
        bare_ipv6 = text.count(":") > 1 and "[" not in text and "/" not in text
        url = urlsplit(text if "://" in text else f"//[{text}]" if bare_ipv6 else f"//{text}")
        if url.hostname and " " not in text:
            return url.hostname, url.port
    except ValueError:
        pass
    raise UserError(f"--node {text} is not an address. Give it as 10.0.0.5 or 10.0.0.5:6443.")


@dataclass
class Router:
    endpoint: Connection
    _timing: Timing
    # Gives the control plane's addresses as they are now.
    _nodes: Callable[[], Sequence[str]]
    _tunnel: Tunnel | None

    def __post_init__(self) -> None:
        # The route that worked last.
        self.current = self.endpoint
        self._opening = Jobs()
        self._failures: dict[str, tuple[float, Contact]] = {}

    async def find(self) -> Contact:
        """The best route. A node is taken only once the endpoint has failed, not when it is just slower."""
        first = asyncio.create_task(self.examine())
        others: list[asyncio.Task[Contact | None]] = []
        try:
            await asyncio.wait([first], timeout=self._timing.head_start)
            if not first.done() or _is_dead(first.result()):
                nodes = list(dict.fromkeys(self._nodes()))[:MOST_NODES]
                others = [asyncio.create_task(self.examine(node)) for node in nodes]
            contact = await first
            if _is_dead(contact):
                contact = await _best(others) or contact
        finally:
            await stop([first, *others])
        if contact.error is None:
            self.current = contact.connection
        return contact

    async def examine(self, node: str = "") -> Contact:
        """Tries the endpoint, or one node, on new connections."""
        addresses = self._addresses(node) if node else [None]
        direct = [replace(self.endpoint, node=address) for address in addresses]
        ways = [(connection, tunnelled) for tunnelled in (False, True) for connection in direct]
        ways.sort(key=lambda way: way[1] != bool(self.current.tunnel))
        tasks: list[asyncio.Task[Contact | None]] = []
        try:
            for way in ways:
                tasks.append(asyncio.create_task(self._try(*way)))
                await asyncio.wait(tasks[-1:], timeout=self._timing.head_start / len(direct))
                if any(task.done() and not _is_dead(task.result()) for task in tasks):
                    break
            contact = await _best(tasks) or _joined([found for task in tasks if (found := task.result())])
        finally:
            await stop(tasks)
        self._failures = {key: last for key, last in self._failures.items() if self.just_failed(key)}
        self._failures.pop(node, None)
        if contact.error:
            self._failures[node] = monotonic(), contact
        return contact

    def just_failed(self, node: str = "") -> Contact | None:
        """Spares a probe the wait for a time limit that has only just run out."""
        at, contact = self._failures.get(node, (0.0, None))
        return contact if monotonic() - at < self._timing.heartbeat / 2 else None

    async def _try(self, connection: Connection, tunnelled: bool) -> Contact | None:
        """None when there is no such way."""
        if tunnelled:
            if self._tunnel is None:
                return None
            # A slow login to the jump host goes on after we stop waiting, so that the next try finds it done.
            opening = unattended(self._opening.start(connection.address, self._tunnel, connection.address))
            try:
                local = await asyncio.wait_for(asyncio.shield(opening), self._timing.answer)
            except (Unavailable, TimeoutError) as error:
                shut = Unreachable(str(error) or f"{connection} does not answer through the jump host.")
                return Contact(replace(connection, tunnel=_no_tunnel), ApiHealth(False), error=shut)
            if local is None:
                return None
            connection = replace(connection, tunnel=local)
        async with Reader(connection) as reader:
            return await heartbeat(reader, self._timing.answer)

    def _addresses(self, node: str) -> list[Address]:
        host, port = parse_node(node)
        port = port or next((given for name, given in map(parse_node, self._nodes()) if name == host), None)
        # With kube-vip a node listens on the endpoint's port. A load balancer may use another.
        ports = [port] if port else dict.fromkeys((self.endpoint.address[1], API_PORT))
        return [(host, number) for number in ports]


def _no_tunnel() -> NoReturn:
    raise Unreachable("The jump host has no connection to it.")


def _is_dead(contact: Contact | None) -> bool:
    return contact is None or (contact.error is not None and not isinstance(contact.error, NoLogin))


async def _best(tasks: Iterable[asyncio.Task[Contact | None]]) -> Contact | None:
    """The first that answers with a working etcd, else any that answers."""
    found, waiting = None, set(tasks)
    while waiting:
        done, waiting = await asyncio.wait(waiting, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            with contextlib.suppress(NoLogin):
                contact = task.result()
                if contact and not _is_dead(contact):
                    if contact.health.etcd_ok is not False:
                        return contact
                    found = contact
    return found


def _joined(failures: list[Contact]) -> Contact:
    """The most useful of one target's failures, with the jump host's error if that failed too."""
    contact = min(
        failures,
        key=lambda c: (not c.health.answers, not getattr(c.error, "tls", False), bool(c.connection.tunnel)),
    )
    tunnelled = next((other for other in failures if other.connection.tunnel), contact)
    if tunnelled is contact or not isinstance(contact.error, Unreachable) or contact.error.tls:
        return contact
    return replace(contact, error=Unreachable(f"{contact.error} {tunnelled.error}"))
