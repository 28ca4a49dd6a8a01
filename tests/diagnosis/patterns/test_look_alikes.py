"""Things that share a word with a fault, and faults that show in an unusual place."""

import pytest

from diagnosis.model.logs import Stream
from tests.diagnosis.patterns.test_endpoint import EXPIRED
from tests.diagnosis.patterns.test_etcd_access import MESSAGES, blind
from tests.diagnosis.patterns.test_leaving import NODE, add_budget, draining
from tests.diagnosis.patterns.test_not_starting import classy
from tests.support.build import CAPI, NEW, OLD, Shop, ago, from_log, say

HOOK = 'Cluster upgrade to version "v1.31.9" is blocked by "BeforeClusterUpgrade" hook'
PUBLISH = (
    '{"msg":"failed to publish local member to cluster through raft","error":"etcdserver: request timed out"}'
)
EVICTION = "Cannot evict pod as it would violate the pod's disruption budget."


def test_a_refused_dial_in_containerds_log_does_not_outweigh_healthy_etcd_pods():
    shop = blind()
    line = "failed to dial 2379: dial tcp4 127.0.0.1:2379: connect: connection refused"
    shop.log("shop-cp-old0", line, stream=Stream.CONTAINERD)
    assert line in [evidence.text for evidence in shop.only("etcd-portforward-blocked").evidence]


def test_a_pool_outside_the_topology_keeps_its_own_version():
    shop = classy(OLD)
    shop.pool["metadata"]["labels"]["topology.cluster.x-k8s.io/deployment-name"] = "shop-md-0"
    own = shop.add(f"{CAPI}/v1beta1", "MachineDeployment", "shop-gpu")
    own["spec"] = {"replicas": 0, "template": {"spec": {"version": "v1.29.4"}}}
    assert shop.diagnose().state == "steady"


def test_a_strangers_paused_annotation_pauses_nothing():
    shop = Shop()
    shop.joining()
    shop.cluster["metadata"]["annotations"]["backup.example.com/paused"] = "true"
    shop.only("etcd-join-timeout")


@pytest.mark.parametrize(
    "line",
    [f'PullImage "registry.example/app" failed: {EXPIRED}', f"Unable to authenticate the request: {EXPIRED}"],
)
def test_somebody_elses_expired_certificate(line):
    shop = Shop()
    shop.upgrade(4)
    shop.log(NODE, line, stream=Stream.CONTAINERD)
    assert shop.patterns() == []
    assert from_log(line, stream=Stream.CONTAINERD) == ()


@pytest.mark.parametrize(
    ("lines", "minutes"),
    [
        (['admission webhook "guard.example" denied the request: Pod/ops/etcd-backup was blocked'], None),
        ([PUBLISH, '{"msg":"published local member to cluster through raft"}'], None),
        (["[WARNING ImagePull]: failed to pull image pause:3.9"], None),
        (["NetworkPluginNotReady", "Fast updating node status as it just became ready"], None),
        ([HOOK, "Patching KubeadmControlPlane"], 2),
        ([EVICTION, *["Reconciling"] * 8, EVICTION], 20),
    ],
)
def test_lines_of_a_healthy_log(lines, minutes):
    assert from_log(*lines, minutes=minutes) == ()


@pytest.mark.parametrize(
    ("line", "minutes", "pattern"),
    [
        (
            f"machine a reports EtcdMemberHealthy condition is unknown ({MESSAGES[1]})",
            0.1,
            "etcd-portforward-blocked",
        ),
        (HOOK, 0.1, "lifecycle-hook"),
        (EVICTION, None, "drain-blocked"),
    ],
)
def test_an_excerpt_that_ends_on_a_sign(line, minutes, pattern):
    (finding,) = from_log(line, stream=Stream.CONTROLLER, minutes=minutes)
    assert (finding.pattern, finding.confidence) == (pattern, "suspected")


