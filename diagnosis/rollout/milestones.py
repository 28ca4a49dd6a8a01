"""The steps that a rollout has taken, dated by the objects' own timestamps, and the one that it awaits."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from diagnosis.model.management import Machine, MachinePool
from diagnosis.model.meta import Resource, earliest, latest
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.versions import lags
from diagnosis.rollout.groups import CORE_OWNERS, MachineGroup
from diagnosis.rollout.machines import (
    COMPONENT_CONDITIONS,
    Lifecycle,
    deletion_stage,
    deletion_started,
    exit_step_since,
    has_vm,
    is_etcd,
    is_provisioning,
    is_updating,
    marked_unhealthy,
    update_in_place,
)
from diagnosis.text.format import count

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


class Wait(Struct, frozen=True):
    what: str
    machine: Machine | None = None
    # The group waits for its turn, so any other wait says more.
    queued: bool = False


def asked_at(snapshot: Snapshot, group: MachineGroup) -> datetime | None:
    """When a group was given its present work. None until some object dates that."""
    if snapshot.deleting_since:
        return snapshot.deleting_since
    owner = group.owner
    noticed = [c.since for c in (owner.conditions if owner else ()) if _AT_WORK.get(c.type) == c.status]
    noticed += [c.since for m in group.machines for c in m.conditions_of("UpToDate") if c.false]
    if owner and owner.version != group.version and snapshot.cluster:
        noticed += [c.since for c in snapshot.cluster.conditions_of("TopologyReconciled") if c.false]
        if not any(noticed) and snapshot.tanzu_cluster:
            noticed += [c.since for c in snapshot.tanzu_cluster.conditions if c.false]
    for machine in group.machines:
        mark = marked_unhealthy(machine)
        noticed += [deletion_started(machine), mark.since if mark else None]
        update = update_in_place(machine)
        noticed.append(update.since if update and update.true else None)
        # A Machine that was updated in place is older than the rollout.
        is_replacement = (
            group.outdated and machine.name not in group.outdated and not (update or group.in_place)
        )
        if is_replacement or is_provisioning(snapshot, machine):
            noticed.append(machine.existed_since)
    if group.outdated:
        noticed += [node.existed_since for node in group.nodes if node.name not in group.outdated]
    if owner and not any(noticed) and not group.queued:
        sets = [s for s in snapshot.machine_sets if s.deployment == owner.name and owner.kind in CORE_OWNERS]
        newest = max(sets, key=lambda machine_set: machine_set.revision, default=None)
        if owner.kind not in CORE_OWNERS:
            noticed.append(latest(_complaint_at(owner), owner.edited))
        elif (
            newest and group.outdated and (newest.version, newest.template) == (owner.version, owner.template)
        ):
            # A MachineSet that is used again is old, but its conditions are not.
            noticed.append(latest(newest.created, owner.edited, *(c.since for c in newest.conditions)))
    edited: Resource | None = snapshot.cluster if owner and owner.version != group.version else owner
    return earliest(*noticed) or (edited.edited if edited else None)


def last_step(snapshot: Snapshot, group: MachineGroup) -> Milestone | None:
    # At rest, the last step is a newest Machine's, or an update in place.
    older = group.machines[:-3]
    telling = (*(m for m in older if group.rolling or update_in_place(m)), *group.machines[-3:])
    steps = [step for machine in telling for step in _steps_of(snapshot, machine)]
    steps += [(node.existed_since, f"{node.name} registered its Node") for node in group.nodes]
    if group.rolling:
        steps.append((asked_at(snapshot, group), f"the rollout of {group.title} was requested"))
    for condition in group.owner.conditions_of(*_AT_WORK) if group.owner else ():
        # These turn when a Machine comes or goes, which dates a deletion that we did not see.
        steps.append((condition.since, f"{group.title} changed its Machines"))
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
        yield life.ready_at, f"{name} registered its Node" if life.ready is False else f"{name} became ready"
    if update := update_in_place(machine):
        yield update.since, f"{name} {'began' if update.true else 'finished'} its update in place"
    if step := deletion_stage(snapshot, machine):
        yield exit_step_since(machine, step), f"{name} began to {step}"


def awaited(snapshot: Snapshot, group: MachineGroup) -> Wait:
    ending = ", as the Cluster is being deleted" if snapshot.deleting_since else ""
    for machine in group.machines:
        if step := deletion_stage(snapshot, machine):
            return Wait(f"{machine.name} to {step}{ending}", machine)
    if ending:
        return Wait(f"{group.title} to remove its Machines{ending}")
    for machine in group.machines:
        if is_updating(machine):
            return Wait(f"{machine.name} to finish its update in place", machine)
        if is_provisioning(snapshot, machine):
            return Wait(f"{machine.name} to {_next_arrival_step(snapshot, machine)}", machine)
    for machine in group.machines:
        if marked_unhealthy(machine):
            return Wait(f"{machine.name} to be replaced", machine)
    if group.queued:
        return Wait(f"{group.version} to be set on {group.title}", queued=True)
    owner = group.owner
    if owner and group.is_hosted:
        runs = f" instead of {owner.lowest_version}" * lags(owner.lowest_version, owner.version)
        return Wait(f"{owner.ref} to run {owner.version or 'all its replicas'}{runs}")
    if owner and group.in_place and group.outdated:
        return Wait(f"{owner.ref} to update {count(len(group.outdated), 'Node')} in place")
    if isinstance(owner, MachinePool):
        work = f"replace {count(len(group.outdated), 'old Node')}" if group.outdated else ""
        return Wait(f"{owner.ref} to {work or 'have ' + count(group.desired, 'updated Node')}")
    verb = "remove" if len(group.machines) > group.desired else "create"
    return Wait(f"{group.title} to {verb} its next Machine")


def _next_arrival_step(snapshot: Snapshot, machine: Machine) -> str:
    node = snapshot.node_of(machine)
    if not (node or has_vm(machine)):
        unconfigured = any(c.false for c in machine.conditions_of("BootstrapConfigReady", "BootstrapReady"))
        return "get its bootstrap data" if unconfigured and not machine.bootstrap_ready else "get its VM"
    if is_etcd(machine):
        return "start etcd"
    if not machine.node_name:
        return "be matched with its Node" if node else "register its Node"
    if any(condition.false for condition in machine.conditions_of("EtcdMemberHealthy")):
        return "join etcd"
    if any(condition.false for condition in machine.conditions_of(*COMPONENT_CONDITIONS)):
        return "start its control plane pods"
    return "become Ready"


def _complaint_at(owner: Resource) -> datetime | None:
    """When a provider's control plane or a MachinePool last turned unready or failed, which dates its work."""
    return latest(
        *(
            condition.since
            for condition in owner.conditions
            if not condition.true and (condition.type in _READINESS or "Failed" in condition.reason)
        )
    )
