"""The workload behind a pod, and what would put a change to it back."""

from diagnosis.fixes.actions import REPLICAS, Fetched, Target
from diagnosis.fixes.changes import value_at
from diagnosis.fixes.plan import FixContext
from diagnosis.model.field_change import Change
from diagnosis.model.sources import WORKLOAD
from diagnosis.model.workload import Pod

SCALABLE = ("Deployment", "StatefulSet", "ReplicaSet")
SCALABLE_RESOURCES = tuple(f"{kind.lower()}s.apps" for kind in SCALABLE)
# Labels and annotations by which a tool marks what it keeps in step with its own source.
MANAGERS = {
    "argocd.argoproj.io/instance": "Argo CD application",
    "argocd.argoproj.io/tracking-id": "Argo CD application",
    "kustomize.toolkit.fluxcd.io/name": "Flux Kustomization",
    "helm.toolkit.fluxcd.io/name": "Flux HelmRelease",
    "kapp.k14s.io/app": "Carvel app",
    "objectset.rio.cattle.io/id": "Fleet bundle",
    "configmanagement.gke.io/managed": "Config Sync",
}
FIELD_MANAGERS = {
    "argocd-controller": "Argo CD",
    "argocd-application-controller": "Argo CD",
    "kustomize-controller": "Flux",
    "helm-controller": "Flux",
    "kapp": "Carvel",
}


def spellings(target: Target) -> tuple[str, ...]:
    """The names that --workload takes, the fullest first."""
    namespace, name = target.namespace, target.name
    return f"{namespace}/{target.kind.lower()}/{name}", f"{namespace}/{name}", name


def owner_of(pod: Pod) -> Target:
    if pod.owner is None or pod.owner.kind == "Node":
        return Target(WORKLOAD, "v1", "Pod", pod.namespace, pod.name)
    kind, name = pod.owner.kind, pod.owner.name
    # A Deployment names each ReplicaSet after itself and this hash.
    suffix = f"-{pod.labels.get('pod-template-hash', '')}"
    if kind == "ReplicaSet" and name.endswith(suffix):
        kind, name = "Deployment", name.removesuffix(suffix)
    return Target(WORKLOAD, "apps/v1", kind, pod.namespace, name)


def scaled_object(context: FixContext, target: Target) -> Fetched:
    """A Deployment would at once restore a ReplicaSet of its own."""
    item = context.get(target)
    for owner in item.at("metadata", "ownerReferences") or ():
        if (target.kind, owner.get("kind")) == ("ReplicaSet", "Deployment"):
            return context.get(Target(WORKLOAD, "apps/v1", "Deployment", target.namespace, owner["name"]))
    return item


def replicas_added(change: Change) -> int:
    """Zero if it is not a change from one replica count to another."""
    counts = all(type(value) is int and 0 <= value < 2**31 for value in (change.before, change.after))
    return change.after - change.before if change.path == REPLICAS and counts else 0


def keepers(item: Fetched) -> list[str]:
    """The operators and GitOps tools that put this object back as they want it."""
    metadata = item.at("metadata") or {}
    signs = (metadata.get("labels") or {}) | (metadata.get("annotations") or {})
    found = [f"{tool} {signs[key].partition(':')[0]}" for key, tool in MANAGERS.items() if key in signs]
    found += [f"its owner, {o.get('kind')} {o.get('name')}" for o in metadata.get("ownerReferences") or ()]
    # Argo CD's default label is a common one, so only its field manager shows it.
    writers = (entry.get("manager") for entry in metadata.get("managedFields") or ())
    return list(dict.fromkeys(found or [FIELD_MANAGERS[name] for name in writers if name in FIELD_MANAGERS]))


def helm_upgrade(item: Fetched) -> str:
    release = item.annotation("meta.helm.sh/release-name")
    return f"The next upgrade of Helm release {release} puts it back." if release else ""


def autoscalers(context: FixContext, target: Target) -> list[str]:
    listing = context.find(Target(WORKLOAD, "autoscaling/v1", "HorizontalPodAutoscaler", target.namespace))
    return [
        f"HorizontalPodAutoscaler {item['metadata']['name']} (at least {item['spec'].get('minReplicas', 1)})"
        for item in (listing and listing.at("items")) or ()
        if (scaled := value_at(item, "spec", "scaleTargetRef"))
        and (scaled.get("kind"), scaled.get("name")) == (target.kind, target.name)
    ]
