"""Rollouts that stop where no Machine comes or goes, and their harmless twins."""

import pytest

from diagnosis.model.logs import Stream
from tests.diagnosis.rollout import clusters
from tests.support.build import CAPI, NEW, OLD, Shop, ago, say
from tests.support.views import upgraded


def gated(minutes):
    shop = Shop()
    shop.workers[0]["spec"]["readinessGates"] = [{"conditionType": "Audited"}]
    for kind in ("Audited", "Ready"):
        say(shop.workers[0], kind, False, "Pending", "not signed off", minutes)
    shop.pool["status"]["readyReplicas"] = 1
    return shop


def in_place_by_its_provider(minutes):
    """Its Machines have no version, and its conditions only a time of their last update."""
    shop = Shop()
    plane = shop.use_control_plane("RKEControlPlane", kubernetesVersion=NEW)
    for machine in shop.control_planes:
        del machine["spec"]["version"]
    told = {"type": "Ready", "status": "Unknown", "reason": "Waiting", "lastUpdateTime": ago(minutes)}
    plane["status"] = {"ready": True, "conditions": [told | {"message": "waiting for probes: etcd"}]}
    return shop


def test_a_last_machine_that_never_counts_as_ready_is_a_stall():
    finding = gated(30).only("no-progress")
    assert finding.blocking and "counts 1 of 2 replicas ready" in finding.summary
    assert "not signed off" in finding.summary
    assert gated(5).patterns() == []


def test_a_stale_counter_with_no_cause_does_not_block():
    shop = Shop()
    shop.pool["status"]["readyReplicas"] = 1
    assert not shop.only("no-progress").blocking
    assert shop.diagnose().status.verdict == "pending"


def test_a_node_that_is_down_explains_the_counters():
    shop = clusters.one_worker_restarting()
    shop.pool["status"]["readyReplicas"] = 1
    assert "no-progress" not in [finding.pattern for finding in shop.diagnose(later=30).findings]


def test_a_hook_that_is_never_called_is_named():
    assert "AfterClusterUpgrade has not passed" in clusters.hook_to_come().only("no-progress").summary


def test_an_error_that_keeps_a_change_unobserved_dates_it():
    shop = Shop()
    shop.kcp["metadata"]["generation"], shop.kcp["status"]["observedGeneration"] = 3, 2
    line = '"Reconciler error" err="CoreDNS cannot be migrated" controllerKind="KubeadmControlPlane" name="shop-cp"'
    shop.log(
        "", *[f"E0110 10:00:00.000000 1 controller.go:1] {line}"] * 3, stream=Stream.CONTROLLER, minutes=30
    )
    assert "CoreDNS cannot be migrated" in shop.only("no-progress").summary


def test_replicas_that_the_topology_has_not_passed_on_are_not_done():
    shop = clusters.by_class()
    entry = shop.cluster["spec"]["topology"]["workers"]["machineDeployments"][0]
    entry["replicas"] = 2
    assert shop.diagnose().status.verdict == "done"
    entry["replicas"] = 5
    assert "set to 2 replicas, not the topology's 5" in shop.diagnose().status.reason


def test_an_update_in_place_of_machines_with_no_version_is_a_rollout():
    diagnosis = in_place_by_its_provider(8).diagnose()
    assert (diagnosis.findings, diagnosis.progress.from_version) == ((), OLD)
    assert diagnosis.progress.waiting_for == "RKEControlPlane/shop-cp to update 3 Nodes in place"
    assert "waiting for probes: etcd" in in_place_by_its_provider(40).only("no-progress").summary


def test_such_a_provider_is_not_done_until_it_says_so():
    shop = in_place_by_its_provider(40)
    for machine in shop.control_planes:
        shop.set_kubelet(machine["metadata"]["name"], NEW)
    assert shop.only("no-progress").blocking


def test_an_old_kubelet_under_a_provider_that_may_update_in_place_is_only_suspected():
    shop = clusters.rke2()
    shop.set_kubelet("shop-cp-old0", clusters.OLDER)
    finding = shop.only("version-skew")
    assert (finding.confidence, "in place" in finding.advice) == ("suspected", True)


@pytest.mark.parametrize(("minutes", "patterns"), [(3, []), (40, ["no-progress"])])
def test_a_pool_that_moves_hides_no_pool_that_has_stopped(minutes, patterns):
    shop = upgraded(minutes=120)
    shop.pool["spec"]["replicas"] = 3
    shop.machine("shop-md-0-new", 1)
    shop.machine_pool(version=NEW, kubelets=[OLD] * 2)
    say(shop.find("MachinePool", "shop-mp-0"), "ReplicasReady", False, minutes=minutes)
    assert shop.patterns() == patterns


def test_a_machine_set_dates_a_rollout_that_creates_no_machine():
    shop = upgraded(minutes=120)
    shop.pool["spec"]["template"]["spec"]["version"] = "v1.31.9+vmware.1"
    labels = {f"{CAPI}/cluster-name": "shop", f"{CAPI}/deployment-name": "shop-md-0"}
    machine_set = shop.add(f"{CAPI}/v1beta1", "MachineSet", "shop-md-0-next", minutes=40)
    machine_set["metadata"]["labels"] = labels
    say(machine_set, "MachinesCreated", False, "CloningFailed", "quota exceeded", 40)
    assert "quota exceeded" in shop.only("no-progress").summary


def test_a_warning_on_a_pool_that_says_it_is_ready_names_and_dates_the_stall():
    shop = clusters.managed()
    pool = shop.find("MachinePool", "shop-mp-0")
    for number in range(2):
        shop.set_kubelet(f"shop-mp-0-{number}", clusters.OLDER)
    group = shop.add(f"infrastructure.{CAPI}/v1beta2", "CloudPool", "shop-mp-0", status={"ready": True})
    pool["spec"]["template"]["spec"]["infrastructureRef"] = {
        "apiVersion": group["apiVersion"],
        "kind": "CloudPool",
        "name": "shop-mp-0",
    }
    assert shop.patterns() == []
    shop.event("CloudPool", "shop-mp-0", "UpdateFailed", "pods could not be evicted")
    assert "pods could not be evicted" in shop.only("no-progress").summary


def test_a_control_plane_of_an_unknown_shape_is_traced_when_it_is_not_ready():
    shop = Shop(control_planes=0)
    shop.objects.remove(shop.kcp)
    plane = shop.add("virtual.example.com/v1", "VirtualCluster", "shop")
    shop.cluster["spec"]["controlPlaneRef"] = {
        "apiVersion": plane["apiVersion"],
        "kind": plane["kind"],
        "name": "shop",
    }
    say(plane, "Ready", False, "DeployFailed", "the chart cannot be installed")
    assert "the chart cannot be installed" in shop.only("no-progress").summary


def test_a_pause_for_external_etcd_is_not_a_persons():
    shop = Shop()
    shop.upgrade(40)
    shop.kcp["metadata"]["annotations"][f"{CAPI}/paused"] = "true"
    assert shop.patterns() == ["paused"]
    say(shop.cluster, "ManagedEtcdReady", False, "EtcdRollingUpdateInProgress")
    assert shop.patterns() == ["no-progress"]
