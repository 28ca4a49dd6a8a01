"""The add-ons that a cluster needs in order to work. Each that exists must be rolled out and ready."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct

from diagnosis.model.findings import Evidence
from diagnosis.model.meta import Kind, Resource, earliest, latest
from diagnosis.model.probes import Probe, ProbeKind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.tanzu import Addon
from diagnosis.model.trace import ObjectLink
from diagnosis.model.versions import lags, minor
from diagnosis.model.workload import CNI_NAMES, DaemonSet, Pod, is_system_namespace
from diagnosis.rollout.gaps import Gap, Lack, not_read
from diagnosis.text.format import brief

PACKAGES = Probe(ProbeKind.LIST, Kind.WORKLOAD_ADDON)
FAILED = "ReconcileFailed"
SKIP_KUBE_PROXY = "controlplane.cluster.x-k8s.io/skip-kube-proxy"
# How many minor versions kube-proxy may be behind the API server.
KUBE_PROXY_SKEW = 3

# Users install their own software in system namespaces too, so the name decides.
_PLATFORM_WORKLOAD = re.compile(
    rf"({'|'.join(CNI_NAMES)})(-ds.*|-windows)?|antrea-controller|calico-(kube-controllers|typha)"
    r"|aws-node|kube-router|kube-ovn-cni|kube-proxy(-windows)?|konnectivity-agent|kapp-controller"
    r"|(.*-)?(coredns|canal)|kube-dns|node-local-dns"
    r"|.*cloud-controller-manager|vsphere-cpi|guest-cluster-cloud-provider|.*csi.*-(node|controller)"
)
_PLATFORM_PACKAGE = re.compile(
    r"(.*-)?(antrea|calico|cilium|cpi|csi|kapp-controller|secretgen-controller|metrics-server|pinniped"
    r"|addons-manager|load-balancer-and-ingress-service)"
)
_SUPERVISOR_PACKAGES = "vmware-system-tkg"
_NAMED = re.compile(rf"([\w.-]+)-{FAILED}")
_VERSION_TAG = re.compile(r"kube-proxy[^/:]*:(v?\d+\.\d+\.\d+)")


class AddonFailure(Struct, frozen=True):
    name: str
    reporter: Resource
    since: datetime | None
    evidence: Evidence


def addon_gaps(snapshot: Snapshot, version: str) -> Iterator[Gap]:
    """`version` is the control plane's."""
    pods = _pods_by_workload(snapshot)
    daemon_sets = {_link("DaemonSet", each.name, each.namespace): each for each in snapshot.daemon_sets}
    for link in sorted(filter(_is_platform, {*pods, *daemon_sets}), key=lambda link: link.name):
        own, daemon_set = pods.get(link, []), daemon_sets.get(link)
        gaps = [*_pod_gaps(link, own)]
        if daemon_set:
            gaps += [*_old_kube_proxy(snapshot, link, daemon_set, version), *_counters(link, daemon_set, own)]
        yield from gaps[:1]
    for failure in failing_addons(snapshot):
        yield Gap(Lack.UNHEALTHY, f"the add-on {failure.name or 'bootstrap'} fails to reconcile")
    for package in _packages(snapshot):
        if package.has_unobserved_change:
            yield Gap(Lack.UNFINISHED, f"a change to {package.ref} is not applied yet")
    yield from _unread(snapshot, [link for link in pods if _is_platform(link)])


def failing_addons(snapshot: Snapshot) -> list[AddonFailure]:
    """A ClusterBootstrap has a condition per add-on, which its Cluster may repeat."""
    found = []
    for addon in _packages(snapshot):
        for condition in addon.conditions:
            if condition.true and condition.type.endswith(FAILED):
                name = condition.type.removesuffix(FAILED).rstrip("-") or addon.name
                evidence = Evidence(addon.ref, f"{condition} {addon.failure}".rstrip())
                found.append(AddonFailure(name, addon, condition.since, evidence))
    for owner in filter(None, (snapshot.cluster, snapshot.tanzu_cluster)):
        for condition in owner.conditions:
            if condition.false and "ClusterBootstrapFailed" in condition.reason + condition.message:
                named = _NAMED.search(condition.message)
                evidence = Evidence.of_condition(owner, condition)
                found.append(AddonFailure(named[1] if named else "", owner, condition.since, evidence))
    return found


def _packages(snapshot: Snapshot) -> list[Addon]:
    return [*snapshot.addons, *filter(_is_platform_package, snapshot.workload_addons)]


def _is_platform_package(package: Addon) -> bool:
    is_known = is_system_namespace(package.namespace) and _PLATFORM_PACKAGE.fullmatch(package.name)
    return package.namespace == _SUPERVISOR_PACKAGES or bool(is_known)


def _is_platform(workload: ObjectLink) -> bool:
    return is_system_namespace(workload.namespace) and bool(_PLATFORM_WORKLOAD.fullmatch(workload.name))


