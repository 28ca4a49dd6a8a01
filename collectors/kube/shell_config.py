"""A kubeconfig with which kubectl reaches servers as we do. It is in no named file."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping

import msgspec
from msgspec.structs import replace

from collectors.errors import Unavailable
from collectors.kube.connection import Connection
from collectors.kube.context import Server, host_port


@contextlib.contextmanager
def unnamed_kubeconfig(contexts: Mapping[str, Connection], current: str) -> Iterator[str]:
    """Its path, which leads nowhere once this closes. Only this user's processes can open it."""
    if not hasattr(os, "memfd_create"):
        raise Unavailable(
            "This Python has no memfd_create, which keeps the kubeconfig out of a file. Copy the command instead."
        )
    # It is written from the profiles, so nothing that we refuse in a Secret's kubeconfig can reach kubectl.
    named = contexts.items()
    document = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": current,
        "clusters": [{"name": name, "cluster": _server(each)} for name, each in named],
        "users": [{"name": name, "user": each.profile.user} for name, each in named],
        "contexts": [{"name": name, "context": _context(name, each)} for name, each in named],
    }
    descriptor = os.memfd_create("stallwatch")
    try:
        os.pwrite(descriptor, json.dumps(msgspec.to_builtins(document)).encode(), 0)
        # Through our own process, since a shell may close or reuse a descriptor that it inherits.
        yield f"/proc/{os.getpid()}/fd/{descriptor}"
    finally:
        # The number stays taken. A job that outlives its shell would else reach the next shell's cluster.
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), descriptor, inheritable=False)


def _context(name: str, connection: Connection) -> dict[str, str]:
    return {"cluster": name, "user": name, "namespace": connection.profile.namespace}


def _server(connection: Connection) -> Server:
    """By the route that works now, and still verified under the endpoint's name."""
    endpoint, url = connection.profile.server, connection.server
    if connection.redirect:
        url = f"https://{host_port(connection.redirect(connection.address))}"
    if url == endpoint.url:
        return endpoint
    return replace(endpoint, url=url, tls_server_name=endpoint.tls_server_name or endpoint.address[0])
