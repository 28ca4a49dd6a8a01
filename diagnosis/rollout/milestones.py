"""The steps that a rollout has taken, dated by the objects' own timestamps."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from diagnosis.model.management import Machine, Scalable
from diagnosis.model.meta import Resource, earliest, latest
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.groups import CORE_OWNERS, MachineGroup
from diagnosis.rollout.readiness import Lifecycle, Readiness, is_provisioning
from diagnosis.rollout.stages.deleting import deletion_step, step_since
from diagnosis.rollout.stages.stage import StageKind

# Each says that an owner has work to do when it has this status.
_AT_WORK = {
    "RollingOut": "True",
    "ScalingUp": "True",
    "ScalingDown": "True",
    "MachinesUpToDate": "False",
    "MachinesSpecUpToDate": "False",
    "Resized": "False",
}
_READINESS = ("Ready", "Available", "InfrastructureReady", "ReplicasReady")


class Milestone(Struct, frozen=True):
    at: datetime
    what: str


def asked_at(snapshot: Snapshot, group: MachineGroup) -> datetime | None:
    """When a group was given its present work. None until some object dates that."""
    if snapshot.deleting_since:
        return snapshot.deleting_since
    owner = group.owner
    by_machines = earliest(
        *(at for machine in group.machines for at in _noticed_by(snapshot, group, machine))
    )
    if owner is None:
        return by_machines
    noticed = [c.since for c in owner.conditions if _AT_WORK.get(c.type) == c.status]
    if group.outdated:
        noticed += [node.existed_since for node in group.nodes if node.name not in group.outdated]
    if owner.version == group.version:
        return earliest(by_machines, *noticed) or _inferred_start(snapshot, group, owner) or owner.edited
    # The topology has a later version in store for it.
    cluster, tanzu = snapshot.cluster, snapshot.tanzu_cluster
    if cluster:
        noticed += [c.since for c in cluster.conditions_of("TopologyReconciled") if c.false]
        if tanzu and not any(noticed):
            noticed += [c.since for c in tanzu.conditions if c.false]
    edited = cluster.edited if cluster else None
    return earliest(by_machines, *noticed) or _inferred_start(snapshot, group, owner) or edited


def _noticed_by(snapshot: Snapshot, group: MachineGroup, machine: Machine) -> Iterator[datetime | None]:
    """The times at which this Machine shows that its group had work to do."""
    yield from (condition.since for condition in machine.conditions_of("UpToDate") if condition.false)
    yield machine.deletion_started
    if mark := machine.unhealthy_mark:
        yield mark.since
    update = machine.update_in_place
    if update and update.true:
        yield update.since
    # A Machine that was updated in place is older than the rollout.
    is_replacement = group.outdated and machine.name not in group.outdated and not (update or group.in_place)
    if is_replacement or is_provisioning(snapshot, machine):
        yield machine.existed_since


def _inferred_start(snapshot: Snapshot, group: MachineGroup, owner: Scalable) -> datetime | None:
    """For a rollout that no condition and no Machine dates."""
    if group.queued:
        return None
    if owner.kind not in CORE_OWNERS:
        return latest(_complaint_at(owner), owner.edited)
    newest = snapshot.current_set(owner.name)
    if newest and group.outdated and (newest.version, newest.template) == (owner.version, owner.template):
        # A MachineSet that is used again is old, but its conditions are not.
        return latest(newest.created, owner.edited, *(c.since for c in newest.conditions))
    return None


def last_step(snapshot: Snapshot, group: MachineGroup) -> Milestone | None:
    # At rest, the last step is a newest Machine's, or an update in place.
    older = group.machines[:-3]
    telling = (*(m for m in older if group.rolling or m.update_in_place), *group.machines[-3:])
    steps = [step for machine in telling for step in _steps_of(snapshot, machine)]
    steps += [(node.existed_since, f"{node.name} registered its Node") for node in group.nodes]
    if group.rolling:
        steps.append((asked_at(snapshot, group), f"the rollout of {group.title} was requested"))
    if group.owner:
        # These turn when a Machine comes or goes, which dates a deletion that we did not see.
        steps += [
            (c.since, f"{group.title} changed its Machines") for c in group.owner.conditions_of(*_AT_WORK)
        ]
    for departure in snapshot.departures:
        gone = departure.machine
        if gone.is_control_plane if group.is_control_plane else group.name in (gone.deployment, gone.pool):
            steps.append((departure.at, f"{gone.name} was removed"))
    return max((Milestone(at, what) for at, what in steps if at), key=lambda step: step.at, default=None)


def _steps_of(snapshot: Snapshot, machine: Machine) -> Iterator[tuple[datetime | None, str]]:
    name = machine.name
    yield machine.existed_since, f"{name} was created"
    if machine.phase == "Provisioned":
        yield machine.phase_since, f"{name} got its VM"
    life = Lifecycle(snapshot, machine)
    if registered := life.registered_at:
        yield registered, f"{name} registered its Node"
        yield (
            life.ready_at,
            f"{name} registered its Node" if life.readiness is Readiness.NO else f"{name} became ready",
        )
    if update := machine.update_in_place:
        yield update.since, f"{name} {'began' if update.true else 'finished'} its update in place"
    step = deletion_step(snapshot, machine)
    if step is StageKind.DELETION_START:
        yield machine.deletion_started, f"{name} was marked for deletion"
    elif step:
        yield step_since(machine, step), f"{name} began to {step.action}"


def _complaint_at(owner: Resource) -> datetime | None:
    """When a provider's control plane or a MachinePool last turned unready or failed, which dates its work."""
    return latest(
        *(
            condition.since
            for condition in owner.conditions
            if not condition.true and (condition.type in _READINESS or "Failed" in condition.reason)
        )
    )
