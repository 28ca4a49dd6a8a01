"""What vSphere must have for a new Machine: its image, its VM class and room for its disks."""

from collections import Counter

from diagnosis.model.commands import Command, RunsOn
from diagnosis.model.findings import Evidence
from diagnosis.model.kubectl import on_management
from diagnosis.model.management import Infrastructure
from diagnosis.model.meta import Ref, Resource
from diagnosis.model.tanzu import OsImage, StorageQuota, VmImage
from diagnosis.preflight.checks.addresses import extra_machine_like
from diagnosis.preflight.context import CannotCheck, CheckContext, check
from diagnosis.preflight.releases import providing, usable
from diagnosis.preflight.target_version import release_numbers
from diagnosis.rollout.releases import operating_systems
from diagnosis.text.format import listed

VM_OPERATOR = "vmoperator.vmware.com"
GIB = 2**30
# For an image whose status gives no size.
USUAL_BOOT_DISK = 20 * GIB


@check("node image", 76)
def node_image(context: CheckContext) -> str:
    cluster = context.cluster("Node image")
    if cluster.on_supervisor:
        return _supervisor_images(context)
    if not (cluster.infrastructure_ref and cluster.infrastructure_ref.kind == "VSphereCluster"):
        return "Does not apply: the cluster is not on vSphere."
    version = "v" + ".".join(map(str, release_numbers(context.target)))
    search = ("govc", "find", "/", "-type", "m", "-config.template", "true", "-name", f"*{version}*")
    context.commands.append(Command(RunsOn.LOCAL, search))
    raise CannotCheck("Node image", f"only vCenter can tell whether it has a VM template for {version}")


def _supervisor_images(context: CheckContext) -> str:
    release = next(iter(usable(providing(context.snapshot, context.target))), None)
    if release is None or not release.os_images:
        raise CannotCheck("Node image", f"no usable TKr for {context.target} names its images")
    named = (context.find(Ref("OSImage", name, release.group), "Node image") for name in release.os_images)
    offered = [image for image in named if isinstance(image, OsImage)]
    # Where no pool names an operating system, Tanzu takes Photon OS if the release has it.
    default = min((image.os_name for image in offered), key=lambda name: name != "photon", default="")
    for system in sorted(set(operating_systems(context.snapshot).values()) or {default}):
        candidates = [_vm_image(context, image) for image in offered if image.os_name == system]
        found = [image for image in candidates if image]
        broken = [(image, c) for image in found for c in image.conditions_of("Ready") if c.false]
        if len(broken) == len(found) and not context.unchecked:
            _lack(
                context,
                release.ref,
                f"The Supervisor has no ready {system or 'VM'} image for {release.name}.",
                "Add the release to the content library, or wait until the library has synchronized.",
                on_management("get", f"clustervirtualmachineimages.{VM_OPERATOR}"),
                *(Evidence.of_condition(*pair) for pair in broken),
            )
    return f"The Supervisor has the images of {release.name} that this cluster needs."


def _vm_image(context: CheckContext, image: OsImage) -> Resource | None:
    """It is in the Supervisor's own content library, or else in one of the namespace."""
    shared = Ref("ClusterVirtualMachineImage", image.vm_image, VM_OPERATOR)
    own = Ref("VirtualMachineImage", image.vm_image, VM_OPERATOR, context.snapshot.key.namespace)
    return context.find(shared, "Node image", optional=True) or context.find(own, "Node image")


@check("VM classes", 77)
def vm_classes(context: CheckContext) -> str:
    if not context.cluster("Whether it is on a Supervisor").on_supervisor:
        return "Does not apply: the cluster is not on a Supervisor."
    namespace = context.snapshot.key.namespace
    names = sorted({machine.vm_class for machine in _sample_machines(context, surging_only=False)})
    for name in names:
        gaps = len(context.unchecked)
        if not _has_class(context, name) and len(context.unchecked) == gaps:
            _lack(
                context,
                f"VirtualMachineClass/{name}",
                f"The namespace {namespace} has no VM class {name}.",
                "Ask the vSphere administrator to add the class to the namespace, or choose another class.",
                on_management("-n", namespace, "get", f"virtualmachineclasses.{VM_OPERATOR}"),
            )
    return f"The namespace has {listed(names)}."


