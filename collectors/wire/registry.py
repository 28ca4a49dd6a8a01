"""Every Kubernetes kind that we know by name: what it is to us, which struct reads it, and when it is read.

Decoding, discovery, the watches, recordings and saved input all go by these tables.
"""

from typing import NamedTuple

from collectors.wire import (
    classes,
    cluster,
    controllers,
    kubeadm,
    pods,
    providers,
    scalable,
    supervisor,
    workload,
)
from collectors.wire.flat import flat
from collectors.wire.generic import WireGeneric
from collectors.wire.meta import WireObject
from diagnosis.model.controllers import Definition, Lease
from diagnosis.model.management import HealthCheck
from diagnosis.model.meta import Kind, plural_of
from diagnosis.model.workload import Admission, Budget, Volume, VolumeAttachment

CAPI = "cluster.x-k8s.io"
_ADMISSION = "admissionregistration.k8s.io"
_BOOTSTRAP = f"bootstrap.{CAPI}"
_CARVEL = "packaging.carvel.dev"
_TANZU = "run.tanzu.vmware.com"
_VKS = "kubernetes.vmware.com"
_VM = "vmoperator.vmware.com"
_ONCE_BETA = ("v1", "v1beta1")


class KnownKind(NamedTuple):
    group: str
    name: str
    kind: Kind
    wire: type[WireObject]
    # The best first. Of the management cluster, discovery tells them instead.
    versions: tuple[str, ...] = ("v1",)

    @property
    def plural(self) -> str:
        return plural_of(self.name)


# Providers' control planes, clusters and machines are watched too. `codecs.py` knows them by their groups.
MANAGEMENT_WATCHED = (
    KnownKind(CAPI, "Cluster", Kind.CLUSTER, flat(cluster.read_cluster)),
    KnownKind(CAPI, "Machine", Kind.MACHINE, flat(cluster.read_machine)),
    KnownKind(CAPI, "MachineHealthCheck", Kind.HEALTH_CHECK, flat(HealthCheck)),
    KnownKind(CAPI, "MachineDeployment", Kind.MACHINE_DEPLOYMENT, scalable.WireMachineDeployment),
    KnownKind(CAPI, "MachinePool", Kind.MACHINE_POOL, scalable.WireMachinePool),
    KnownKind(f"exp.{CAPI}", "MachinePool", Kind.MACHINE_POOL, scalable.WireMachinePool),
    KnownKind(CAPI, "MachineDrainRule", Kind.DRAIN_RULE, flat(classes.read_drain_rule)),
    KnownKind(CAPI, "MachineSet", Kind.MACHINE_SET, scalable.WireMachineSet),
    KnownKind(_VM, "VirtualMachine", Kind.INFRASTRUCTURE, flat(providers.read_infrastructure)),
    KnownKind(f"ipam.{CAPI}", "IPAddressClaim", Kind.INFRASTRUCTURE, flat(providers.read_infrastructure)),
    KnownKind(_TANZU, "TanzuKubernetesRelease", Kind.RELEASE, flat(providers.read_release)),
    KnownKind(_VKS, "KubernetesRelease", Kind.RELEASE, flat(providers.read_release)),
    KnownKind(_TANZU, "TanzuKubernetesCluster", Kind.TANZU_CLUSTER, flat(providers.read_tanzu_cluster)),
    KnownKind(_TANZU, "ClusterBootstrap", Kind.ADDON, flat(providers.read_addon)),
    KnownKind(_CARVEL, "PackageInstall", Kind.ADDON, flat(providers.read_addon)),
    KnownKind("", "Event", Kind.EVENT, workload.WireEvent),
)
# These are read when a diagnosis asks, as is any kind that we do not know.
MANAGEMENT_ON_REQUEST = (
    KnownKind(CAPI, "ClusterClass", Kind.GENERIC, flat(classes.read_cluster_class)),
    KnownKind(_BOOTSTRAP, "KubeadmConfig", Kind.GENERIC, flat(kubeadm.read_config)),
    KnownKind(_BOOTSTRAP, "KubeadmConfigTemplate", Kind.GENERIC, flat(kubeadm.read_template)),
    KnownKind("apiextensions.k8s.io", "CustomResourceDefinition", Kind.DEFINITION, flat(Definition)),
    KnownKind(_TANZU, "OSImage", Kind.GENERIC, flat(supervisor.read_os_image)),
    KnownKind(_VKS, "OSImage", Kind.GENERIC, flat(supervisor.read_os_image)),
    KnownKind(_VM, "ClusterVirtualMachineImage", Kind.GENERIC, flat(supervisor.read_vm_image)),
    KnownKind(_VM, "VirtualMachineImage", Kind.GENERIC, flat(supervisor.read_vm_image)),
    KnownKind("cns.vmware.com", "StoragePolicyQuota", Kind.GENERIC, flat(supervisor.read_policy_quota)),
    KnownKind("", "ResourceQuota", Kind.GENERIC, flat(supervisor.read_resource_quota)),
    KnownKind("", "Service", Kind.GENERIC, WireGeneric),
    KnownKind("", "PersistentVolumeClaim", Kind.GENERIC, WireGeneric),
    KnownKind("apps", "Deployment", Kind.CONTROLLER, controllers.WireController),
    KnownKind("coordination.k8s.io", "Lease", Kind.LEASE, flat(Lease)),
)
WORKLOAD_WATCHED = (
    KnownKind("", "Pod", Kind.POD, pods.WirePod),
    KnownKind("", "Node", Kind.NODE, flat(workload.read_node)),
    KnownKind("apps", "DaemonSet", Kind.DAEMON_SET, flat(workload.read_daemon_set)),
    KnownKind("policy", "PodDisruptionBudget", Kind.BUDGET, flat(Budget), _ONCE_BETA),
    KnownKind("", "Event", Kind.WORKLOAD_EVENT, workload.WireEvent),
)
WORKLOAD_ON_REQUEST = (
    KnownKind(_ADMISSION, "ValidatingWebhookConfiguration", Kind.WEBHOOK, flat(Admission)),
    KnownKind(_ADMISSION, "MutatingWebhookConfiguration", Kind.WEBHOOK, flat(Admission)),
    KnownKind(_ADMISSION, "ValidatingAdmissionPolicy", Kind.POLICY, flat(workload.read_policy), _ONCE_BETA),
    KnownKind("discovery.k8s.io", "EndpointSlice", Kind.ENDPOINTS, flat(workload.read_endpoints), _ONCE_BETA),
    KnownKind("storage.k8s.io", "VolumeAttachment", Kind.VOLUME_ATTACHMENT, flat(VolumeAttachment)),
    KnownKind("", "PersistentVolume", Kind.VOLUME, flat(Volume)),
    KnownKind(_CARVEL, "PackageInstall", Kind.WORKLOAD_ADDON, flat(providers.read_addon), ("v1alpha1",)),
)
