"""Whether the management controllers can act on a cluster at all."""

import re
from datetime import datetime, timedelta

from msgspec import Struct

from diagnosis.model.findings import Evidence
from diagnosis.model.management import PAUSED_ANNOTATION, Cluster, MachineDeployment
from diagnosis.model.meta import Condition, Resource, earliest, latest
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import WORKLOAD, SourceState

TANZU_PAUSE = "tkg.tanzu.vmware.com/paused"
PAUSE_ANNOTATIONS = (PAUSED_ANNOTATION, "anywhere.eks.amazonaws.com/paused")
_CUT_OFF = re.compile(
    r"failed to get the node|failed to list nodes|cannot get remote client|remote cluster client"
    r"|cluster is not reachable|connection to the workload cluster is down",
    re.IGNORECASE,
)


class Symptom(Struct, frozen=True):
    since: datetime | None
    evidence: tuple[Evidence, ...]
    # For a counter, which lags and blips: since when it should have been above zero, if we know.
    is_counter: bool = False
    due: datetime | None = None


def pauses(resource: Resource) -> list[str]:
    """What pauses this object itself: "spec.paused", or annotations."""
    field = isinstance(resource, Cluster | MachineDeployment) and resource.paused
    annotations = (key for key in PAUSE_ANNOTATIONS if key in resource.annotations)
    return [*(["spec.paused"] if field else []), *annotations]


def paused_by_tanzu(snapshot: Snapshot) -> bool:
    cluster = snapshot.cluster
    return cluster is not None and TANZU_PAUSE in cluster.annotations and bool(pauses(cluster))


def has_ever_answered(snapshot: Snapshot) -> bool:
    """False while a cluster is being created, when a silent endpoint is normal."""
    plane = snapshot.control_plane
    machines = snapshot.control_plane_machines
    if machines:
        return any(machine.node_name or machine.phase == "Running" for machine in machines)
    reporters = filter(None, (snapshot.cluster, plane))
    conditions = (
        c for item in reporters for c in item.conditions_of("ControlPlaneInitialized", "Initialized")
    )
    return not any(condition.false for condition in conditions)


def should_answer(snapshot: Snapshot) -> bool:
    """A Cluster's deletion ends with its control plane, and so with its endpoint."""
    if snapshot.deleting_since and all(m.is_deleting for m in snapshot.control_plane_machines):
        return False
    return has_ever_answered(snapshot)


def cut_off(snapshot: Snapshot) -> Symptom | None:
    """The controllers' own word that they cannot reach the workload API."""
    if not should_answer(snapshot):
        return None
    cluster, plane = snapshot.cluster, snapshot.control_plane
    if cluster and (probe := cluster.condition("RemoteConnectionProbe")):
        return Symptom(probe.since, (Evidence.of_condition(cluster, probe),)) if probe.false else None
    reporters: list[Resource] = [*filter(None, [plane]), *snapshot.control_plane_machines]
    found = [(item, c) for item in reporters for c in item.conditions if _says_cut_off(c)]
    if not found and we_are_cut_off(snapshot) and not (plane and plane.ready):
        # A dead endpoint also reads as a failure to connect to etcd.
        told = ((m, c) for m in reporters for c in m.conditions_of("EtcdMemberHealthy"))
        found = [(machine, c) for machine, c in told if "failed to connect" in c.message.lower()]
    if found:
        since = earliest(*(condition.since for _, condition in found))
        return Symptom(since, tuple(Evidence.of_condition(*pair) for pair in found[:2]))
    # Before v1.9 a dead endpoint only freezes the conditions, and zeroes this counter.
    healthy = [c for m in snapshot.control_plane_machines for c in m.conditions_of("NodeHealthy") if c.true]
    if plane and plane.ready == 0 and healthy and not plane.api_version.endswith("v1beta2"):
        text = "readyReplicas is 0 although its Machines last reported healthy Nodes"
        return Symptom(None, (Evidence(plane.ref, text),), True, earliest(*(c.since for c in healthy)))
    return None


def we_are_cut_off(snapshot: Snapshot) -> bool:
    workload = snapshot.source(WORKLOAD)
    return workload.state in (SourceState.UNREACHABLE, SourceState.STALE) or bool(workload.via)


def _says_cut_off(condition: Condition) -> bool:
    return not condition.true and (
        condition.reason == "ConnectionDown" or bool(_CUT_OFF.search(condition.message))
    )


def connected(snapshot: Snapshot) -> bool:
    """The controllers' own word that they do reach the workload API."""
    probe = snapshot.cluster.condition("RemoteConnectionProbe") if snapshot.cluster else None
    if probe:
        return probe.true
    return bool(snapshot.control_plane and snapshot.control_plane.ready) and cut_off(snapshot) is None


def is_fully_paused(snapshot: Snapshot) -> bool:
    """An annotation on the Cluster stops only its own controller and the topology's. Its Machines still roll."""
    cluster = snapshot.cluster
    if cluster is None:
        return False
    # The condition alone is a pause that was just lifted, which the controllers have not yet noticed.
    return cluster.paused or (not pauses(cluster) and any(c.true for c in cluster.conditions_of("Paused")))


def not_reconciling(snapshot: Snapshot) -> bool:
    """The controllers are not updating this cluster's conditions, so these prove nothing."""
    return is_fully_paused(snapshot) or cut_off(snapshot) is not None


def resumed_at(snapshot: Snapshot) -> datetime | None:
    """When the controllers last got the cluster back, after a pause or a lost connection."""
    cluster = snapshot.cluster
    if cluster is None or cluster.created is None:
        return None
    resumed = (c.since for c in cluster.conditions_of("Paused") if c.false)
    reconnected = (c.since for c in cluster.conditions_of("RemoteConnectionProbe") if c.true)
    at = latest(*resumed, *reconnected)
    # Both conditions are first written as a cluster is created, which is no recovery.
    return at if at and at > cluster.created + timedelta(minutes=1) else None


def awaits_controller(item: Resource) -> bool:
    """Its controller has a change to observe. A pause is itself a change, and no controller observes it."""
    return item.has_unobserved_change and not pauses(item)
