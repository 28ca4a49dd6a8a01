"""One etcd, which holds each API server's objects under a prefix."""

import base64
import http.client
import json
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from tests.lab.install import program
from tests.lab.process import Process, free_port

OPERATIONS_PER_TRANSACTION = 128


class Etcd:
    def __init__(self, folder: Path, host: str) -> None:
        self.host, self.port = host, free_port(host)
        self.url = f"http://{host}:{self.port}"
        peer = f"http://{host}:{free_port(host)}"
        command = [
            program("etcd"),
            f"--data-dir={folder / 'etcd'}",
            f"--listen-client-urls={self.url}",
            f"--advertise-client-urls={self.url}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--heartbeat-interval=20",
            "--election-timeout=100",
            "--unsafe-no-fsync",
        ]
        self.process = Process(command, folder / "etcd.log", {"ETCD_UNSUPPORTED_ARCH": "arm64"})
        self.process.wait_until(self._answers, "etcd answered")

    def keys(self, prefix: str) -> list[str]:
        span = {"key": _encoded(prefix + "/"), "range_end": _encoded(prefix + "0"), "keys_only": True}
        return [base64.b64decode(pair["key"]).decode() for pair in self._call("range", span).get("kvs", [])]

    def put(self, key: str, value: str) -> None:
        self._call("put", {"key": _encoded(key), "value": _encoded(value)})

    def values(self, prefix: str) -> dict[str, bytes]:
        """As stored: protobuf for built-in kinds, JSON for custom ones."""
        span = {"key": _encoded(prefix + "/"), "range_end": _encoded(prefix + "0")}
        pairs = self._call("range", span).get("kvs", [])
        return {base64.b64decode(pair["key"]).decode(): base64.b64decode(pair["value"]) for pair in pairs}

    def put_many(self, pairs: Iterable[tuple[str, bytes]]) -> None:
        puts = ({"key": _encoded(key), "value": base64.b64encode(value).decode()} for key, value in pairs)
        while batch := list(islice(puts, OPERATIONS_PER_TRANSACTION)):
            self._call("txn", {"success": [{"request_put": put} for put in batch]})

    def delete(self, keys: Sequence[str]) -> None:
        for start in range(0, len(keys), OPERATIONS_PER_TRANSACTION):
            batch = keys[start : start + OPERATIONS_PER_TRANSACTION]
            self._call(
                "txn", {"success": [{"request_delete_range": {"key": _encoded(key)}} for key in batch]}
            )

    def compact(self) -> None:
        """Drops all history. An API server's watch cache keeps its own until that server restarts."""
        revision = self._call("put", {"key": _encoded("compacted"), "value": ""})["header"]["revision"]
        self._call("compaction", {"revision": revision, "physical": True})

    def _answers(self) -> bool:
        try:
            self.keys("/nothing")
        except OSError:
            return False
        return True

    def _call(self, method: str, body: object) -> Any:
        connection = http.client.HTTPConnection(self.host, self.port, timeout=60)
        try:
            connection.request("POST", f"/v3/kv/{method}", json.dumps(body))
            reply = connection.getresponse()
            if reply.status != 200:
                raise OSError(f"etcd {method}: {reply.read().decode()}")
            return json.load(reply)
        finally:
            connection.close()


def _encoded(key: str) -> str:
    return base64.b64encode(key.encode()).decode()
