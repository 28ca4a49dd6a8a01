"""A Supervisor's images and storage quotas."""

from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from collectors.wire.quantity import Quantity, quantity
from diagnosis.model.holding import At
from diagnosis.model.tanzu import OsImage, StorageQuota, VmImage

_STORAGE = "requests.storage"
_OF_CLASS = ".storageclass.storage.k8s.io/"


def read_os_image(image: OsImage) -> OsImage:
    return replace(image, vm_image=image.vm_image or image.name)


class Disk(Struct, frozen=True):
    size: Annotated[Quantity, At("capacity", "limit")] = 0


def read_vm_image(image: VmImage, disks: Annotated[tuple[Disk, ...], At("status.disks")]) -> VmImage:
    return replace(image, disk_bytes=int(sum(quantity(disk.size) for disk in disks)))


class Usage(Struct, frozen=True):
    storage_class: Annotated[str, At("storageClassName")] = ""
    used: Annotated[Quantity, At("scQuotaUsage.used")] = 0
    reserved: Annotated[Quantity, At("scQuotaUsage.reserved")] = 0


def read_policy_quota(
    quota: StorageQuota,
    limit: Annotated[Quantity | None, At("spec.limit")],
    usages: Annotated[tuple[Usage, ...], At("status.total")],
) -> StorageQuota:
    """The classes of one policy share its limit."""
    free = {}
    if limit is not None:
        left = quantity(limit) - sum(quantity(usage.used) + quantity(usage.reserved) for usage in usages)
        # Until something is stored, only the quota's name tells its class.
        names = [usage.storage_class for usage in usages]
        free = dict.fromkeys(names or [quota.name.removesuffix("-storagepolicyquota")], int(left))
    return replace(quota, free_bytes=free, counts_boot_disks=True)


def read_resource_quota(
    quota: StorageQuota,
    hard: Annotated[dict[str, Quantity], At("status.hard")],
    used: Annotated[dict[str, Quantity], At("status.used")],
) -> StorageQuota:
    free = {
        name.rpartition(_OF_CLASS)[0]: int(quantity(limit) - quantity(used.get(name, 0)))
        for name, limit in hard.items()
        if name.endswith(_STORAGE)
    }
    return replace(quota, free_bytes=free)
