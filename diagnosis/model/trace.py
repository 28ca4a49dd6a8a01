"""Who waits for whom, from the Cluster down."""

from dataclasses import dataclass
from datetime import datetime

from diagnosis.model.logs import LogLine, Stream
from diagnosis.model.meta import Resource
from diagnosis.model.workload import Pod

# The kinds of link that are no Kubernetes object. A log on a node is named NODE/LOG.
LOG = "Log"
ENDPOINT = "Endpoint"


@dataclass(frozen=True, slots=True)
class ObjectLink:
    """Enough to open an object of any kind."""

    kind: str
    name: str
    namespace: str = ""
    group: str = ""
    # It lives in the workload cluster.
    workload: bool = False

    @property
    def ref(self) -> str:
        return f"{self.kind}/{self.name}"


Linkable = Resource | Pod | ObjectLink


def link_to(item: Linkable, *, workload: bool = False) -> ObjectLink:
    if isinstance(item, ObjectLink):
        return item
    if isinstance(item, Pod):
        return pod_link(item.name, item.namespace)
    return ObjectLink(item.kind, item.name, item.namespace, item.group, workload or item.kind == "Node")


def pod_link(name: str, namespace: str = "kube-system") -> ObjectLink:
    return ObjectLink("Pod", name, namespace, workload=True)


def node_link(name: str) -> ObjectLink:
    return ObjectLink("Node", name, workload=True)


def webhook_link(name: str) -> ObjectLink:
    return ObjectLink("Webhook", name, workload=True)


def log_link(line: LogLine) -> ObjectLink:
    name = "/".join(filter(None, (line.node, line.container or line.stream)))
    return ObjectLink(LOG, name, workload=line.stream is not Stream.CONTROLLER)


@dataclass(frozen=True, slots=True)
class TraceStep:
    object: ObjectLink
    waits_for: str = ""
    # The object's own words.
    message: str = ""
    since: datetime | None = None

    @property
    def waits(self) -> str:
        """What follows the object's name in a sentence."""
        return self.waits_for and f"waits for {self.waits_for}"
