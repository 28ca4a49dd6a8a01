"""A Node has joined, but has no providerID or the wrong one."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from diagnosis.evidence.places import places
from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.management import Machine
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.workload import Node, Pod
from diagnosis.symptoms.network import cni_pod
from diagnosis.symptoms.traced import with_cause
from diagnosis.text.format import listed, with_verb

CLOUD_PROVIDERS = ("cloud-controller-manager", "cloud-provider", "vsphere-cpi")


@Pattern(
    group="Arriving",
    grace=timedelta(minutes=5),
    rank=35,
    explains_locally=("cni-not-ready", "node-never-joined", "remediation-blocked", "remediation-loop"),
    from_inside=True,
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """The Node is found by its Machine's name. Without a list of Nodes this looks like a node that never
    joined.
    """
    snapshot = case.snapshot
    unmatched = [
        (machine, node, since)
        for machine in snapshot.machines
        if (node := _unmatched_node(snapshot, machine))
        and (since := case.stalled_since(machine.name, node.existed_since or machine.existed_since))
    ]
    if unmatched:
        finding = _finding(case, unmatched)
        yield with_cause(case.ranking_for(finding), finding)


def _unmatched_node(snapshot: Snapshot, machine: Machine) -> Node | None:
    node = None if machine.node_name or machine.is_deleting else snapshot.node_of(machine)
    if node is None or (node.provider_id and machine.provider_id in ("", node.provider_id)):
        return None
    # A node that can pull no image runs no cloud provider either.
    network = cni_pod(snapshot, node.name)
    return None if network and network.fault and "Pull" in network.fault.reason else node


def _advice(snapshot: Snapshot, machine: Machine, node: Node, providers: list[Pod]) -> str:
    settings = places(snapshot, machine).get("kubeadmSettings", "its bootstrap configuration")
    if node.provider_id:
        return f"A providerID cannot be changed. Correct what sets it, in {settings}, then replace {machine.ref}."
    unplaced = (each for each in snapshot.daemon_sets if any(name in each.name for name in CLOUD_PROVIDERS))
    if not providers and (installed := next(unplaced, None)):
        return (
            f"{installed.ref} sets the providerID, and has no pod. Make it select and tolerate {node.name}, "
            f"whose taints are: {listed(node.taints, 6) or 'none'}."
        )
    if not providers:
        return f"Install the cloud provider, which sets the providerID, and set cloud-provider=external in {settings}."
    need = "let it find this VM" if providers[0].healthy else "get it running"
    return f"{providers[0].ref} sets the providerID. Correct the server and credentials in its cloud config to {need}."


def _finding(case: PatternContext, unmatched: list[tuple[Machine, Node, datetime]]) -> Finding:
    first, node, since = unmatched[0]
    providers = [
        pod for pod in case.snapshot.pods.system if any(name in pod.name for name in CLOUD_PROVIDERS)
    ]
    providers.sort(key=lambda pod: (pod.healthy, pod.name))
    wrong = (
        f"the providerID {node.provider_id}, not {first.provider_id}" if node.provider_id else "no providerID"
    )
    failing = next((f": {pod.name} is {pod.status}" for pod in providers if pod.fault), "")
    return case.finding(
        node.ref,
        since,
        f"{with_verb((n.name for _, n, _ in unmatched), 'has', 'have')} joined with {wrong}, "
        f"so Cluster API cannot match Node and Machine{failing}.",
        confirmed=True,
        advice=_advice(case.snapshot, first, node, providers),
        caution="Do not set the providerID manually. The Node would keep its uninitialized taint."
        + (f" Do not delete {first.name}: it may vote in etcd." if first.is_control_plane else ""),
        evidence=[
            Evidence(node.ref, f"has {wrong}; taints: {listed(node.taints) or 'none'}"),
            Evidence(first.ref, f"is {first.phase or 'waiting'}, with no nodeRef"),
            *(Evidence.of_pod(pod) for pod in providers[:2] if not pod.fault),
        ],
        commands=[
            kubectl.on_workload("-n", providers[0].namespace, "logs", providers[0].name, "--tail=100")
            if providers
            else kubectl.on_workload("get", "pods", "-A", "-o", "wide"),
            kubectl.on_workload("describe", "node", node.name),
        ],
        machines=[machine.name for machine, _, _ in unmatched],
        blockers=[*(pod for pod in providers[:1] if not pod.healthy), node, first],
    )
