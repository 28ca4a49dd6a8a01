"""Prepares the user's own `ssh` to reach a node as we do, for a shell on it."""

import asyncio
import contextlib
import shlex
import shutil
import socket
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from collectors.options import OpenSocket
from collectors.ssh.agent import serve_agent
from collectors.ssh.connection import SshConnection
from collectors.ssh.dial import Dialer
from collectors.ssh.target import SshFailure
from collectors.ssh.tunnel import Tunnels

# The ProxyCommand. It fetches a connection from us, and passes it to ssh over its standard output.
_PASS_SOCKET = (
    "import socket as s, sys; ours = s.socket(s.AF_UNIX); ours.connect(sys.argv[1]); "
    "s.send_fds(s.socket(fileno=1), [bytes(1)], s.recv_fds(ours, 1, 1)[1])"
)


@contextlib.asynccontextmanager
async def ssh_command(link: SshConnection, dialer: Dialer) -> AsyncIterator[list[str]]:
    """The words to run. They work while this is open and the event loop runs.

    The login of `link` has settled the user and the host key. Jump hosts are passed over our own
    connection to them, and keys are lent through an agent, so `ssh` asks nothing and no key is written.
    """
    program, host_key = shutil.which("ssh"), link.connection.get_server_host_key()
    if program is None or host_key is None:
        raise SshFailure("A shell needs `ssh`, which is not on the PATH. Install OpenSSH's client.")
    host, alias = link.route[-1], "stallwatch-node"
    async with contextlib.AsyncExitStack() as resources:
        credentials = await resources.enter_async_context(dialer.keyring.open(host, link.target))
        tunnels = Tunnels(dialer)
        resources.push_async_callback(tunnels.close)
        tunnel = await tunnels.along(link.route)
        address, port = dialer.address(host)
        try:
            folder = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="stallwatch-")))
            (folder / "known_hosts").write_bytes(f"{alias} ".encode() + host_key.export_public_key())
            await resources.enter_async_context(serve_agent(folder / "agent", credentials.keys))
            proxy = _proxy_options(tunnel, folder / "tunnel", resources) if tunnel else {}
        except OSError as error:
            raise SshFailure(
                f"Cannot prepare the shell: {error}. Set TMPDIR to a short, writable path."
            ) from error
        inside = str(folder).replace("%", "%%")
        options = {
            "IdentityAgent": f'"{inside}/agent"',
            "IdentityFile": "none",
            "EscapeChar": "none",
            "UserKnownHostsFile": f'"{inside}/known_hosts"',
            "GlobalKnownHostsFile": "/dev/null",
            "HostKeyAlias": alias,
            "StrictHostKeyChecking": "yes",
            "UpdateHostKeys": "no",
            # As for our own logins: a second wrong password brings the account nearer to a lock.
            "NumberOfPasswordPrompts": "1",
            **proxy,
        }
        settings = [word for name, value in options.items() for word in ("-o", f"{name}={value}")]
        # The user's configuration was applied to our route already.
        yield [program, "-F", "/dev/null", *settings, "-p", str(port), "-l", link.user, "--", address]


def _proxy_options(tunnel: OpenSocket, path: Path, resources: contextlib.AsyncExitStack) -> dict[str, str]:
    """Hands out connections at `path`, whose folder must be private, until `resources` closes."""
    listener = resources.enter_context(socket.create_server(str(path), family=socket.AF_UNIX))
    listener.setblocking(False)

    def hand_over() -> None:
        with contextlib.suppress(OSError), listener.accept()[0] as caller, tunnel() as connection:
            socket.send_fds(caller, [bytes(1)], [connection.fileno()])

    loop = asyncio.get_running_loop()
    loop.add_reader(listener, hand_over)
    resources.callback(loop.remove_reader, listener)
    command = shlex.join([sys.executable, "-I", "-c", _PASS_SOCKET, str(path)])
    return {"ProxyCommand": command.replace("%", "%%"), "ProxyUseFdpass": "yes"}
