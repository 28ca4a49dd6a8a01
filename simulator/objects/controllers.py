"""The providers' controllers on the management cluster: Deployments, pods, Leases and their kinds' CRDs."""

from collections.abc import Iterator

from simulator.objects import meta
from simulator.world.cluster import Cluster
from simulator.world.parts import Condition, Controller, Object

PROVIDER = f"{meta.CAPI}/provider"
RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"


def namespace_of(cluster: Cluster, controller: Controller) -> str:
    return "svc-tkg-domain-c8" if cluster.on_supervisor else f"{controller.stem}-system"


def name_of(controller: Controller) -> str:
    return f"{controller.stem}-controller-manager"


def pod_name(controller: Controller) -> str:
    return f"{name_of(controller)}-{'7c5b6d49f8-h8n4x' if controller.restarted else '6d8f7c9b54-w2tqk'}"


def controller_objects(cluster: Cluster) -> Iterator[Object]:
    """A hung controller's pod stays Ready, since its probes test only the webhook server."""
    for controller in cluster.controllers:
        namespace, pod = namespace_of(cluster, controller), pod_name(controller)
        labels = {PROVIDER: controller.provider, "control-plane": "controller-manager"}
        spec = {"containers": [{"name": "manager", "image": f"registry.example.com/{controller.stem}"}]}
        counters = dict.fromkeys(("replicas", "updatedReplicas", "readyReplicas", "availableReplicas"), 1)
        available = meta.condition(
            cluster, Condition("Available", "True", "MinimumReplicasAvailable"), cluster.created
        )
        yield meta.resource(
            cluster, "apps/v1", "Deployment", namespace, name_of(controller), labels=labels
        ) | {
            "spec": {
                "replicas": 1,
                "selector": {"matchLabels": labels},
                "strategy": {
                    "type": "RollingUpdate",
                    "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"},
                },
                "template": {"metadata": {"labels": labels}, "spec": spec},
            },
            "status": counters | {"conditions": [available]},
        }
        ready = meta.condition(cluster, Condition("Ready", "True"), cluster.created)
        yield meta.resource(cluster, "v1", "Pod", namespace, pod, labels=labels) | {
            "spec": spec,
            "status": {"phase": "Running", "conditions": [ready]},
        }
        yield meta.resource(cluster, "coordination.k8s.io/v1", "Lease", namespace, controller.lease) | {
            "spec": {
                "holderIdentity": f"{pod}_{cluster.uid(pod)}",
                "acquireTime": cluster.stamp(cluster.created).replace("Z", ".000000Z"),
                "leaseDurationSeconds": controller.lease_seconds,
                "renewTime": cluster.stamp(controller.hung_since or cluster.now).replace("Z", ".000000Z"),
            }
        }


def provider_of(cluster: Cluster, group: str) -> str:
    """Empty for a kind that is no part of Cluster API."""
    roles = {
        meta.CAPI: "cluster-api",
        f"controlplane.{meta.CAPI}": "control-plane",
        f"bootstrap.{meta.CAPI}": "bootstrap",
    }
    if group.endswith("vmware.com"):
        return ""
    return cluster.controller(roles.get(group, "infrastructure")).provider


def definition(cluster: Cluster, api_version: str, kind: str, plural: str, namespaced: bool) -> Object:
    group, _, version = api_version.partition("/")
    provider = provider_of(cluster, group)
    labels = {PROVIDER: provider, f"{meta.CAPI}/{cluster.plan.api}": version} if provider else {}
    head = meta.resource(
        cluster, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", f"{plural}.{group}", labels=labels
    )
    return head | {
        "spec": {
            "group": group,
            "names": {"kind": kind, "plural": plural},
            "scope": "Namespaced" if namespaced else "Cluster",
            "versions": [{"name": version, "served": True, "storage": True}],
        }
    }
