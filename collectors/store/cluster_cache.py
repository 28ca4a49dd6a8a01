"""What the store holds for one cluster, and how that becomes a snapshot."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any, TypeVar

from collectors.store.excerpts import Excerpts
from collectors.wire.meta import Model
from diagnosis.model.management import Cluster, ControlPlane, Departure, Infrastructure, Machine
from diagnosis.model.meta import ClusterKey, Event, Kind
from diagnosis.model.pods import PodIndex
from diagnosis.model.probes import Answer, Probe
from diagnosis.model.snapshot import FixNote, Snapshot
from diagnosis.model.sources import Source, ssh_source

T = TypeVar("T")

# API group, Kubernetes kind, namespace and name.
ObjectId = tuple[str, str, str, str]

KEPT_DEPARTURES = 500


class ClusterCache:
    def __init__(self, phrases: Collection[str]) -> None:
        self.objects: defaultdict[Kind, dict[ObjectId, Any]] = defaultdict(dict)
        self.pods = PodIndex()
        self.departures: deque[Departure] = deque()
        self.excerpts = Excerpts(phrases)
        self.answers: dict[Probe, Answer] = {}
        self.sources: dict[str, Source] = {}
        self.fixes: list[FixNote] = []

    def record_departure(self, machine: Machine, at: datetime) -> None:
        """Its log lines stay for as long as its departure does: they may say why it was replaced."""
        self.departures.append(Departure(machine, at))
        if len(self.departures) > KEPT_DEPARTURES:
            self.excerpts.forget(self.departures.popleft().machine.name)
        self.sources.pop(ssh_source(machine.name), None)
        gone = {machine.name, machine.node_name} - {""}
        self.answers = {probe: answer for probe, answer in self.answers.items() if probe.target not in gone}

    def snapshot(
        self,
        key: ClusterKey,
        related: Collection[Model],
        shared: Mapping[Kind, tuple[Any, ...]],
        shared_sources: Mapping[str, Source],
        complete: frozenset[Kind],
    ) -> Snapshot:
        """`related` are the Events and unlabelled objects that name one of this cluster's objects."""

        def every(kind: Kind) -> tuple[Any, ...]:
            return tuple(item for _, item in sorted(self.objects[kind].items()))

        cluster: Cluster | None = next(iter(every(Kind.CLUSTER)), None)
        control_planes = (*every(Kind.CONTROL_PLANE), *_only(ControlPlane, related))
        named = cluster.control_plane_ref.name if cluster and cluster.control_plane_ref else ""
        return Snapshot(
            key=key,
            cluster=cluster,
            control_plane=min(control_planes, key=lambda plane: plane.name != named, default=None),
            deployments=every(Kind.MACHINE_DEPLOYMENT),
            machine_sets=every(Kind.MACHINE_SET),
            machines=tuple(sorted(self.objects[Kind.MACHINE].values(), key=_machine_order)),
            departures=tuple(self.departures),
            health_checks=every(Kind.HEALTH_CHECK),
            infrastructure=(*every(Kind.INFRASTRUCTURE), *_only(Infrastructure, related)),
            releases=shared[Kind.RELEASE],
            tanzu_cluster=next(iter(every(Kind.TANZU_CLUSTER)), None),
            addons=every(Kind.ADDON),
            events=_only(Event, related),
            nodes={node.name: node for node in every(Kind.NODE)},
            pods=self.pods,
            daemon_sets=every(Kind.DAEMON_SET),
            budgets=every(Kind.BUDGET),
            workload_events=tuple(self.objects[Kind.WORKLOAD_EVENT].values()),
            workload_addons=every(Kind.WORKLOAD_ADDON),
            admissions=(*every(Kind.WEBHOOK), *every(Kind.POLICY)),
            endpoints=every(Kind.ENDPOINTS),
            volume_attachments=every(Kind.VOLUME_ATTACHMENT),
            log_lines=self.excerpts.lines(),
            answers=dict(self.answers),
            fixes=tuple(self.fixes),
            sources={**shared_sources, **self.sources},
            complete=complete,
        )


def _only(kind: type[T], items: Iterable[object]) -> tuple[T, ...]:
    return tuple(item for item in items if isinstance(item, kind))


def _machine_order(machine: Machine) -> tuple[bool, str, float, str]:
    created = machine.created.timestamp() if machine.created else 0
    return not machine.is_control_plane, machine.deployment, created, machine.name
