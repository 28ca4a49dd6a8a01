"""Two facts that must agree, and do not."""

import re
from collections.abc import Iterator
from functools import partial

from diagnosis.evidence.clue import Clue, Strength, observed
from diagnosis.evidence.places import version_field
from diagnosis.evidence.scene import Scene
from diagnosis.model.findings import EvidenceKind
from diagnosis.model.grouping import grouped
from diagnosis.model.management import Cluster, Machine, Scalable
from diagnosis.model.meta import Kind
from diagnosis.model.tanzu import StorageQuota, balanced_cluster
from diagnosis.model.trace import link_to
from diagnosis.model.versions import lags, plus_spelling
from diagnosis.rollout.controllers import TANZU_PAUSE
from diagnosis.rollout.groups import MachineGroup
from diagnosis.text.format import count, listed

_INGRESS = re.compile(r"loadBalancer\.ingress\.\d+\.ip")
_mismatch = partial(observed, EvidenceKind.MISMATCH)


def read(scene: Scene) -> Iterator[Clue]:
    snapshot = scene.snapshot
    if cluster := snapshot.cluster:
        yield from _endpoint_and_load_balancer(scene, cluster)
        yield from pause_and_release(scene, cluster)
    for group in scene.progress.groups:
        if group.owner:
            yield from _counters_and_machines(scene, group, group.owner)
            yield from pool_and_target(scene, group, group.owner)
    for machine in snapshot.machines:
        if not machine.is_deleting:
            yield from _machine_and_node(scene, machine)
    yield from _shared_addresses(scene)
    yield from _full_quotas(scene)


def _endpoint_and_load_balancer(scene: Scene, cluster: Cluster) -> Iterator[Clue]:
    ours = {cluster.endpoint_host, *scene.snapshot.endpoint_addresses}
    for item in scene.snapshot.management_objects:
        if item.kind.endswith("Service") and balanced_cluster(item) == cluster.name:
            theirs = {str(value) for path, value in item.status.items() if _INGRESS.fullmatch(path)}
        else:
            is_own = cluster.infrastructure_ref is not None and cluster.infrastructure_ref.names(item)
            theirs = {item.settings.get("controlPlaneEndpoint", "")} - {""} if is_own else set()
        # A DNS name that we could not resolve may well stand for that address.
        if theirs and scene.snapshot.endpoint_addresses and not ours & theirs:
            address = listed(sorted(theirs))
            words = f"has the address {address}, but the endpoint of {cluster.ref} is {cluster.endpoint_host}"
            advice = (
                f"Give {item.ref} the address {cluster.endpoint_host} again. The endpoint of a Cluster cannot "
                "be changed, so otherwise create the Cluster anew under another name."
            )
            yield _mismatch(link_to(item), Strength.FAILURE, words, advice=advice, edge=25)
            return


def pause_and_release(scene: Scene, cluster: Cluster) -> Iterator[Clue]:
    """Tanzu lifts its pause only when the annotation equals the release that the add-ons have reached."""
    awaited = cluster.annotations.get(TANZU_PAUSE)
    if not awaited:
        return
    for addon in scene.snapshot.addons:
        reached = addon.resolved_release
        if reached != awaited and plus_spelling(reached).startswith(plus_spelling(awaited)):
            words = f"has status.resolvedTKR {reached}, but the annotation {TANZU_PAUSE} waits for {awaited}"
            advice = (
                f"The add-ons are updated. Set the annotation {TANZU_PAUSE} of {cluster.ref} to {reached}."
            )
            yield _mismatch(link_to(addon), Strength.FAILURE, words, advice=advice, edge=25)


def _counters_and_machines(scene: Scene, group: MachineGroup, owner: Scalable) -> Iterator[Clue]:
    staying = sum(not machine.is_deleting for machine in group.machines)
    counted = owner.replicas
    is_listed = Kind.MACHINE in scene.snapshot.complete and group.has_machines
    if is_listed and counted is not None and not staying <= counted <= len(group.machines):
        words = f"counts {count(counted, 'replica')}, but has {count(len(group.machines), 'Machine')}"
        yield _mismatch(link_to(owner), Strength.HINT, words)


