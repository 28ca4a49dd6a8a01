"""Everything that is known about one cluster at one moment."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from ipaddress import ip_address
from typing import Any, TypeVar, cast

from msgspec import Struct

from diagnosis.model.controllers import Controller, Definition, Lease
from diagnosis.model.grouping import grouped
from diagnosis.model.holding import Scope, holding, kinds_by_field
from diagnosis.model.logs import LogLine, Stream, by_node
from diagnosis.model.management import (
    Cluster,
    ControlPlane,
    Departure,
    DrainRule,
    HealthCheck,
    Infrastructure,
    Machine,
    MachineDeployment,
    MachinePool,
    MachineSet,
    Pool,
)
from diagnosis.model.meta import ClusterKey, Event, Kind, Ref, Resource, seconds_of
from diagnosis.model.pods import PodIndex
from diagnosis.model.probes import Answer, Probe, ProbeKind
from diagnosis.model.reads import Read, ReadResult
from diagnosis.model.sources import MANAGEMENT, Source, SourceState
from diagnosis.model.tanzu import Addon, Release, TanzuCluster
from diagnosis.model.workload import (
    Admission,
    Budget,
    DaemonSet,
    Endpoints,
    Node,
    Pod,
    Volume,
    VolumeAttachment,
)

R = TypeVar("R")


class FixNote(Struct, frozen=True, rename="camel", omit_defaults=True):
    """A fix or an undo that was made while we watched."""

    at: datetime
    fix: str
    outcome: str
    summary: str


@dataclass(frozen=True)
class Snapshot:
    key: ClusterKey
    cluster: Cluster | None = None
    control_plane: ControlPlane | None = None
    pools: tuple[Pool, ...] = holding(Scope.MANAGEMENT, Kind.MACHINE_DEPLOYMENT, Kind.MACHINE_POOL)
    machine_sets: tuple[MachineSet, ...] = holding(Scope.MANAGEMENT, Kind.MACHINE_SET)
    # Control plane first, then by pool, oldest first.
    machines: tuple[Machine, ...] = holding(Scope.MANAGEMENT, Kind.MACHINE)
    departures: tuple[Departure, ...] = ()
    health_checks: tuple[HealthCheck, ...] = holding(Scope.MANAGEMENT, Kind.HEALTH_CHECK)
    infrastructure: tuple[Infrastructure, ...] = holding(Scope.MANAGEMENT, Kind.INFRASTRUCTURE)
    releases: tuple[Release, ...] = holding(Scope.SHARED, Kind.RELEASE)
    tanzu_cluster: TanzuCluster | None = None
    addons: tuple[Addon, ...] = holding(Scope.MANAGEMENT, Kind.ADDON)
    events: tuple[Event, ...] = ()
    drain_rules: tuple[DrainRule, ...] = holding(Scope.SHARED, Kind.DRAIN_RULE)
    # Every other object that references, owners or the cluster's label lead to.
    related: tuple[Resource, ...] = holding(Scope.MANAGEMENT, Kind.GENERIC)
    definitions: tuple[Definition, ...] = holding(Scope.SHARED, Kind.DEFINITION)
    controllers: tuple[Controller, ...] = holding(Scope.SHARED, Kind.CONTROLLER)
    leases: tuple[Lease, ...] = holding(Scope.SHARED, Kind.LEASE)
    # A read that is absent has no answer yet, or cannot be made, as in saved input.
    reads: Mapping[Read, ReadResult] = field(default_factory=dict)
    # The IP addresses behind the endpoint, where that is a DNS name and could be resolved.
    resolved_endpoint: tuple[str, ...] = ()

    nodes: Mapping[str, Node] = field(default_factory=dict)
    pods: PodIndex = field(default_factory=PodIndex)
    daemon_sets: tuple[DaemonSet, ...] = holding(Scope.WORKLOAD, Kind.DAEMON_SET)
    budgets: tuple[Budget, ...] = holding(Scope.WORKLOAD, Kind.BUDGET)
    workload_events: tuple[Event, ...] = holding(Scope.WORKLOAD, Kind.WORKLOAD_EVENT)
    workload_addons: tuple[Addon, ...] = holding(Scope.WORKLOAD, Kind.WORKLOAD_ADDON)
    admissions: tuple[Admission, ...] = holding(Scope.WORKLOAD, Kind.WEBHOOK, Kind.POLICY)
    endpoints: tuple[Endpoints, ...] = holding(Scope.WORKLOAD, Kind.ENDPOINTS)
    volume_attachments: tuple[VolumeAttachment, ...] = holding(Scope.WORKLOAD, Kind.VOLUME_ATTACHMENT)
    volumes: tuple[Volume, ...] = holding(Scope.WORKLOAD, Kind.VOLUME)

    # Errors, and lines with a phrase that some pattern looks for, in order within each log.
    log_lines: tuple[LogLine, ...] = ()
    # Only for ranked evidence: an add-on's lines, and those of a shared controller that name no object.
    # A pattern's phrase, such as a timeout, can mean anything there.
    other_lines: tuple[LogLine, ...] = ()
    answers: Mapping[Probe, Answer] = field(default_factory=dict)
    fixes: tuple[FixNote, ...] = ()
    sources: Mapping[str, Source] = field(default_factory=dict)
    # Kinds whose list is whole and fresh. Only for these does absence prove anything.
    complete: frozenset[Kind] = frozenset()
    # Kinds that we may not list.
    forbidden: frozenset[Kind] = frozenset()

    @property
    def has_objects(self) -> bool:
        """False when logs are all that there is."""
        return bool(self.cluster or self.control_plane or self.machines or self.nodes or len(self.pods))

    @property
    def machines_unseen(self) -> bool:
        """Listing them is forbidden or has not finished. Saved input is judged on what it has."""
        unlisted = Kind.MACHINE not in self.complete and not self.machines
        return unlisted and self.source(MANAGEMENT).state is not SourceState.OFF

    @property
    def deleting_since(self) -> datetime | None:
        return self.cluster.deleting_since if self.cluster else None

    @property
    def owners(self) -> tuple[ControlPlane | Pool, ...]:
        """The control plane and the pools, which keep count of their Machines."""
        return (self.control_plane, *self.pools) if self.control_plane else self.pools

    @property
    def machine_deployments(self) -> tuple[MachineDeployment, ...]:
        return tuple(pool for pool in self.pools if isinstance(pool, MachineDeployment))

    @property
    def machine_pools(self) -> tuple[MachinePool, ...]:
        return tuple(pool for pool in self.pools if isinstance(pool, MachinePool))

    @cached_property
    def management_objects(self) -> tuple[Resource, ...]:
        """The objects of the management cluster that belong to this cluster, or that it leads to."""
        single = filter(None, (self.cluster, self.control_plane, self.tanzu_cluster))
        return (*single, *(item for name in _MANAGEMENT_FIELDS for item in getattr(self, name)))

    @cached_property
    def workload_objects(self) -> tuple[Resource, ...]:
        """The objects of the workload cluster, other than Pods and Events."""
        listed = (item for name in _WORKLOAD_FIELDS for item in getattr(self, name))
        return (*self.nodes.values(), *(item for item in listed if isinstance(item, Resource)))

    def without_workload(self) -> "Snapshot":
        """Old workload objects stay on screen, but are no evidence of how things are now."""
        emptied: dict[str, Any] = dict.fromkeys(_WORKLOAD_FIELDS, ())
        return replace(self, nodes={}, pods=PodIndex(), complete=self.complete - _WORKLOAD_KINDS, **emptied)

    def find(self, ref: Ref | None) -> Resource | None:
        """The management object that a reference names."""
        found = self._by_kind_and_name.get((ref.kind, ref.name), ()) if ref else ()
        return next((item for item in found if ref and ref.names(item)), None)

    def owned_by(self, owner: Resource) -> tuple[Resource, ...]:
        """The management objects that have this among their owners."""
        found = self._by_owner.get((owner.kind, owner.name), ())
        return tuple(item for item in found if item.is_owned_by(owner))

    def derived(self, compute: Callable[["Snapshot"], R]) -> R:
        """Computed once. It must not read the pods: the result is kept when only they change."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        return cast(R, self._derived[compute])

    @cached_property
    def _derived(self) -> dict[object, object]:
        return {}

    @property
    def known_machines(self) -> tuple[Machine, ...]:
        """Those that exist, and those that we saw go."""
        return (*self.machines, *(departure.machine for departure in self.departures))

    @cached_property
    def leaving(self) -> tuple[Machine, ...]:
        """The Machines that are being deleted, and those that we saw go."""
        deleting = (machine for machine in self.machines if machine.is_deleting)
        return (*deleting, *(departure.machine for departure in self.departures))

    @cached_property
    def controller_lines(self) -> tuple[LogLine, ...]:
        """At any level: those that name this cluster or its objects, and the `general` ones that name none."""
        general = (line for result in self.reads.values() for line in result.general_errors)
        own = (line for line in (*self.other_lines, *self.log_lines) if line.stream is Stream.CONTROLLER)
        return tuple(dict.fromkeys((*general, *own)))

    def source(self, name: str) -> Source:
        return self.sources.get(name) or Source(name, SourceState.OFF)

    def result(self, kind: ProbeKind, target: str, expected: type[R]) -> R | None:
        """The latest result of a probe, however old."""
        answer = self.answers.get(Probe(kind, target))
        return answer.result if answer and isinstance(answer.result, expected) else None

    @cached_property
    def control_plane_machines(self) -> tuple[Machine, ...]:
        return tuple(machine for machine in self.machines if machine.is_control_plane)

    def machine(self, name: str) -> Machine | None:
        """A Machine by its own name or by its Node's."""
        return self._machines_by_name.get(name)

    def sets_of(self, pool: str) -> list[MachineSet]:
        """The MachineSets of a MachineDeployment, oldest first."""
        sets = (each for each in self.machine_sets if each.deployment == pool)
        return sorted(sets, key=lambda each: (each.revision, seconds_of(each.created)))

    def current_set(self, pool: str) -> MachineSet | None:
        return next(reversed(self.sets_of(pool)), None)

    def checks_of(self, *machines: Machine) -> list[HealthCheck]:
        """The health checks that cover any of these."""
        return [c for c in self.health_checks if any(c.selector.matches(m.labels) for m in machines)]

    def node_of(self, machine: Machine) -> Node | None:
        """Its Node, even before Cluster API has matched the two."""
        if machine.node_name:
            return self.nodes.get(machine.node_name)
        names = (machine.name, machine.infrastructure_ref.name if machine.infrastructure_ref else "")
        aliases = (machine.provider_id, *names, *machine.addresses)
        return next(filter(None, map(self._nodes_by_alias.get, aliases)), None)

    def node_name_of(self, machine: Machine) -> str:
        node = self.node_of(machine)
        return node.name if node else machine.node_name

    def kubelet_of(self, machine: Machine) -> str:
        """Its version, as the Node reports it or else as the Machine has copied it."""
        node = self.node_of(machine)
        return (node.kubelet_version if node else "") or machine.kubelet_version

    def log_lines_of(self, machine: Machine) -> list[LogLine]:
        """A saved log can go by the name of the Machine, of its Node, or by its address."""
        if not self.log_lines:
            return []
        names = {machine.name, self.node_name_of(machine), self.address_of(machine)} - {""}
        return [line for name in sorted(names) for line in self._logs_by_node.get(name, ())]

    def static_pod(self, machine: Machine, component: str) -> Pod | None:
        return self.pods.get("kube-system", f"{component}-{self.node_name_of(machine)}")

    def crashed_pods(self, machine: Machine) -> list[Pod]:
        """The system pods on its Node that have run and ended, the static ones first."""
        node = self.node_name_of(machine)
        own = (pod for pod in self.pods.unhealthy if pod.node == node and pod.system and not pod.delete_by)
        crashed = (pod for pod in own if pod.restarts and pod.fault)
        return sorted(crashed, key=lambda pod: (not pod.name.endswith(node), pod.name))

    def infrastructure_of(self, machine: Machine) -> tuple[Infrastructure, ...]:
        """Its infrastructure machine, then what stands behind that, such as the VM."""
        names = (machine.infrastructure_ref.name if machine.infrastructure_ref else "", machine.name)
        found = [item for name in names for item in self._infrastructure_by_name.get(name, ())]
        unique = {(item.kind, item.name): item for item in found}.values()
        return tuple(sorted(unique, key=lambda item: item.owner is None or item.owner.kind != "Machine"))

    @cached_property
    def endpoint_addresses(self) -> tuple[str, ...]:
        """The endpoint's IP address, or those that its DNS name stands for. Empty when unknown."""
        try:
            return (str(ip_address(self.cluster.endpoint_host if self.cluster else "")),)
        except ValueError:
            return self.resolved_endpoint

    def addresses_of(self, machine: Machine) -> list[str]:
        """All that are listed for it. The holder of the endpoint's address can list that too."""
        node = self.node_of(machine)
        behind = (address for item in self.infrastructure_of(machine) for address in item.addresses)
        return list(dict.fromkeys((*machine.addresses, *behind, *(node.addresses if node else ()))))

    def address_of(self, machine: Machine) -> str:
        """Where to reach the node itself. Never the endpoint, which leads to whoever holds it now."""
        own = [address for address in self.addresses_of(machine) if address not in self.endpoint_addresses]
        if machine.is_control_plane and self._endpoint_is_unknown_vip:
            # Of two addresses of one family, either may be the one that kube-vip added.
            families = [":" in address for address in own]
            own = [address for address in own if families.count(":" in address) == 1]
        return next(iter(own), "")

    @property
    def _endpoint_is_unknown_vip(self) -> bool:
        named = bool(self.cluster and self.cluster.endpoint_host) and not self.endpoint_addresses
        return named and self.control_plane is not None and self.control_plane.uses_kube_vip

    def events_of(self, kind: str, name: str) -> tuple[Event, ...]:
        """Events of either cluster about one object, oldest first."""
        return tuple(self._events_by_subject.get((kind, name), ()))

    @cached_property
    def _by_kind_and_name(self) -> dict[tuple[str, str], list[Resource]]:
        return grouped(((item.kind, item.name), item) for item in self.management_objects)

    @cached_property
    def _by_owner(self) -> dict[tuple[str, str], list[Resource]]:
        objects = self.management_objects
        return grouped((key, item) for item in objects for key in {(o.kind, o.name) for o in item.owners})

    @cached_property
    def _machines_by_name(self) -> dict[str, Machine]:
        by_node = {machine.node_name: machine for machine in self.machines if machine.node_name}
        return by_node | {machine.name: machine for machine in self.machines}

    @cached_property
    def _nodes_by_alias(self) -> dict[str, Node]:
        return {
            alias: node
            for node in self.nodes.values()
            for alias in (
                node.name.partition(".")[0],
                node.name,
                *([node.provider_id] if node.provider_id else node.addresses),
            )
            if alias
        }

    @cached_property
    def _infrastructure_by_name(self) -> dict[str, list[Infrastructure]]:
        objects = self.infrastructure
        return grouped((name, item) for item in objects for name in {item.name, (item.owner or item).name})

    @cached_property
    def _events_by_subject(self) -> dict[tuple[str, str], list[Event]]:
        events = sorted((*self.events, *self.workload_events), key=lambda event: seconds_of(event.last))
        return grouped(((event.about.kind, event.about.name), event) for event in events)

    @cached_property
    def _logs_by_node(self) -> dict[str, list[LogLine]]:
        return by_node(self.log_lines)


_MANAGEMENT_FIELDS = kinds_by_field(Snapshot, Scope.MANAGEMENT)
_WORKLOAD_FIELDS = kinds_by_field(Snapshot, Scope.WORKLOAD)
_WORKLOAD_KINDS = frozenset({Kind.NODE, Kind.POD}.union(*_WORKLOAD_FIELDS.values()))
