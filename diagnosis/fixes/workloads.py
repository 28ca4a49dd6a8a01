"""The workloads behind the heaviest pods on control plane nodes, and what would scale them back up."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from humanize import naturalsize

from diagnosis.fixes.actions import Target
from diagnosis.fixes.changes import Json, value_at
from diagnosis.fixes.plan import Choice, FixContext, Refusal
from diagnosis.fixes.portforward import CONFIGURATIONS
from diagnosis.model.probes import PodUsage, Probe, ProbeKind, Usage
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import WORKLOAD
from diagnosis.model.workload import Pod, is_system_namespace
from diagnosis.text.format import count

SCALABLE = ("Deployment", "StatefulSet", "ReplicaSet")
# Namespaces of add-ons that a cluster may not work without. In doubt, a workload is the system's.
PLATFORM = re.compile(r"-system$|^(tanzu-|vmware-|pinniped-|cbcontainers-|cert-manager$|kyverno$)")
# Labels and annotations by which a tool marks what it keeps in step with its own source.
MANAGERS = {
    "argocd.argoproj.io/instance": "Argo CD application",
    "argocd.argoproj.io/tracking-id": "Argo CD application",
    "kustomize.toolkit.fluxcd.io/name": "Flux Kustomization",
    "helm.toolkit.fluxcd.io/name": "Flux HelmRelease",
    "kapp.k14s.io/app": "Carvel app",
    "objectset.rio.cattle.io/id": "Fleet bundle",
    "configmanagement.gke.io/managed": "Config Sync",
    "meta.helm.sh/release-name": "the next upgrade of Helm release",
}


@dataclass(frozen=True)
class ScaleTarget:
    target: Target
    # Its pods on control plane nodes.
    pods: tuple[Pod, ...]
    memory_bytes: int
    cpu_millis: int

    @property
    def objection(self) -> str:
        if is_system_namespace(self.target.namespace) or PLATFORM.search(self.target.namespace):
            return "part of the system"
        return "" if self.target.kind in SCALABLE else f"a {self.target.kind}"

    @property
    def choice(self) -> Choice:
        used = f"{naturalsize(self.memory_bytes, binary=True)}, {self.cpu_millis}m CPU"
        detail = f"{used if self.memory_bytes else 'usage unknown'}, {count(len(self.pods), 'pod')}"
        return Choice(spellings(self.target)[0], detail, self.objection)


def spellings(target: Target) -> tuple[str, ...]:
    """The names that --workload takes, the fullest first."""
    namespace, name = target.namespace, target.name
    return f"{namespace}/{target.kind.lower()}/{name}", f"{namespace}/{name}", name


def control_plane_nodes(snapshot: Snapshot) -> set[str]:
    return {snapshot.node_name_of(machine) for machine in snapshot.control_plane_machines} - {""}


def heaviest(context: FixContext) -> list[ScaleTarget]:
    usage = {(used.namespace, used.pod): used for used in _usage(context)}
    grouped: dict[Target, list[Pod]] = {}
    for node in sorted(control_plane_nodes(context.snapshot)):
        for pod in context.snapshot.pods.on_node(node):
            if pod.phase not in ("Succeeded", "Failed"):
                grouped.setdefault(owner_of(pod), []).append(pod)
    workloads = []
    for target, pods in grouped.items():
        used = [usage[key] for pod in pods if (key := (pod.namespace, pod.name)) in usage]
        memory, cpu = sum(u.memory_bytes for u in used), sum(u.cpu_millis for u in used)
        workloads.append(ScaleTarget(target, tuple(pods), memory, cpu))
    return sorted(workloads, key=lambda workload: (-workload.memory_bytes, spellings(workload.target)))


def owner_of(pod: Pod) -> Target:
    if pod.owner is None or pod.owner.kind == "Node":
        return Target(WORKLOAD, "v1", "Pod", pod.namespace, pod.name)
    kind, name = pod.owner.kind, pod.owner.name
    # A Deployment names each ReplicaSet after itself and this hash.
    suffix = f"-{pod.labels.get('pod-template-hash', '')}"
    if kind == "ReplicaSet" and name.endswith(suffix):
        kind, name = "Deployment", name.removesuffix(suffix)
    return Target(WORKLOAD, "apps/v1", kind, pod.namespace, name)


def _usage(context: FixContext) -> list[PodUsage]:
    metrics = context.probe(ProbeKind.POD_METRICS, "", Usage)
    if metrics and metrics.pods:
        return list(metrics.pods)
    machines = [machine.name for machine in context.snapshot.control_plane_machines]
    context.need(*(Probe(ProbeKind.CONTAINER_STATS, machine) for machine in machines))
    results = (context.probe(ProbeKind.CONTAINER_STATS, machine, Usage) for machine in machines)
    return [used for result in results if result for used in result.pods]


def reverters(context: FixContext, target: Target, document: Json) -> list[str]:
    marks = (value_at(document, "metadata", "labels") or {}) | (
        value_at(document, "metadata", "annotations") or {}
    )
    found = [f"{tool} {marks[key].partition(':')[0]}" for key, tool in MANAGERS.items() if key in marks]
    owners = value_at(document, "metadata", "ownerReferences") or ()
    found += [f"its owner, {owner.get('kind')} {owner.get('name')}" for owner in owners]
    return [*_autoscalers(context, target), *dict.fromkeys(found)]


def _autoscalers(context: FixContext, target: Target) -> Iterator[str]:
    try:
        listing = context.find(
            Target(WORKLOAD, "autoscaling/v1", "HorizontalPodAutoscaler", target.namespace)
        )
    except Refusal:
        yield "an autoscaler, if it has one (they could not be listed)"
        return
    for item in value_at(listing, "items") or ():
        scaled = value_at(item, "spec", "scaleTargetRef") or {}
        if (scaled.get("kind"), scaled.get("name")) == (target.kind, target.name):
            least = value_at(item, "spec", "minReplicas") or 1
            name = item["metadata"]["name"]
            yield f"HorizontalPodAutoscaler {name} (at least {least}; it does not act at zero replicas)"


def webhooks_in(context: FixContext, namespace: str) -> list[str]:
    """Webhooks that are served from this namespace, and that block requests while they are down."""
    found = []
    context.need(*CONFIGURATIONS)
    for listing in CONFIGURATIONS:
        with contextlib.suppress(Refusal):
            found += [
                webhook["name"]
                for item in context.get(listing).get("items") or ()
                for webhook in item.get("webhooks") or ()
                if value_at(webhook, "clientConfig", "service", "namespace") == namespace
                and webhook.get("failurePolicy") != "Ignore"
            ]
    return found
