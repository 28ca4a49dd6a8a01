"""Infrastructure providers' objects, and Tanzu's."""

from typing import Annotated

from msgspec import field
from msgspec.structs import replace

from collectors.wire.meta import Address, Wire, ip_addresses, message
from collectors.wire.quantity import Quantity, quantity
from diagnosis.model.holding import At
from diagnosis.model.management import Infrastructure
from diagnosis.model.tanzu import Addon, Release, TanzuCluster
from diagnosis.model.versions import plus_spelling


class Interface(Wire, frozen=True):
    ip_addrs: tuple[str, ...] = ()


class VmNetwork(Wire, frozen=True):
    primary_ip4: str = field(default="", name="primaryIP4")
    primary_ip6: str = field(default="", name="primaryIP6")


class VmVolume(Wire, frozen=True):
    capacity: dict[str, Quantity] = {}
    storage_class: str = ""


def read_infrastructure(
    found: Infrastructure,
    volumes: Annotated[tuple[VmVolume, ...], At("spec.volumes")],
    # Plain strings on a VSphereVM.
    addresses: Annotated[tuple[Address | str, ...], At("status.addresses")],
    # A list on a VSphereMachine, an object on a VirtualMachine.
    network: Annotated[tuple[Interface, ...] | VmNetwork, At("status.network")],
    vm_ip: Annotated[str, At("status.vmIp")],
    error: Annotated[str, At("status.errorMessage")],
) -> Infrastructure:
    if isinstance(network, VmNetwork):
        others = [network.primary_ip4, network.primary_ip6]
    else:
        others = [address for interface in network for address in interface.ip_addrs]
    return replace(
        found,
        failure=found.failure or message(error),
        addresses=tuple(dict.fromkeys((*ip_addresses(addresses), *ip_addresses([vm_ip, *others])))),
        volumes=tuple(
            (volume.storage_class or found.storage_class, int(quantity(volume.capacity.get("storage", 0))))
            for volume in volumes
        ),
    )


def read_release(release: Release) -> Release:
    version = release.version or plus_spelling(release.name)
    return replace(release, version=version, os_images=tuple(filter(None, release.os_images)))


def read_tanzu_cluster(
    cluster: TanzuCluster,
    older: Annotated[str, At("spec.distribution.fullVersion", "spec.distribution.version")],
) -> TanzuCluster:
    release_name = cluster.release_name or older.replace("+", "---")
    return replace(cluster, cluster_name=cluster.name, release_name=release_name)


def read_addon(addon: Addon, secret: Annotated[str, At("spec.cluster.kubeconfigSecretRef.name")]) -> Addon:
    """A PackageInstall that the management cluster applies to a workload cluster names that cluster's Secret."""
    cluster = addon.name if addon.kind == "ClusterBootstrap" else secret.removesuffix("-kubeconfig")
    return replace(addon, cluster_name=cluster or addon.cluster_name)
