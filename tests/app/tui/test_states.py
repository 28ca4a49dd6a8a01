"""Starting, empty, stale, failed and deleted: each says what is going on."""

import asyncio
import contextlib
import copy
from dataclasses import replace
from datetime import timedelta

import pytest

from app.config.settings import Settings
from app.tui.textual_compat import rendered
from collectors.errors import UserError
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, SourceState
from screenshots.drive import LARGE, NOW, driving
from tests.support.stage import FATAL, Stage
from widgets.base.lines import Tone
from widgets.base.palette import INKS
from widgets.panes.machines import MachineTable


async def test_the_first_frame_does_not_wait_for_the_session():
    stage, connected = Stage(), asyncio.Event()

    @contextlib.asynccontextmanager
    async def slowly():
        await connected.wait()
        async with stage.session.running() as session:
            yield session

    async with driving(Settings(), None, slowly) as driver:
        await driver.sees("connecting…", "q quit")
        await driver.press("j", "enter", "f", "e", "w", "y", "p", "r", "i", "a", "s", "tab", "escape")
        connected.set()
        await driver.sees("STALLED", "Machines")


async def failure_of(stage, cluster=None, open_session=None):
    async with driving(stage.settings, cluster, open_session or stage.session.running) as driver:
        with pytest.raises(UserError) as raised:
            await driver.until(lambda: False)
    return str(raised.value)


async def test_an_unknown_name_ends_the_app_with_a_suggestion():
    assert "Did you mean team-a/shop" in await failure_of(Stage(), "shoq")


async def test_an_error_in_opening_or_in_the_feed_ends_the_app():
    def refuse():
        raise UserError("No kubeconfig")

    async def give_up():
        raise UserError("This looks like a workload cluster")

    assert await failure_of(Stage(None), open_session=refuse) == "No kubeconfig"
    stage = Stage(None)
    stage.feed.run = give_up
    assert "workload cluster" in await failure_of(stage)


async def test_a_named_cluster_is_waited_for_while_management_is_down():
    stage = Stage(None)
    stage.source(MANAGEMENT, SourceState.UNREACHABLE, None, detail="Connection refused. Check the VPN.")
    async with stage.shown("shop", sees="Check the VPN") as driver:
        await driver.sees("UNREACHABLE", "Retrying")


async def test_an_empty_fleet_says_where_to_look():
    async with Stage(None).shown(sees="has no Clusters") as driver:
        assert "--context" in driver.text


async def test_stale_data_never_reads_as_healthy():
    stage = Stage("password-runner-image")
    stage.session.rules = replace(stage.session.rules, patterns=())
    async with stage.shown(sees="✓ DONE  v1.30.13 → v1.31.9 · took 22m") as driver:
        stage.source(MANAGEMENT, SourceState.STALE, NOW - timedelta(seconds=40), detail="No answer.")
        stage.source(WORKLOAD, SourceState.STALE, NOW - timedelta(seconds=25))
        await driver.sees("UNKNOWN (STALE 40s)", "management stale 40s", "STALE 25s", "No answer.")
        assert "✓" not in driver.text and " Ready " not in driver.text
        colours = {s.style.color.name for row in rendered(driver.app.screen) for s in row}
        assert colours.isdisjoint(INKS[Tone.GOOD]) and INKS[Tone.DIM][0] in colours
        await driver.press("escape")
        await driver.sees("Clusters", "STALE 40s", "? UNKNOWN", without="✓")


async def test_a_route_through_a_node_and_a_failed_source_are_explained():
    stage = Stage()
    stage.source(WORKLOAD, SourceState.LIVE, via="192.0.2.11")
    stage.source(f"ssh:{stage.joiner}", SourceState.DENIED, None, detail="Login refused. Try --ssh-key.")
    async with stage.shown(sees="via node 192.0.2.11") as driver:
        await driver.sees("ssh denied", "Login refused")
        await driver.press("i")
        await driver.sees(f"ssh:{stage.joiner} denied", "Try --ssh-key.")


async def test_a_failing_pattern_is_reported(caplog):
    stage = Stage()
    broken = replace(stage.session.rules.patterns[0], id="site-rule", detect=lambda case: 1 / 0)
    stage.session.rules = replace(stage.session.rules, patterns=(*stage.session.rules.patterns, broken))
    async with stage.shown() as driver:
        await driver.sees("a pattern failed", "site-rule", "etcd-join-timeout")


