"""What the control plane or a pool waits for while it rolls."""

from msgspec import Struct

from diagnosis.model.management import Machine, MachinePool, Scalable
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.versions import lags
from diagnosis.rollout.groups import MachineGroup
from diagnosis.rollout.readiness import is_provisioning
from diagnosis.rollout.stages.machine import is_in_flight, stages_of
from diagnosis.text.format import count


class Wait(Struct, frozen=True):
    subject: str
    # What the subject has yet to do, as in "join etcd".
    action: str
    machine: Machine | None = None
    # The group waits for its turn, so any other wait says more.
    queued: bool = False

    @property
    def what(self) -> str:
        return f"{self.subject} to {self.action}"


def awaited(snapshot: Snapshot, group: MachineGroup) -> Wait:
    machine = _foremost_machine(snapshot, group)
    ending = ", as the Cluster is being deleted" if snapshot.deleting_since else ""
    if ending and not (machine and machine.is_deleting):
        return Wait(group.title, f"remove its Machines{ending}")
    if machine and (stage := stages_of(snapshot, machine).current):
        return Wait(machine.name, f"{stage.action}{ending}", machine)
    if group.queued:
        return Wait(group.version, f"be set on {group.title}", queued=True)
    if group.owner and (work := _providers_work(group, group.owner)):
        return Wait(group.owner.ref, work)
    verb = "remove" if len(group.machines) > group.desired else "create"
    return Wait(group.title, f"{verb} its next Machine")


def _foremost_machine(snapshot: Snapshot, group: MachineGroup) -> Machine | None:
    """One that is being deleted; else one that is being created or updated; else one to be replaced."""

    def urgency(machine: Machine) -> tuple[bool, bool]:
        return machine.is_deleting, machine.is_updating or is_provisioning(snapshot, machine)

    return max((m for m in group.machines if is_in_flight(snapshot, m)), key=urgency, default=None)


def _providers_work(group: MachineGroup, owner: Scalable) -> str:
    """What a provider does with no Machine to show for it. Empty if the next step is a Machine's."""
    if group.is_hosted:
        if lags(owner.lowest_version, owner.version):
            return f"run {owner.version} instead of {owner.lowest_version}"
        return f"run {owner.version or 'all its replicas'}"
    if group.in_place and group.outdated:
        return f"update {count(len(group.outdated), 'Node')} in place"
    if not isinstance(owner, MachinePool):
        return ""
    if group.outdated:
        return f"replace {count(len(group.outdated), 'old Node')}"
    return f"have {count(group.desired, 'updated Node')}"
