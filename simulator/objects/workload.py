"""Nodes, and the other objects of a workload cluster that can hold a rollout up."""

from simulator.objects.machines import node_info
from simulator.objects.meta import filled, resource
from simulator.objects.pods import image_of
from simulator.world.admission import WEBHOOKS
from simulator.world.cluster import Cluster
from simulator.world.kinds import CAPI
from simulator.world.parts import App, Machine, Object, Stage
from simulator.world.scheduler import pause_image

ROLE = "node-role.kubernetes.io/control-plane"
CSI = "csi.vsphere.vmware.com"


def images_on(cluster: Cluster, machine: Machine) -> list[str]:
    pulled = {image_of(pod) for pod in cluster.pods_on(machine) if pod.ready_since}
    return [*sorted(pulled - {pause_image(cluster, machine)}), pause_image(cluster, machine)]


def node(cluster: Cluster, machine: Machine) -> Object:
    name, linked = machine.name, Stage.LINKED in machine.reached
    has_role = machine.is_control_plane and Stage.READY in machine.reached
    cordoned = machine.stage >= Stage.DRAINING
    taints = {
        ROLE: has_role,
        "node.cloudprovider.kubernetes.io/uninitialized": not linked,
        "node.kubernetes.io/not-ready": Stage.NETWORKED not in machine.reached,
        "node.kubernetes.io/unreachable": machine.silent,
        "node.kubernetes.io/unschedulable": cordoned,
    }
    spec = {
        "providerID": linked and cluster.provider_id(machine),
        "unschedulable": cordoned,
        "taints": [{"key": key, "effect": "NoSchedule"} for key, tainted in taints.items() if tainted],
    }
    status = {
        "addresses": [{"type": "InternalIP", "address": machine.address}],
        "nodeInfo": node_info(cluster, machine),
        "images": [{"names": [image]} for image in images_on(cluster, machine)],
        "volumesAttached": [{"name": f"kubernetes.io/csi/{CSI}^{volume}"} for volume in machine.volumes],
    }
    owner = {"machine": name, "cluster-name": cluster.name, "cluster-namespace": cluster.namespace}
    return resource(
        cluster,
        "Node",
        name,
        machine.reached[Stage.REGISTERED],
        labels={"kubernetes.io/hostname": name, ROLE: "" if has_role else None},
        annotations=linked and {f"{CAPI}/{key}": value for key, value in owner.items()},
        spec=filled(spec),
        status=filled(status),
    )


def volume_attachment(cluster: Cluster, machine: Machine, volume: str, error: str) -> Object:
    spec = {"attacher": CSI, "nodeName": machine.name, "source": {"persistentVolumeName": f"pvc-{volume}"}}
    status = {"attached": True, "detachError": {"message": error}}
    return resource(cluster, "VolumeAttachment", f"csi-{cluster.digest(volume)}", spec=spec, status=status)


def persistent_volume(cluster: Cluster, volume: str, claim: str) -> Object:
    spec = {
        "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": "20Gi"},
        "csi": {"driver": CSI, "volumeHandle": volume},
        "claimRef": {"kind": "PersistentVolumeClaim", "namespace": cluster.name, "name": claim},
    }
    return resource(cluster, "PersistentVolume", f"pvc-{volume}", spec=spec)


def webhook_configuration(
    cluster: Cluster, name: str, webhook: str, service: App, verb: str, *resources: str
) -> Object:
    hook = {
        "name": webhook,
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "failurePolicy": "Fail",
        "clientConfig": {"service": {"namespace": service.namespace, "name": service.name}},
        "rules": [
            {"apiGroups": [""], "apiVersions": ["v1"], "operations": [verb], "resources": [*resources]}
        ],
    }
    return resource(cluster, WEBHOOKS, name, webhooks=[hook])
