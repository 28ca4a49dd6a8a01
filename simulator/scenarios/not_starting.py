"""A healthy rollout, and rollouts that no controller advances."""

from simulator.objects.tanzu import release_version
from simulator.scenarios.common import new_control_plane_machine, stuck
from simulator.scenarios.registry import TKGM, VKS, scenario
from simulator.world.cluster import Cluster
from simulator.world.parts import Stage, Why
from simulator.world.rollout import Script, Until, minutes, request_upgrade, roll, start_upgrade


@scenario()
def healthy(cluster: Cluster) -> Script:
    """An upgrade that finishes with no problem."""
    yield from new_control_plane_machine(cluster, Stage.BOOTED, replaced=2)
    # No stall: this only marks where `at_stall` opens.
    yield Until(lambda: True)


@scenario(VKS)
def paused(cluster: Cluster) -> Script:
    """The Cluster was paused during the upgrade and never resumed."""
    yield from new_control_plane_machine(cluster, Stage.READY)
    cluster.paused = True
    yield minutes(26)
    yield Until(lambda: not cluster.paused)


@scenario()
def lifecycle_hook(cluster: Cluster) -> Script:
    """A runtime extension keeps answering that the upgrade must wait."""
    yield from request_upgrade(cluster)
    cluster.topology_error = Why(
        "LifecycleHookBlocking", 'hook "BeforeClusterUpgrade" is blocking: backup running'
    )
    yield from stuck(35)


@scenario(VKS)
def topology_reconcile_failed(cluster: Cluster) -> Script:
    """A ClusterClass patch fails, so the new version never reaches a Machine."""
    yield from request_upgrade(cluster)
    cluster.topology_error = Why(
        "TopologyReconcileFailed",
        "error computing the desired state of the Cluster topology: failed to apply patches: "
        'failed to generate patches for patch "storageClass": variable "storageClass" does not exist',
    )
    yield from stuck(16)


@scenario(TKGM)
def addon_reconcile_failed(cluster: Cluster) -> Script:
    """Tanzu pauses the Cluster to update its add-ons, and one of them fails."""
    yield from request_upgrade(cluster)
    cluster.paused = True
    cluster.annotations["tkg.tanzu.vmware.com/paused"] = release_version(cluster, cluster.release)
    yield minutes(1)
    cluster.addon_error = (
        "kapp: Error: Timed out waiting after 30s for resources: "
        "daemonset/antrea-agent (apps/v1) namespace: kube-system"
    )
    yield from stuck(23)


@scenario()
def no_progress(cluster: Cluster) -> Script:
    """The control plane rollout stops, and no object reports an error."""
    yield from new_control_plane_machine(cluster, Stage.READY)
    yield from stuck(48)


@scenario(TKGM)
def controller_down(cluster: Cluster) -> Script:
    """The control plane's controller hangs: its pod is Ready, and its Lease is stale."""
    controller = cluster.controller("control-plane")
    yield minutes(1)
    controller.hung_since = cluster.now
    yield minutes(3)
    yield from request_upgrade(cluster)
    cluster.control_plane.unseen_release = cluster.release
    yield minutes(16)
    yield Until(lambda: controller.restarted)
    controller.hung_since = None


@scenario()
def pool_preflight_blocked(cluster: Cluster) -> Script:
    """A pool whose upgrade is deferred is scaled up, and kubeadm allows no such skew."""
    pool = cluster.workers[0]
    pool.deferred = True
    yield from start_upgrade(cluster)
    yield from roll(cluster, cluster.control_plane)
    yield minutes(10)
    pool.replicas += 1
    pool.preflight_error = (
        f"MachineSet version ({pool.release.version}) and ControlPlane version ({cluster.release.version}) do not "
        'conform to the kubeadm version skew policy ("KubeadmVersionSkew" preflight check failed)'
    )
    yield from stuck(14)
