"""Objects of the workload cluster."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated

from msgspec import Struct

from diagnosis.model.holding import At
from diagnosis.model.meta import Ref, Resource, Selector
from diagnosis.text.sanitize import clean

CONTROL_PLANE_ROLES = ("node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master")
STATIC_PODS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
# Namespaces of add-ons that a cluster may not work without. In doubt, a namespace is the system's.
_SYSTEM_PREFIXES = ("kube-", "vmware-", "tkg-system", "tanzu-", "svc-tkg", "pinniped-", "cbcontainers-")
_SYSTEM_NAMES = frozenset({"tigera-operator", "cilium", "secretgen-controller", "cert-manager", "kyverno"})
CNI_NAMES = (
    "antrea-agent",
    "calico-node",
    "cilium",
    "kube-flannel",
    "canal",
    "weave-net",
    "kindnet",
    "ovnkube-node",
)
# Reasons for which every pod waits a moment as it starts.
STARTING_REASONS = frozenset({"", "ContainerCreating", "PodInitializing"})


def is_system_namespace(namespace: str) -> bool:
    return (
        namespace.startswith(_SYSTEM_PREFIXES) or namespace.endswith("-system") or namespace in _SYSTEM_NAMES
    )


class Node(Resource, frozen=True, kw_only=True):
    provider_id: Annotated[str, At("spec.providerID")] = ""
    kubelet_version: Annotated[str, At("status.nodeInfo.kubeletVersion")] = ""
    unschedulable: Annotated[bool, At("spec.unschedulable")] = False
    taints: Annotated[tuple[str, ...], At("spec.taints[].key")] = ()
    addresses: tuple[str, ...] = ()
    # Only the pause images of status.images.
    pause_images: tuple[str, ...] = ()
    volumes_attached: Annotated[tuple[str, ...], At("status.volumesAttached[].name")] = ()
    # When its kubelet last posted its status, rounded down so that most posts change nothing here.
    heartbeat: datetime | None = None

    @property
    def ready(self) -> bool:
        condition = self.condition("Ready")
        return condition is not None and condition.true

    @property
    def has_control_plane_role(self) -> bool:
        return any(role in self.labels for role in CONTROL_PLANE_ROLES)


class Problem(Struct, frozen=True, gc=False):
    """Why a container is not running, and how it last ended."""

    container: str
    reason: str
    message: str = ""
    image: str = ""
    last_exit: str = ""

    @property
    def words(self) -> str:
        return " ".join(filter(None, (self.last_exit, self.message)))


class Pod(Struct, frozen=True, gc=False):
    """Smaller than a Resource, since there can be tens of thousands."""

    name: str
    namespace: str
    uid: str = ""
    node: str = ""
    phase: str = ""
    ready: bool = False
    # When the Ready condition last changed.
    ready_since: datetime | None = None
    containers: int = 0
    containers_ready: int = 0
    restarts: int = 0
    problems: tuple[Problem, ...] = ()
    # Why the pod as a whole does not run: Evicted, Unschedulable and its message.
    reason: str = ""
    message: str = ""
    owner: Ref | None = None
    labels: Mapping[str, str] = {}
    created: datetime | None = None
    # deletionTimestamp, which is the end of the grace period and not its start.
    delete_by: datetime | None = None
    finalizers: tuple[str, ...] = ()

    @property
    def ref(self) -> str:
        return f"Pod/{self.namespace}/{self.name}"

    @property
    def healthy(self) -> bool:
        return self.delete_by is None and (self.phase == "Succeeded" or (self.ready and not self.problems))

    @property
    def ended(self) -> bool:
        return self.phase in ("Succeeded", "Failed")

    @property
    def system(self) -> bool:
        return is_system_namespace(self.namespace)

    @property
    def status(self) -> str:
        """The word that kubectl shows."""
        if self.delete_by:
            return "Terminating"
        return self.problems[0].reason if self.problems else self.reason or self.phase or "Unknown"

    @property
    def fault(self) -> Problem | None:
        """The first problem that is more than a container starting."""
        for problem in self.problems:
            if problem.reason not in STARTING_REASONS:
                return problem
        return None


class DaemonSet(Resource, frozen=True, kw_only=True):
    images: Annotated[tuple[str, ...], At("spec.template.spec.containers[].image")] = ()
    desired: Annotated[int, At("status.desiredNumberScheduled")] = 0
    current: Annotated[int, At("status.currentNumberScheduled")] = 0
    ready: Annotated[int, At("status.numberReady")] = 0
    updated: Annotated[int, At("status.updatedNumberScheduled")] = 0
    on_delete: Annotated[bool, At("spec.updateStrategy.type", parse=lambda text: text == "OnDelete")] = False


class Budget(Resource, frozen=True, kw_only=True):
    """A PodDisruptionBudget. Without a selector it covers no pod."""

    selector: Annotated[Selector | None, At("spec.selector")] = None
    allowed: Annotated[int | None, At("status.disruptionsAllowed")] = None
    healthy: Annotated[int, At("status.currentHealthy")] = 0
    needed: Annotated[int, At("status.desiredHealthy")] = 0
    expected: Annotated[int, At("status.expectedPods")] = 0
    # A count or a percentage, as written. Empty when unset.
    min_available: Annotated[str, At("spec.minAvailable", parse=str)] = ""
    max_unavailable: Annotated[str, At("spec.maxUnavailable", parse=str)] = ""

    def covers(self, pod: Pod) -> bool:
        return self.namespace == pod.namespace and bool(self.selector and self.selector.matches(pod.labels))


class Rule(Struct, frozen=True):
    operations: Annotated[tuple[str, ...], At("operations")] = ()
    groups: Annotated[tuple[str, ...], At("apiGroups")] = ()
    resources: Annotated[tuple[str, ...], At("resources")] = ()


class Webhook(Struct, frozen=True):
    """One admission webhook, or the match constraints of a ValidatingAdmissionPolicy."""

    name: Annotated[str, At("name")] = ""
    fails_closed: Annotated[bool, At("failurePolicy", parse=lambda text: text != "Ignore")] = True
    rules: Annotated[tuple[Rule, ...], At("rules", "matchConstraints.resourceRules")] = ()
    namespace_selector: Annotated[Selector, At("namespaceSelector", "matchConstraints.namespaceSelector")] = (
        Selector()
    )
    object_selector: Annotated[Selector, At("objectSelector", "matchConstraints.objectSelector")] = Selector()
    match_conditions: Annotated[tuple[str, ...], At("matchConditions[].expression")] = ()
    service_namespace: Annotated[str, At("clientConfig.service.namespace")] = ""
    service_name: Annotated[str, At("clientConfig.service.name")] = ""

    def covers_pods(self, operation: str, subresource: str = "") -> bool:
        """By its rules alone, whatever its selectors say."""
        spellings = {f"{kind}/{part}".rstrip("/") for kind in ("pods", "*") for part in (subresource, "*")}
        return any(
            {operation, "*"} & set(rule.operations) and spellings & set(rule.resources)
            for rule in self.rules
            if not rule.groups or {"", "*"} & set(rule.groups)
        )


class Admission(Resource, frozen=True, kw_only=True):
    """A validating or mutating webhook configuration, or a ValidatingAdmissionPolicy."""

    webhooks: Annotated[tuple[Webhook, ...], At("webhooks")] = ()


class Endpoints(Resource, frozen=True, kw_only=True):
    """An EndpointSlice."""

    service: str = ""
    address_type: Annotated[str, At("addressType")] = ""
    ready: int = 0


class VolumeAttachment(Resource, frozen=True, kw_only=True):
    node: Annotated[str, At("spec.nodeName")] = ""
    volume: Annotated[str, At("spec.source.persistentVolumeName")] = ""
    failure: Annotated[str, At("status.detachError.message", parse=clean)] = ""


class Volume(Resource, frozen=True, kw_only=True):
    claim: Annotated[Ref | None, At("spec.claimRef")] = None
