"""The providers' controllers on the management cluster: Deployments, pods, Leases and their kinds' CRDs."""

from collections.abc import Iterator
from functools import partial

from simulator.objects.meta import resource
from simulator.objects.pods import replica_counts
from simulator.world.cluster import Cluster
from simulator.world.conditions import old
from simulator.world.kinds import CAPI, Kind
from simulator.world.parts import Object

PROVIDER = f"{CAPI}/provider"
ROLES = {CAPI: "cluster-api", f"controlplane.{CAPI}": "control-plane", f"bootstrap.{CAPI}": "bootstrap"}


def controller_objects(cluster: Cluster) -> Iterator[Object]:
    """A hung controller's pod stays Ready, since its probes test only the webhook server."""
    for controller in cluster.controllers:
        namespace = "svc-tkg-domain-c8" if cluster.on_supervisor else f"{controller.stem}-system"
        part = partial(resource, cluster, namespace=namespace)
        labels = {PROVIDER: controller.provider, "control-plane": "controller-manager"}
        spec = {"containers": [{"name": "manager", "image": f"registry.example.com/{controller.stem}"}]}
        deployment = {
            "replicas": 1,
            "selector": {"matchLabels": labels},
            "strategy": {
                "type": "RollingUpdate",
                "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"},
            },
            "template": {"metadata": {"labels": labels}, "spec": spec},
        }
        status = replica_counts(1, 1) | {"conditions": [old("Available", "True", "MinimumReplicasAvailable")]}
        yield part("Deployment", controller.name, labels=labels, spec=deployment, status=status)
        pod = f"{controller.name}-{'7c5b6d49f8-h8n4x' if controller.restarted else '6d8f7c9b54-w2tqk'}"
        status = {"phase": "Running", "conditions": [old("Ready", "True")]}
        yield part("Pod", pod, labels=labels, spec=spec, status=status)
        lease = {
            "holderIdentity": f"{pod}_{cluster.uid(pod)}",
            "acquireTime": cluster.stamp(cluster.created).replace("Z", ".000000Z"),
            "leaseDurationSeconds": controller.lease_seconds,
            "renewTime": cluster.stamp(controller.hung_since or cluster.now).replace("Z", ".000000Z"),
        }
        yield part("Lease", controller.lease, spec=lease)


def definition(cluster: Cluster, kind: Kind) -> Object:
    name, labels = f"{kind.plural}.{kind.group}", {}
    if not kind.group.endswith("vmware.com"):
        provider = cluster.controller(ROLES.get(kind.group, "infrastructure")).provider
        labels = {PROVIDER: provider, f"{CAPI}/{cluster.plan.api}": kind.version}
    spec = {
        "group": kind.group,
        "names": {"kind": kind.name, "plural": kind.plural},
        "scope": "Namespaced" if kind.namespaced else "Cluster",
        "versions": [{"name": kind.version, "served": True, "storage": True}],
    }
    return resource(cluster, "CustomResourceDefinition", name, labels=labels, spec=spec)
