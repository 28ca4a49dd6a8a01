"""Takes load off the control plane nodes, so that the next etcd join has a chance."""

from collections import Counter

from humanize import naturalsize

from diagnosis.fixes import join_checks, workloads
from diagnosis.fixes.actions import REPLICAS, Fetched, Target
from diagnosis.fixes.changes import value_at
from diagnosis.fixes.plan import CannotSee, Choice, ChoiceNeeded, Fix, FixContext, FixPlan, Refusal, Temporary
from diagnosis.fixes.portforward import CONFIGURATIONS
from diagnosis.model.field_change import Change
from diagnosis.model.findings import Finding
from diagnosis.model.grouping import grouped
from diagnosis.model.meta import Kind
from diagnosis.model.probes import PodUsage, ProbeKind, Usage
from diagnosis.model.rights import Right
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import WORKLOAD
from diagnosis.model.workload import Pod, is_system_namespace
from diagnosis.text.format import count, listed

CRITICAL = ("system-cluster-critical", "system-node-critical")


def plan(context: FixContext, finding: Finding) -> FixPlan:
    if Kind.POD not in context.snapshot.complete:
        raise CannotSee("The pod list is incomplete. Cannot find the pods that use the most resources.")
    owner, pods = _picked(context)
    workload = workloads.scaled_object(context, owner)
    if workload.at("spec", "template", "spec", "priorityClassName") in CRITICAL:
        raise Refusal(
            f"{workload} has a system priority class, so it is not scaled down. Choose another one."
        )
    before, after = workload.at(*REPLICAS) or 0, context.request.replicas
    if not 0 <= after < before:
        raise Refusal(f"{workload} is at {count(before, 'replica')}, so {after} is not a scale-down.")
    if workload.at("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") == "Delete":
        raise Refusal(
            f"{workload} deletes its volumes when it is scaled down, and an undo cannot restore them."
        )
    risk = f"Zero replicas is an outage of {workload.target.name} until you undo this."
    if after:
        risk = "Kubernetes chooses which pods to delete, and may keep those on control plane nodes. Zero is an outage."
    if webhooks := _webhooks_in(context, owner.namespace):
        risk += f" If it serves the webhook {listed(webhooks)}, requests that need the webhook will fail."
    return FixPlan(
        writes=(workload.scale(Change(REPLICAS, before, after), undoable=True),),
        risk=risk,
        notes={
            "Runs on": _placement(context.snapshot, owner),
            "Reverts": _reverters(context, workload),
            "Checked": join_checks.summary(context, next(iter(finding.machines), "")),
            "Limits": "This reduces load. It does not repeat the failed join.",
        },
        outcome="load reduced",
        awaited=lambda later: _awaited(later.snapshot, pods, after),
    )


def _picked(context: FixContext) -> tuple[Target, list[Pod]]:
    """A workload, and its pods on control plane nodes."""
    snapshot, wanted = context.snapshot, context.request.workload
    running = (pod for node in _planes(snapshot) for pod in snapshot.pods.on_node(node) if not pod.ended)
    pods = grouped((workloads.owner_of(pod), pod) for pod in running)
    named = [owner for owner in pods if wanted in workloads.spellings(owner)]
    if len(named) == 1:
        if objection := _objection(named[0]):
            raise Refusal(f"{named[0]} is never scaled down, since it is {objection}.")
        return named[0], pods[named[0]]
    choices = _heaviest_first(pods, _usage(context))
    offered = [choice for owner, choice in choices.items() if not _objection(owner)]
    if not offered:
        raise Refusal(
            "No application workload runs on the control plane nodes, so there is nothing to scale down. "
            "Check the connection times and the nodes' load instead."
        )
    problem = f"{wanted} does not name one workload on the control plane nodes. " if wanted else ""
    question = f"{problem}Choose a workload on the control plane nodes, listed by memory use."
    raise ChoiceNeeded(question, offered, [choice for choice in choices.values() if choice not in offered])


def _planes(snapshot: Snapshot) -> list[str]:
    return sorted({snapshot.node_name_of(machine) for machine in snapshot.control_plane_machines} - {""})


