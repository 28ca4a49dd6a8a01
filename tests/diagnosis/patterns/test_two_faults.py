"""Stalls whose plain reading leaves out the fact that matters most."""

import pytest

from diagnosis.model.logs import Stream
from tests.diagnosis.rollout.clusters import stop_kubelet
from tests.support.build import Shop, say


@pytest.mark.parametrize(("stale_after", "patterns"), [(0, ["no-progress"]), (5, [])])
def test_machines_that_are_out_of_date_from_their_start_are_a_rollout_without_end(stale_after, patterns):
    shop = Shop(control_planes=2)
    shop.upgrade(60)
    for name, minutes in (("shop-cp-a", 18), ("shop-cp-b", 8)):
        machine = shop.running(name, minutes, shop.kcp["spec"]["version"])
        say(machine, "UpToDate", False, "NotUpToDate", "KubeadmConfig differs", minutes - stale_after)
    assert shop.patterns() == patterns


@pytest.mark.parametrize(("minutes", "named"), [(30, True), (5, False)])
def test_an_old_control_plane_machine_that_failed_beside_a_joiner_is_named(minutes, named):
    shop = Shop()
    shop.upgrade(40)
    shop.booted("shop-cp-new", 40)
    stop_kubelet(shop, "shop-cp-old0", minutes + 5)
    say(shop.control_planes[0], "OwnerRemediated", False, "WaitingForRemediation", minutes=minutes)
    assert ("shop-cp-old0 is unhealthy" in shop.diagnose().findings[0].summary) is named


def test_a_crashing_etcd_is_shown_with_what_is_said_of_its_member():
    shop = Shop()
    shop.upgrade()
    shop.fail(shop.find("Pod", "etcd-shop-cp-old0"), "CrashLoopBackOff", restarts=9)
    say(shop.control_planes[0], "EtcdMemberHealthy", False, "EtcdMemberUnhealthy", "Missing etcd member")
    assert "Missing etcd member" in shop.only("control-plane-pod-crashing").summary


@pytest.mark.parametrize("dead", [True, False])
def test_a_budget_that_holds_a_drain_says_when_the_node_is_unreachable(dead):
    shop = Shop()
    shop.leaving(shop.workers[0])
    refusal = "* Pod shop/db-0: cannot evict pod as it would violate the pod's disruption budget."
    say(shop.workers[0], "Deleting", True, "DrainingNode", f"Drain not completed yet:\n{refusal}")
    if dead:
        stop_kubelet(shop, "shop-md-0-old0", 35)
    assert ("Node is unreachable" in shop.only("drain-blocked").summary) is dead


def test_a_dead_endpoint_whose_etcd_has_no_leader_is_a_lost_quorum():
    shop = Shop()
    say(shop.cluster, "RemoteConnectionProbe", False, "ProbeFailed")
    assert shop.patterns() == ["api-endpoint-down"]
    line = '{"level":"warn","msg":"serving /health false; no leader"}'
    shop.log("shop-cp-old0", line, line, line, stream=Stream.CONTAINER, minutes=20)
    assert shop.patterns() == ["etcd-quorum-lost"]
