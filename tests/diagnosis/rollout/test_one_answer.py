"""Questions that several parts of the product ask, and that must have one answer."""

from datetime import timedelta

from diagnosis.reports.estimate import estimate
from diagnosis.reports.timeline import bars
from diagnosis.rollout.machines import Lifecycle
from diagnosis.rollout.progress import Counts
from tests.support.build import NEW, NOW, OLD, Shop, ago, say
from tests.support.views import add_pool, upgraded, view_of

WORKER = "shop-md-0-old0"


def life_of(shop, name):
    snapshot = shop.snapshot()
    return Lifecycle(snapshot, snapshot.machine(name))


def minutes_ago(time):
    return (NOW - time) / timedelta(minutes=1)


def test_a_generation_that_is_not_observed_is_neither_steady_nor_done():
    shop = Shop()
    shop.kcp["metadata"]["generation"], shop.kcp["status"]["observedGeneration"] = 5, 4
    diagnosis = shop.diagnose()
    assert (diagnosis.state, diagnosis.status.verdict) == ("upgrading", "pending")
    shop.kcp["status"]["observedGeneration"] = 5
    diagnosis = shop.diagnose()
    assert (diagnosis.state, diagnosis.status.verdict) == ("steady", "done")


def test_a_recovery_long_after_the_join_is_not_when_it_became_ready():
    shop = Shop()
    shop.pool["spec"]["template"]["spec"]["version"] = NEW
    say(shop.running("shop-md-0-new", 60, NEW), "NodeHealthy", True, minutes=2)
    say(shop.find("Node", "shop-md-0-new"), "Ready", True, minutes=58)
    view = view_of(shop, patterns=())
    (bar,) = bars(view, NOW)
    times = (life_of(shop, "shop-md-0-new").ready_at, view.diagnosis.progress.last_step.at, bar.end)
    assert [minutes_ago(time) for time in times] == [58, 58, 58]


def test_a_slow_join_ends_when_the_rollout_goes_on():
    shop = Shop()
    say(shop.running("shop-cp-new", 60, NEW), "EtcdMemberHealthy", True, minutes=4)
    shop.leaving(shop.control_planes[0], minutes=3)
    assert minutes_ago(life_of(shop, "shop-cp-new").ready_at) == 4


def test_a_control_plane_machine_was_ready_before_the_next_one_was_created():
    shop = Shop()
    say(shop.running("shop-cp-new0", 12, NEW), "EtcdMemberHealthy", True, minutes=1)
    say(shop.find("Machine", "shop-cp-new0"), "EtcdPodHealthy", True, minutes=10)
    shop.machine("shop-cp-new1", 8)
    assert minutes_ago(life_of(shop, "shop-cp-new0").ready_at) == 10


def test_readiness_is_yes_no_or_unknown():
    shop = Shop()
    assert life_of(shop, WORKER).ready is True
    say(shop.find("Node", WORKER), "Ready", False)
    assert life_of(shop, WORKER).ready is False
    shop.find("Node", WORKER)["status"]["conditions"] = shop.workers[0]["status"]["conditions"] = []
    assert life_of(shop, WORKER).ready is None


def test_a_node_that_registered_again_keeps_its_first_time():
    shop = Shop()
    shop.running("shop-md-0-new", 60)
    node = say(shop.find("Node", "shop-md-0-new"), "Ready", True, minutes=5)
    node["metadata"]["creationTimestamp"] = ago(5)
    assert minutes_ago(life_of(shop, "shop-md-0-new").registered_at) == 60


def test_a_new_machine_is_updated_before_it_is_done():
    shop = Shop()
    shop.joining(minutes=2)
    assert shop.diagnose().progress.total == Counts(desired=5, updated=1, ready=5, done=0)


def test_every_lower_pool_is_behind_and_no_other():
    shop = upgraded()
    for name, version in (("oldest", "v1.29.4"), ("same", NEW), ("higher", "v1.32.0")):
        add_pool(shop, name, 0, version=version)
    shop.workers[0]["spec"]["version"] = OLD
    behind = {group.name for group in shop.diagnose().progress.groups if group.behind}
    assert behind == {"oldest", "shop-md-0"}


def test_the_estimate_counts_a_pool_that_is_behind_but_not_the_oldest():
    def time_left(version):
        shop = Shop(workers=0)
        shop.upgrade(20)
        for name, minutes in (("shop-cp-new0", 20), ("shop-cp-new1", 10)):
            shop.running(name, minutes, NEW)
        add_pool(shop, "pool", 3, version=version)
        for number in range(3):
            shop.find("Machine", f"pool-old{number}")["spec"]["version"] = version
        return estimate(view_of(shop, patterns=()), NOW).high

    assert time_left("v1.30.14+vmware.1") == time_left(OLD)
