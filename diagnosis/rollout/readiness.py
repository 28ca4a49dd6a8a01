"""Whether a Machine is ready, and since when."""

from datetime import datetime, timedelta
from enum import StrEnum

from msgspec import Struct

from diagnosis.model.management import JOINING_TIME, Machine
from diagnosis.model.meta import Condition, earliest
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.machines import COMPONENT_CONDITIONS, NODE_CONDITIONS, UP_TO_DATE_CONDITIONS

SLOW_JOIN = timedelta(minutes=15)


class Readiness(StrEnum):
    YES = "yes"
    NO = "no"
    # Nothing reports on its Node.
    UNKNOWN = "unknown"


class Lifecycle(Struct, frozen=True):
    """Each fact is worked out when it is read."""

    snapshot: Snapshot
    machine: Machine

    @property
    def registered_at(self) -> datetime | None:
        """When its Node registered. A Node that was deleted and registered again keeps the first time."""
        machine, node = self.machine, self.snapshot.node_of(self.machine)
        running_since = machine.phase_since if machine.phase == "Running" else None
        return earliest(node.existed_since if node else None, running_since)

    @property
    def node_condition(self) -> Condition | None:
        """The Node's own Ready condition, or else the Machine's copy of it."""
        node = self.snapshot.node_of(self.machine)
        return (node.condition("Ready") if node else None) or self.machine.condition(*NODE_CONDITIONS)

    @property
    def readiness(self) -> Readiness:
        """A component that cannot be inspected is not a failure."""
        machine = self.machine
        if machine.deleting_since or not (machine.node_name or machine.phase == "Running"):
            return Readiness.NO
        if machine.is_etcd:
            return Readiness.YES
        components = machine.conditions_of(*COMPONENT_CONDITIONS) if machine.is_control_plane else ()
        # The second is what KCP last wrote before the Node registered.
        if any(condition.false or "spec.providerID" in condition.message for condition in components):
            return Readiness.NO
        condition = self.node_condition
        if condition is None:
            return Readiness.UNKNOWN
        return Readiness.YES if condition.true else Readiness.NO

    @property
    def provisioning(self) -> bool:
        """It has never been ready, as opposed to one that was ready and then failed."""
        if self.machine.deleting_since or self.readiness is not Readiness.NO:
            return False
        if not self.machine.node_name:
            return True
        failed = earliest(*(condition.since for condition in self._conditions() if not condition.true))
        registered = self.registered_at or self.machine.existed_since
        return bool(failed and registered and failed <= registered + JOINING_TIME)

    @property
    def ready_at(self) -> datetime | None:
        """When it first became ready. While it is provisioning, when its latest check passed.

        A condition has only the time of its last change, which may be a recovery long after the join.
        """
        machine = self.machine
        passed = sorted((c.since for c in self._conditions() if c.true and c.since), reverse=True)
        if successor := self.succeeded_at:
            return next((at for at in passed if at <= successor), self.registered_at)
        registered = self.registered_at or machine.existed_since
        during_join = (at for at in passed if not registered or self._ended_join(at, registered))
        return next(during_join, self.registered_at)

    @property
    def succeeded_at(self) -> datetime | None:
        """When the control plane created its next Machine, which it does only once this one is healthy."""
        peers = self.snapshot.control_plane_machines if self.machine.is_control_plane else ()
        created = self.machine.existed_since
        return earliest(*(at for m in peers if (at := m.existed_since) and created and at > created))

    def _ended_join(self, at: datetime, registered: datetime) -> bool:
        """Soon after its Node registered, or just before the rollout went on to delete an old Machine."""
        if at <= registered + SLOW_JOIN:
            return True
        snapshot, machine = self.snapshot, self.machine
        steps = [m.deletion_started for m in snapshot.leaving if m.deployment == machine.deployment]
        if machine.is_control_plane and snapshot.control_plane:
            steps += (c.since for c in snapshot.control_plane.conditions_of(*UP_TO_DATE_CONDITIONS))
        return any(step and at <= step <= at + SLOW_JOIN for step in steps)

    def _conditions(self) -> list[Condition]:
        node = self.snapshot.node_of(self.machine)
        own = self.machine.conditions_of(*NODE_CONDITIONS, *COMPONENT_CONDITIONS)
        return own + node.conditions_of("Ready") if node else own


def readiness(snapshot: Snapshot, machine: Machine) -> Readiness:
    return _standing(snapshot, machine).readiness


def is_ready(snapshot: Snapshot, machine: Machine) -> bool:
    """It is seen to be ready. While that is unknown, neither this nor `is_unready` holds."""
    return readiness(snapshot, machine) is Readiness.YES


def is_unready(snapshot: Snapshot, machine: Machine) -> bool:
    return readiness(snapshot, machine) is Readiness.NO


def is_provisioning(snapshot: Snapshot, machine: Machine) -> bool:
    return _standing(snapshot, machine).provisioning


def joined_at(snapshot: Snapshot, machine: Machine) -> datetime | None:
    return Lifecycle(snapshot, machine).registered_at


class _Standing(Struct, frozen=True):
    machine: Machine
    readiness: Readiness
    provisioning: bool


def _standing(snapshot: Snapshot, machine: Machine) -> _Standing:
    """Nearly every pattern asks, so the answers are kept. A Machine that has left may share a name."""
    known = snapshot.derived(_standings_by_name).get(machine.name)
    return known if known and known.machine is machine else _judge(snapshot, machine)


def _standings_by_name(snapshot: Snapshot) -> dict[str, _Standing]:
    return {machine.name: _judge(snapshot, machine) for machine in snapshot.machines}


def _judge(snapshot: Snapshot, machine: Machine) -> _Standing:
    life = Lifecycle(snapshot, machine)
    return _Standing(machine, life.readiness, life.provisioning)
