"""The one list of a Machine's stages, which every screen, report and check reads."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from diagnosis.model.management import Machine
from diagnosis.model.meta import earliest
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.etcd import has_own_etcd
from diagnosis.rollout.readiness import Lifecycle, is_provisioning
from diagnosis.rollout.stages.control_plane import ControlPlaneStages
from diagnosis.rollout.stages.deleting import deletion_stages
from diagnosis.rollout.stages.provisioning import ProvisioningStages
from diagnosis.rollout.stages.stage import Stage, StageKind, StageStatus, reason_of

# Each of these ends before the stages after it begin. The stages between two of them overlap.
_GATES = (StageKind.BOOTSTRAP_DATA, StageKind.VM, StageKind.NODE)


@dataclass(frozen=True, slots=True)
class Stages:
    """Each part is in the order that the Machine takes it."""

    arrival: tuple[Stage, ...]
    # An update in place, or the wait to be replaced.
    change: tuple[Stage, ...] = ()
    deletion: tuple[Stage, ...] = ()

    def __iter__(self) -> Iterator[Stage]:
        return iter((*self.arrival, *self.change, *self.deletion))

    def get(self, kind: StageKind) -> Stage | None:
        return next((stage for stage in self if stage.kind is kind), None)

    @property
    def current(self) -> Stage | None:
        """The stage that it waits in. None if no stage is known to be open."""
        return _first_open(self.deletion or self.change or self.arrival)


def stages_of(snapshot: Snapshot, machine: Machine) -> Stages:
    arrival = _dated(snapshot, machine, _arrival(snapshot, machine))
    if machine.is_deleting:
        return Stages(arrival, deletion=deletion_stages(snapshot, machine))
    return Stages(arrival, _change(snapshot, machine))


def is_in_flight(snapshot: Snapshot, machine: Machine) -> bool:
    """It is being created, updated, replaced or deleted, so a rollout waits for it."""
    replacing = machine.is_deleting or machine.is_updating or machine.unhealthy_mark is not None
    return replacing or is_provisioning(snapshot, machine)


def awaited_stage(snapshot: Snapshot, machine: Machine) -> Stage | None:
    """Where a rollout waits for this Machine. None for one at rest, even if its Node is down."""
    if machine.is_deleting:
        # A wide rollout has many of these, and their arrival takes most of the time to judge.
        return _first_open(deletion_stages(snapshot, machine))
    if is_in_flight(snapshot, machine) or machine.has_failed:
        return stages_of(snapshot, machine).current
    return None


def sibling_durations(
    snapshot: Snapshot, machine: Machine, kind: StageKind, made_since: datetime | None = None
) -> list[timedelta]:
    """How long that stage took for the others of its pool or control plane, at the same version."""
    gone_at = {departure.machine.name: departure.at for departure in snapshot.departures}
    durations = []
    for other in snapshot.known_machines:
        if other.name == machine.name or _cohort(other) != _cohort(machine):
            continue
        if made_since and not (other.created and other.created >= made_since):
            continue
        stage = stages_of(snapshot, other).get(kind)
        if stage and kind is StageKind.VM_DELETION:
            stage = replace(stage, ended=gone_at.get(other.name))
        if stage and stage.duration is not None:
            durations.append(stage.duration)
    return durations


def _cohort(machine: Machine) -> tuple[object, ...]:
    return machine.is_control_plane, machine.is_etcd, machine.deployment, machine.pool, machine.version


def _arrival(snapshot: Snapshot, machine: Machine) -> list[Stage]:
    judge = ProvisioningStages(snapshot, machine)
    first = [judge.bootstrap_data(), judge.vm, judge.address()]
    if machine.is_etcd:
        return [*first, judge.external_etcd()]
    joining = [judge.node()]
    if machine.is_control_plane:
        joining = _control_plane_join(ControlPlaneStages(snapshot, machine))
    stages = [*first, judge.cloud_init(), judge.kubelet(), *joining, judge.ready()]
    if is_provisioning(snapshot, machine) and _first_open(stages) is None:
        # The Machine's conditions can lag behind its Node and pods, and Cluster API waits for them.
        detail = stages[-1].detail or "the Machine does not report it yet"
        stages[-1] = Stage(StageKind.READY, StageStatus.WAITING, detail=detail)
    return stages


def _control_plane_join(judge: ControlPlaneStages) -> list[Stage]:
    if not has_own_etcd(judge.snapshot):
        return [judge.node(), judge.static_pods(), judge.role()]
    if judge.etcd_comes_first:
        return [judge.etcd_member(), judge.static_pods(), judge.node(), judge.role()]
    return [judge.node(), judge.etcd_member(), judge.static_pods(), judge.role()]


def _dated(snapshot: Snapshot, machine: Machine, stages: Iterable[Stage]) -> tuple[Stage, ...]:
    life = Lifecycle(snapshot, machine)
    # A condition has only the time of its last change, which may be a recovery long after the join.
    first_ready = None if is_provisioning(snapshot, machine) else life.ready_at
    began: datetime | None = machine.existed_since
    dated = []
    for stage in stages:
        ended = earliest(stage.at, first_ready) if stage.done and stage.at else None
        dated.append(replace(stage, began=began, ended=ended))
        if stage.kind in _GATES:
            began = (ended or began) if stage.done else None
    return tuple(dated)


def _change(snapshot: Snapshot, machine: Machine) -> tuple[Stage, ...]:
    if machine.is_updating:
        update = machine.update_in_place
        since = update.since if update and update.true else None
        return (Stage(StageKind.UPDATE, StageStatus.WAITING, since, began=since),)
    if is_provisioning(snapshot, machine):
        # The stage that it never finished says more than that it is to be replaced.
        return ()
    if mark := machine.unhealthy_mark:
        why = reason_of(machine.condition("HealthCheckSucceeded") or mark)
        return (Stage(StageKind.REPLACEMENT, StageStatus.WAITING, mark.since, why, began=mark.since),)
    if machine.has_failed:
        return (Stage(StageKind.REPLACEMENT, StageStatus.WAITING, detail=machine.failure),)
    return ()


def _first_open(stages: Sequence[Stage]) -> Stage | None:
    found = [stage for stage in stages if stage.is_open]
    # The whole join runs inside cloud-init, so once the kubelet runs a later stage says better where it broke.
    if len(found) > 1 and any(stage.kind is StageKind.KUBELET and stage.done for stage in stages):
        found = [stage for stage in found if stage.kind is not StageKind.CLOUD_INIT]
    return found[0] if found else None
