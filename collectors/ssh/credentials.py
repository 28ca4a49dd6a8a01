"""Finds the keys and the password to log in with. They stay in memory."""

import asyncio
import contextlib
import hashlib
import os
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic

import asyncssh
from asyncssh import SSHKeyPair

from collectors.errors import Unavailable
from collectors.options import SshOptions
from collectors.ssh.passphrase import PASSPHRASE_VARIABLE, passphrase_for
from collectors.ssh.ssh_config import Host
from collectors.ssh.target import ReadSecret, SshTarget, SshTiming
from diagnosis.model.meta import ClusterKey

SUPERVISOR_USER = "vmware-system-user"
TKGM_USER = "capv"

_DEFAULT_KEYS = ("id_ed25519", "id_ecdsa", "id_rsa")


@dataclass
class SshCredentials:
    keys: list[SSHKeyPair] = field(default_factory=list)
    password: str | None = field(default=None, repr=False)
    # Where they came from, and what could not be used, in words for the user.
    origins: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    from_secret: bool = False

    def add(self, origin: str, keys: list[SSHKeyPair]) -> None:
        known = {key.public_data for key in self.keys}
        if new := [key for key in keys if key.public_data not in known]:
            self.keys += new
            self.origins.append(origin)

    @property
    def marks(self) -> set[bytes]:
        """Tells these credentials from others without holding them."""
        password = [self.password.encode()] if self.password else []
        return {hashlib.sha256(data).digest() for data in (*(k.public_data for k in self.keys), *password)}


@dataclass
class _Secret:
    data: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    problem: str = ""
    read_at: float = float("-inf")
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Keyring:
    def __init__(
        self, options: SshOptions, read_secret: ReadSecret, timing: SshTiming, *, personal: bool
    ) -> None:
        self._options = options
        self._read_secret = read_secret
        self._timing = timing
        self._personal = personal
        self._secrets: dict[tuple[ClusterKey, str], _Secret] = {}
        # Decrypting a key is slow on purpose, so each is read once per change of its file.
        self._files: dict[Path, tuple[int, list[SSHKeyPair] | str]] = {}
        self._reading_files = asyncio.Lock()

    def forget(self, cluster: ClusterKey) -> None:
        self._secrets = {key: value for key, value in self._secrets.items() if key[0] != cluster}

    @contextlib.asynccontextmanager
    async def open(self, host: Host, target: SshTarget | None) -> AsyncIterator[SshCredentials]:
        """For a node, or for a jump host, which is never offered a cluster's Secrets."""
        found = SshCredentials()
        async with _agent_keys(host.agent, self._timing.heartbeat) as in_agent:
            await self._gather(found, host, target, in_agent)
            yield found

    async def _gather(
        self, found: SshCredentials, host: Host, target: SshTarget | None, in_agent: list[SSHKeyPair]
    ) -> None:
        # A server hangs up after about six keys, so the likeliest go first.
        chosen = self._options.key
        if target and self._options.use_password:
            password = await self._secret(found, target, "ssh-password", "ssh-passwordkey")
            if password:
                found.password = password.decode(errors="replace").rstrip("\r\n")
                found.origins.append(f"the password in Secret {target.cluster.name}-ssh-password")
        if target and chosen:
            await self._add_file(found, chosen, in_agent)
            return
        if target:
            await self._add_secret_key(found, target)
        for path in filter(None, (*host.identity_files, chosen)):
            await self._add_file(found, path, in_agent)
        if not host.identities_only:
            found.add("the agent", in_agent)
        if self._personal and not host.identity_files:
            for path in (Path("~/.ssh", name).expanduser() for name in _DEFAULT_KEYS):
                if os.path.exists(path):
                    await self._add_file(found, path, in_agent)

    async def _add_file(self, found: SshCredentials, path: Path, in_agent: list[SSHKeyPair]) -> None:
        async with self._reading_files:
            keys = await asyncio.to_thread(self._read_file, path.expanduser())
        if isinstance(keys, list):
            found.add(str(path), keys)
        elif held := _held_by_agent(path.expanduser(), in_agent):
            found.add(f"{path} in the agent", held)
        else:
            found.problems.append(keys)

    def _read_file(self, path: Path) -> list[SSHKeyPair] | str:
        try:
            changed = path.stat().st_mtime_ns
            if path not in self._files or self._files[path][0] != changed:
                self._files[path] = changed, _load(path)
        except OSError as error:
            return f"Cannot read the key {path}: {error.strerror}."
        return self._files[path][1]

    async def _add_secret_key(self, found: SshCredentials, target: SshTarget) -> None:
        data = await self._secret(found, target, "ssh", "ssh-privatekey", expected=target.on_supervisor)
        if not data:
            return
        origin = f"Secret {target.cluster.name}-ssh"
        try:
            key = await asyncio.to_thread(_import_key, data)
        except ValueError:
            found.problems.append(f"{origin} holds no usable private key.")
            return
        found.add(f"the key in {origin}", list(asyncssh.load_keypairs([key])))
        found.from_secret = True

    async def _secret(
        self, found: SshCredentials, target: SshTarget, suffix: str, entry: str, expected: bool | None = True
    ) -> bytes | None:
        name = f"{target.cluster.name}-{suffix}"
        secret = self._secrets.setdefault((target.cluster, name), _Secret())
        # A cluster's nodes share one read.
        async with secret.lock:
            if monotonic() - secret.read_at >= self._timing.recheck / 2:
                await self._refresh(secret, target.cluster, name)
        if entry not in secret.data and expected is not False:
            found.problems.append(secret.problem or f"There is no Secret {name} with the entry {entry}.")
        return secret.data.get(entry)

    async def _refresh(self, secret: _Secret, cluster: ClusterKey, name: str) -> None:
        try:
            async with asyncio.timeout(self._timing.connect):
                secret.data, secret.problem = await self._read_secret(cluster, name) or {}, ""
        except (Unavailable, TimeoutError) as error:
            # What we read before still serves while the management cluster is away.
            secret.problem = f"Cannot read Secret {name}: {str(error).rstrip('.') or 'no answer'}."
        secret.read_at = monotonic()


