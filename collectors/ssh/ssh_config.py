"""What ~/.ssh/config and -J say about a host."""

import codecs
import getpass
import io
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import asyncssh.config
from asyncssh.config import SSHClientConfig

from collectors.ssh.target import Denied

# An address goes into the user's ProxyCommand as %h, so it may hold nothing that a shell reads.
_PLAIN_HOST = re.compile(r"[A-Za-z0-9:_][A-Za-z0-9:._-]{0,252}")
_MOST_HOPS = 8
_KNOWN_HOSTS = ("~/.ssh/known_hosts", "~/.ssh/known_hosts2")
_USED_OPTIONS = (
    *("host", "match", "include", "tag", "hostname", "port", "user"),
    *("identityfile", "identitiesonly", "identityagent"),
    *("userknownhostsfile", "globalknownhostsfile", "hostkeyalias"),
)


def _open_config(path: Path) -> io.StringIO:
    return io.StringIO(os.fsdecode(path.read_bytes().removeprefix(codecs.BOM_UTF8)), newline=None)


# To ssh the file is bytes. asyncssh takes no encoding, and fails on any byte that the locale cannot decode.
vars(asyncssh.config)["open"] = _open_config


def _set_proxy(config: SSHClientConfig, option: str, args: list[str]) -> None:
    """The first ProxyJump or ProxyCommand that matches rules out the other, even if it is `none`.

    A command stays one string, for the shell. asyncssh would split it, and lose ~, $ and pipes.
    """
    config._set_string(option, args)
    config._options.setdefault("ProxyJump", None)
    config._options.setdefault("ProxyCommand", None)


# asyncssh refuses values that ssh takes, such as `ConnectTimeout 10s`. So it sees only what we use.
_HANDLERS: dict[str, Any] = {
    **{name: SSHClientConfig._handlers[name] for name in _USED_OPTIONS},
    "proxyjump": ("ProxyJump", _set_proxy),
    "proxycommand": ("ProxyCommand", _set_proxy),
}


class _Config(SSHClientConfig):
    _handlers = _HANDLERS


@dataclass(frozen=True, kw_only=True)
class Host:
    name: str
    port: int
    user: str = ""
    # Jump hosts to go through, as -J takes them.
    jump: str = ""
    proxy_command: str = ""
    identity_files: tuple[Path, ...] = ()
    identities_only: bool = False
    agent: str = ""
    known_hosts: tuple[Path, ...] = ()
    key_alias: str = ""

    def __str__(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return name if self.port == 22 else f"{name}:{self.port}"


# The jump hosts in order, then the destination.
Route = tuple[Host, ...]


def local_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return str(os.getuid())


def find_route(name: str, port: int | None, user: str | None, jump: str | None, *, personal: bool) -> Route:
    """Blocks. Without `personal`, the user's configuration and agent are left out."""
    route = [_look_up(name, port, user, personal)]
    hops = jump or route[0].jump
    while hops and hops != "none":
        if len(route) > _MOST_HOPS:
            raise Denied(f"The jump host {route[0]} is reached through itself. Give it `ProxyJump none`.")
        route[0] = replace(route[0], proxy_command="")
        hops, _, last = hops.rpartition(",")
        route.insert(0, _look_up(*_split_hop(last), personal))
        # As with ssh, only the first hop of a list is reached as its own configuration says.
        hops = hops or route[0].jump
    return tuple(route)


def _look_up(name: str, port: int | None, user: str | None, personal: bool) -> Host:
    if not _PLAIN_HOST.fullmatch(name):
        raise Denied(f"{name!r} is not an address or a host name, so stallwatch did not connect to it.")
    path = Path("~/.ssh/config").expanduser()
    paths = [path] if personal and os.access(path, os.R_OK) else []
    try:
        # An empty tuple is asyncssh's "not given". The last two are the key alias and the tunnel.
        arguments = (local_user(), user or (), name, port or (), (), ())
        config = _Config.load(None, paths, False, False, False, *arguments)
        if config.has_match_final():
            config = _Config.load(None, paths, False, False, True, *arguments)
    except (OSError, ValueError) as error:
        raise Denied(f"Cannot read {path}: {error}. Fix that line.") from error

    def text(option: str, default: object = "") -> str:
        return str(config.get(option, default) or "")

    def files(option: str, *default: str) -> tuple[Path, ...]:
        found = config.get(option)
        names = found if isinstance(found, list) else default
        return tuple(Path(os.path.expanduser(file)) for file in names)

    agent = text("IdentityAgent", "SSH_AUTH_SOCK")
    return Host(
        name=text("Hostname") or name,
        port=int(text("Port") or 22),
        user=text("User"),
        jump=text("ProxyJump"),
        proxy_command=text("ProxyCommand"),
        identity_files=files("IdentityFile"),
        identities_only=bool(config.get("IdentitiesOnly")),
        agent=_agent_path(agent) if personal else "",
        known_hosts=files("UserKnownHostsFile", *_KNOWN_HOSTS)
        + files("GlobalKnownHostsFile", "/etc/ssh/ssh_known_hosts"),
        key_alias=text("HostKeyAlias"),
    )


def _agent_path(setting: str) -> str:
    if setting == "SSH_AUTH_SOCK" or setting.startswith("$"):
        return os.environ.get(setting.removeprefix("$"), "")
    return os.path.expanduser(setting)


def _split_hop(hop: str) -> tuple[str, int | None, str | None]:
    """The host, port and user of `[user@]host[:port]`."""
    user, _, place = hop.strip().removeprefix("ssh://").rpartition("@")
    try:
        parts = urlsplit(f"//{place}")
        if not parts.hostname or parts.netloc != place:
            raise ValueError(place)
        # `hostname` is lowered, which a Host alias must not be.
        name = parts.hostname if place.startswith("[") else place.partition(":")[0]
        return name, parts.port, user or None
    except ValueError as error:
        raise Denied(f"The jump host {hop!r} is not of the form [user@]host[:port].") from error
