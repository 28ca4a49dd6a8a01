"""One attempt to log in to a host, over whatever carries the connection."""

import asyncio
import contextlib
import os
import re
import socket
from typing import Any, NamedTuple

import asyncssh
from asyncssh import SSHClientConnection, SSHKey
from asyncssh.public_key import get_default_public_key_algs

from collectors.options import Address
from collectors.ssh.credentials import SshCredentials
from collectors.ssh.ssh_config import Host
from collectors.ssh.target import SshTiming

EXPIRED = re.compile(
    r"password (has )?expired|password change required|required to change your password|account has expired",
    re.I,
)
MISSED_HEARTBEATS = 4
Carrier = socket.socket | SSHClientConnection


class Trust(NamedTuple):
    keys: tuple[SSHKey, ...] = ()
    authorities: tuple[SSHKey, ...] = ()
    revoked: tuple[SSHKey, ...] = ()

    @classmethod
    def from_known_hosts(cls, host: Host) -> "Trust":
        """Blocks."""
        known = asyncssh.SSHKnownHosts()
        for path in host.known_hosts:
            if os.path.isfile(path) and os.access(path, os.R_OK):
                for line in path.read_text(errors="replace").splitlines():
                    # As with ssh, a bad line does not spoil the rest.
                    with contextlib.suppress(ValueError):
                        known.load(line)
        port = None if host.port == 22 or host.key_alias else host.port
        keys, authorities, revoked, *_ = known.match(host.key_alias or host.name.lower(), "", port)
        return cls(tuple(keys), tuple(authorities), tuple(revoked))

    @property
    def algorithms(self) -> Any:
        """Those of the trusted keys first. The others follow, so that a new key can be reported as one."""
        if self.authorities:
            return ()
        usual = get_default_public_key_algs()
        trusted = {algorithm for key in self.keys for algorithm in key.sig_algorithms}
        return [name.decode() for name in sorted(usual, key=lambda name: name not in trusted)]


class Client(asyncssh.SSHClient):
    """Notes what the server showed and said, to explain a failure."""

    def __init__(self, user: str, credentials: SshCredentials, trust: Trust, *, trust_any_key: bool) -> None:
        self.user = user
        self.unknown_key: SSHKey | None = None
        self.password_expired = False
        self.lost: Exception | None = None
        self._keys, self._password = credentials.keys, credentials.password
        self._trust, self._trust_any_key = trust, trust_any_key
        self._booting = False
        self._sent_password = False

    async def log_in(self, carrier: Carrier, address: Address, timing: SshTiming) -> SSHClientConnection:
        async with asyncio.timeout(timing.connect):
            return await asyncssh.connect(
                *address,
                sock=carrier if isinstance(carrier, socket.socket) else None,
                tunnel=None if isinstance(carrier, socket.socket) else carrier,
                # The configuration was read already. Its forwardings and commands must not apply to us.
                config=None,
                client_factory=lambda: self,
                username=self.user,
                client_keys=self._keys or None,
                agent_path=None,
                gss_host=None,
                preferred_auth=["publickey", "password", "keyboard-interactive"],
                known_hosts=(
                    list(self._trust.keys),
                    list(self._trust.authorities),
                    list(self._trust.revoked),
                ),
                server_host_key_algs=self._trust.algorithms,
                x509_trusted_certs=None,
                encryption_algs="^aes128-gcm@openssh.com,aes256-gcm@openssh.com",
                compression_algs=["none", "zlib@openssh.com"],
                keepalive_interval=timing.heartbeat,
                keepalive_count_max=MISSED_HEARTBEATS - 1,
            )

    def was_rejected(self, error: Exception) -> bool:
        if self._sent_password or self.password_expired:
            return True
        refused = isinstance(error, asyncssh.PermissionDenied) or "authentication failures" in str(error)
        return refused and not self._booting

    def validate_host_public_key(self, host: str, addr: str, port: int, key: SSHKey) -> bool:
        # Keys are exchanged again during a long connection, and then only the first one will do.
        self.unknown_key = self.unknown_key or key
        return self._trust_any_key and key == self.unknown_key

    def auth_banner_received(self, msg: str, lang: str) -> None:
        self.password_expired |= bool(EXPIRED.search(msg))
        # What pam_nologin says while it turns everyone away.
        self._booting |= "booting up" in msg

    def password_auth_requested(self) -> str | None:
        # Once only, by whichever method asks first.
        password, self._password = self._password, None
        self._sent_password |= password is not None
        return password

    def password_change_requested(self, prompt: str, lang: str) -> Any:
        self.password_expired = True
        return NotImplemented

    def kbdint_auth_requested(self) -> str | None:
        return "" if self._password else None

    def kbdint_challenge_received(
        self, name: str, instructions: str, lang: str, prompts: Any
    ) -> list[str] | None:
        asked = " ".join([instructions, *(prompt for prompt, _ in prompts)]).lower()
        if EXPIRED.search(asked) or "new password" in asked:
            self.password_expired = True
            return None
        if not prompts:
            return []
        password = self.password_auth_requested() if len(prompts) == 1 and "password" in asked else None
        return [password] if password else None

    def connection_lost(self, exc: Exception | None) -> None:
        self.lost = exc


def cause(error: BaseException | None) -> str:
    if isinstance(error, TimeoutError):
        return "no answer in time"
    if isinstance(error, asyncssh.Error):
        return error.reason
    if isinstance(error, OSError) and error.errno:
        return (os.strerror(error.errno) if error.errno > 0 else str(error.strerror)).lower()
    return str(error or "") or "the connection was closed"
