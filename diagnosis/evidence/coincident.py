"""Changes that can start a wait. The ranker keeps those that came just before one."""

from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import replace

from diagnosis.evidence.clue import Clue, Strength, observed
from diagnosis.evidence.scene import Scene
from diagnosis.model.findings import EvidenceKind
from diagnosis.model.management import Machine
from diagnosis.model.meta import Resource
from diagnosis.model.trace import ObjectLink, link_to
from diagnosis.rollout.stages.machine import stages_of
from diagnosis.rollout.stages.stage import StageKind

# Few other changes stop a whole cluster.
OF_ETCD = 16


def read(scene: Scene) -> Iterator[Clue]:
    snapshot = scene.snapshot
    for machine in snapshot.control_plane_machines:
        yield from _of_membership(scene, machine)
    for left in snapshot.departures:
        if left.machine.is_control_plane:
            yield from _at(
                left.at, link_to(left.machine), "left the control plane", left.machine.name, OF_ETCD
            )
    for lease in snapshot.leases:
        for controller in filter(lease.is_held_by, snapshot.controllers):
            version = f" as {controller.version}" if controller.version else ""
            yield from _at(lease.acquired, link_to(controller), f"started{version}")
    for admission in snapshot.admissions:
        yield from _changed(admission, workload=True)
    shared = (snapshot.cluster.class_ref, snapshot.cluster.infrastructure_ref) if snapshot.cluster else ()
    for item in filter(None, map(snapshot.find, shared)):
        yield from _changed(item, workload=False)


def _of_membership(scene: Scene, machine: Machine) -> Iterator[Clue]:
    """A change of etcd's members can lose the quorum, and moves the endpoint's address."""
    subject = link_to(machine)
    stages = stages_of(scene.snapshot, machine)
    stage, vm = stages.current, stages.get(StageKind.VM)
    if machine.name in scene.healthy:
        return
    if not machine.is_deleting:
        yield from _at(
            vm.ended if vm else None, subject, "began to join the control plane", machine.name, OF_ETCD
        )
    elif stage and stage.kind in (StageKind.PRE_TERMINATE, StageKind.VM_DELETION):
        words = "reached its last hook, which removes its etcd member,"
        advice = f"If the endpoint's address or its load balancer still leads to {machine.name}, move it off that node."
        yield from (
            replace(clue, advice=advice) for clue in _at(stage.began, subject, words, machine.name, OF_ETCD)
        )
    else:
        yield from _at(machine.deleting_since, subject, "began to be drained", machine.name)


def _changed(item: Resource, *, workload: bool) -> Iterator[Clue]:
    subject = link_to(item, workload=workload)
    if item.edited and item.edited != item.created:
        yield from _at(item.edited, subject, "was changed")
    elif workload:
        yield from _at(item.created, subject, "was created")


def _at(
    at: datetime | None, subject: ObjectLink, what: str, machine: str = "", edge: int = 0
) -> Iterator[Clue]:
    if at:
        words = f"{what} just before this began"
        yield observed(
            EvidenceKind.COINCIDENT, subject, Strength.HINT, words, since=at, machine=machine, edge=edge
        )
