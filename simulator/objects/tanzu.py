"""Tanzu's releases, OS images and add-on status."""

from collections.abc import Iterator

from simulator.objects import meta
from simulator.objects.meta import TANZU
from simulator.world.cluster import Cluster
from simulator.world.parts import Object, Release
from simulator.world.scheduler import registry

API = f"{TANZU}/v1alpha3"


def release_objects(cluster: Cluster, release: Release) -> Iterator[Object]:
    images = [_os_image(cluster, release, name) for name in sorted({pool.os_name for pool in cluster.pools})]
    name, repository = meta.release_name(cluster, release), registry(cluster)
    kubernetes = {
        "version": release.version,
        "imageRepository": repository,
        "etcd": {"imageTag": release.etcd_tag},
        "pause": {"imageTag": release.pause_tag},
    }
    labels = {"incompatible": ""} if release in cluster.incompatible else {}
    yield meta.resource(cluster, API, "TanzuKubernetesRelease", "", name, labels=labels) | {
        "spec": {
            "version": meta.release_version(cluster, release),
            "kubernetes": kubernetes,
            "osImages": [{"name": image["metadata"]["name"]} for image in images],
        },
        "status": {"conditions": _conditions(cluster, "Release", release.version)},
    }
    yield from images


def _os_image(cluster: Cluster, release: Release, os_name: str) -> Object:
    name = f"{meta.release_name(cluster, release)}-{os_name}"
    kind = "vmi" if cluster.on_supervisor else "ova"
    family, version = ("windows", "2019") if os_name == "windows" else ("linux", "5")
    labels = {"image-type": kind, "os-name": os_name, "os-type": family, "os-arch": "amd64"}
    return meta.resource(cluster, API, "OSImage", "", name, labels=labels) | {
        "spec": {
            "kubernetesVersion": release.version,
            "os": {"type": family, "name": os_name, "version": version, "arch": "amd64"},
            "image": {"type": kind, "ref": {"version": meta.release_version(cluster, release)}},
        }
    }


def bootstrap(cluster: Cluster) -> Object:
    owners = meta.owned_by(cluster, "Cluster", cluster.name)
    head = meta.resource(
        cluster, API, "ClusterBootstrap", cluster.namespace, cluster.name, ownerReferences=owners
    )
    return head | {
        "spec": {"cni": {"refName": "antrea.tanzu.vmware.com.2.1.0+vmware.3-tkg.1"}},
        "status": {
            "resolvedTKR": meta.release_name(cluster, cluster.release),
            "conditions": _conditions(cluster, "ClusterBootstrap", cluster.name),
        },
    }


def _conditions(cluster: Cluster, kind: str, name: str) -> list[Object]:
    conditions = cluster.reports[kind, name].old
    return [meta.condition(cluster, c, cluster.since((kind, name, "old"), c)) for c in conditions]
