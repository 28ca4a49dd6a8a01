"""What the store holds for one cluster, and how that becomes a snapshot."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any, TypeVar

from collectors.store.excerpts import Excerpts
from collectors.store.links import Linked
from diagnosis.model.holding import Scope, kinds_by_field
from diagnosis.model.logs import LogLine, Stream
from diagnosis.model.management import Cluster, ControlPlane, Departure, Infrastructure, Machine
from diagnosis.model.meta import ClusterKey, Event, Kind, Ref, Resource, seconds_of
from diagnosis.model.pods import PodIndex
from diagnosis.model.probes import Answer, Probe
from diagnosis.model.reads import ControllerRead, Read, ReadResult
from diagnosis.model.snapshot import FixNote, Snapshot
from diagnosis.model.sources import Source, ssh_source

T = TypeVar("T")

# API group, Kubernetes kind, namespace and name.
ObjectId = tuple[str, str, str, str]

KEPT_DEPARTURES = 500
SHARED_FIELDS = kinds_by_field(Snapshot, Scope.SHARED)
_OWN_FIELDS = kinds_by_field(Snapshot, Scope.MANAGEMENT, Scope.WORKLOAD)
# An Event or an unlabelled object belongs to the cluster whose objects of these kinds lead to it.
LEADING_KINDS = (
    Kind.CLUSTER,
    Kind.CONTROL_PLANE,
    Kind.MACHINE_DEPLOYMENT,
    Kind.MACHINE_POOL,
    Kind.MACHINE_SET,
    Kind.MACHINE,
    Kind.INFRASTRUCTURE,
)


class ClusterCache:
    def __init__(self, phrases: Collection[str]) -> None:
        self.objects: defaultdict[Kind, dict[ObjectId, Any]] = defaultdict(dict)
        self.pods = PodIndex()
        self.departures: deque[Departure] = deque()
        self.excerpts = Excerpts(phrases)
        self.answers: dict[Probe, Answer] = {}
        self.sources: dict[str, Source] = {}
        self.fixes: list[FixNote] = []
        self.reads: dict[Read, ReadResult] = {}
        self.resolved_endpoint: tuple[str, ...] = ()
        # The Events and unlabelled objects that its own lead to. None when they must be searched for again.
        self.linked: list[Linked] | None = None
        # The latest snapshot, until something other than a pod changes.
        self.latest: Snapshot | None = None
        # Tells a deleted cluster, which is forgotten, from one whose Cluster has yet to arrive.
        self.existed = False

    def record_departure(self, machine: Machine, at: datetime) -> None:
        """Its log lines stay for as long as its departure does: they may say why it was replaced."""
        self.departures.append(Departure(machine, at))
        if len(self.departures) > KEPT_DEPARTURES:
            self.excerpts.forget(self.departures.popleft().machine.name)
        self.sources.pop(ssh_source(machine.name), None)
        gone = {machine.name, machine.node_name} - {""}
        self.answers = {probe: answer for probe, answer in self.answers.items() if probe.target not in gone}

    def own_objects(self) -> list[Resource]:
        """The management objects that say they are this cluster's."""
        return [item for kind in LEADING_KINDS for item in self.objects[kind].values()]

    def asked_objects(self) -> list[Ref]:
        made = (result for read, result in self.reads.items() if not isinstance(read, ControllerRead))
        return [ref for result in made for ref in result.objects]

    @property
    def cluster(self) -> Cluster | None:
        return next(iter(self.objects[Kind.CLUSTER].values()), None)

    def snapshot(
        self,
        key: ClusterKey,
        shared: Mapping[Kind, tuple[Any, ...]],
        shared_sources: Mapping[str, Source],
        complete: frozenset[Kind],
        forbidden: frozenset[Kind],
    ) -> Snapshot:
        lines = self._log_lines()
        return Snapshot(
            key=key,
            **self._objects_by_field(key, shared),
            departures=tuple(self.departures),
            reads=dict(self.reads),
            resolved_endpoint=self.resolved_endpoint,
            pods=self.pods,
            log_lines=tuple(line for line in lines if not _is_other(line)),
            other_lines=tuple(line for line in lines if _is_other(line)),
            answers=dict(self.answers),
            fixes=tuple(self.fixes),
            sources={**shared_sources, **self.sources},
            complete=complete,
            forbidden=forbidden,
        )

    def _objects_by_field(self, key: ClusterKey, shared: Mapping[Kind, tuple[Any, ...]]) -> dict[str, Any]:
        """Most fields hold just the objects of their kinds. The others are chosen, linked or ordered here."""
        found: dict[str, Any] = {name: self._every(*kinds) for name, kinds in _OWN_FIELDS.items()}
        found |= {name: shared[kind] for name, (kind,) in SHARED_FIELDS.items()}
        cluster, linked = self.cluster, self.linked or ()
        planes = (*self._every(Kind.CONTROL_PLANE), *_only(ControlPlane, linked))
        named = cluster.control_plane_ref if cluster else None
        control_plane = next((plane for plane in planes if named is None or _is_named(plane, named)), None)
        others = (
            item for item in _only(Resource, linked) if not isinstance(item, Infrastructure | ControlPlane)
        )
        return found | {
            "cluster": cluster,
            "control_plane": control_plane,
            "tanzu_cluster": next(iter(self._every(Kind.TANZU_CLUSTER)), None),
            "machines": tuple(sorted(found["machines"], key=_machine_order)),
            "infrastructure": (*found["infrastructure"], *_only(Infrastructure, linked)),
            "events": _only(Event, linked),
            "drain_rules": tuple(rule for rule in found["drain_rules"] if rule.namespace == key.namespace),
            "related": (*(plane for plane in planes if plane is not control_plane), *others),
            "nodes": {node.name: node for node in self._every(Kind.NODE)},
        }

    def _every(self, *kinds: Kind) -> tuple[Any, ...]:
        found = []
        for objects in filter(None, map(self.objects.get, kinds)):
            found += [objects[identity] for identity in sorted(objects)]
        return tuple(found)

    def _log_lines(self) -> tuple[LogLine, ...]:
        polled = dict.fromkeys(line for result in self.reads.values() for line in result.lines)
        return (*self.excerpts.lines(), *polled)


def _is_other(line: LogLine) -> bool:
    return line.stream is Stream.PROGRAM or (line.general and bool(line.container))


def _is_named(plane: ControlPlane, ref: Ref) -> bool:
    return plane.name == ref.name and ref.kind in ("", plane.kind)


def _only(kind: type[T], items: Iterable[object]) -> tuple[T, ...]:
    return tuple(item for item in items if isinstance(item, kind))


def _machine_order(machine: Machine) -> tuple[bool, str, float, str]:
    return not machine.is_control_plane, machine.deployment, seconds_of(machine.created), machine.name
