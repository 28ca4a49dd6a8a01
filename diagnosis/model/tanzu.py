"""Tanzu's objects: its releases and add-ons, and what a Supervisor must have before it can make a VM."""

from collections.abc import Mapping
from typing import Annotated

from diagnosis.model.holding import At
from diagnosis.model.meta import GenericObject, Resource
from diagnosis.text.sanitize import clean

# Older Supervisors add it to the name of a Cluster's load balancer.
BALANCER_SUFFIX = "-control-plane-service"


def balanced_cluster(service: Resource) -> str:
    """The Cluster that a Service or a VirtualMachineService is named after."""
    return service.name.removesuffix(BALANCER_SUFFIX)


class Release(Resource, frozen=True, kw_only=True):
    """A TanzuKubernetesRelease (TKr) or a KubernetesRelease."""

    version: Annotated[str, At("spec.version")] = ""
    kubernetes_version: Annotated[str, At("spec.kubernetes.version", "spec.kubernetesVersion")] = ""
    pause_tag: Annotated[str, At("spec.kubernetes.pause.imageTag")] = ""
    os_images: Annotated[tuple[str, ...], At("spec.osImages[].name")] = ()


class TanzuCluster(Resource, frozen=True, kw_only=True):
    phase: Annotated[str, At("status.phase")] = ""
    release_name: Annotated[str, At("spec.topology.controlPlane.tkr.reference.name")] = ""
    # One for each node pool, in order. Empty where the pool follows the control plane.
    pool_releases: Annotated[tuple[str, ...], At("spec.topology.nodePools[].tkr.reference.name")] = ()


class Addon(Resource, frozen=True, kw_only=True):
    """A ClusterBootstrap or a PackageInstall."""

    failure: Annotated[str, At("status.usefulErrorMessage", parse=clean)] = ""
    # The release whose add-ons a ClusterBootstrap has reached.
    resolved_release: Annotated[str, At("status.resolvedTKR")] = ""


class OsImage(GenericObject, frozen=True, kw_only=True):
    """One operating system of a Tanzu release."""

    os_name: Annotated[str, At("spec.os.name")] = ""
    vm_image: Annotated[str, At("spec.image.ref.name")] = ""


class VmImage(GenericObject, frozen=True, kw_only=True):
    # Zero when its status does not say.
    disk_bytes: int = 0


class StorageQuota(GenericObject, frozen=True, kw_only=True):
    """A StoragePolicyQuota, or the storage part of a ResourceQuota."""

    # By storage class. Under "" is a limit on all classes together.
    free_bytes: Mapping[str, int] = {}
    # A ResourceQuota counts only PersistentVolumeClaims.
    counts_boot_disks: bool = False
