"""Fetches single pods, and finds those of controllers."""

from collectors.errors import Unavailable
from collectors.kube.allowlist import resource_path
from collectors.kube.client import Page, Query, Reader
from collectors.kube.errors import ApiError
from collectors.wire.controllers import WireController
from collectors.wire.meta import Wire
from collectors.wire.pods import ContainerStatus, PodSpec, WirePod
from diagnosis.model.controllers import Controller
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.trace import ObjectLink

KCP_PREFIX = "capi-kubeadm-control-plane-controller-manager"
KCP_LABEL = "cluster.x-k8s.io/provider=control-plane-kubeadm"
# Upstream and TKGm, then older Supervisors. Newer ones have svc-tkg-<something>.
KCP_NAMESPACES = ("capi-kubeadm-control-plane-system", "vmware-system-capw", "vmware-system-tkg")
MOST_REPLICAS = 3
MOST_CONTAINERS = 6


class _Container(Wire, frozen=True):
    name: str = ""
    command: tuple[str, ...] = ()
    args: tuple[str, ...] = ()


class _Spec(PodSpec, frozen=True):
    containers: tuple[_Container, ...] = ()
    init_containers: tuple[_Container, ...] = ()


class FetchedPod(WirePod, frozen=True):
    """With its containers, which the watch of all pods leaves out."""

    spec: _Spec = _Spec()

    def __str__(self) -> str:
        return f"{self.metadata.namespace}/{self.metadata.name}"

    @property
    def log_path(self) -> str:
        return pod_path(self.metadata.namespace, self.metadata.name) + "/log"

    @property
    def running(self) -> bool:
        return self.status.phase == "Running"

    @property
    def manager(self) -> ContainerStatus:
        """The container that a controller runs in."""
        names = [container.name for container in self.spec.containers]
        return self.container("manager" if "manager" in names or not names else names[0])

    @property
    def logging_containers(self) -> list[ContainerStatus]:
        """A few of them, with the init container that holds the others up. Those that are not ready come last."""
        main = sorted((self.container(each.name) for each in self.spec.containers), key=lambda c: not c.ready)
        initial = (self.container(each.name) for each in self.spec.init_containers)
        return [*main, *[each for each in initial if not each.ready][:1]][-MOST_CONTAINERS:]

    def container(self, name: str) -> ContainerStatus:
        states = (*self.status.container_statuses, *self.status.init_container_statuses)
        return next((state for state in states if state.name == name), ContainerStatus(name=name))


def pod_path(namespace: str, name: str = "") -> str:
    return resource_path("v1", "pods", namespace, name)


async def pods_of(reader: Reader, controller: Controller) -> list[FetchedPod]:
    """A few of them, the running ones first. Any may be the leader."""
    selector, path = controller.selector, pod_path(controller.namespace)
    # Controllers use matchLabels alone.
    exact = (each for each in selector.requirements if each.operator == "In" and len(each.values) == 1)
    labels = ",".join(f"{each.key}={each.values[0]}" for each in exact)
    listed = await reader.read(path, Page[FetchedPod], {"labelSelector": labels, "limit": 20})
    pods = [pod for pod in listed.items or () if selector.matches(pod.metadata.labels)]
    return sorted(pods, key=lambda pod: not pod.running)[:MOST_REPLICAS]


async def kcp_pods(reader: Reader) -> list[FetchedPod]:
    """Needs no right to read Deployments. Raises ApiError 403 when no likely place may be searched."""
    refusals: list[ApiError] = []

    async def items(path: str, query: Query | None = None) -> list[FetchedPod]:
        try:
            return (await reader.read(path, Page[FetchedPod], query)).items or []
        except ApiError as error:
            if error.status not in (403, 404):
                raise
            refusals.append(error)
            return []

    pods = await items("/api/v1/pods", {"labelSelector": KCP_LABEL})
    if not pods:
        listed = [item.metadata.name for item in await items("/api/v1/namespaces")]
        for namespace in filter(_may_run_kcp, listed or KCP_NAMESPACES):
            found = await items(pod_path(namespace), {"limit": 200})
            pods += [pod for pod in found if pod.metadata.name.startswith(KCP_PREFIX)]
    if pods:
        return ([pod for pod in pods if pod.running] or pods)[:MOST_REPLICAS]
    if any(refusal.status == 403 for refusal in refusals):
        raise refusals[0]
    raise Unavailable(f"There is no pod {KCP_PREFIX}-* on the management cluster.")


def _may_run_kcp(namespace: str) -> bool:
    return namespace in KCP_NAMESPACES or namespace.startswith("svc-tkg")


async def pods_behind(reader: Reader, link: ObjectLink, snapshot: Snapshot | None = None) -> list[FetchedPod]:
    """A pod, the pods of a Deployment, or else those of the cluster's controllers. Raises Unavailable."""
    if link.kind == "Pod":
        return [await reader.read(pod_path(link.namespace, link.name), FetchedPod)]
    if link.kind != "Deployment":
        controllers = snapshot.controllers if snapshot else ()
        pods = [pod for controller in controllers for pod in await pods_of(reader, controller)]
        return pods or await kcp_pods(reader)
    path = resource_path("apps/v1", "deployments", link.namespace, link.name)
    deployment = (await reader.read(path, WireController)).to_model("apps", "Deployment")
    assert isinstance(deployment, Controller)
    if pods := await pods_of(reader, deployment):
        return pods
    raise Unavailable(f"The Deployment {link.namespace}/{link.name} has no pod.")
