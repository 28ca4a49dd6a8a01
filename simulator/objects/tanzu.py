"""Tanzu's releases, OS images and add-on status, and what a Supervisor needs to make a VM."""

from collections.abc import Iterator

from simulator.objects.meta import resource
from simulator.world.cluster import Cluster
from simulator.world.parts import Object, Release

VM_CLASS, STORAGE_CLASS = "best-effort-large", "gold"


def release_version(cluster: Cluster, release: Release) -> str:
    return f"{release.version}-{'vkr.1' if cluster.on_supervisor else 'tkg.2'}"


def release_name(cluster: Cluster, release: Release) -> str:
    return release_version(cluster, release).replace("+", "---")


def release_objects(cluster: Cluster, release: Release) -> Iterator[Object]:
    name, version = release_name(cluster, release), release_version(cluster, release)
    systems = sorted({pool.os_name for pool in cluster.pools})
    spec = {
        "version": version,
        "kubernetes": {"version": release.version, "pause": {"imageTag": release.pause_tag}},
        "osImages": [{"name": f"{name}-{system}"} for system in systems],
    }
    labels = {"incompatible": ""} if cluster.release_incompatible else {}
    status = {"conditions": cluster.conditions["TanzuKubernetesRelease", ""]}
    yield resource(cluster, "TanzuKubernetesRelease", name, labels=labels, spec=spec, status=status)
    for system in systems:
        kind = "vmi" if cluster.on_supervisor else "ova"
        family, number = ("windows", "2019") if system == "windows" else ("linux", "5")
        labels = {"image-type": kind, "os-name": system, "os-type": family, "os-arch": "amd64"}
        spec = {
            "kubernetesVersion": release.version,
            "os": {"type": family, "name": system, "version": number, "arch": "amd64"},
            "image": {"type": kind, "ref": {"version": version}},
        }
        yield resource(cluster, "OSImage", f"{name}-{system}", labels=labels, spec=spec)


def bootstrap(cluster: Cluster) -> Object:
    name = cluster.name
    spec = {"cni": {"refName": "antrea.tanzu.vmware.com.2.1.0+vmware.3-tkg.1"}}
    status = {"resolvedTKR": release_name(cluster, cluster.release)}
    return resource(cluster, "ClusterBootstrap", name, owner=("Cluster", name), spec=spec, status=status)


def vm_supplies(cluster: Cluster, shared: list[Object]) -> Iterator[Object]:
    """A VM class, a VM image for each OSImage, and a storage quota."""
    yield resource(cluster, "VirtualMachineClass", VM_CLASS)
    for name in (item["metadata"]["name"] for item in shared if item["kind"] == "OSImage"):
        yield resource(cluster, "ClusterVirtualMachineImage", name, status={"disks": [{"capacity": "20Gi"}]})
    storage = f"{STORAGE_CLASS}.storageclass.storage.k8s.io/requests.storage"
    status = {"hard": {storage: "2Ti"}, "used": {storage: "600Gi"}}
    yield resource(cluster, "ResourceQuota", f"{cluster.namespace}-storagequota", status=status)
