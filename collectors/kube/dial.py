"""Opens the socket under a connection: direct, or through an HTTP or SOCKS proxy."""

import asyncio
import contextlib
import ipaddress
import os
import socket
import ssl
from collections.abc import Callable
from urllib.parse import unquote, urlsplit

import aiohappyeyeballs

from collectors.kube.context import Server, host_port
from collectors.options import Address

Redirect = Callable[[Address], Address]
PROXY_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}
# The kernel notices within about 15 s that a firewall or NAT has forgotten an idle watch.
KEEPALIVE = {"TCP_KEEPIDLE": 6, "TCP_KEEPALIVE": 6, "TCP_KEEPINTVL": 2, "TCP_KEEPCNT": 4}
# The loop holds only weak references to tasks.
_bridges: set[asyncio.Task[None]] = set()


async def dial_proxy(proxy: str, address: Address, redirect: Redirect | None) -> socket.socket:
    from python_socks import ProxyConnectionError, ProxyError, ProxyType
    from python_socks.async_.asyncio.v2 import Proxy

    try:
        url = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
        usual_port = PROXY_PORTS[url.scheme]
        hop = (url.hostname or "", url.port or usual_port)
    except (ValueError, KeyError):
        raise OSError("the proxy is not an http://, https:// or socks5:// URL") from None
    client = Proxy(
        ProxyType.SOCKS5 if url.scheme.startswith("socks") else ProxyType.HTTP,
        *(redirect(hop) if redirect else hop),
        username=unquote(url.username or ""),
        password=unquote(url.password or ""),
        # Often only the proxy can resolve the server's name.
        rdns=True,
        proxy_ssl=ssl.create_default_context() if url.scheme == "https" else None,
    )
    try:
        stream = await client.connect(*address)
    except ProxyConnectionError as error:
        raise OSError(
            f"the proxy {host_port(hop)} cannot be reached ({reason(error.__cause__ or error)})"
        ) from None
    except ProxyError as error:
        raise OSError(f"the proxy {host_port(hop)} did not connect: {str(error)[:80]}") from None
    _keep_alive(stream.writer.get_extra_info("socket"))
    return _bridge(stream.reader, stream.writer)


def _bridge(inlet: asyncio.StreamReader, outlet: asyncio.StreamWriter) -> socket.socket:
    """Turns the stream to a proxy into a socket that the server's own TLS can run over.

    asyncio's own TLS inside TLS crashes on a failed handshake, in Python 3.11.7.
    """
    near, far = socket.socketpair()
    near.setblocking(False)
    far.setblocking(False)
    task = asyncio.create_task(_carry(far, inlet, outlet))
    _bridges.add(task)
    task.add_done_callback(_bridges.discard)
    return near


async def _carry(sock: socket.socket, inlet: asyncio.StreamReader, outlet: asyncio.StreamWriter) -> None:
    loop = asyncio.get_running_loop()

    async def outward() -> None:
        while data := await loop.sock_recv(sock, 65536):
            outlet.write(data)
            await outlet.drain()

    async def inward() -> None:
        while data := await inlet.read(65536):
            await loop.sock_sendall(sock, data)

    pumps = [asyncio.create_task(outward()), asyncio.create_task(inward())]
    try:
        await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for pump in pumps:
            pump.cancel()
        outlet.close()
        try:
            await asyncio.gather(*pumps, return_exceptions=True)
        finally:
            sock.close()


def environment_proxy(server: Server, address: Address) -> str:
    """By Go's rules."""
    proxy = _variable("HTTPS_PROXY" if server.tls else "HTTP_PROXY")
    exempt = (_exempts(rule.strip().lower(), address) for rule in _variable("NO_PROXY").split(","))
    return "" if not proxy or is_loopback(address[0]) or any(exempt) else proxy


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def reason(error: BaseException) -> str:
    if isinstance(error, socket.gaierror):
        return "its name does not resolve"
    number = getattr(error, "errno", None)
    return os.strerror(number).lower() if number and number > 0 else str(error) or type(error).__name__


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.lower(), "")


def _exempts(rule: str, address: Address) -> bool:
    host, port = address
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(rule, strict=False)
    name = rule.removesuffix(f":{port}").strip("[]")
    if name in ("", "*"):
        return name == "*"
    return host == name or host.endswith("." + name.lstrip("*."))


async def dial(address: Address, redirect: Redirect | None) -> socket.socket:
    host, port = redirect(address) if redirect else address
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
    except socket.gaierror:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    sock = await aiohappyeyeballs.start_connection(found, happy_eyeballs_delay=0.25)
    _keep_alive(sock)
    return sock


def _keep_alive(sock: socket.socket) -> None:
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in KEEPALIVE.items():
        if hasattr(socket, name):
            sock.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
