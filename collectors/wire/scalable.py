"""Control planes, MachineDeployments and MachineSets, from v1alpha3 to v1beta2."""

from typing import Any

from collectors.wire.meta import ObjectStatus, Reference, Time, Wire, WireResource, real_time
from diagnosis.model.management import ControlPlane, MachineDeployment, MachineSet, Remediation

REVISION = "machinedeployment.clusters.x-k8s.io/revision"


class RollingUpdate(Wire, frozen=True):
    max_surge: int | str = ""
    max_unavailable: int | str = ""


class Strategy(Wire, frozen=True):
    type: str = ""
    rolling_update: RollingUpdate = RollingUpdate()


class Rollout(Wire, frozen=True):
    strategy: Strategy | None = None


class TemplateSpec(Wire, frozen=True):
    version: str = ""
    infrastructure_ref: Reference = Reference()


class Template(Wire, frozen=True):
    infrastructure_ref: Reference = Reference()
    spec: TemplateSpec = TemplateSpec()


class File(Wire, frozen=True):
    path: str = ""


class ExternalEtcd(Wire, frozen=True):
    endpoints: tuple[str, ...] = ()


class EtcdConfig(Wire, frozen=True):
    external: ExternalEtcd | None = None


class ClusterConfiguration(Wire, frozen=True):
    etcd: EtcdConfig = EtcdConfig()


class KubeadmConfig(Wire, frozen=True):
    files: tuple[File, ...] = ()
    cluster_configuration: ClusterConfiguration = ClusterConfiguration()


class Spec(Wire, frozen=True):
    cluster_name: str = ""
    replicas: int | None = None
    paused: bool = False
    version: str = ""
    template: Template = Template()
    machine_template: Template = Template()
    infrastructure_template: Reference = Reference()
    rollout: Rollout = Rollout()
    rollout_strategy: Strategy | None = None
    strategy: Strategy | None = None
    kubeadm_config_spec: KubeadmConfig = KubeadmConfig()

    def chosen_strategy(self) -> Strategy:
        return self.rollout.strategy or self.rollout_strategy or self.strategy or Strategy()


class LastRemediation(Wire, frozen=True):
    machine: str = ""
    retry_count: int = 0
    timestamp: Time | None = None
    time: Time | None = None


class ScalableStatus(ObjectStatus, frozen=True):
    version: str = ""
    replicas: int | None = None
    updated_replicas: int | None = None
    up_to_date_replicas: int | None = None
    ready_replicas: int | None = None
    unavailable_replicas: int | None = None
    last_remediation: LastRemediation | None = None

    def ready(self) -> int | None:
        """v1beta1 leaves a zero out, which only the other counter tells from "unreported"."""
        if self.ready_replicas is None and self.replicas and self.unavailable_replicas == self.replicas:
            return 0
        return self.ready_replicas


class WireScalable(WireResource, frozen=True):
    spec: Spec = Spec()
    status: ScalableStatus = ScalableStatus()

    def scalable(self, group: str, kind: str) -> dict[str, Any]:
        """The arguments of `Scalable`."""
        spec, status = self.spec, self.status
        rolling = spec.chosen_strategy().rolling_update
        templates = (
            spec.template.spec.infrastructure_ref,
            spec.machine_template.spec.infrastructure_ref,
            spec.machine_template.infrastructure_ref,
            spec.infrastructure_template,
        )
        updated = (
            status.updated_replicas if status.up_to_date_replicas is None else status.up_to_date_replicas
        )
        return self.common(group, kind, spec.cluster_name) | {
            "version": spec.version or spec.template.spec.version,
            "desired": spec.replicas,
            "replicas": status.replicas,
            "updated": updated,
            "ready": status.ready(),
            "template": next((template.name for template in templates if template.name), ""),
            "max_surge": str(rolling.max_surge) or "1",
            "max_unavailable": str(rolling.max_unavailable) or "0",
        }


class WireControlPlane(WireScalable, frozen=True):
    def to_model(self, group: str, kind: str) -> ControlPlane:
        kubeadm, last = self.spec.kubeadm_config_spec, self.status.last_remediation
        remediation = None
        if last:
            remediation = Remediation(last.machine, last.retry_count, real_time(last.time or last.timestamp))
        return ControlPlane(
            **self.scalable(group, kind),
            lowest_version=self.status.version,
            uses_kube_vip=any("manifests/kube-vip" in file.path for file in kubeadm.files),
            external_etcd=kubeadm.cluster_configuration.etcd.external is not None,
            last_remediation=remediation,
        )


class WireMachineDeployment(WireScalable, frozen=True):
    def to_model(self, group: str, kind: str) -> MachineDeployment:
        on_delete = self.spec.chosen_strategy().type == "OnDelete"
        return MachineDeployment(**self.scalable(group, kind), paused=self.spec.paused, on_delete=on_delete)


class WireMachineSet(WireScalable, frozen=True):
    def to_model(self, group: str, kind: str) -> MachineSet:
        metadata = self.metadata
        revision = metadata.annotations.get(REVISION, "")[:9]
        return MachineSet(
            **self.scalable(group, kind),
            deployment=metadata.owner_named("MachineDeployment")
            or metadata.labels.get("cluster.x-k8s.io/deployment-name", ""),
            revision=int(revision) if revision.isdecimal() else 0,
        )
