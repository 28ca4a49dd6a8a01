"""A dead endpoint: a lost VIP, a lost quorum, an expired certificate, or just our own network."""

import pytest

from diagnosis.model.logs import Stream
from diagnosis.model.probes import Addresses, ApiHealth, Container, Containers, Etcd, ProbeKind
from tests.diagnosis.patterns.test_failed_joins import with_container
from tests.support.build import VIP, Shop, ago, from_log, say

NODES = [f"shop-cp-old{n}" for n in range(3)]
EXPIRED = "x509: certificate has expired or is not yet valid: current time 2026-01-10T10:59:00Z is after 2026-01-02T00:00:00Z"


def cut_off(kube_vip=True, minutes=30):
    shop = Shop()
    if kube_vip:
        shop.use_kube_vip()
    shop.upgrade(minutes + 5)
    shop.booted("shop-cp-new", minutes + 1)
    say(shop.cluster, "RemoteConnectionProbe", False, "ProbeFailed", minutes=minutes)
    shop.source("workload", "unreachable")
    shop.answer(ProbeKind.ENDPOINT, "", ApiHealth(False, detail="no route to host"))
    return shop


def answer_on_nodes(shop, holders=(), etcd_ok=True):
    for name in NODES:
        shop.answer(ProbeKind.NODE_API, name, ApiHealth(True, etcd_ok))
        shop.answer(ProbeKind.ADDRESSES, name, Addresses((VIP,) if name in holders else ()))


def test_a_dead_endpoint_of_a_kube_vip_cluster_is_suspected():
    assert cut_off().only("kube-vip-lost").confidence == "suspected"


@pytest.mark.parametrize(
    ("holders", "words"),
    [((), "nobody holds"), (NODES[:1], "one node holds"), (NODES[:2], "several nodes hold")],
)
def test_a_node_that_answers_confirms_it_and_shows_who_holds_the_vip(holders, words):
    shop = cut_off(minutes=0.5)
    answer_on_nodes(shop, holders)
    finding = shop.only("kube-vip-lost")
    assert finding.confidence == "confirmed"
    assert words in finding.evidence[0].text


def test_without_kube_vip_it_is_the_endpoint():
    cut_off(kube_vip=False).only("api-endpoint-down")


def test_a_vip_that_went_with_the_quorum():
    shop = cut_off()
    shop.answer(ProbeKind.NODE_API, NODES[0], ApiHealth(True, etcd_ok=False))
    shop.answer(ProbeKind.ETCD, NODES[0], Etcd(running=True, healthy=False))
    finding = shop.only("etcd-quorum-lost")
    assert (finding.confidence, finding.fixes) == ("confirmed", ())


def test_a_survivors_log_points_at_the_quorum():
    line = '{"msg":"failed to publish local member to cluster through raft","error":"etcdserver: request timed out"}'
    shop = cut_off()
    shop.log(NODES[0], line, stream=Stream.CONTAINER)
    shop.only("etcd-quorum-lost")
    assert [finding.pattern for finding in from_log(line, stream=Stream.CONTAINER)] == ["etcd-quorum-lost"]


def test_kcp_reports_a_majority_down():
    shop = Shop()
    for machine in shop.control_planes[1:]:
        say(machine, "EtcdMemberHealthy", False, "EtcdMemberUnhealthy")
    shop.only("etcd-quorum-lost")


def test_a_control_plane_that_grows_from_one_passes_through_a_lost_quorum():
    shop = Shop(control_planes=1)
    shop.joining(minutes=0.5)
    message = "* 1 of 2 etcd members is healthy, at least 2 healthy member required for etcd quorum"
    say(shop.kcp, "Available", False, "NotAvailable", message, minutes=0.3)
    shop.source("workload", "stale")
    shop.answer(ProbeKind.ENDPOINT, "", ApiHealth(True, etcd_ok=False))
    assert shop.patterns() == []
    assert (
        from_log("etcdserver: leader changed", "etcdserver: request timed out", stream=Stream.CONTAINER) == ()
    )


def test_an_endpoint_that_only_we_cannot_reach():
    shop = Shop()
    shop.use_kube_vip()
    say(shop.cluster, "RemoteConnectionProbe", True)
    shop.source("workload", "unreachable")
    shop.answer(ProbeKind.ENDPOINT, "", ApiHealth(False))
    diagnosis = shop.diagnose()
    assert (diagnosis.state, diagnosis.findings, diagnosis.conclusive) == ("unknown", (), False)
    answer_on_nodes(shop, holders=NODES[:1])
    assert shop.patterns() == []


def test_an_endpoint_that_only_the_controllers_cannot_reach():
    shop = cut_off()
    shop.answer(ProbeKind.ENDPOINT, "", ApiHealth(True, True))
    finding = shop.only("api-endpoint-down")
    assert ("answers stallwatch" in finding.summary, finding.fixes) == (True, ("reconcile-control-plane",))


def test_kube_vips_own_log_says_why_a_restart_will_not_help():
    shop = cut_off()
    refused = 'error retrieving resource lock: leases "plndr-cp-lock" is forbidden'
    with_container(shop, "kube-vip", refused, state="running", machine=NODES[0])
    assert "forbidden to take its Lease" in shop.only("kube-vip-lost").summary
    with_container(
        shop, "kube-vip", refused, "successfully acquired lease", state="running", machine=NODES[0]
    )
    assert "forbidden" not in shop.only("kube-vip-lost").summary