def _link(kind: str, name: str, namespace: str) -> ObjectLink:
    return ObjectLink(kind, name, namespace, "apps", workload=True)


def _pods_by_workload(snapshot: Snapshot) -> dict[ObjectLink, list[Pod]]:
    """Deployments are not watched, so their pods speak for them."""
    found = defaultdict(list)
    for pod in snapshot.pods.system:
        if pod.owner and pod.owner.kind in ("DaemonSet", "ReplicaSet"):
            found[pod.owner.kind, pod.owner.name, pod.namespace].append(pod)
    workloads: defaultdict[ObjectLink, list[Pod]] = defaultdict(list)
    for (kind, name, namespace), pods in found.items():
        if kind == "ReplicaSet":
            workloads[_link("Deployment", name.rpartition("-")[0] or name, namespace)] += pods
        else:
            workloads[_link(kind, name, namespace)] += pods
    return workloads


def _pod_gaps(link: ObjectLink, pods: Sequence[Pod]) -> Iterator[Gap]:
    # A pod that was evicted or shut down stays listed beside its replacement.
    current = [pod for pod in pods if not (pod.delete_by or pod.ended)] or pods
    if unready := [pod for pod in current if not pod.ready or pod.problems]:
        faulty = next((pod for pod in unready if pod.fault or pod.reason), None)
        ready = f"{len(current) - len(unready)} of {len(current)}"
        yield Gap(
            Lack.UNHEALTHY if faulty else Lack.UNFINISHED,
            f"{link.ref} has {ready} pods ready",
            _state_of(faulty or unready[0]),
            link,
            earliest(*(pod.ready_since or pod.created for pod in unready)),
        )
    elif len({pod.owner.name for pod in current if pod.owner}) > 1:
        yield Gap(Lack.UNFINISHED, f"{link.ref} still has old pods", subject=link, since=_newest(pods))


def _state_of(pod: Pod) -> str:
    state = "not ready" if pod.status == "Running" else pod.status
    words = (pod.fault.last_exit or pod.fault.message) if pod.fault else pod.message
    return f"{pod.name} is {state} ({brief(words)})" if words else f"{pod.name} is {state}"


def _counters(link: ObjectLink, daemon_set: DaemonSet, pods: Sequence[Pod]) -> Iterator[Gap]:
    desired = daemon_set.desired
    if daemon_set.has_unobserved_change:
        fact = f"a change to {link.ref} is not applied yet"
    elif daemon_set.updated < desired:
        fact = f"{link.ref} has {daemon_set.updated} of {desired} pods up to date"
    elif daemon_set.ready < desired:
        fact = f"{link.ref} has {daemon_set.ready} of {desired} pods ready"
    else:
        return
    why = "its strategy is OnDelete" if daemon_set.on_delete and daemon_set.updated < desired else ""
    # Without managedFields, nothing says when the change was made.
    since = latest(daemon_set.edited, _newest(pods)) if daemon_set.edited else None
    yield Gap(Lack.UNFINISHED, fact, why, link, since)


def _old_kube_proxy(
    snapshot: Snapshot, link: ObjectLink, daemon_set: DaemonSet, wanted: str
) -> Iterator[Gap]:
    """kubeadm's control plane updates it last of all. Others may leave it behind, within the skew."""
    tags = map(_VERSION_TAG.search, daemon_set.images)
    running = next((tag[1] for tag in tags if tag), "")
    have, want, plane = minor(running), minor(wanted), snapshot.control_plane
    if not (have and want):
        return
    is_updated = plane and plane.kind == "KubeadmControlPlane" and SKIP_KUBE_PROXY not in plane.annotations
    is_too_old = want[1] - have[1] > KUBE_PROXY_SKEW
    if is_too_old or (is_updated and lags(running, wanted)):
        fact = f"{link.ref} runs {running}, and the control plane {wanted}"
        lack = Lack.UNHEALTHY if is_too_old else Lack.UNFINISHED
        yield Gap(lack, fact, subject=link, since=daemon_set.edited or daemon_set.created)


def _newest(pods: Sequence[Pod]) -> datetime | None:
    return latest(*(pod.created for pod in pods))


def _unread(snapshot: Snapshot, running: Sequence[ObjectLink]) -> Iterator[Gap]:
    """A kind is needed only where pods show that the cluster uses it."""
    if Kind.DAEMON_SET in snapshot.forbidden and any(link.kind == "DaemonSet" for link in running):
        yield not_read(snapshot, Kind.DAEMON_SET, "the DaemonSets")
    if not any(link.name == "kapp-controller" for link in running):
        return
    if Kind.WORKLOAD_ADDON in snapshot.forbidden:
        yield not_read(snapshot, Kind.WORKLOAD_ADDON, "the PackageInstalls")
    elif (answer := snapshot.answers.get(PACKAGES)) and answer.error:
        yield Gap(Lack.UNSEEN, "cannot read the PackageInstalls", brief(answer.error))