def _import_key(data: bytes, passphrase: str | None = None) -> asyncssh.SSHKey:
    # Testing an RSA key's primes, which ssh does not do either, stops every thread for a third of a second.
    return asyncssh.import_private_key(data, passphrase, unsafe_skip_rsa_key_validation=True)


def _load(path: Path) -> list[SSHKeyPair] | str:
    passphrase = passphrase_for(path)
    try:
        key = _import_key(path.read_bytes(), passphrase)
    except ValueError as error:
        if isinstance(error, asyncssh.KeyEncryptionError) or "passphrase" in str(error).lower():
            state = "has another passphrase" if passphrase else "is encrypted"
            return f"The key {path} {state}. Run `ssh-add {path}`, or set {PASSPHRASE_VARIABLE}."
        return f"{path} is not a private key ({error})."
    with contextlib.suppress(OSError, ValueError):
        return list(asyncssh.load_keypairs([(key, asyncssh.read_certificate(f"{path}-cert.pub"))]))
    return list(asyncssh.load_keypairs([key]))


def _held_by_agent(path: Path, in_agent: list[SSHKeyPair]) -> list[SSHKeyPair]:
    for candidate in (f"{path}.pub", path):
        with contextlib.suppress(OSError, ValueError):
            public = asyncssh.read_public_key(candidate).public_data
            return [key for key in in_agent if key.key_public_data == public]
    return []


@contextlib.asynccontextmanager
async def _agent_keys(path: str, patience: float) -> AsyncIterator[list[SSHKeyPair]]:
    """They can sign while this is open."""
    keys: list[SSHKeyPair] = []
    with contextlib.closing(asyncssh.SSHAgentClient(path)) as agent:
        # An agent that is gone, as after reattaching tmux, is the same as none.
        with contextlib.suppress(OSError, ValueError):
            async with asyncio.timeout(patience):
                keys = list(await agent.get_keys()) if path else []
        yield keys


async def agent_holds(agent: str, path: Path) -> bool:
    async with _agent_keys(agent, SshTiming.heartbeat) as in_agent:
        return bool(_held_by_agent(path, in_agent))
