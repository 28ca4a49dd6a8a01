"""Loopback addresses for VIPs and nodes, and forwarders that serve them."""

import contextlib
import random
import selectors
import socket
import threading

HOSTS = range(1, 100)


class Subnet:
    """A 127.x.y.0/24 that no other lab uses, so that 6443 is free on each of its addresses."""

    def __init__(self) -> None:
        for _attempt in range(100):
            self.prefix = (
                f"127.{random.SystemRandom().randint(16, 250)}.{random.SystemRandom().randint(0, 250)}"
            )
            with contextlib.suppress(OSError):
                self._claim = socket.create_server((f"{self.prefix}.254", 6443))
                return
        raise OSError("The lab needs all of 127.0.0.0/8 on loopback, as Linux has it.")

    def __getitem__(self, host: int) -> str:
        return f"{self.prefix}.{HOSTS[host - HOSTS.start]}"

    def addresses(self) -> list[str]:
        return [self[host] for host in HOSTS]

    def close(self) -> None:
        self._claim.close()


class Forwarder:
    """Passes TCP through on threads of its own, so it serves blocking and async tests alike."""

    def __init__(self, listen: tuple[str, int], target: tuple[str, int]) -> None:
        self.host, self.port = listen
        self._target = target
        self._listener: socket.socket | None = None
        self._clients: set[socket.socket] = set()
        self.start()

    @property
    def url(self) -> str:
        return f"https://{self.host}:{self.port}"

    def start(self) -> None:
        if self._listener is None:
            self._listener = socket.create_server((self.host, self.port))
            self.port = self._listener.getsockname()[1]
            self._acceptor = threading.Thread(target=self._accept, args=[self._listener], daemon=True)
            self._acceptor.start()

    def stop(self) -> None:
        """Refuses new connections and cuts the open ones."""
        listener, self._listener = self._listener, None
        if listener:
            listener.shutdown(socket.SHUT_RDWR)
            self._acceptor.join()
            listener.close()
        for client in list(self._clients):
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def _accept(self, listener: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, _ = listener.accept()
                self._clients.add(client)
                threading.Thread(target=self._relay, args=[client], daemon=True).start()

    def _relay(self, client: socket.socket) -> None:
        with (
            contextlib.suppress(OSError),
            client,
            socket.create_connection(self._target) as server,
            selectors.DefaultSelector() as selector,
        ):
            for source, sink in ((client, server), (server, client)):
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                selector.register(source, selectors.EVENT_READ, (source, sink))
            while True:
                source, sink = selector.select()[0][0].data
                if not (data := source.recv(1 << 16)):
                    break
                sink.sendall(data)
        self._clients.discard(client)
