"""A lone control plane node that has too much else to do."""

from diagnosis.model.findings import Evidence
from diagnosis.model.kubectl import on_workload
from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind
from diagnosis.model.probes import Probe, ProbeKind, Usage
from diagnosis.model.workload import Pod
from diagnosis.preflight.context import CannotCheck, CheckContext, check
from diagnosis.rollout.drain import is_bound_to_node
from diagnosis.rollout.etcd import has_own_etcd
from diagnosis.text.format import listed

# Together, on a node that commonly has two cores and 8 GiB.
HEAVY_CPU_MILLIS = 500
HEAVY_MEMORY_BYTES = 2**30
UNMEASURED = "Their CPU and memory use: neither the metrics API nor crictl stats responded."


@check("control plane load", 70)
def crowded_node(context: CheckContext) -> str:
    """A new etcd member has two minutes to catch up with the only old one, which must have time for it."""
    snapshot = context.snapshot
    plane = snapshot.control_plane_machines
    if len(plane) < 2 and has_own_etcd(snapshot):
        context.sees(Kind.MACHINE, "The number of control plane nodes")
    if len(plane) != 1 or not has_own_etcd(snapshot):
        return "Does not apply: there is no single etcd member on a control plane node."
    if not plane[0].node_name:
        raise CannotCheck("The load on the only control plane node", f"{plane[0].name} has no Node")
    context.sees(Kind.POD, "The load on the only control plane node")
    if pods := [pod for pod in snapshot.pods.on_node(plane[0].node_name) if not (pod.system or pod.ended)]:
        _weigh(context, plane[0], pods)
    return "The only control plane node runs no heavy application."


def _weigh(context: CheckContext, machine: Machine, pods: list[Pod]) -> None:
    usage = context.case.ask(ProbeKind.POD_METRICS, "", Usage)
    if usage is None and context.error_of(Probe(ProbeKind.POD_METRICS)):
        usage = context.case.ask(ProbeKind.CONTAINER_STATS, machine.name, Usage)
    names = {(pod.namespace, pod.name) for pod in pods}
    measured = [pod for pod in usage.pods if (pod.namespace, pod.pod) in names] if usage else []
    cpu, memory = sum(pod.cpu_millis for pod in measured), sum(pod.memory_bytes for pod in measured)
    if cpu >= HEAVY_CPU_MILLIS or memory >= HEAVY_MEMORY_BYTES:
        heaviest = sorted(measured, key=lambda pod: (pod.cpu_millis, pod.memory_bytes), reverse=True)[:5]
        what = f"that use {cpu}m CPU and {memory >> 20} MiB ({listed(pod.pod for pod in heaviest)})"
        evidence = [
            Evidence(f"Pod/{pod.namespace}/{pod.pod}", f"{pod.cpu_millis}m CPU, {pod.memory_bytes >> 20} MiB")
            for pod in heaviest
        ]
    elif not measured and (placed := [pod for pod in pods if not is_bound_to_node(pod)]):
        what = f"({listed(pod.name for pod in placed)})"
        evidence = [Evidence(pod.ref, f"runs on {pod.node}") for pod in placed[:5]]
    else:
        return
    context.risk(
        "etcd-join-timeout",
        machine.ref,
        f"The only control plane node also runs applications {what}, so the new etcd member may time out "
        "while it syncs.",
        "Move them to workers, or scale them down for the upgrade.",
        *evidence,
        unchecked=[] if measured else [UNMEASURED],
        commands=[on_workload("get", "pods", "-A", f"--field-selector=spec.nodeName={machine.node_name}")],
        machines=[machine.name],
    )