def test_an_etcd_alarm_is_no_lost_quorum():
    shop = Shop()
    shop.upgrade()
    for machine in shop.control_planes:
        say(machine, "EtcdMemberHealthy", False, "EtcdMemberUnhealthy", "Etcd member reports alarms: NOSPACE")
    assert "NOSPACE" in shop.only("etcd-alarm").summary


def test_a_topology_failure_in_mid_upgrade_is_dated_by_the_last_step():
    shop = classy()
    shop.upgrade(40)
    shop.machine("shop-cp-new", 1)
    say(shop.cluster, "TopologyReconciled", False, "ReconcileFailed", "the object has been modified", 40)
    assert shop.patterns() == []


def test_a_provider_that_stumbles_once():
    shop = Shop()
    shop.machine("shop-md-0-new", 0.2, OLD)
    vm = shop.add(f"infrastructure.{CAPI}/v1beta1", "VSphereMachine", "shop-md-0-new")
    say(
        vm,
        "VMProvisioned",
        False,
        "VMCreationFailed",
        "failed to get VirtualMachineImage: leader changed",
        0.1,
    )
    assert shop.patterns() == []


def test_a_vm_that_was_deleted_behind_the_providers_back():
    shop = Shop()
    shop.upgrade(2)
    shop.control_planes[1]["status"] |= {"phase": "Failed", "failureMessage": "The vm was removed from infra"}
    assert "removed from infra" in shop.only("infrastructure-not-ready").summary


def test_a_tanzu_cluster_whose_upgrade_never_reaches_cluster_api():
    shop = Shop()
    tanzu = shop.add("run.tanzu.vmware.com/v1alpha3", "TanzuKubernetesCluster", "shop")
    reference = {"name": "v1.30.13---vmware.1-tkg.2"}
    tanzu["spec"] = {"topology": {"controlPlane": {"tkr": {"reference": reference}}}}
    assert shop.diagnose().state == "steady"
    reference["name"] = "v1.31.9---vmware.1-tkg.1"
    say(tanzu, "Ready", False, "ClusterUpdateFailed", "failed to update the Cluster", 120)
    assert "ClusterUpdateFailed" in shop.only("no-progress").summary


@pytest.mark.parametrize(
    ("node", "expected"), [(True, ["control-plane-pod-crashing"]), ("Unknown", ["nodes-not-ready"])]
)
def test_an_api_server_that_runs_but_is_never_ready_on_a_node_that_is_up(node, expected):
    shop = Shop()
    pod = say(shop.find("Pod", "kube-apiserver-shop-cp-old1"), "Ready", False, minutes=15)
    pod["status"]["containerStatuses"] = [{"name": "main", "restartCount": 4 if node == "Unknown" else 0}]
    say(shop.find("Node", "shop-cp-old1"), "Ready", node)
    assert shop.patterns() == expected


def test_a_node_with_no_provider_id_is_found_by_its_address():
    shop = Shop()
    machine = shop.booted("shop-md-0-new", 20, NEW)
    node = shop.node("host-17", 19)
    node["spec"], node["status"]["addresses"] = {}, machine["status"]["addresses"]
    shop.only("provider-id-missing")


def test_a_budget_that_only_waits_for_a_sibling_to_stop():
    shop = draining(minutes=8)
    shop.pod("db-0", NODE, app="db")["metadata"]["deletionTimestamp"] = ago(-7)
    shop.pod("db-1", NODE, app="db")
    add_budget(shop)
    assert shop.patterns() == []


def test_a_windows_node_gets_longer_to_boot():
    shop = Shop()
    shop.booted("shop-md-0-new", 12, OLD)["metadata"]["labels"]["os-name"] = "windows"
    assert shop.patterns() == []


def test_the_password_runner_blocks_nothing_in_a_log_either():
    line = 'pod="kube-system/update-node-password-runner-a" ImagePullBackOff: Back-off pulling image "vmware.io/pause:3.9"'
    assert [(f.pattern, f.blocking) for f in from_log(line, stream=Stream.KUBELET)] == [
        ("password-runner-image", False)
    ]
