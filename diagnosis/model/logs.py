"""Log lines that may be evidence."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct


class Stream(StrEnum):
    CLOUD_INIT = "cloud-init"
    CONTAINERD = "containerd"
    KUBELET = "kubelet"
    # A management controller's log.
    CONTROLLER = "controller"
    # The log of a container on a node, such as etcd's or kube-vip's.
    CONTAINER = "container"


class LogLine(Struct, frozen=True, gc=False, omit_defaults=True):
    """Its text is already cleaned and masked."""

    stream: Stream
    # Its place in the stream, from 1.
    number: int
    text: str
    # The line's own timestamp, where it has one.
    at: datetime | None = None
    # The Machine that wrote it, or the folder of a saved log. Empty for a controller.
    node: str = ""

    @property
    def source(self) -> str:
        return f"{self.stream} log of {self.node}" if self.node else f"{self.stream} log"
