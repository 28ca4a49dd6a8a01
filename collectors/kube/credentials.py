"""The current login to one server, renewed when it expires or is rejected."""

import asyncio
import base64
import contextlib
import json
import ssl
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic

from collectors.errors import Unavailable, UserError
from collectors.kube.context import Profile, User
from collectors.kube.errors import NoLogin, Rejected
from collectors.kube.exec_plugin import PluginRun, login_advice
from collectors.kube.tls import tls_context
from collectors.tasks import unattended
from diagnosis.text.sanitize import one_line

# A request waits this long for a plugin, which goes on running in case the user is logging in.
PLUGIN_WAIT_SECONDS = 10.0
# Renewals that keep failing are spaced out up to this, since a plugin may open a browser each time.
LONGEST_PLUGIN_PAUSE_SECONDS = 30.0
SHORTEST_PAUSE_SECONDS = 1.0
# How long a token is used when nothing tells its end.
REREAD_SECONDS = 60.0


@dataclass(frozen=True, eq=False)
class Login:
    headers: tuple[tuple[str, str], ...] = field(repr=False)
    # None for a plain http:// server.
    tls: ssl.SSLContext | None
    token: str = field(default="", repr=False)
    certificate: bytes = field(default=b"", repr=False)
    # On the monotonic clock.
    renew_at: float = float("inf")


class Credentials:
    """`reload` reads the profile again from wherever it came from."""

    def __init__(self, profile: Profile, reload: Callable[[], Awaitable[Profile]] | None = None) -> None:
        self.profile = profile
        # Once true, a refused /readyz is a fault of the server, and not a missing right.
        self.has_read_readiness = False
        self._reload = reload
        self._login: Login | None = None
        self._doubted = False
        self._renewal: asyncio.Task[Login] | None = None
        self._plugin: PluginRun | None = None
        self._pause = SHORTEST_PAUSE_SECONDS
        self._not_before = 0.0
        self._tls: tuple[object, ssl.SSLContext] | None = None

    @property
    def identity(self) -> str:
        """Who the server takes us for, as far as the credentials themselves tell."""
        user = self.profile.user
        shown = self._login or user
        proven = _common_name(shown.certificate) or _token_subject(shown.token)
        name = proven or user.username or self.profile.user_name or "anonymous"
        return one_line(f"{name} as {user.as_user}" if user.as_user else name, 200)

    async def login(self) -> Login:
        login = self._login
        if login and not self._doubted and monotonic() < login.renew_at:
            return login
        if self._renewal is None or (self._renewal.done() and monotonic() >= self._not_before):
            self._renewal = unattended(asyncio.create_task(self._renew(reload=self._renewal is not None)))
        renewal = self._renewal
        await asyncio.wait([renewal], timeout=PLUGIN_WAIT_SECONDS)
        if renewal.done() and not renewal.cancelled():
            return renewal.result()
        if self._plugin is None:
            raise NoLogin("The credentials are still being read.")
        raise NoLogin(f"Waiting for the credential plugin {self._plugin.name}.{self._plugin.said}")

    def rejected(self, login: Login) -> Rejected:
        """The server answered 401 to this login."""
        if login is self._login:
            self._doubted = True
        return Rejected(
            f"The server rejects the credentials of {self.identity}; they may have expired. "
            + login_advice(self.profile)
        )

    def doubt(self, older_than: float) -> None:
        """The server cannot be reached or verified, which a rotated Secret or kubeconfig might fix."""
        if self.profile.user.plugin is None and monotonic() - self._not_before > older_than:
            self._doubted = True

    def accepted(self) -> None:
        self._pause = SHORTEST_PAUSE_SECONDS

    async def close(self) -> None:
        renewal, self._renewal = self._renewal, None
        if renewal:
            renewal.cancel()
            await asyncio.wait([renewal])

    async def _renew(self, *, reload: bool) -> Login:
        try:
            if reload and self._reload:
                # A file caught half written, or a management API that is down, leaves what we have.
                with contextlib.suppress(UserError, Unavailable):
                    self.profile = await self._reload()
            self._login = await self._log_in(self.profile)
            self._doubted = False
            return self._login
        finally:
            self._not_before = monotonic() + self._pause
            if self.profile.user.plugin:
                self._pause = min(self._pause * 2, LONGEST_PLUGIN_PAUSE_SECONDS)

    async def _log_in(self, profile: Profile) -> Login:
        user = profile.user
        if not profile.server.tls:
            # Like kubectl, we send no credentials in the clear.
            return Login(user.impersonation, None)
        token, certificate, key, lifetime = user.token, user.certificate, user.key, float("inf")
        if user.token_file:
            token, lifetime = _read_token(user), REREAD_SECONDS
        elif user.plugin and not token and not key:
            self._plugin = PluginRun(user.plugin, profile)
            issued = await self._plugin.issue()
            token = issued.token
            certificate, key = issued.client_certificate_data.encode(), issued.client_key_data.encode()
            if expires := issued.expiration_timestamp:
                # With a wrong local clock it could look expired from the start. A 401 renews it anyway.
                left = (expires.astimezone(UTC) - datetime.now(UTC)).total_seconds()
                lifetime = left if left > 0 else REREAD_SECONDS
        headers = (*_authorization(token, profile), *user.impersonation)
        return Login(headers, self._context(certificate, key), token, certificate, monotonic() + lifetime)

    def _context(self, certificate: bytes, key: bytes) -> ssl.SSLContext:
        """The same object while nothing changed, so that a new token leaves open connections alone."""
        material = (self.profile.server, certificate, key)
        if self._tls is None or self._tls[0] != material:
            self._tls = material, tls_context(self.profile, certificate, key)
        return self._tls[1]


def _authorization(token: str, profile: Profile) -> tuple[tuple[str, str], ...]:
    if not (token.isascii() and token.isprintable()):
        raise NoLogin(f"The token of {profile.context} contains a line break or another invalid character.")
    if token:
        return (("Authorization", f"Bearer {token}"),)
    if profile.user.username:
        basic = f"{profile.user.username}:{profile.user.password}"
        return (("Authorization", f"Basic {base64.b64encode(basic.encode()).decode()}"),)
    return ()


def _read_token(user: User) -> str:
    try:
        return Path(user.token_file).read_text(errors="replace").strip()
    except OSError as error:
        if user.token:
            return user.token
        raise NoLogin(f"Cannot read the token file {user.token_file}: {error.strerror}.") from None


def _common_name(certificate: bytes) -> str:
    if not certificate:
        return ""
    from cryptography import x509

    try:
        subject = x509.load_pem_x509_certificate(certificate).subject
    except ValueError:
        return ""
    return next((str(name.value) for name in subject.get_attributes_for_oid(x509.OID_COMMON_NAME)), "")


def _token_subject(token: str) -> str:
    try:
        claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
        return str(claims.get("username") or claims.get("email") or claims.get("sub") or "")
    except (IndexError, ValueError, AttributeError):
        return ""
