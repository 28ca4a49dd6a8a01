"""One simulated workload cluster, and its clock."""

import hashlib
import uuid
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from random import Random

from diagnosis.model.logs import Stream
from simulator.world.conditions import Condition
from simulator.world.kinds import BUILT_IN, custom_kinds
from simulator.world.parts import (
    App,
    Controller,
    Event,
    Flavour,
    Line,
    Machine,
    Object,
    Plan,
    Pod,
    Pool,
    Stage,
    Why,
)

# What Kubernetes draws generated names from.
ALPHABET = "bcdfghjklmnpqrstvwxz2456789"
EVENT_LIFE = timedelta(hours=1)


class Cluster:
    """Its times run ahead of the wall clock by all that was skipped. `stamp` takes that off again,
    so skipping ten minutes makes everything that has happened ten minutes older.
    """

    def __init__(self, plan: Plan, wall: Callable[[], datetime], addresses: Iterable[str]) -> None:
        self.plan = plan
        self.namespace, self.name = plan.namespace, plan.name
        self.on_supervisor = plan.flavour is Flavour.SUPERVISOR
        self.on_racks = plan.flavour is Flavour.RACK
        # What the provider's kinds begin with.
        self.provider = "Rack" if self.on_racks else "VSphere"
        self.kinds = BUILT_IN | custom_kinds(plan)
        self.wall = wall
        self.skipped = timedelta()
        self.random = Random(f"{plan.namespace}/{plan.name}")
        self._addresses = iter(addresses)
        self.endpoint = next(self._addresses)
        self.created = self.now
        self.release = plan.release
        infix = "" if self.on_supervisor else "-controlplane"
        self.control_plane = Pool(
            self.generated(self.name + infix), "", plan.control_plane, plan.release, is_control_plane=True
        )
        names = [f"np-{n + 1}" if self.on_supervisor else f"md-{n}" for n in range(len(plan.workers))]
        self.workers = [
            Pool(self.generated(f"{self.name}-{name}"), name, replicas, plan.release)
            for name, replicas in zip(names, plan.workers, strict=True)
        ]
        if plan.windows:
            self.workers[-1].os_name = "windows"
        self.machines: list[Machine] = []
        self.departures = 0
        self.apps: list[App] = []
        self.pods: list[Pod] = []
        self.controllers = _controllers(self.provider.lower())
        # By the kind and name of the object, and what is said of it.
        self.events: dict[tuple[str, str, Why], Event] = {}
        self.controller_lines: list[Line] = []
        # By kind and name. observation.py keeps them current.
        self.conditions: dict[tuple[str, str], list[Condition]] = {}

        self.annotations: dict[str, str] = {}
        self.paused = False
        self.topology_error: Why | None = None
        self.system_check_error = ""
        self.addon_error = ""
        self.release_incompatible = False
        # Since when, and why, the controllers cannot reach the workload API.
        self.cut_off: tuple[datetime, str] | None = None
        self.endpoint_up = True
        self.certificates_expired = False
        # Why the control plane's controller cannot talk to etcd. Only its log says this.
        self.etcd_dial_error = ""
        self.etcd_alarms: list[str] = []
        # What kubelets answer the API server, when they refuse it.
        self.kubelet_refusal = ""
        # The addresses of learners that never started, and belong to no Machine.
        self.stale_members: list[str] = []
        # Further objects of the workload cluster.
        self.extras: list[Object] = []
        # Of the management cluster. They are made anew each time, so that they age.
        self.management_extras: Callable[[], Iterable[Object]] = tuple

        # How its controllers see what users have changed. Nothing is there until it is published.
        self.read_management: Callable[[str, str], list[Object]] = lambda kind, namespace: []
        self.read_workload: Callable[[str], list[Object]] = lambda kind: []

    @property
    def now(self) -> datetime:
        return self.wall().replace(microsecond=0) + self.skipped

    def stamp(self, time: datetime) -> str:
        return f"{time - self.skipped:%Y-%m-%dT%H:%M:%SZ}"

    @property
    def pools(self) -> list[Pool]:
        return [self.control_plane, *self.workers]

    @property
    def is_v1beta2(self) -> bool:
        return self.plan.api == "v1beta2"

    def machines_of(self, pool: Pool) -> list[Machine]:
        """Oldest first."""
        return [machine for machine in self.machines if machine.pool is pool]

    @property
    def members(self) -> list[Machine]:
        return [machine for machine in self.machines if machine.in_etcd]

    @property
    def has_quorum(self) -> bool:
        return 2 * sum(self.runs(machine, "etcd") for machine in self.members) > len(self.members)

    @property
    def vip_holder(self) -> Machine | None:
        holders = (machine for machine in self.members if self.runs(machine, "kube-vip"))
        return next(holders, None) if self.endpoint_up else None

    def controller(self, provider: str) -> Controller:
        return next(each for each in self.controllers if each.provider.startswith(provider))

    def pod(self, app: str, machine: Machine) -> Pod:
        return next(pod for pod in self.pods_on(machine) if pod.app.name == app)

    def pods_on(self, machine: Machine) -> list[Pod]:
        return [pod for pod in self.pods if pod.machine is machine]

    def pods_of(self, app: App) -> list[Pod]:
        """Without those that were evicted."""
        return [pod for pod in self.pods if pod.app is app and not pod.evicted]

    def runs(self, machine: Machine, app: str) -> bool:
        return machine.reachable and any(pod.app.name == app and pod.ready for pod in self.pods_on(machine))

    def add_machine(self, pool: Pool) -> Machine:
        if not pool.is_control_plane and pool.release not in pool.sets:
            pool.sets[pool.release] = (self.generated(pool.name), self.now)
        parent = pool.name if pool.is_control_plane else pool.sets[pool.release][0]
        machine = Machine(self.generated(parent), pool, pool.release, self.next_address())
        machine.reached[Stage.CLONING], machine.image = self.now, pool.image
        machine.local_kubelet = pool.is_control_plane and self.plan.local_kubelet and pool.release.minor >= 31
        self.machines.append(machine)
        return machine

    def next_address(self) -> str:
        return next(self._addresses)

    def generated(self, prefix: str) -> str:
        return f"{prefix}-{''.join(self.random.choices(ALPHABET, k=5))}"

    def digest(self, *parts: object) -> str:
        """64 hexadecimal digits that are the same on every run."""
        return hashlib.sha256(repr((self.namespace, self.name, *parts)).encode()).hexdigest()

    def uid(self, *parts: object) -> str:
        return str(uuid.UUID(self.digest(*parts)[:32], version=4))

    def provider_id(self, machine: Machine) -> str | None:
        return f"{self.provider.lower()}://42{self.uid('vm', machine.name)[2:]}" if machine.booted else None

    def note(self, kind: str, name: str, conditions: Iterable[Condition]) -> None:
        """Replaces an object's conditions. One whose status has not changed keeps its time."""
        now = self.now
        times = {(c.type, c.status, c.is_old): c.since for c in self.conditions.get((kind, name), ())}
        self.conditions[kind, name] = [
            c._replace(since=times.get((c.type, c.status, c.is_old), now)) for c in conditions
        ]

    def log(self, machine: Machine, *texts: str, stream: Stream = Stream.CLOUD_INIT) -> None:
        machine.lines.extend(Line(self.now, stream, text) for text in texts)

    def event(self, kind: str, name: str, why: Why, *, warning: bool = False, namespace: str = "") -> None:
        """A repeat is counted into the earlier Event, as Kubernetes does."""
        self.events = {key: event for key, event in self.events.items() if self.now - event.last < EVENT_LIFE}
        if event := self.events.get((kind, name, why)):
            event.count += max(1, (self.now - event.last) // timedelta(seconds=15))
            event.last = self.now
        else:
            self.events[kind, name, why] = Event(warning, namespace or self.namespace, self.now, self.now)


def _controllers(infrastructure: str) -> list[Controller]:
    stem = "capv" if infrastructure == "vsphere" else infrastructure
    leader = "manager-leader-election-capi"
    return [
        Controller("cluster-api", "capi", "controller-leader-election-capi"),
        Controller(
            "control-plane-kubeadm", "capi-kubeadm-control-plane", f"kubeadm-control-plane-{leader}", 60
        ),
        Controller("bootstrap-kubeadm", "capi-kubeadm-bootstrap", f"kubeadm-bootstrap-{leader}"),
        Controller(f"infrastructure-{infrastructure}", stem, f"{stem}-controller-manager-runtime"),
    ]
