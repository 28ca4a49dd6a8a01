"""Opens the socket under a connection: direct, or through an HTTP or SOCKS proxy."""

import asyncio
import base64
import contextlib
import ipaddress
import os
import socket
from collections.abc import Callable
from urllib.parse import SplitResult, unquote, urlsplit

import aiohappyeyeballs

from collectors.kube.context import Profile, host_port
from collectors.options import Address

Redirect = Callable[[Address], Address]
PROXY_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}
# The kernel notices within about 15 s that a firewall or NAT has forgotten an idle watch.
KEEPALIVE = {"TCP_KEEPIDLE": 6, "TCP_KEEPALIVE": 6, "TCP_KEEPINTVL": 2, "TCP_KEEPCNT": 4}


# The loop holds only weak references to tasks.
_bridges: set[asyncio.Task[None]] = set()


async def dial(address: Address, proxy: str, redirect: Redirect | None) -> socket.socket:
    if not proxy:
        return await _connect(address, redirect)
    try:
        url = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
        hop = (url.hostname or "", url.port or PROXY_PORTS[url.scheme])
    except (ValueError, KeyError):
        raise OSError("the proxy is not an http://, https:// or socks5:// URL") from None
    try:
        sock = await _connect(hop, redirect)
    except OSError as error:
        raise OSError(f"the proxy {host_port(hop)} cannot be reached ({reason(error)})") from None
    try:
        if url.scheme == "https":
            sock = _bridge(*await asyncio.open_connection(sock=sock, ssl=True, server_hostname=hop[0]))
        await (_ask_socks if url.scheme.startswith("socks") else _ask_http)(sock, url, address)
    except BaseException:
        sock.close()
        raise
    return sock


def _bridge(inlet: asyncio.StreamReader, outlet: asyncio.StreamWriter) -> socket.socket:
    """Turns the TLS stream to a proxy into a socket that the server's own TLS can run over."""
    near, far = socket.socketpair()
    near.setblocking(False)
    far.setblocking(False)
    task = asyncio.create_task(_carry(far, inlet, outlet))
    _bridges.add(task)
    task.add_done_callback(_bridges.discard)
    return near


def proxy_for(profile: Profile, address: Address) -> str:
    """`proxy-url`, or else what the environment says, by Go's rules."""
    if profile.proxy:
        return profile.proxy
    proxy = _variable("HTTPS_PROXY" if profile.tls else "HTTP_PROXY")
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


async def _connect(address: Address, redirect: Redirect | None) -> socket.socket:
    host, port = redirect(address) if redirect else address
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
    except socket.gaierror:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    sock = await aiohappyeyeballs.start_connection(found, happy_eyeballs_delay=0.25)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in KEEPALIVE.items():
        if hasattr(socket, name):
            sock.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    return sock


async def _receive(sock: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        chunk = await asyncio.get_running_loop().sock_recv(sock, size - len(data))
        if not chunk:
            raise OSError("the proxy closed the connection")
        data += chunk
    return data


async def _ask_http(sock: socket.socket, proxy: SplitResult, address: Address) -> None:
    lines = [f"CONNECT {host_port(address)} HTTP/1.1", f"Host: {host_port(address)}"]
    if proxy.username:
        pair = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}"
        lines.append(f"Proxy-Authorization: Basic {base64.b64encode(pair.encode()).decode()}")
    await asyncio.get_running_loop().sock_sendall(sock, "\r\n".join([*lines, "", ""]).encode())
    head = b""
    while not head.endswith(b"\r\n\r\n") and len(head) < 16384:
        head += await _receive(sock, 1)
    status = head.partition(b"\r\n")[0].partition(b" ")[2].decode(errors="replace")
    if not status.startswith("200"):
        raise OSError(f"the proxy answered {status[:80]}")


async def _ask_socks(sock: socket.socket, proxy: SplitResult, address: Address) -> None:
    async def exchange(request: bytes, size: int) -> bytes:
        await asyncio.get_running_loop().sock_sendall(sock, request)
        return await _receive(sock, size)

    def counted(text: str) -> bytes:
        data = text.encode()[:255]
        return bytes([len(data)]) + data

    method = (await exchange(b"\x05\x02\x00\x02" if proxy.username else b"\x05\x01\x00", 2))[1]
    if method == 2:
        login = b"\x01" + counted(unquote(proxy.username or "")) + counted(unquote(proxy.password or ""))
        method = (await exchange(login, 2))[1]
    if method != 0:
        raise OSError("the SOCKS proxy refused the login")
    reply = await exchange(b"\x05\x01\x00\x03" + counted(address[0]) + address[1].to_bytes(2), 5)
    if reply[1] != 0:
        raise OSError(f"the SOCKS proxy could not connect (code {reply[1]})")
    # The rest of the bound address, of which one byte is read, and its port.
    await _receive(sock, {1: 3, 4: 15}.get(reply[3], reply[4]) + 2)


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