async def test_a_screen_that_cannot_be_drawn_leaves_the_rest_working(monkeypatch, caplog):
    monkeypatch.setattr(MachineTable, "show", lambda *_: 1 / 0)
    async with Stage().shown(sees="could not be drawn") as driver:
        await driver.press("escape")
        await driver.sees("1 STALLED")
    caplog.clear()


async def test_a_cluster_deleted_while_open_says_so_on_each_screen():
    stage = Stage()
    async with stage.shown() as driver:
        await driver.press("enter", "e")
        stage.put(stage.all("Cluster")[0], deleted=True)
        await driver.sees("no longer reported")
        await driver.press("escape")
        await driver.sees("Machine no longer exists")
        await driver.press("escape", "f")
        await driver.sees("cluster no longer exists", "DELETED", without="STALLED")
        await driver.press("escape")
        await driver.sees("has no Clusters")


async def test_the_fleet_does_not_keep_the_zoomed_findings_of_a_deleted_cluster():
    stage = Stage()
    async with stage.shown() as driver:
        await driver.press("escape", "tab", "z")
        await driver.sees("Findings of team-a/shop", without="STATE")
        stage.put(stage.all("Cluster")[0], deleted=True)
        await driver.sees("No clusters")
        assert "etcd-join-timeout" not in driver.text
        await driver.sees("has no Clusters")


async def test_a_crashing_pod_is_drawn_with_the_news_and_above_older_trouble():
    stage = Stage()
    for number in range(30):
        stage.add_pod(f"aaa-{number}", "CrashLoopBackOff")
    stage.add_pod("zzz-checkout")
    async with stage.shown() as driver:
        await driver.sees("30 unhealthy", without="zzz-checkout")
        driver.app.clock.pause()
        stage.add_pod("zzz-checkout", "CrashLoopBackOff")
        await driver.sees("zzz-checkout", "31 unhealthy")


async def test_the_pod_filter_finds_a_healthy_application_pod():
    stage = Stage()
    stage.add_pod("zzz-checkout")
    async with stage.shown() as driver:
        await driver.press("tab", "slash", *"checko", "enter")
        await driver.sees("zzz-checkout", without="kube-system")


async def test_quiet_updates_and_hidden_screens_draw_nothing(monkeypatch):
    stage = Stage()
    async with stage.shown() as driver:
        await driver.drawn()
        driver.app.clock.pause()
        loads = []
        for page in driver.app.pages:
            monkeypatch.setattr(page, "load", lambda page=page: loads.append(page))
        stage.add_pod("healthy")
        stage.session.step()
        assert loads == []
        stage.add_pod("sick", "CrashLoopBackOff")
        await driver.sees("sick", "1 unhealthy")
        assert loads == [], "a failing pod repaints its own pane alone"
        stage.source(WORKLOAD, SourceState.STALE)
        await driver.until(lambda: loads)
        assert set(loads) == {driver.app.front}


async def test_long_names_that_differ_at_the_end_are_told_apart():
    stage = Stage()
    stem = "payments-production-eu-central-1-general-purpose-workers-pool-7d9f8c6b5d-x7k2"
    for ending in "ab":
        machine = copy.deepcopy(stage.all("Machine")[-2])
        machine["metadata"] |= {"name": stem + ending, "uid": ending}
        stage.put(machine)
        stage.add_cluster(stem + ending)
    async with stage.shown("shop") as driver:
        await driver.press("z")
        await driver.sees("x7k2a", "x7k2b")
        await driver.press("escape", "escape")
        await driver.sees("Clusters", "x7k2a", "x7k2b", "etcd-join-timeout")


@pytest.mark.slow
@pytest.mark.parametrize("size", [(20, 5), (60, 16), (140, 32), (100, 50), LARGE])
async def test_every_screen_draws_at_any_size(size):
    stage = Stage()
    stage.log("one", FATAL, "two")
    async with stage.shown(size=size, sees="STALLED") as driver:
        await driver.until(lambda: len(driver.app.pages) == 2)
        await driver.press(
            "tab", "t", "escape", "shift+tab", "enter", "up", "e", "escape", "escape", "escape"
        )
        await driver.sees("1 STALLED")
