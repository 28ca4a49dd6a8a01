"""What the readers of evidence need fetched, beyond what the trace asks for. A steady cluster needs none of it."""

from collections.abc import Sequence

from diagnosis.evidence.scene import Scene
from diagnosis.framework.pattern import Wants
from diagnosis.model.findings import Finding
from diagnosis.model.management import Machine
from diagnosis.model.meta import Ref
from diagnosis.model.probes import Probe, ProbeKind
from diagnosis.model.reads import ControllerRead, ObjectRead, OwnedRead
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import WORKLOAD
from diagnosis.model.tanzu import BALANCER_SUFFIX
from diagnosis.rollout.readiness import is_unready

MOST_MACHINES = 3
_ON_A_SUPERVISOR = "vmware.infrastructure.cluster.x-k8s.io"


def worth_following(snapshot: Snapshot) -> list[str]:
    """New and troubled Machines. When most are unready the fault is not on each of them."""
    unready = _unready(snapshot)
    relevant = [m for m in unready if m.is_control_plane or not m.node_name]
    return [machine.name for machine in (unready if len(unready) <= 5 else relevant)]


def ask_further(scene: Scene, findings: Sequence[Finding], wants: Wants) -> None:
    """Only once something is found, since most waits end by themselves."""
    snapshot = scene.snapshot
    blocking = [finding for finding in findings if finding.blocking]
    if not blocking:
        return
    named = filter(None, (snapshot.machine(name) for finding in blocking for name in finding.machines))
    suspects = {machine.name: machine for machine in (*named, *scene.waiting) if not machine.is_deleting}
    for machine in list(suspects.values())[:MOST_MACHINES]:
        _compare_with_sibling(scene, machine, wants)
    for machine in [machine for machine in _unready(snapshot) if machine.node_name][:MOST_MACHINES]:
        _ask_provider(snapshot, machine, wants)
    hosts = (m for m in (*suspects.values(), *snapshot.control_plane_machines) if snapshot.crashed_pods(m))
    for name in list(dict.fromkeys(machine.name for machine in hosts))[:MOST_MACHINES]:
        wants.probes.add(Probe(ProbeKind.POD_LOGS, name))
    if not snapshot.source(WORKLOAD).live or any(not machine.node_name for machine in suspects.values()):
        wants.reads.update(map(ObjectRead, load_balancers(snapshot)))


def _unready(snapshot: Snapshot) -> list[Machine]:
    return [
        machine for machine in snapshot.machines if not machine.is_deleting and is_unready(snapshot, machine)
    ]


def _compare_with_sibling(scene: Scene, machine: Machine, wants: Wants) -> None:
    """A Machine that has no VM has neither run its configuration nor logged anything."""
    siblings = scene.healthy_siblings(machine)
    if machine.name in scene.healthy or not siblings or not machine.has_vm:
        return
    wants.reads.update(
        ObjectRead(each.bootstrap_ref) for each in (machine, siblings[0]) if each.bootstrap_ref
    )
    if machine.name in wants.machines and any(key[0] == machine.name for key in scene.node_logs):
        wants.machines.add(siblings[0].name)


def _ask_provider(snapshot: Snapshot, machine: Machine, wants: Wants) -> None:
    """A VM can be deleted or stopped under a Machine that was running, and only its provider says so."""
    node, ref = snapshot.node_of(machine), machine.infrastructure_ref
    if ref and ref.group and not (node and node.ready):
        wants.reads.update((ObjectRead(ref), ControllerRead(ref.kind, ref.group)))
        if own := snapshot.find(ref):
            wants.reads.add(OwnedRead(own.as_ref()))


def load_balancers(snapshot: Snapshot) -> list[Ref]:
    """Those that may hold the address of the endpoint. With kube-vip there is none."""
    cluster, plane = snapshot.cluster, snapshot.control_plane
    if cluster is None or not cluster.endpoint_host or (plane and plane.uses_kube_vip):
        return []
    if cluster.infrastructure_ref and cluster.infrastructure_ref.group == _ON_A_SUPERVISOR:
        names = (cluster.name, cluster.name + BALANCER_SUFFIX)
        return [
            Ref("VirtualMachineService", name, "vmoperator.vmware.com", cluster.namespace) for name in names
        ]
    return [Ref("Service", cluster.name, "", cluster.namespace)]