def _objection(owner: Target) -> str:
    if is_system_namespace(owner.namespace):
        return "part of the system"
    return "" if owner.kind in workloads.SCALABLE else f"a {owner.kind}"


def _usage(context: FixContext) -> list[PodUsage]:
    metrics = context.probe(ProbeKind.POD_METRICS, "", Usage)
    if metrics and metrics.pods:
        return list(metrics.pods)
    stats = context.probe_each(ProbeKind.CONTAINER_STATS, context.snapshot.control_plane_machines, Usage)
    return [used for _, result in stats for used in result.pods]


def _heaviest_first(pods: dict[Target, list[Pod]], usage: list[PodUsage]) -> dict[Target, Choice]:
    by_pod = {(used.namespace, used.pod): used for used in usage}
    choices, ranks = {}, {}
    for owner, own in pods.items():
        used = [by_pod[key] for pod in own if (key := (pod.namespace, pod.name)) in by_pod]
        memory, cpu = sum(u.memory_bytes for u in used), sum(u.cpu_millis for u in used)
        detail = f"{naturalsize(memory, binary=True)}, {cpu}m CPU" if memory else "usage unknown"
        name = workloads.spellings(owner)[0]
        choices[owner], ranks[owner] = Choice(name, f"{detail}, {count(len(own), 'pod')}"), (-memory, name)
    return {owner: choices[owner] for owner in sorted(pods, key=ranks.__getitem__)}


def _placement(snapshot: Snapshot, owner: Target) -> str:
    pods, planes = snapshot.pods.in_namespace(owner.namespace), _planes(snapshot)
    nodes = Counter(pod.node or "no node" for pod in pods if workloads.owner_of(pod) == owner)
    places = (
        f"{nodes[node]} on {node}{' (control plane)' if node in planes else ''}"
        for node in sorted(nodes, key=lambda node: (node not in planes, node))
    )
    return listed(places, 5)


def _reverters(context: FixContext, workload: Fetched) -> str:
    try:
        scalers = workloads.autoscalers(context, workload.target)
        found = [f"{name}, which does not act at zero replicas" for name in scalers]
    except Refusal:
        found = ["an autoscaler, if it has one (they could not be listed)"]
    found += workloads.keepers(workload)
    scaled_back = f"It may be scaled back up by {listed(found, 6)}. " if found else ""
    return (
        f"{scaled_back}{workloads.helm_upgrade(workload)}".strip()
        or "No autoscaler or GitOps owner was found."
    )


def _webhooks_in(context: FixContext, namespace: str) -> list[str]:
    """Webhooks that are served from this namespace, and that block requests while they are down."""
    context.need(*CONFIGURATIONS)
    return [
        webhook["name"]
        for listing in CONFIGURATIONS
        for item in value_at(context.peek(listing), "items") or ()
        for webhook in item.get("webhooks") or ()
        if value_at(webhook, "clientConfig", "service", "namespace") == namespace
        and webhook.get("failurePolicy") != "Ignore"
    ]


def _awaited(snapshot: Snapshot, pods: list[Pod], replicas: int) -> str:
    if Kind.POD not in snapshot.complete:
        return "a fresh list of pods"
    left = sum(snapshot.pods.get(pod.namespace, pod.name) is not None for pod in pods)
    if left == len(pods) or left > replicas:
        return f"its pods to leave the control plane nodes ({left} still there)"
    return ""


SCALE_DOWN = Fix(
    id="scale-down-workload",
    pattern="etcd-join-timeout",
    title="Scale down a workload on the control plane nodes",
    risk="Zero replicas is an outage of that workload.",
    needs=(WORKLOAD,),
    rights=(Right(WORKLOAD, "patch", "deployments/scale", "apps"),),
    options=("workload", "replicas"),
    plan=plan,
    success="This does not repeat the failed join. The finding says whether the join will be tried again. "
    "Undo the scale-down after the rollout.",
    then=("remove-etcd-learner", "replace-machine"),
    disruptive=True,
    temporary=Temporary(WORKLOAD, workloads.SCALABLE_RESOURCES, lambda c: workloads.replicas_added(c) < 0),
    undo_title="Scale the workload back up",
    undo_risk="Its load may return to the control plane nodes, and slow the next etcd join.",
)
