"""The probes that are answered over a workload cluster's API."""

import re

from msgspec import field

from collectors.errors import Unavailable
from collectors.kube.client import Page, Reader
from collectors.kube.errors import ApiError
from collectors.live.etcd_pod import read_etcd
from collectors.live.marks import marked_objects
from collectors.live.pod_logs import crashed_pod_logs
from collectors.live.pods import pod_path
from collectors.live.workload import WorkloadCluster
from collectors.wire.meta import BareMetadata, Wire
from collectors.wire.quantity import quantity
from diagnosis.model.probes import (
    DeprecatedApi,
    DeprecatedApis,
    PodUsage,
    PortForward,
    Probe,
    ProbeKind,
    Result,
    Usage,
)
from diagnosis.model.snapshot import Snapshot
from diagnosis.text.sanitize import one_line

_WEBHOOK = re.compile(r'(?:admission webhook|failed calling webhook) "([^"]+)"')
_POLICY = re.compile(r"ValidatingAdmissionPolicy '([^']+)'")
# A webhook that hangs is given up on after ten seconds by default, and only then named.
ADMISSION_SECONDS = 12.0
METRICS_SECONDS = 20.0
_DEPRECATED = re.compile(rb"^apiserver_requested_deprecated_apis\{(.*)\} ", re.M)
_METRIC_LABEL = re.compile(r'(\w{1,40})="([^"]*)"')


class _ContainerMetrics(Wire, frozen=True):
    usage: dict[str, str] = field(default_factory=dict)


class _PodMetrics(Wire, frozen=True):
    metadata: BareMetadata
    containers: list[_ContainerMetrics] | None = None

    def total(self, resource: str) -> float:
        return sum(quantity(container.usage.get(resource, "")) for container in self.containers or ())


async def make(link: WorkloadCluster, probe: Probe, now: bool) -> Result | None:
    """`now` says that the user is waiting for this very answer, as a fix does."""
    kind, target = probe.kind, probe.target
    if kind in (ProbeKind.ENDPOINT, ProbeKind.NODE_API):
        return (await link.examine(target, now=now)).health
    if kind is ProbeKind.DEPRECATED_APIS and target:
        async with Reader(await link.node_connection(target)) as reader:
            return await deprecated_apis(reader)
    reader = await link.connected()
    match kind:
        case ProbeKind.PORT_FORWARD:
            return await port_forward(reader, target)
        case ProbeKind.POD_METRICS:
            return await pod_metrics(reader, link.snapshot())
        case ProbeKind.ETCD_POD:
            return await read_etcd(reader, _node_of(link.snapshot(), target))
        case ProbeKind.DEPRECATED_APIS:
            return await deprecated_apis(reader)
        case ProbeKind.POD_LOGS:
            return await crashed_pod_logs(reader, link.store, link.snapshot(), target)
        case ProbeKind.MARKS:
            return await marked_objects(reader, fresh=now)
    await link.list_kind(reader, target)
    return None


def _node_of(snapshot: Snapshot, name: str) -> str:
    machine = snapshot.machine(name)
    if node := machine and snapshot.node_name_of(machine):
        return node
    raise Unavailable(f"{name} has no Node, and so no etcd pod.")


async def port_forward(reader: Reader, node: str) -> PortForward:
    """With no upgrade headers the request passes through admission and then opens nothing."""
    path = pod_path("kube-system", f"etcd-{node}") + "/portforward"
    reply = await reader.ask(path, {"ports": 2379}, ADMISSION_SECONDS)
    message = reply.message
    webhook, policy = _WEBHOOK.search(message), _POLICY.search(message)
    if not webhook and not policy and reply.status == 429:
        raise reply.error()
    if not webhook and not policy and reply.status == 403 and 'resource "pods/portforward"' in message:
        # Our own rights say nothing about the controller's.
        raise Unavailable(f"The probe needs `get` on pods/portforward in kube-system: {message}")
    return PortForward(reply.status, message, webhook[1] if webhook else "", policy[1] if policy else "")


async def pod_metrics(reader: Reader, snapshot: Snapshot) -> Usage:
    try:
        metrics = await reader.read("/apis/metrics.k8s.io/v1beta1/pods", Page[_PodMetrics])
    except ApiError as error:
        if error.status == 404:
            raise Unavailable("The cluster has no metrics API.") from None
        raise Unavailable(f"Cannot read the metrics API ({error}).") from None
    nodes = {snapshot.node_name_of(machine) for machine in snapshot.control_plane_machines} - {""}
    nodes |= {node.name for node in snapshot.nodes.values() if node.has_control_plane_role}
    usages = [
        PodUsage(
            pod.namespace, pod.name, pod.node, round(item.total("cpu") * 1000), round(item.total("memory"))
        )
        for item in metrics.items or ()
        if (pod := snapshot.pods.get(item.metadata.namespace, item.metadata.name)) and pod.node in nodes
    ]
    return Usage(tuple(sorted(usages, key=lambda usage: -usage.cpu_millis)))


async def deprecated_apis(reader: Reader) -> DeprecatedApis:
    """Those that this one API server has been asked for since it started."""
    try:
        metrics = await reader.get("/metrics", timeout=METRICS_SECONDS)
    except ApiError as error:
        if error.status == 403:
            raise Unavailable("Reading it needs `get` on the non-resource URL /metrics.") from None
        raise Unavailable(f"Cannot read /metrics ({error}).") from None
    # An empty result is good news, so it must come from an API server's own metrics.
    if b"apiserver_request_total" not in metrics:
        raise Unavailable("The reply to /metrics does not hold an API server's metrics.")
    rows = [dict(_METRIC_LABEL.findall(row.decode(errors="replace"))) for row in _DEPRECATED.findall(metrics)]
    names = DeprecatedApi.__struct_fields__
    apis = (DeprecatedApi(**{name: one_line(row.get(name, ""), 100) for name in names}) for row in rows)
    return DeprecatedApis(tuple(dict.fromkeys(apis)))
