from dataclasses import replace
from datetime import timedelta

import pytest

from diagnosis.model.snapshot import FixNote
from diagnosis.reports.estimate import estimate
from diagnosis.rollout.topology import CONCURRENCY
from tests.support.build import NEW, NOW, OLD, Shop
from tests.support.views import add_pool, remove, upgraded, view_of


def with_no_pool():
    """Its control plane took ten minutes a Machine."""
    shop = upgraded(minutes=60)
    remove(shop, shop.pool, *shop.workers)
    return shop


def guess(shop):
    # With no patterns, no wait counts as a stall.
    return estimate(view_of(shop, patterns=()), NOW)


def middle(shop):
    found = guess(shop)
    return (found.low + found.high).total_seconds() / 120


def test_nothing_is_estimated_at_rest():
    assert guess(Shop()) is None


def test_it_says_so_before_the_first_replacement():
    shop = Shop()
    shop.joining(3)
    assert (guess(shop).text, guess(shop).high) == ("too early to estimate", None)


def test_it_counts_what_is_left_at_the_pace_so_far():
    shop = with_no_pool()
    add_pool(shop, "a", old=4, new=[22, 12, 2])
    # Eight minutes of the one under way, and three more.
    assert middle(shop) == pytest.approx(38)
    assert (guess(shop).text, guess(shop).basis) == ("26-50 min left", "From 4 replacements so far.")


def test_surge_divides_the_time():
    shop = with_no_pool()
    add_pool(shop, "a", old=9, new=[12, 12, 12, 2, 2, 2], surge=3)
    assert middle(shop) == pytest.approx(28)


@pytest.mark.parametrize(("concurrency", "minutes"), [(None, 38), ("", 78), ("2", 40), ("many", 78)])
def test_pools_roll_side_by_side_unless_a_class_queues_them(concurrency, minutes):
    shop = with_no_pool()
    add_pool(shop, "a", old=4, new=[22, 12, 2])
    if concurrency is None:
        add_pool(shop, "b", old=4, new=[22, 12, 2])
    else:
        add_pool(shop, "b", old=4, version=OLD)
        shop.cluster["spec"]["topology"] = {"class": "tanzu", "version": NEW}
        shop.cluster["metadata"]["annotations"][CONCURRENCY] = concurrency
    assert middle(shop) == pytest.approx(minutes)


def test_a_pace_borrowed_from_the_control_plane_gives_a_wider_range():
    borrowed, own = with_no_pool(), with_no_pool()
    add_pool(borrowed, "a", old=4, new=[2])
    add_pool(own, "a", old=4, new=[22, 12, 2])
    assert guess(borrowed).low < guess(own).low < guess(own).high < guess(borrowed).high


def test_a_replacement_that_was_held_up_does_not_set_the_pace():
    shop = with_no_pool()
    add_pool(shop, "a", old=4, new=[59, 12, 2])
    assert middle(shop) == pytest.approx(38)

    shop = with_no_pool()
    add_pool(shop, "a", old=4, new=[59, 2])
    view = view_of(shop, patterns=())
    fixed = replace(
        view.snapshot, fixes=(FixNote(NOW - timedelta(minutes=9), "resume-cluster", "cured", ""),)
    )
    assert estimate(replace(view, snapshot=fixed), NOW).high < estimate(view, NOW).low


def test_a_paused_pool_is_left_out_and_named():
    shop = with_no_pool()
    add_pool(shop, "a", old=4, new=[22, 12, 2])
    add_pool(shop, "b", old=40)["spec"]["paused"] = True
    assert middle(shop) == pytest.approx(38)
    assert "Not counted: b" in guess(shop).basis


def test_it_is_withdrawn_when_stalled_overdue_or_blind():
    shop = with_no_pool()
    add_pool(shop, "a", old=4, new=[59, 54, 49])
    assert estimate(view_of(shop), NOW).text == "no estimate while stalled"
    assert (guess(shop).text, guess(shop).high) == ("slower than before", None)
    shop.source("management", "stale")
    assert guess(shop).basis == "The management cluster is not responding."


def test_a_long_rollout_is_told_in_hours():
    shop = with_no_pool()
    add_pool(shop, "a", old=40, new=[22, 12, 2])
    assert guess(shop).text == "4.5-9 h left"
