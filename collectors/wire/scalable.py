"""Control planes of any provider, pools and MachineSets, from v1alpha3 to v1beta2."""

from typing import Annotated

from msgspec.structs import replace

from collectors.wire.flat import flat
from collectors.wire.kubeadm import KubeadmConfig
from collectors.wire.meta import owner_named, references
from diagnosis.model.holding import At
from diagnosis.model.management import ControlPlane, MachineDeployment, MachinePool, MachineSet, Scalable
from diagnosis.model.meta import Ref
from diagnosis.model.versions import sort_key

REVISION = "machinedeployment.clusters.x-k8s.io/revision"
_TEMPLATES = (
    "spec.template.spec.infrastructureRef",
    "spec.machineTemplate.spec.infrastructureRef",
    "spec.machineTemplate.infrastructureRef",
    "spec.infrastructureTemplate",
)


def _scalable(
    found: Scalable,
    template: Annotated[Ref | None, At(*_TEMPLATES)],
    running: Annotated[tuple[str, ...], At("status.versions[].version")],
) -> Scalable:
    # v1beta1 leaves a zero out, which only the other counter tells from "unreported".
    none_ready = found.ready is None and found.replicas and found.unavailable == found.replicas
    return replace(
        found,
        template=template.name if template else "",
        lowest_version=min(filter(None, running), key=sort_key, default=found.lowest_version),
        ready=0 if none_ready else found.ready,
    )


def _control_plane(
    plane: ControlPlane, kubeadm: Annotated[KubeadmConfig | None, At("spec.kubeadmConfigSpec")]
) -> ControlPlane:
    if kubeadm is None:
        return plane
    return replace(
        plane,
        bootstrap_format=kubeadm.format or plane.bootstrap_format,
        arguments=kubeadm.arguments(),
        uses_kube_vip=any("manifests/kube-vip" in path for path in kubeadm.files),
        etcd_tag=kubeadm.etcd.image_tag,
        external_etcd=kubeadm.external_etcd is not None,
        etcd_data_dir=kubeadm.etcd.data_dir,
    )


def _machine_pool(pool: MachinePool) -> MachinePool:
    return replace(pool, references=references(pool.bootstrap_ref, pool.infrastructure_ref))


def _machine_set(found: MachineSet) -> MachineSet:
    revision = found.annotations.get(REVISION, "")[:9]
    labelled = found.labels.get("cluster.x-k8s.io/deployment-name", "")
    deployment = owner_named(found.owners, "MachineDeployment") or labelled
    return replace(found, deployment=deployment, revision=int(revision) if revision.isdecimal() else 0)


WireControlPlane = flat(ControlPlane, _scalable, _control_plane)
WireMachineDeployment = flat(MachineDeployment, _scalable)
WireMachinePool = flat(MachinePool, _scalable, _machine_pool)
WireMachineSet = flat(MachineSet, _scalable, _machine_set)
