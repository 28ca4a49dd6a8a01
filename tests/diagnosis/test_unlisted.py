"""A list that has not come, or may not be read, is no evidence."""

from datetime import timedelta

import pytest

from diagnosis.model.meta import Kind
from tests.support.build import NEW, NOW, Shop, checked
from tests.support.unlisted import unlisted


def long_healthy_rollout():
    shop = Shop()
    shop.upgrade(60)
    shop.machine("shop-cp-new", 1, NEW)
    shop.kcp["status"] |= {"replicas": 4, "updatedReplicas": 1}
    assert shop.patterns() == []
    return shop


def without_machines(shop, memory=None, later=0):
    return checked(unlisted(shop.snapshot(), Kind.MACHINE), memory, NOW + timedelta(minutes=later))


@pytest.mark.parametrize("state", ["connecting", "live", "stale"])
def test_a_long_rollout_is_not_stalled_for_want_of_its_machines(state):
    shop = long_healthy_rollout()
    shop.source("management", state)
    diagnosis = without_machines(shop)
    assert (diagnosis.findings, diagnosis.conclusive) == ((), False)


def test_without_its_machines_a_rollout_is_followed_by_its_counters():
    shop = long_healthy_rollout()
    first = without_machines(shop)
    shop.kcp["status"]["updatedReplicas"] = 2
    moved = without_machines(shop, first.memory, later=15)
    assert without_machines(shop, moved.memory, later=34).findings == ()
    (finding,) = without_machines(shop, moved.memory, later=36).findings
    assert finding.pattern == "no-progress" and "Machines" in finding.unchecked[0]


def test_a_dump_without_machines_is_judged_on_what_it_has():
    shop = long_healthy_rollout()
    shop.source("management", "off")
    assert [finding.pattern for finding in without_machines(shop).findings] == ["no-progress"]


def test_nothing_is_named_while_the_first_lists_are_arriving():
    shop = Shop()
    shop.joining()
    shop.source("management", "connecting")
    diagnosis = shop.diagnose()
    assert (diagnosis.state, diagnosis.findings, diagnosis.conclusive) == ("upgrading", (), False)


def test_the_owners_counters_alone_prove_nothing():
    diagnosis = without_machines(Shop())
    assert (diagnosis.state, diagnosis.conclusive) == ("unknown", False)
