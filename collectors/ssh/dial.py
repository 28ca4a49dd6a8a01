"""Gets a connection to a node: by which route, as whom, and trusting which key."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from time import monotonic

import aiohappyeyeballs
import asyncssh
from asyncssh import SSHClientConnection

from collectors.options import Access, Address
from collectors.ssh.connection import SshConnection
from collectors.ssh.credentials import SUPERVISOR_USER, TKGM_USER, Keyring, SshCredentials
from collectors.ssh.host_keys import Pins
from collectors.ssh.login import Carrier, Client, Trust, cause
from collectors.ssh.login_failures import Refusals, changed_key, expired_password, rejected, unknown_jump_key
from collectors.ssh.proxy import Proxy
from collectors.ssh.short_reads import ShortReadSocket
from collectors.ssh.ssh_config import Host, Route, find_route, local_user
from collectors.ssh.target import Denied, ReadSecret, SshFailure, SshTarget, SshTiming
from collectors.tasks import Stagger


@dataclass
class _Jump:
    connection: SSHClientConnection | None = None
    failure: SshFailure | None = None
    failed_at: float = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    resources: AsyncExitStack = field(default_factory=AsyncExitStack)


@dataclass(frozen=True)
class _Attempt:
    route: Route
    credentials: SshCredentials
    trust: Trust
    # The Machine, or None for a jump host.
    target: SshTarget | None

    @property
    def place(self) -> str:
        return str(self.route[-1]) if self.target else f"the jump host {self.route[-1]}"

    @property
    def id(self) -> str:
        return self.target.uid if self.target else f"{self.route[-1].user}@{self.route[-1]}"


class Dialer:
    def __init__(self, access: Access, read_secret: ReadSecret, timing: SshTiming) -> None:
        self._options = access.ssh
        self._redirect = access.redirect
        # A redirected run, such as the demo, must not start the user's ProxyCommand or use their keys.
        self._personal = access.redirect is None
        self.timing = timing
        self._pins = Pins(access.ssh.pins)
        self._jumps: dict[Route, _Jump] = {}
        self.keyring = Keyring(access.ssh, read_secret, timing, personal=self._personal)
        self.refusals = Refusals()
        # Many logins at once hold up the keyboard, and a jump host's MaxStartups drops some of them.
        self._stagger = Stagger(timing.stagger, timing.longest_stagger)

    async def route(self, address: str, port: int | None) -> Route:
        user, jump = self._options.user, self._options.jump
        return await asyncio.to_thread(find_route, address, port, user, jump, personal=self._personal)

    def address(self, host: Host) -> Address:
        return self._redirect((host.name, host.port)) if self._redirect else (host.name, host.port)

    @contextlib.asynccontextmanager
    async def connect(self, target: SshTarget) -> AsyncIterator[SshConnection]:
        await self._stagger.turn()
        route = await self.route(target.address, self._options.port)
        pinned = await asyncio.to_thread(self._pins.trust, target.uid)
        async with AsyncExitStack() as resources:
            async with self.keyring.open(route[-1], target) as credentials:
                attempt = _Attempt(route, credentials, pinned, target)
                connection, client = await self._enter(attempt, resources)
            link = SshConnection(connection, route, target, client, self.timing)
            if client.unknown_key:
                # Not before a login has worked: until cloud-init has run, a VM may show another key.
                link.warning = await asyncio.to_thread(self._pins.add, target, client.unknown_key)
            try:
                await link.check_sudo()
            except Denied as error:
                raise self.refusals.note(attempt.id, credentials, error) from None
            yield link

    async def carrier(self, route: Route, resources: AsyncExitStack) -> Carrier:
        """What carries a connection to the end of the route."""
        host = route[-1]
        if len(route) > 1:
            return await self.jump(route[:-1])
        if host.proxy_command:
            return (await resources.enter_async_context(Proxy(host.proxy_command))).socket
        async with asyncio.timeout(self.timing.connect):
            return resources.enter_context(await _open_socket(self.address(host)))

    async def jump(self, route: Route) -> SSHClientConnection:
        """The one connection that everything behind this jump host shares."""
        jump = self._jumps.setdefault(route, _Jump())
        asked = monotonic()
        async with jump.lock:
            if jump.connection and not jump.connection.is_closed():
                return jump.connection
            # Those who queued behind a failed attempt share its outcome.
            if jump.failure and jump.failed_at >= asked:
                raise type(jump.failure)(str(jump.failure))
            await jump.resources.aclose()
            try:
                trust = await asyncio.to_thread(Trust.from_known_hosts, route[-1])
                async with self.keyring.open(route[-1], None) as credentials:
                    attempt = _Attempt(route, credentials, trust, None)
                    jump.connection, _ = await self._enter(attempt, jump.resources)
            except SshFailure as error:
                jump.failure, jump.failed_at = error, monotonic()
                raise
            return jump.connection

    async def close(self) -> None:
        for route in sorted(self._jumps, key=len, reverse=True):
            await self._jumps.pop(route).resources.aclose()

    def _users(self, attempt: _Attempt) -> list[str]:
        configured, target = attempt.route[-1].user, attempt.target
        if target is None or self._options.user:
            return [configured or local_user()]
        on_supervisor = target.on_supervisor or attempt.credentials.from_secret
        usual = SUPERVISOR_USER if on_supervisor else TKGM_USER
        # A User under `Host *` is seldom meant for nodes, so the flavour's own account is tried next.
        return list(dict.fromkeys(filter(None, (configured, usual))))

    async def _enter(self, attempt: _Attempt, kept: AsyncExitStack) -> tuple[SSHClientConnection, Client]:
        credentials, users = attempt.credentials, self._users(attempt)
        self.refusals.check(attempt.id, credentials)
        refusal = rejected(attempt.place, users, credentials, attempt.target)
        if not credentials.marks:
            raise refusal
        first_use = attempt.target is not None and not attempt.trust.keys
        for user in users:
            client = Client(user, credentials, attempt.trust, trust_any_key=first_use)
            async with AsyncExitStack() as resources:
                if connection := await self._try(attempt, client, resources):
                    resources.push_async_callback(_hang_up, connection)
                    kept.push_async_exit(resources.pop_all())
                    return connection, client
            if client.password_expired:
                refusal = expired_password(user, attempt.place)
        raise self.refusals.note(attempt.id, credentials, refusal)

    async def _try(
        self, attempt: _Attempt, client: Client, resources: AsyncExitStack
    ) -> SSHClientConnection | None:
        """None if the login was rejected."""
        host = attempt.route[-1]
        try:
            carrier = await self.carrier(attempt.route, resources)
            return await client.log_in(carrier, self.address(host), self.timing)
        except asyncssh.HostKeyNotVerifiable:
            if attempt.target:
                raise changed_key(attempt.target, client.unknown_key, self._pins.path) from None
            raise unknown_jump_key(host, attempt.trust, client.unknown_key) from None
        except (OSError, ValueError, asyncssh.Error) as error:
            if client.was_rejected(error):
                return None
            raise SshFailure(_unreachable(attempt, error)) from error


def _unreachable(attempt: _Attempt, error: Exception) -> str:
    route = attempt.route
    if len(route) > 1:
        way = f" through {route[-2]}"
        advice = "Check that it is up, and that the jump host may forward to it."
    elif route[0].proxy_command:
        way, advice = " through its ProxyCommand", "Try that command manually."
    elif attempt.target:
        way, advice = "", "Check that the VM is on. If nodes are on a private network, give -J."
    else:
        way, advice = "", "Check -J and your network."
    return f"Cannot reach {attempt.place}{way}: {cause(error)}. {advice}"


async def _open_socket(address: Address) -> socket.socket:
    found = await asyncio.get_running_loop().getaddrinfo(*address, type=socket.SOCK_STREAM)
    return await aiohappyeyeballs.start_connection(
        found, socket_factory=lambda info: ShortReadSocket(*info[:3])
    )


async def _hang_up(connection: SSHClientConnection) -> None:
    connection.close()
    try:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(1):
                await connection.wait_closed()
    finally:
        connection.abort()
