"""One attempt to log in to a host, over whatever carries the connection."""

import asyncio
import os
import re
import socket
from dataclasses import dataclass
from typing import Any

import asyncssh
from asyncssh import SSHClientConnection, SSHKey, SSHKeyPair
from asyncssh.public_key import get_default_public_key_algs

from collectors.ssh.ssh_config import Host
from collectors.ssh.target import SshTiming

EXPIRED = re.compile(
    r"password (has )?expired|password change required|required to change your password|account has expired",
    re.I,
)
MISSED_HEARTBEATS = 4


class Client(asyncssh.SSHClient):
    """Notes what the server showed and said, to explain a failure."""

    def __init__(self, *, trust_any_key: bool = False) -> None:
        self.trust_any_key = trust_any_key
        self.unknown_key: SSHKey | None = None
        self.password_expired = False
        self.booting = False
        self.lost: Exception | None = None
        self.password: str | None = None
        self._sent_password = False

    def was_rejected(self, error: Exception) -> bool:
        if self._sent_password or self.password_expired:
            return True
        refused = isinstance(error, asyncssh.PermissionDenied) or "authentication failures" in str(error)
        return refused and not self.booting

    def validate_host_public_key(self, host: str, addr: str, port: int, key: SSHKey) -> bool:
        # Keys are exchanged again during a long connection, and then only the first one will do.
        self.unknown_key = self.unknown_key or key
        return self.trust_any_key and key == self.unknown_key

    def auth_banner_received(self, msg: str, lang: str) -> None:
        self.password_expired |= bool(EXPIRED.search(msg))
        # What pam_nologin says while it turns everyone away.
        self.booting |= "booting up" in msg

    def password_auth_requested(self) -> str | None:
        # Once only, by whichever method asks first.
        password, self.password = self.password, None
        self._sent_password |= password is not None
        return password

    def password_change_requested(self, prompt: str, lang: str) -> Any:
        self.password_expired = True
        return NotImplemented

    def kbdint_auth_requested(self) -> str | None:
        return "" if self.password else None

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


@dataclass(frozen=True)
class Trust:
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
                    try:
                        known.load(line)
                    except ValueError:  # As with ssh, a bad line does not spoil the rest.
                        continue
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


async def log_in(
    carrier: socket.socket | SSHClientConnection,
    address: tuple[str, int],
    user: str,
    keys: list[SSHKeyPair],
    trust: Trust,
    client: Client,
    timing: SshTiming,
) -> SSHClientConnection:
    async with asyncio.timeout(timing.connect):
        return await asyncssh.connect(
            *address,
            sock=carrier if isinstance(carrier, socket.socket) else None,
            tunnel=None if isinstance(carrier, socket.socket) else carrier,
            # The configuration was read already. Its forwardings and commands must not apply to us.
            config=None,
            client_factory=lambda: client,
            username=user,
            client_keys=keys or None,
            agent_path=None,
            gss_host=None,
            preferred_auth=["publickey", "password", "keyboard-interactive"],
            known_hosts=(list(trust.keys), list(trust.authorities), list(trust.revoked)),
            server_host_key_algs=trust.algorithms,
            x509_trusted_certs=None,
            encryption_algs="^aes128-gcm@openssh.com,aes256-gcm@openssh.com",
            compression_algs=["none", "zlib@openssh.com"],
            keepalive_interval=timing.heartbeat,
            keepalive_count_max=MISSED_HEARTBEATS - 1,
        )


def cause(error: BaseException | None) -> str:
    if isinstance(error, TimeoutError):
        return "no answer in time"
    if isinstance(error, asyncssh.Error):
        return error.reason
    if isinstance(error, OSError) and error.errno:
        return (os.strerror(error.errno) if error.errno > 0 else str(error.strerror)).lower()
    return str(error or "") or "the connection was closed"
