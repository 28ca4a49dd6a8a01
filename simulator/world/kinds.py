"""The kinds that the simulated API servers have."""

from typing import NamedTuple

from simulator.world.parts import Flavour, Plan

CAPI = "cluster.x-k8s.io"
TANZU = "run.tanzu.vmware.com"
CLUSTER_SCOPED = (
    "Namespace Node PersistentVolume VolumeAttachment CustomResourceDefinition SelfSubjectReview "
    "SelfSubjectAccessReview ValidatingWebhookConfiguration MutatingWebhookConfiguration ValidatingAdmissionPolicy "
    "ValidatingAdmissionPolicyBinding TanzuKubernetesRelease OSImage ClusterVirtualMachineImage"
)
IRREGULAR = {
    "ClusterClass": "clusterclasses",
    "VirtualMachineClass": "virtualmachineclasses",
    "PodMetrics": "pods",
    "ValidatingAdmissionPolicy": "validatingadmissionpolicies",
}


class Kind(NamedTuple):
    api_version: str
    name: str

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def version(self) -> str:
        return self.api_version.rpartition("/")[2]

    @property
    def plural(self) -> str:
        return IRREGULAR.get(self.name, f"{self.name.lower()}s")

    @property
    def namespaced(self) -> bool:
        return self.name not in CLUSTER_SCOPED.split()


def _by_name(table: dict[str, str]) -> dict[str, Kind]:
    return {name: Kind(api_version, name) for api_version, names in table.items() for name in names.split()}


BUILT_IN = _by_name(
    {
        "v1": "Namespace Node Pod Event Secret ConfigMap PersistentVolume PersistentVolumeClaim ResourceQuota",
        "apiextensions.k8s.io/v1": "CustomResourceDefinition",
        "coordination.k8s.io/v1": "Lease",
        "autoscaling/v1": "HorizontalPodAutoscaler",
        "apps/v1": "DaemonSet Deployment ReplicaSet StatefulSet",
        "batch/v1": "Job CronJob",
        "policy/v1": "PodDisruptionBudget",
        "discovery.k8s.io/v1": "EndpointSlice",
        "storage.k8s.io/v1": "VolumeAttachment",
        "admissionregistration.k8s.io/v1": "ValidatingWebhookConfiguration MutatingWebhookConfiguration "
        "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding",
        "authentication.k8s.io/v1": "SelfSubjectReview",
        "authorization.k8s.io/v1": "SelfSubjectAccessReview",
        "metrics.k8s.io/v1beta1": "PodMetrics",
    }
)


def custom_kinds(plan: Plan) -> dict[str, Kind]:
    """Those that a management cluster adds."""
    infrastructure = f"infrastructure.{CAPI}/{plan.api}"
    table = {
        f"{CAPI}/{plan.api}": "Cluster ClusterClass Machine MachineSet MachineDeployment MachineHealthCheck",
        f"controlplane.{CAPI}/{plan.api}": "KubeadmControlPlane",
        f"bootstrap.{CAPI}/{plan.api}": "KubeadmConfig KubeadmConfigTemplate",
    }
    if plan.flavour is Flavour.RACK:
        table[infrastructure] = "RackMachine RackCluster"
        table["metal.example.com/v1alpha1"] = "ServerClaim PowerAllocation"
        return _by_name(table)
    if plan.flavour is Flavour.SUPERVISOR:
        infrastructure = f"vmware.{infrastructure}"
        table["vmoperator.vmware.com/v1alpha3"] = "VirtualMachineClass ClusterVirtualMachineImage"
    table[infrastructure] = "VSphereMachine VSphereCluster"
    table[f"{TANZU}/v1alpha3"] = "TanzuKubernetesRelease OSImage ClusterBootstrap"
    if not plan.has_class:
        table[infrastructure] += " VSphereMachineTemplate VSphereVM"
        table |= {f"ipam.{CAPI}/v1alpha2": "InClusterIPPool", f"ipam.{CAPI}/v1beta1": "IPAddressClaim"}
    return _by_name(table)
