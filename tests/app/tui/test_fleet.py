"""Several contexts on one screen, and what a row and the lines above the rows say."""

import contextlib
import re
from dataclasses import replace
from datetime import timedelta

import pytest

from app.session.multi import MultiSession
from collectors.errors import UserError
from diagnosis.model.meta import ClusterKey
from diagnosis.model.sources import MANAGEMENT, SourceState
from screenshots.drive import driving
from tests.app.tui.driving import cursor, prose
from tests.support.build import NEW, NOW, Shop
from tests.support.stage import SHOP, Stage
from tests.support.views import add_pool, upgraded, view_of
from widgets.base.lines import plain
from widgets.panes import fleet
from widgets.panes.fleet import FleetTable
from widgets.panes.fleet_summary import cause_of


def site(name, scenario="etcd-join-timeout", **settings):
    stage = Stage(scenario, **settings)
    stage.feed.label = stage.session.context = name
    return stage


@contextlib.asynccontextmanager
async def shown(*stages, cluster=None):
    sessions = MultiSession(stage.session for stage in stages)
    async with driving(stages[0].settings, cluster, sessions.running) as driver:
        yield driver


async def test_dead_and_slow_contexts_are_named_and_one_cause_is_told_once():
    west, east, dead, slow = (
        site("west"),
        site("east", read_only=True),
        site("north", None),
        site("south", None),
    )
    dead.source(MANAGEMENT, SourceState.UNREACHABLE, None, detail="Connection refused.")
    slow.source(MANAGEMENT, SourceState.CONNECTING, None)
    async with shown(west, east, dead, slow) as driver:
        await driver.sees(
            "4 contexts", "1 of 4 contexts not answering", "2 STALLED", "✗ 2 clusters, etcd-join-timeout:"
        )
        await driver.sees(
            "✗ Context north is unreachable. Connection refused.", "○ Context south is connecting"
        )
        assert "east" in cursor(driver)
        await driver.sees("READ-ONLY", "Findings of team-a/shop in east")
        assert east.session.views[SHOP].diagnosis.findings[0].advice in prose(driver)
        await driver.press("i")
        await driver.sees("Sources", "Context north is unreachable. Connection refused.")
        await driver.press("escape", "f")
        await driver.sees("Fixes are off: read-only")

        await driver.press("j", "enter")
        await driver.sees("west › team-a/shop", "1 more stalled", without="READ-ONLY")
        assert (west.feed.attended[-1], east.feed.attended[-1]) == (([SHOP], None), ([], None))
        await driver.press("f")
        await driver.sees("west › team-a/shop › fix")


async def test_a_name_in_two_contexts_is_never_guessed_and_a_dead_context_holds_up_no_other():
    async with shown(site("west"), site("east"), cluster="shop") as driver:
        with pytest.raises(UserError, match=r"west/team-a/shop.*east/team-a/shop"):
            await driver.until(lambda: False)
    dead = site("north", None)
    dead.source(MANAGEMENT, SourceState.UNREACHABLE, None)
    async with shown(dead, site("east"), cluster="shop") as driver:
        await driver.sees("east › team-a/shop", "Machines")


async def test_an_untouched_cursor_stays_on_its_cluster_when_a_stall_goes_above_it():
    west, east = site("west"), site("east", None)
    async with shown(west, east) as driver:
        await driver.until(lambda: driver.app.fleet.table.picked)
        for item in west.management:
            east.put(item)
        await driver.sees("of 2 clusters", "2 STALLED")
        assert "west" in cursor(driver) and driver.app.fleet.table.rows[0].context == "east"


def row_of(shop, patterns=None):
    return drawn(view_of(shop, patterns))


def drawn(view):
    table = FleetTable()
    table.show({"": {SHOP: view}}, view.diagnosis.at)
    return " ".join(plain(table.draw(80, 3, False)[1]).split())


def test_a_row_says_its_phase_and_its_time():
    assert row_of(Shop()).startswith("✓ steady")
    stalled = Shop()
    stalled.joining()
    assert row_of(stalled).startswith("✗ STALLED") and " for " in row_of(stalled)


def test_clusters_share_a_cause_only_when_more_than_their_names_agree():
    shop = Shop()
    shop.joining()
    view = view_of(shop)

    def cause(name, summary):
        finding = replace(view.diagnosis.findings[0], summary=summary)
        snapshot = replace(view.snapshot, key=ClusterKey("team", name))
        return cause_of(
            replace(view, snapshot=snapshot, diagnosis=replace(view.diagnosis, findings=(finding,), trace=()))
        )

    first = cause("web", "Machine/web-cp-x7k2p has waited 12m: rack 7 has no power.")
    assert first == cause("api", "Machine/api-cp-9zzq4 has waited 1h3m: rack 7 has no power.")
    assert first != cause("api", "Machine/api-cp-9zzq4 has waited 12m: rack 8 has no power.")
    assert "webhook" in cause("web", "The webhook refuses web.").words


def test_only_the_rows_of_changed_clusters_are_worked_out_again(monkeypatch):
    view, table, judged = view_of(Shop()), FleetTable(), []
    views = {ClusterKey("team", f"c{number}"): view for number in range(1000)}
    table.show({"west": views}, NOW)
    monkeypatch.setattr(fleet, "cause_of", judged.append)
    views[ClusterKey("team", "c7")] = replace(view)
    table.show({"west": views}, NOW + timedelta(seconds=1))
    table.search("steady")
    assert len(judged) == 1 and len(table.rows) == 1000


def test_a_rollout_waits_then_rolls_with_its_time_left_then_is_done_with_the_time_it_took():
    shop = Shop()
    shop.kcp["spec"]["version"] = NEW
    shop.kcp["metadata"]["generation"], shop.kcp["status"]["observedGeneration"] = 2, 1
    assert row_of(shop, patterns=()).startswith("○ waiting")
    shop = upgraded(30)
    add_pool(shop, "more", old=3, new=(12, 7, 2))
    assert re.match(r"→ rolling .* \d+-\d+m left", row_of(shop, patterns=()))
    stage = Stage("password-runner-image")
    stage.session.rules = replace(stage.session.rules, patterns=())
    stage.session.step()
    assert re.match(r"✓ done .* took 22m", drawn(stage.session.views[SHOP]))
