"""The two fixes for a control plane endpoint that kube-vip has lost."""

from diagnosis.fixes import remediation
from diagnosis.fixes.actions import NodeLogin, Restart
from diagnosis.fixes.plan import CannotSee, Fix, FixContext, FixPlan, Refusal
from diagnosis.model.field_change import annotation
from diagnosis.model.findings import Finding
from diagnosis.model.management import Machine
from diagnosis.model.probes import Addresses, ApiHealth, Containers, Etcd, Probe, ProbeKind
from diagnosis.model.rights import OWN_NAMESPACE, Right
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT
from diagnosis.rollout.controllers import connected, cut_off
from diagnosis.rollout.etcd import has_own_etcd
from diagnosis.text.format import count, listed

FORCE_RECONCILE = "cluster.x-k8s.io/force-reconcile"
ENDPOINT = Probe(ProbeKind.ENDPOINT)
NODE_PROBES = (ProbeKind.ETCD, ProbeKind.CONTAINERS, ProbeKind.ADDRESSES)


def plan_restart(context: FixContext, finding: Finding) -> FixPlan:
    snapshot = context.snapshot
    machines = _addressed(snapshot)
    if snapshot.cluster is None or not machines:
        raise CannotSee("No control plane node has a known address. Give an address with --node.")
    context.need(ENDPOINT, *(Probe(kind, machine.name) for machine in machines for kind in NODE_PROBES))
    if (health := context.probe(ProbeKind.ENDPOINT, "", ApiHealth)) and health.answers:
        raise Refusal(f"{snapshot.cluster.endpoint} answers again, so there is nothing to restart.")
    quorum = checked_quorum(context)
    reached = context.probe_each(ProbeKind.CONTAINERS, machines, Containers)
    containers = {machine.name: found for machine, found in reached}
    addresses = context.probe_each(ProbeKind.ADDRESSES, machines, Addresses)
    holders = [m.name for m, found in addresses if set(found.addresses) & set(snapshot.endpoint_addresses)]
    restarts, skipped = [], []
    # A node that holds the address and does not serve it stands in the way of all the others.
    for machine in sorted(machines, key=lambda machine: machine.name not in holders):
        if machine.name not in containers:
            skipped.append(f"{machine.name}: {context.probe_error(ProbeKind.CONTAINERS, machine.name)}")
        elif running := containers[machine.name].running("kube-vip"):
            restarts.append(Restart.on(snapshot, machine, running.id))
        else:
            skipped.append(f"{machine.name} runs no kube-vip")
    if not restarts:
        raise Refusal(
            f"There is no kube-vip container to restart: {'; '.join(skipped)}. "
            "Read the kubelet's log and /etc/kubernetes/manifests/kube-vip.yaml on a control plane node."
        )
    locks = _locks(snapshot, [machine for machine, _ in reached])
    holds = remediation.hold(context)
    held = "The health checks are paused first, until you undo this fix. With no pause: " if holds else ""
    holder = listed(holders) or ("nobody" if len(addresses) == len(machines) else "no node that answered")
    if not snapshot.endpoint_addresses:
        holder = "not known, since the endpoint's name cannot be resolved from here"
    return FixPlan(
        writes=tuple(holds),
        restarts=tuple(restarts),
        risk=f"{held}{remediation.forecast(snapshot, context.now)}",
        notes={"Checked": f"{quorum} VIP holder: {holder}.", "Skipped": "; ".join(skipped)},
        offers_hold=bool(remediation.active_checks(snapshot)),
        probes=(ENDPOINT,),
        locks=locks,
        awaited=_awaited_vip,
    )


def _locks(snapshot: Snapshot, reached: list[Machine]) -> tuple[NodeLogin, ...]:
    """Any two runs share a node: each locks more than half of them, or half with the first by name."""
    everyone = snapshot.control_plane_machines
    joined = sorted(m.name for m in everyone if m.node_name) or sorted(m.name for m in everyone)
    missed = [name for name in joined if all(machine.name != name for machine in reached)]
    if 2 * len(missed) > len(joined) or (2 * len(missed) == len(joined) and joined[0] in missed):
        raise Refusal(
            f"Cannot reach {listed(missed)} over SSH. A restart locks most of the control plane nodes, so that "
            "no other operator restarts kube-vip at the same time. `stallwatch doctor` shows why SSH fails."
        )
    return tuple(NodeLogin.on(snapshot, machine) for machine in reached)


