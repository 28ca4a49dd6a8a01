"""A proxy that goes wrong on request. It runs on a thread of its own, so it serves any kind of test.

with FaultProxy((server.host, server.port)) as proxy:
    kubeconfig = server.kubeconfig(server=proxy.url)
    proxy.freeze()  # silence, with no reset
    proxy.heal()

It passes TCP through untouched, so it suits SSH too. Given `tls`, it opens the HTTP inside instead,
and can answer a request itself or drop its reply. See `FaultProxy.opening`.
"""

import asyncio
import contextlib
import json
import re
import ssl
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Address = tuple[str, int]
_REQUEST = re.compile(rb"(GET|POST|PUT|PATCH|DELETE) (\S+) HTTP/1\.1\r\n")


@dataclass
class Fault:
    """What to do with the requests whose "METHOD /path?query" matches."""

    pattern: str
    # "reply" with the status; "hang"; "drop" it unsent; or pass it on and "lose-reply".
    action: str = "reply"
    status: int = 503
    body: bytes | None = None
    headers: dict[str, str] = field(default_factory=dict)
    times: float = float("inf")
    hits: int = 0

    def response(self) -> bytes:
        status = {"kind": "Status", "code": self.status, "message": "a fault made by the test"}
        body = json.dumps(status).encode() if self.body is None else self.body
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body)), **self.headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"HTTP/1.1 {self.status} Fault\r\n{head}\r\n".encode() + body


@dataclass(eq=False)
class _Pipe:
    writers: list[asyncio.StreamWriter]
    request: str = ""
    silent: bool = False
    losing_reply: bool = False

    def cut(self) -> None:
        for writer in self.writers:
            writer.transport.abort()


class FaultProxy:
    def __init__(
        self,
        target: Address,
        listen: Address = ("127.0.0.1", 0),
        tls: tuple[ssl.SSLContext, ssl.SSLContext] | None = None,
    ) -> None:
        self.target = target
        self.host, self.port = listen
        # With `tls`: the latest requests, each with its time on the monotonic clock.
        self.requests: deque[tuple[float, str]] = deque(maxlen=10_000)
        self._tls = tls
        self._faults: list[Fault] = []
        self._pipes: set[_Pipe] = set()
        self._frozen = False
        self._server: asyncio.Server | None = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.heal()

    @classmethod
    def opening(cls, server: Any, listen: Address = ("127.0.0.1", 0), user: str = "") -> "FaultProxy":
        """In front of a lab ApiServer. Tokens pass through. A client certificate cannot, so `user`
        names the cluster admin that all requests are then made as."""
        inward = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        inward.load_cert_chain(server.folder / "server.crt", server.folder / "server.key")
        outward = ssl.create_default_context(cadata=server.authority.certificate)
        if user:
            login = server.authority.issue(user, groups=["system:masters"])
            (server.folder / "proxy.pem").write_text(login.certificate + login.key)
            outward.load_cert_chain(server.folder / "proxy.pem")
        return cls((server.host, server.port), listen, (inward, outward))

    @property
    def url(self) -> str:
        return f"https://{self.host}:{self.port}"

    @property
    def connections(self) -> int:
        return len(self._pipes)

    def seen(self, pattern: str) -> list[float]:
        """When the matching requests came."""
        return [at for at, request in list(self.requests) if re.search(pattern, request)]

    def inject(self, pattern: str, action: str = "reply", **details: Any) -> Fault:
        fault = Fault(pattern, action, **details)
        self._faults = [*self._faults, fault]
        return fault

    def cut(self, pattern: str = "") -> None:
        """Resets the open connections, or those whose last request matches."""
        self._each(pattern, _Pipe.cut)

    def mute(self, pattern: str = "") -> None:
        """Open connections fall silent for good, as when a firewall forgets them. New ones work."""
        self._each(pattern, lambda pipe: setattr(pipe, "silent", True))

    def freeze(self) -> None:
        """Open and new connections are silent, with no reset. Those of now stay so after `heal`."""
        self._frozen = True
        self.mute()

    def refuse(self) -> None:
        """Resets the open connections, and refuses new ones."""
        self._run(self._stop_listening())
        self.cut()

    def heal(self) -> None:
        self._frozen, self._faults = False, []
        self._run(self._listen())

    def close(self) -> None:
        if not self._loop.is_closed():
            self.refuse()
            self._run(self._finish())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def __enter__(self) -> "FaultProxy":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, job: Any) -> None:
        asyncio.run_coroutine_threadsafe(job, self._loop).result(30)

    def _each(self, pattern: str, act: Callable[[_Pipe], None]) -> None:
        async def apply() -> None:
            for pipe in list(self._pipes):
                if re.search(pattern, pipe.request):
                    act(pipe)

        self._run(apply())

    async def _listen(self) -> None:
        if self._server is None:
            inward = self._tls[0] if self._tls else None
            self._server = await asyncio.start_server(self._serve, self.host, self.port, ssl=inward)
            self.port = self._server.sockets[0].getsockname()[1]

    async def _stop_listening(self) -> None:
        server, self._server = self._server, None
        if server:
            server.close()
            # Connections that were accepted a moment ago are not among the pipes yet.
            await asyncio.sleep(0.01)

    async def _finish(self) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _serve(self, inlet: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        pipe = _Pipe([client], silent=self._frozen)
        self._pipes.add(pipe)
        pumps = []
        try:
            with contextlib.suppress(OSError, asyncio.CancelledError):
                if self._server is None:
                    return
                outward = self._tls[1] if self._tls else None
                replies, server = await asyncio.open_connection(*self.target, ssl=outward)
                pipe.writers.append(server)
                pumps.append(asyncio.create_task(self._inward(pipe, replies, client)))
                while data := await inlet.read(1 << 16):
                    if not pipe.silent and self._admit(pipe, data, client):
                        server.write(data)
                        await server.drain()
        finally:
            for pump in pumps:
                pump.cancel()
            pipe.cut()
            self._pipes.discard(pipe)

    async def _inward(self, pipe: _Pipe, replies: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError):
            while (data := await replies.read(1 << 16)) and not pipe.losing_reply:
                if not pipe.silent:
                    client.write(data)
                    await client.drain()
        if not pipe.silent:
            client.close()

    def _admit(self, pipe: _Pipe, data: bytes, client: asyncio.StreamWriter) -> bool:
        if not (self._tls and (start := _REQUEST.match(data))):
            return True
        pipe.request = f"{start[1].decode()} {start[2].decode()}"
        self.requests.append((time.monotonic(), pipe.request))
        fault = next(
            (f for f in self._faults if f.hits < f.times and re.search(f.pattern, pipe.request)), None
        )
        if fault is None:
            return True
        fault.hits += 1
        if fault.action == "reply":
            client.write(fault.response())
        elif fault.action == "drop":
            pipe.cut()
        pipe.silent, pipe.losing_reply = fault.action == "hang", fault.action == "lose-reply"
        return pipe.losing_reply
