"""A simulated node. A scenario sets its fields, and an SSH server answers from them."""

import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

MIB = 1024 * 1024


@dataclass
class NodeContainer:
    name: str
    pod: str
    namespace: str = "kube-system"
    # running, exited or created.
    state: str = "running"
    attempt: int = 0
    cpu_millis: int = 20
    memory_bytes: int = 60 * MIB
    id: str = field(default_factory=secrets.token_hex)
    created: datetime = field(default_factory=lambda: datetime.now(UTC))
    log: str = ""


@dataclass
class Member:
    """An etcd member. One with no name has not started."""

    name: str
    address: str
    learner: bool = False
    healthy: bool = True

    @property
    def id(self) -> int:
        return int(hashlib.sha256(self.address.encode()).hexdigest()[:16], 16)


class Log:
    """Only ever grows."""

    def __init__(self) -> None:
        self.data = bytearray()

    def write(self, *lines: str) -> None:
        self.data += "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")

    def text(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="surrogateescape")


@dataclass(eq=False)
class SimulatedNode:
    name: str
    address: str
    # The file does not exist until its first line is written.
    cloud_init: Log = field(default_factory=Log)
    journals: dict[str, Log] = field(default_factory=lambda: {"containerd": Log(), "kubelet": Log()})
    containers: list[NodeContainer] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    # Such as the VIP.
    extra_addresses: list[str] = field(default_factory=list)
    # As this node's etcd sees them; nodes may share one list. Asking takes a running container "etcd".
    # There is a quorum while most voting members are healthy.
    etcd_members: list[Member] = field(default_factory=list)
    etcd_alarms: list[str] = field(default_factory=list)
    load: float = 0.4
    cpus: int = 2
    memory_total: int = 8192 * MIB
    memory_available: int = 5120 * MIB
    # By address, or by address and port. None is a connect that gets no answer. The rest take 1 ms.
    connect_millis: dict[str | tuple[str, int], float | None] = field(default_factory=dict)
    # Hears of `crictl stop`, after the kubelet has put a new container in the stopped one's place.
    on_stop: Callable[[NodeContainer], None] = lambda container: None
    # Hears of `etcdctl member remove`.
    on_remove: Callable[[Member], None] = lambda member: None
    kubelet_restarts: bool = True
    powered: bool = True
    on_power: Callable[[], None] = lambda: None

    def journal(self, unit: str, *messages: str, at: datetime | None = None) -> None:
        stamp = (at or datetime.now(UTC)).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S%z")
        lines = (f"{stamp} {self.name} {unit}[812]: {message}" for message in messages)
        self.journals.setdefault(unit, Log()).write(*lines)

    def running(self, name: str) -> NodeContainer | None:
        return next((c for c in self.containers if c.name == name and c.state == "running"), None)

    def stop_container(self, container: NodeContainer) -> None:
        if container.state != "running":
            return
        if self.kubelet_restarts:
            again = replace(
                container, id=secrets.token_hex(), attempt=container.attempt + 1, created=datetime.now(UTC)
            )
            self.containers.insert(0, again)
        container.state = "exited"
        self.on_stop(container)

    def power(self, on: bool) -> None:
        """Off drops its connections and refuses new ones. The logs stay."""
        if on != self.powered:
            self.powered = on
            self.on_power()
