"""Two waits that hold each other."""

from collections.abc import Iterator
from typing import NamedTuple

from diagnosis.evidence.clue import Clue, Strength, observed
from diagnosis.evidence.scene import Scene
from diagnosis.model.findings import EvidenceKind
from diagnosis.model.management import Machine
from diagnosis.model.trace import link_to
from diagnosis.rollout.groups import MachineGroup
from diagnosis.rollout.machines import ROUTINE_HOOKS
from diagnosis.rollout.stages.deleting import deletion_step, hooks
from diagnosis.text.format import listed


class Hold(NamedTuple):
    """A Machine cannot leave until the cluster has more Nodes."""

    machine: Machine
    why: str
    release: str
    # A hook does not say what it waits for.
    is_certain: bool


def read(scene: Scene) -> Iterator[Clue]:
    groups = scene.progress.groups
    for group in groups:
        for hold in (hold for machine in group.machines for hold in _holds(scene, machine)):
            for pool in groups:
                if not pool.is_control_plane and (why := _waits_for(scene, pool, group, hold)):
                    yield _circle(hold, pool, why)


def _holds(scene: Scene, machine: Machine) -> Iterator[Hold]:
    step = deletion_step(scene.snapshot, machine)
    if step is None:
        return
    if names := listed(
        hook.rpartition("/")[2] for hook in hooks(machine, step) if not hook.endswith(ROUTINE_HOOKS)
    ):
        release = f"If the hook {names} waits for that pool, have its controller release {machine.ref}"
        yield Hold(machine, f"waits for the hook {names}", release, is_certain=False)
    pods = scene.snapshot.pods
    owners = {pod.owner for pod in pods.on_node(machine.node_name) if pod.owner and not pod.delete_by}
    homeless = (pod for pod in pods.unhealthy if pod.reason == "Unschedulable" and pod.owner in owners)
    if machine.node_name and (pod := next(homeless, None)):
        why = f"cannot be drained until {pod.ref} finds a Node"
        yield Hold(machine, why, f"Make room for {pod.ref} on another Node, or add a replica to a pool", True)


def _waits_for(scene: Scene, pool: MachineGroup, group: MachineGroup, hold: Hold) -> str:
    """Why the pool gets no new Machine until the held one has left. Empty if it can get one."""
    owner = pool.owner
    staying = [machine for machine in pool.machines if not machine.is_deleting]
    if owner is None or len(staying) >= (owner.desired or 0):
        return ""
    sets = (item for item in scene.snapshot.machine_sets if item.deployment == pool.name)
    refused = (c for item in (owner, *sets) for c in item.conditions if "ControlPlaneIsStable" in c.message)
    if group.is_control_plane and any(refused):
        return "its preflight check ControlPlaneIsStable waits for the control plane"
    if pool is group and hold.is_certain and owner.max_surge in ("0", "0%"):
        return f"with maxSurge 0 it waits for {hold.machine.name} to go"
    return ""


def _circle(hold: Hold, pool: MachineGroup, why: str) -> Clue:
    both = "Each waits" if hold.is_certain else "Each may wait"
    words = f"{hold.why}, while {pool.title} lacks a Machine and {why}. {both} for the other"
    advice = f"Release one side. {hold.release}."
    machine = hold.machine
    return observed(
        EvidenceKind.CIRCULAR,
        link_to(machine),
        Strength.FAILURE,
        words,
        machine=machine.name,
        advice=advice,
        edge=25,
    )
