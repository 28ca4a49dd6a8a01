"""Built-in Kubernetes kinds, other than pods."""

from typing import Annotated

from msgspec.structs import replace

from collectors.wire.meta import (
    Address,
    Reference,
    Time,
    Wire,
    WireCondition,
    WireObject,
    ip_addresses,
    message,
    real_time,
)
from diagnosis.model.holding import At
from diagnosis.model.meta import Event, Ref
from diagnosis.model.workload import Admission, DaemonSet, Endpoints, Node, Webhook


class Series(Wire, frozen=True):
    count: int = 0
    last_observed_time: Time | None = None


class WireEvent(WireObject, frozen=True):
    """Reads events.k8s.io too, which says `regarding` and `note`."""

    involved_object: Reference | None = None
    regarding: Reference | None = None
    type: str = ""
    reason: str = ""
    message: str = ""
    note: str = ""
    count: int = 0
    first_timestamp: Time | None = None
    last_timestamp: Time | None = None
    event_time: Time | None = None
    series: Series | None = None

    def to_model(self, group: str, kind: str) -> Event:
        about = self.involved_object or self.regarding or Reference()
        series = self.series or Series()
        first = real_time(self.first_timestamp or self.event_time or self.metadata.creation_timestamp)
        return Event(
            name=self.metadata.name,
            namespace=self.metadata.namespace,
            about=Ref(about.kind, about.name, about.group),
            reason=message(self.reason),
            message=message(self.message or self.note),
            warning=self.type == "Warning",
            count=series.count or self.count or 1,
            first=first,
            last=real_time(series.last_observed_time or self.last_timestamp) or first,
        )


def read_node(
    node: Node,
    addresses: Annotated[tuple[Address, ...], At("status.addresses")],
    images: Annotated[tuple[tuple[str, ...], ...], At("status.images[].names")],
    conditions: Annotated[tuple[WireCondition, ...], At("status.conditions")],
) -> Node:
    posted = next((real_time(c.last_heartbeat_time) for c in conditions if c.type == "Ready"), None)
    return replace(
        node,
        cluster_name=node.annotations.get("cluster.x-k8s.io/cluster-name") or node.cluster_name,
        addresses=ip_addresses(addresses),
        pause_images=tuple(name for names in images for name in names if "/pause:" in name),
        heartbeat=posted and posted.replace(minute=posted.minute // 20 * 20, second=0, microsecond=0),
    )


def read_daemon_set(
    found: DaemonSet, first: Annotated[tuple[str, ...], At("spec.template.spec.initContainers[].image")]
) -> DaemonSet:
    return replace(found, images=(*first, *found.images))


def read_endpoints(
    found: Endpoints, ready: Annotated[tuple[bool | None, ...], At("endpoints[].conditions.ready")]
) -> Endpoints:
    """Kubernetes reads an unset value as ready."""
    service = found.labels.get("kubernetes.io/service-name", "")
    return replace(found, service=service, ready=len(ready) - ready.count(False))


def read_policy(policy: Admission, spec: Annotated[Webhook | None, At("spec")]) -> Admission:
    return replace(policy, webhooks=(replace(spec or Webhook(), name=policy.name),))