def test_the_management_clusters_own_vip():
    shop = Shop()
    shop.use_kube_vip()
    shop.source("management", "live", via="192.0.2.11")
    shop.answer(ProbeKind.ENDPOINT, "", ApiHealth(False))
    shop.answer(ProbeKind.NODE_API, NODES[0], ApiHealth(True, True))
    assert shop.only("kube-vip-lost").confidence == "confirmed"


def test_a_vip_that_moves_as_its_holder_leaves():
    shop = Shop()
    shop.use_kube_vip()
    shop.upgrade(10)
    del shop.kcp["status"]["readyReplicas"]
    shop.running("shop-cp-new", 5, shop.kcp["spec"]["version"])
    shop.leaving(shop.control_planes[0], minutes=0.3)
    shop.source("workload", "live", via="192.0.2.12")
    shop.answer(ProbeKind.ENDPOINT, "", ApiHealth(False))
    answer_on_nodes(shop)
    shop.answer(ProbeKind.ADDRESSES, "shop-cp-new", Addresses())
    assert shop.patterns() == []


def test_an_old_controller_shows_it_only_in_a_counter():
    shop = Shop()
    shop.upgrade()
    shop.kcp["status"] = {"replicas": 3, "unavailableReplicas": 3}
    shop.only("api-endpoint-down")


@pytest.mark.parametrize(
    "line",
    [
        'Error syncing pod: failed to "StartContainer" for "kube-vip" with ImagePullBackOff: "Back-off pulling image"',
        'error retrieving resource lock kube-system/plndr-cp-lock: leases "plndr-cp-lock" is forbidden: User cannot get',
    ],
)
def test_a_first_node_whose_kube_vip_never_starts(line):
    shop = Shop(control_planes=0, workers=0)
    shop.use_kube_vip()
    shop.booted("shop-cp-new", 20, shop.kcp["spec"]["version"])
    shop.log(
        "shop-cp-new", "error execution phase wait-control-plane: couldn't initialize a Kubernetes cluster"
    )
    shop.log("shop-cp-new", line, stream=Stream.KUBELET)
    assert shop.only("kube-vip-lost").fixes == ()
    assert [finding.pattern for finding in from_log(line, stream=Stream.KUBELET)] == ["kube-vip-lost"]


def test_a_new_cluster_whose_endpoint_never_answers():
    shop = Shop(control_planes=0, workers=0)
    shop.booted("shop-cp-new", 40, shop.kcp["spec"]["version"])
    shop.log("", '"msg"="Could not connect to workload cluster to fetch status"', stream=Stream.CONTROLLER)
    shop.only("api-endpoint-down")


def test_an_expired_serving_certificate():
    shop = cut_off()
    shop.answer(ProbeKind.ENDPOINT, "", ApiHealth(False, detail=EXPIRED, certificate_expired=True))
    assert "kube-vip" not in str(shop.only("certificate-expired").evidence)
    assert [finding.pattern for finding in from_log(EXPIRED)] == ["certificate-expired"]


def test_an_expired_webhook_certificate_on_the_management_cluster():
    shop = Shop()
    shop.upgrade()
    shop.machine("shop-cp-new", 30)
    shop.log(
        "", f'failed calling webhook \\"validation.vspherevm.example\\": {EXPIRED}', stream=Stream.CONTROLLER
    )
    assert shop.only("certificate-expired").subject == "Webhook/validation.vspherevm.example"


def test_an_expiry_date_that_a_renewal_by_hand_left_behind():
    shop = Shop()
    shop.control_planes[0]["status"]["certificatesExpiryDate"] = ago(600)
    assert shop.patterns() == []
    say(shop.cluster, "RemoteConnectionProbe", False, "ProbeFailed")
    shop.only("certificate-expired")


@pytest.mark.parametrize(
    ("state", "pattern"), [("running", "kube-vip-lost"), ("exited", "api-endpoint-down")]
)
def test_api_servers_that_are_closed_to_us_are_not_taken_for_down(state, pattern):
    shop = cut_off()
    for name in NODES:
        shop.answer(ProbeKind.NODE_API, name, ApiHealth(False))
        shop.answer(ProbeKind.ADDRESSES, name, Addresses())
        shop.answer(ProbeKind.CONTAINERS, name, Containers((Container("c0", "kube-apiserver", state),)))
    shop.only(pattern)


@pytest.mark.parametrize(("holders", "patterns"), [((), ["kube-vip-lost"]), (NODES[:1], [])])
def test_a_vip_on_no_node_outweighs_an_old_controllers_counter(holders, patterns):
    shop = Shop()
    shop.use_kube_vip()
    shop.source("workload", "live", via="192.0.2.12")
    shop.answer(ProbeKind.ENDPOINT, "", ApiHealth(False))
    answer_on_nodes(shop, holders)
    assert shop.patterns() == patterns


def test_a_vip_on_no_node_needs_no_wait_while_the_next_machine_has_yet_to_boot():
    shop = Shop()
    shop.use_kube_vip()
    shop.upgrade(0.2)
    shop.machine("shop-cp-new", 0.2)
    shop.source("management", "live", via="192.0.2.11")
    shop.answer(ProbeKind.ENDPOINT, "", ApiHealth(False))
    answer_on_nodes(shop)
    assert shop.only("kube-vip-lost").confidence == "confirmed"