def pool_and_target(scene: Scene, group: MachineGroup, owner: Scalable) -> Iterator[Clue]:
    """With no version, only a change of its templates rolls a pool."""
    target = scene.progress.to_version
    if owner.version or group.is_control_plane or not target:
        return
    kubelets = (scene.snapshot.kubelet_of(machine) for machine in group.machines)
    if old := sorted({kubelet for kubelet in kubelets if lags(kubelet, target)}):
        words = f"sets no version, and its kubelets are still {listed(old)}, not {target}"
        advice = f"Set spec.template.spec.version of {owner.ref} to {target}. That replaces its Machines."
        yield _mismatch(link_to(owner), Strength.STATED, words, advice=advice, edge=10)


def _machine_and_node(scene: Scene, machine: Machine) -> Iterator[Clue]:
    snapshot, subject = scene.snapshot, link_to(machine)
    node, kubelet = snapshot.node_of(machine), scene.snapshot.kubelet_of(machine)
    if kubelet and lags(kubelet, machine.version) and not machine.is_updating:
        words = f"asks for {machine.version}, but its kubelet is {kubelet}"
        advice = (
            f"Its image has another Kubernetes version than {version_field(snapshot, machine)}. "
            f"Name an image of {machine.version} in ${{machineSettings}}."
        )
        yield _mismatch(subject, Strength.STATED, words, machine=machine.name, advice=advice, edge=10)
    if node and node.provider_id and machine.provider_id not in ("", node.provider_id):
        words = f"has the providerID {machine.provider_id}, but {node.ref} has {node.provider_id}"
        advice = (
            f"Make the kubelet or the cloud provider write the providerID in the form that {machine.ref} has."
        )
        yield _mismatch(subject, Strength.STATED, words, machine=machine.name, advice=advice, edge=10)
    if machine.node_name and node is None and Kind.NODE in snapshot.complete and snapshot.nodes:
        words = f"names the Node {machine.node_name}, which does not exist"
        yield _mismatch(subject, Strength.STATED, words, machine=machine.name)


def _full_quotas(scene: Scene) -> Iterator[Clue]:
    """A Machine waits for a VM, and a quota has no room for any disk of its storage class."""
    quotas = [item for item in scene.snapshot.related if isinstance(item, StorageQuota)]
    for machine in scene.waiting:
        if machine.has_vm or machine.is_deleting or not quotas:
            continue
        classes = {"", *(item.settings.get("storageClass", "") for item in scene.objects_of(machine))}
        for quota in quotas:
            if any(free < 2**30 for name, free in quota.free_bytes.items() if name in classes):
                words = f"has less than 1 GiB of storage left, and {machine.ref} has no VM yet"
                advice = (
                    f"Raise the storage limit of the namespace {quota.namespace}, or free some storage there."
                )
                strength = Strength.STATED if quota.counts_boot_disks else Strength.HINT
                yield _mismatch(link_to(quota), strength, words, machine=machine.name, advice=advice)


def _shared_addresses(scene: Scene) -> Iterator[Clue]:
    snapshot = scene.snapshot
    if not scene.waiting:
        return
    # A node also lists the addresses of its own bridges, which every node has.
    users = grouped((snapshot.address_of(m), m) for m in snapshot.machines if not m.is_deleting)
    for machine in scene.waiting:
        address, own = snapshot.address_of(machine), snapshot.addresses_of(machine)
        others = [other.ref for other in users.get(address, ()) if address and other is not machine]
        if not machine.is_control_plane and set(own) & set(snapshot.endpoint_addresses):
            address, others = snapshot.endpoint_addresses[0], ["the control plane endpoint"]
        if len(others) == 1:
            words = f"has the address {address}, and so has {others[0]}"
            advice = f"Take {address} out of the DHCP range or the address pool. Then replace {machine.ref}."
            yield _mismatch(link_to(machine), Strength.FAILURE, words, machine=machine.name, advice=advice)
