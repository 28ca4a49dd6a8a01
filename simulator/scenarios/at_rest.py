"""An upgrade that has ended, and left something wrong."""

from diagnosis.model.field_change import Change, annotation
from diagnosis.model.marks import LABEL, PREFIX, VERSION, MarkText
from simulator.edits import PAUSED
from simulator.scenarios.common import stuck
from simulator.scenarios.registry import TKGM, VKS, scenario
from simulator.world.cluster import Cluster
from simulator.world.parts import Why
from simulator.world.rollout import Script, Until, minutes, upgrade


@scenario()
def nodes_not_ready(cluster: Cluster) -> Script:
    """After the upgrade, the host that runs both workers fails."""
    yield from upgrade(cluster)
    yield minutes(20)
    for worker in cluster.machines_of(cluster.workers[0]):
        worker.silent = worker.powered_off = True
    # Less than the health check's timeout.
    yield from stuck(3)


@scenario(TKGM)
def cluster_not_working(cluster: Cluster) -> Script:
    """After the upgrade, CoreDNS rejects its old configuration and crashes."""
    yield from upgrade(cluster)
    for pod in cluster.pods:
        if pod.app.name == "coredns":
            pod.waiting = Why("CrashLoopBackOff", "back-off 5m0s restarting failed container=coredns")
            pod.restarts, pod.last_words = 7, "Corefile:9 - Error during parsing: Unknown directive 'proxy'"
    yield from stuck(20)


@scenario(VKS)
def cluster_reports_fault(cluster: Cluster) -> Script:
    """After the upgrade, a new webhook fails the vendor's checks."""
    yield from upgrade(cluster)
    cluster.system_check_error = "MisconfiguredSoftwareChecks failed: [images.policy.example.com] out of [1]"
    yield from stuck(20)


@scenario(TKGM)
def version_skew(cluster: Cluster) -> Script:
    """The new workers' template holds the old kubelet, though their Machines say otherwise."""
    cluster.workers[0].kubelet = cluster.plan.release
    yield from upgrade(cluster)
    yield from stuck(20)


@scenario(VKS)
def change_left_in_place(cluster: Cluster) -> Script:
    """A colleague paused a health check during the upgrade, and went home."""
    pool = cluster.workers[0]
    mark = MarkText(
        version=VERSION,
        id=cluster.digest("mark")[:12],
        object=f"MachineHealthCheck/{pool.name}",
        at=cluster.wall().replace(microsecond=0) - minutes(90),
        by="night-shift",
        changes=(Change(annotation(PAUSED), None, "stallwatch"),),
    )
    annotations = {PAUSED: "stallwatch", f"{PREFIX}pause-health-check": mark.encoded()}
    pool.check_metadata, pool.check_paused = {"labels": {LABEL: "true"}, "annotations": annotations}, True
    yield from upgrade(cluster)
    yield minutes(20)
    yield Until(lambda: not pool.check_paused)