def _addressed(snapshot: Snapshot) -> list[Machine]:
    return [machine for machine in snapshot.control_plane_machines if snapshot.address_of(machine)]


def checked_quorum(context: FixContext) -> str:
    """Says how the quorum was seen, or refuses."""
    machines = _addressed(context.snapshot)
    if not has_own_etcd(context.snapshot):
        if any(health.etcd_ok for _, health in context.probe_each(ProbeKind.NODE_API, machines, ApiHealth)):
            return "An API server reaches the external etcd."
        raise Refusal("No API server reaches the external etcd, so a restart cannot restore the VIP.")
    members = context.probe_each(ProbeKind.ETCD, machines, Etcd)
    # A member passes its health check only with a quorum behind it.
    if healthy := sum(etcd.has_quorum for _, etcd in members):
        return f"etcd has quorum (healthy on {healthy} of {count(len(machines), 'node')})."
    if not members:
        cause = next((context.probe_error(ProbeKind.ETCD, machine.name) for machine in machines), "")
        raise CannotSee(
            f"The etcd quorum could not be checked over SSH, so kube-vip is not restarted. {cause}"
        )
    raise Refusal(
        "No etcd member that answered has a quorum. kube-vip needs etcd to elect a leader, so a restart "
        "cannot restore the VIP. Do not delete anything. Contact the vendor's support."
    )


def plan_catch_up(context: FixContext) -> FixPlan:
    """The finding ends when the VIP answers, and only then can the controller use a new try."""
    snapshot, plane = context.snapshot, context.snapshot.control_plane
    if plane and not cut_off(snapshot) and plane.replicas == plane.ready:
        raise Refusal(
            f"The controllers reach the cluster, and {plane.ref} is ready. There is nothing for this fix to do."
        )
    return plan_reconcile(context)


def plan_reconcile(context: FixContext) -> FixPlan:
    cluster, plane = context.snapshot.cluster, context.snapshot.control_plane
    reference = cluster.control_plane_ref if cluster else None
    if reference is None or plane is None or plane.name != reference.name:
        raise CannotSee("Cannot read the control plane that the Cluster's controlPlaneRef names.")
    current, second = context.get(plane), int(context.now.timestamp())
    # Writing the value that is there would wake nobody.
    if current.annotation(FORCE_RECONCILE) == str(second):
        second += 1
    return FixPlan(
        writes=(current.patch(current.change(annotation(FORCE_RECONCILE), str(second)), lasting=False),),
        risk="Low. The controller reconciles the control plane now. No rollout starts.",
        notes={
            "Note": "If the VIP does not answer, this does not restore it. Use restart-kube-vip for that."
        },
        probes=(ENDPOINT,),
        awaited=_awaited_controller,
    )


def _awaited_vip(context: FixContext) -> str:
    health = context.snapshot.result(ProbeKind.ENDPOINT, "", ApiHealth)
    return "" if health and health.answers else "the VIP to answer"


def _awaited_controller(context: FixContext) -> str:
    reconnection = "" if connected(context.snapshot) else "the controllers to reach the cluster"
    return _awaited_vip(context) or reconnection


RESTART = Fix(
    id="restart-kube-vip",
    pattern="kube-vip-lost",
    title="Restart kube-vip, one node at a time",
    risk="kube-vip stops for some seconds on one node at a time.",
    # Both APIs may be behind the dead VIP. The plan asks each node afresh instead.
    needs=(),
    options=("hold-remediation",),
    plan=plan_restart,
    success="The VIP answers again.",
    otherwise="Read kube-vip's log on a node, and check that /etc/kubernetes/admin.conf has not expired.",
    then=("reconcile-control-plane",),
    disruptive=True,
    temporary=remediation.PAUSE,
    undo=remediation.on_resume,
    undo_title="Resume the MachineHealthChecks",
    undo_risk="The health checks replace any Machine that is still unhealthy. Wait until the Nodes are Ready.",
)
RECONCILE = Fix(
    id="reconcile-control-plane",
    pattern="kube-vip-lost",
    title="Make the controller reconcile the control plane now",
    risk="Low. No rollout starts. It does not restore the VIP.",
    needs=(MANAGEMENT,),
    rights=(
        Right(MANAGEMENT, "patch", "kubeadmcontrolplanes", "controlplane.cluster.x-k8s.io", OWN_NAMESPACE),
    ),
    plan=lambda context, _: plan_reconcile(context),
    plan_alone=plan_catch_up,
    success="The VIP answers, and the controllers reach the cluster.",
)
