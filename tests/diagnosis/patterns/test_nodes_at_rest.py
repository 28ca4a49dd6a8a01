"""nodes-not-ready and version-skew, and what only looks like them."""

import pytest

from tests.diagnosis.rollout import clusters
from tests.diagnosis.rollout.clusters import OLDER, WORKER, stop_kubelet
from tests.support.build import LONG_AGO, NEW, OLD, Shop, say
from tests.support.views import remove


def test_every_worker_down_is_degraded():
    shop = clusters.every_worker_down()
    finding = shop.only("nodes-not-ready")
    assert (shop.diagnose().state, finding.confidence, len(finding.machines)) == ("degraded", "suspected", 2)
    assert "Kubelet stopped posting" in finding.summary


@pytest.mark.parametrize(("minutes", "patterns"), [(4, []), (7, ["nodes-not-ready"])])
def test_one_node_gets_time_to_restart(minutes, patterns):
    shop = Shop()
    stop_kubelet(shop, WORKER, minutes)
    assert shop.patterns() == patterns


def test_the_kubelets_own_word_confirms_it():
    shop = Shop()
    say(shop.find("Node", WORKER), "Ready", False, "KubeletNotReady", "container runtime is down")
    finding = shop.only("nodes-not-ready")
    assert finding.confidence == "confirmed" and "container runtime is down" in finding.summary


def test_a_node_that_is_gone():
    shop = Shop()
    remove(shop, shop.find("Node", WORKER))
    first = shop.diagnose()
    assert (first.state, first.findings) == ("degraded", ())
    assert "its Node is gone" in shop.diagnose(first.memory, later=7).findings[0].summary


def test_a_machine_pools_nodes_count():
    shop = clusters.managed()
    say(shop.find("Node", "shop-mp-0-0"), "Ready", "Unknown")
    assert shop.only("nodes-not-ready").subject == "Node/shop-mp-0-0"


def test_a_broken_node_in_a_moving_rollout_is_left_to_it_unless_all_are():
    shop = Shop()
    shop.joining(minutes=1)
    stop_kubelet(shop, WORKER, 30)
    assert shop.patterns() == []
    stop_kubelet(shop, "shop-md-0-old1", 30)
    assert shop.patterns() == ["nodes-not-ready"]


def test_a_cordon_and_a_pressure_are_not_unreadiness():
    shop = Shop()
    say(shop.find("Node", WORKER), "DiskPressure", True)["spec"]["unschedulable"] = True
    say(shop.workers[0], "NodeHealthy", False, "NodeConditionsFailed")
    assert shop.diagnose().state == "steady"


def test_a_missing_network_has_its_own_pattern():
    shop = Shop()
    for name in (WORKER, "shop-md-0-old1"):
        say(shop.find("Node", name), "Ready", False, "KubeletNotReady", "NetworkPluginNotReady")
    assert shop.patterns() == ["cni-not-ready"]


def test_a_new_machine_from_an_old_image_is_told_while_the_rollout_goes_on():
    shop = Shop()
    shop.upgrade(6)
    shop.running("shop-cp-new", 5, NEW)
    shop.set_kubelet("shop-cp-new", OLD)
    finding = shop.only("version-skew")
    assert not finding.blocking and "node image" in finding.advice


@pytest.mark.parametrize(
    ("version", "words"), [(NEW, "newer than"), ("v1.26.5", "too many"), ("v1.27.5", None)]
)
def test_the_skew_policy(version, words):
    shop = Shop()
    shop.machine_pool(version=version, kubelets=[version])
    summaries = [finding.summary for finding in shop.diagnose().findings]
    assert [words in summary for summary in summaries] == ([True] if words else [])


def test_what_only_looks_like_skew():
    suffixed, virtual = Shop(), Shop()
    suffixed.set_kubelet(WORKER, "v1.30.13-eks-1a2b")
    virtual.node("burst", LONG_AGO, OLDER)["metadata"]["labels"]["type"] = "virtual-kubelet"
    assert [shop.diagnose().state for shop in (suffixed, virtual)] == ["steady", "steady"]
    updating = clusters.updating_in_place()
    updating.set_kubelet(WORKER, OLDER)
    for shop in (
        updating,
        clusters.deferred(),
        clusters.on_delete(),
        clusters.machine_pool_with_an_old_node(),
    ):
        assert shop.patterns() == []


def test_a_node_that_outlives_its_machine_for_a_moment():
    shop = Shop()
    say(shop.node("replaced", LONG_AGO, OLDER), "Ready", "Unknown")
    say(shop.kcp, "MachinesSpecUpToDate", True, minutes=1)
    assert (shop.diagnose().status.verdict, shop.patterns()) == ("pending", [])