def _has_class(context: CheckContext, name: str) -> bool:
    namespace, about = context.snapshot.key.namespace, f"The VM class {name}"
    found = context.find(Ref("VirtualMachineClass", name, VM_OPERATOR, namespace), about)
    if found and not found.namespace:
        # On an older Supervisor a class has no namespace, and a binding gives it to one.
        found = context.find(Ref("VirtualMachineClassBinding", name, VM_OPERATOR, namespace), about)
    return found is not None


@check("storage quota", 78)
def storage_quota(context: CheckContext) -> str:
    if not context.cluster("Whether it is on a Supervisor").on_supervisor:
        return "Does not apply: the cluster is not on a Supervisor."
    namespace = context.snapshot.key.namespace
    machines = _sample_machines(context, surging_only=True)
    kinds = (
        Ref("StoragePolicyQuota", "", "cns.vmware.com", namespace),
        Ref("ResourceQuota", "", "", namespace),
    )
    quotas = [item for kind in kinds for item in context.every(kind, "Storage quota", optional=True)]
    # The largest of the target's images that the check of the node image has read.
    sizes = (image.disk_bytes for image in context.snapshot.related if isinstance(image, VmImage))
    boot_disk = max(sizes, default=0) or USUAL_BOOT_DISK
    for quota in quotas:
        if isinstance(quota, StorageQuota):
            _exceeded(context, quota, [_disks(machine, quota, boot_disk) for machine in machines])
    return "No storage quota of the namespace is too small for an extra Machine."


def _disks(machine: Infrastructure, quota: StorageQuota, boot_disk: int) -> Counter[str]:
    """The bytes that this quota counts, by storage class, and under "" for all classes."""
    sizes: Counter[str] = Counter()
    for storage_class, size in machine.volumes:
        sizes[storage_class] += size
    if quota.counts_boot_disks:
        sizes[machine.storage_class] += boot_disk
    sizes[""] = sizes.total()
    return sizes


def _exceeded(context: CheckContext, quota: StorageQuota, machines: list[Counter[str]]) -> None:
    for storage_class, free in quota.free_bytes.items():
        own = max((disks[storage_class] for disks in machines), default=0)
        others = context.take(quota, storage_class, own)
        if own and own + others > free:
            wave = f", and the other clusters of this wave {others / GIB:.0f} GiB" if others else ""
            _lack(
                context,
                quota.ref,
                f"{quota.ref} has {max(free, 0) / GIB:.0f} GiB free of {storage_class or 'all storage'}. "
                f"An extra Machine needs {own / GIB:.0f} GiB{wave}.",
                "Ask the vSphere administrator to raise the namespace's storage limit, or free some storage.",
                on_management("-n", quota.namespace, "get", quota.kind.lower(), quota.name, "-o", "yaml"),
            )


def _sample_machines(context: CheckContext, *, surging_only: bool) -> list[Infrastructure]:
    """The VSphereMachine of one Machine of each group, which its new ones will be like."""
    samples = []
    for group in context.case.progress.groups:
        machine = extra_machine_like(context.snapshot, group)
        if machine is None and not surging_only:
            machine = next(reversed(group.machines), None)
        if machine is None or machine.infrastructure_ref is None:
            continue
        found = context.snapshot.find(machine.infrastructure_ref)
        if isinstance(found, Infrastructure) and found.vm_class:
            samples.append(found)
        else:
            context.skip(
                f"The VM of {machine.name}", f"the VM class of {machine.infrastructure_ref} was not read"
            )
    return samples


def _lack(
    context: CheckContext, subject: str, summary: str, advice: str, look: Command, *more: Evidence
) -> None:
    context.risk(
        "infrastructure-not-ready",
        subject,
        f"{summary} A new Machine would get no VM.",
        advice,
        *(more or [summary]),
        certain=True,
        commands=[look],
    )
