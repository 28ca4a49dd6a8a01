"""From a finding to what blocks, and what the screen says when there is no finding."""

import json
import re
from dataclasses import replace

import pytest

from app.config.settings import Settings
from app.session.build import saved_sessions
from app.tui.routes import Route
from collectors.store.updates import LinesSeen, Listing, ListLost
from collectors.wire.codecs import Api
from diagnosis.model.logs import LogLine, Stream
from diagnosis.model.sources import SourceState
from diagnosis.model.trace import ObjectLink, TraceStep
from screenshots.drive import NOW as FROZEN
from screenshots.drive import driving
from simulator.scenarios import SCENARIOS
from tests.app.tui.driving import cursor, demo_dashboard, prose, shows_next_step
from tests.support.build import NEW, NOW, Shop
from tests.support.stage import FATAL, SHOP, Stage
from tests.support.views import upgraded, view_of
from widgets.base.lines import plain
from widgets.panes.findings import FindingsPane
from widgets.panes.status import cluster_status, status_notes
from widgets.panes.trace import TracePane

RACK = "rack 7 has no power budget left"


async def test_the_deepest_cause_of_an_unknown_provider_is_on_a_small_screen_and_each_step_opens():
    async with demo_dashboard("unknown-provider") as (driver, _):
        await driver.until(lambda: RACK in prose(driver), "the cause")
        await driver.press("shift+tab", "shift+tab", "enter")
        await driver.sees("What blocks", RACK)
        assert "PowerAllocation/" in cursor(driver)
        await driver.press("enter")
        await driver.sees("Ready=False BudgetExceeded", "metal.example.com")
        await driver.press("y")
        await driver.sees("kind: PowerAllocation")
        await driver.press("escape", "escape", "g")
        for kind in (
            "Cluster/",
            "MachineDeployment/",
            "MachineSet/",
            "Machine/",
            "RackMachine/",
            "ServerClaim/",
        ):
            assert kind in cursor(driver)
            await driver.press("enter")
            await driver.sees("[log]" if kind == "Machine/" else f"━ {kind}")
            await driver.press("escape", "j")


async def test_a_controller_that_is_down_opens_with_its_log():
    async with demo_dashboard("controller-down") as (driver, _):
        await driver.sees("controller-down")
        await driver.press("b")
        assert "Deployment/capi-" in cursor(driver)
        await driver.press("l")
        await driver.sees("controller log", "capi-kubeadm-control-plane-system/", "The log is empty")


async def test_a_step_that_quotes_a_nodes_log_opens_that_log():
    stage = Stage()
    stage.log("an earlier line", FATAL)
    async with stage.shown() as driver:
        await driver.press("b", "G")
        assert f"Log/{stage.joiner}/cloud-init" in cursor(driver)
        for key in ("enter", "d", "y", "l"):
            await driver.press(key)
            await driver.sees("[log]", "an earlier line")
            await driver.press("escape")
        line = LogLine(
            Stream.CONTAINER,
            1,
            "Error: unknown flag: --cloud-provider",
            FROZEN,
            stage.joiner,
            "kube-apiserver",
        )
        stage.store.apply(LinesSeen(SHOP, (line,)))
        stage.session.step()
        view = stage.session.views[SHOP]
        driver.app.front.open(Route.NODE, view.snapshot.machine(stage.joiner))
        await driver.press("G")
        await driver.sees("[log]", f"kube-apiserver {line.text}")


async def test_a_blocked_drain_leads_to_the_budget_and_the_pod():
    async with Stage("drain-blocked").shown() as driver:
        await driver.press("b", "d")
        await driver.sees("━ PodDisruptionBudget/checkout", "Disruptions allowed  0")
        await driver.press("escape", "slash", *"pod/", "enter", "enter")
        await driver.sees("━ Pod/checkout-", "Controlled by", "l log", "S shell")


@pytest.mark.parametrize(
    "scenario",
    [pytest.param(name, marks=() if name == "etcd-join-timeout" else pytest.mark.slow) for name in SCENARIOS],
)
async def test_the_next_step_shows_at_80x24(scenario):
    stage = Stage(scenario)
    for number in range(30):
        stage.add_cluster(f"other-{number}")
    async with stage.shown("shop", sees="Machines") as driver:
        advice = [finding.advice for finding in stage.session.views[SHOP].diagnosis.findings[:1]]
        for keys in ([], ["tab"], ["escape", "slash", *"team-a", "enter"]):
            await driver.press(*keys)
            assert all(shows_next_step(driver, text) for text in advice), driver.text


async def test_a_next_step_that_is_too_long_is_cut_and_leaves_rows_for_the_tables():
    stage = Stage()
    stage.add_pod("sick", "CrashLoopBackOff")
    async with stage.shown() as driver:
        view = stage.session.views[SHOP]
        finding = replace(view.diagnosis.findings[0], advice="step " * 300 + "last.")
        stage.session.views[SHOP] = replace(view, diagnosis=replace(view.diagnosis, findings=(finding,)))
        for keys in ([], ["tab"]):
            await driver.press(*keys)
            await driver.sees("… e shows all", "Caution", "Evidence", "sick", without="last.")
            assert re.search(rf"✗ {finding.machines[0]} +Running", driver.text), driver.text
        await driver.press("e", "tab", "slash", *"last", "enter")
        await driver.sees("last.")


def test_a_long_summary_gives_way_to_the_next_step_and_a_long_trace_keeps_its_cause_in_view():
    shop = Shop()
    shop.joining()
    finding = replace(
        view_of(shop).diagnosis.findings[0], summary="word " * 300, advice="step " * 50 + "last."
    )
    findings = FindingsPane()
    findings.fill([finding, replace(finding, subject="other")], NOW)
    shown = "".join(map(plain, findings.draw(80, 9, False)))
    assert "last." in shown and "Caution" in shown

    steps = [TraceStep(ObjectLink("Link", str(depth)), "the next", "passed on " * 30) for depth in range(20)]
    pane = TracePane()
    pane.show([*steps, TraceStep(ObjectLink("Rack", "7"), message="so " * 60 + RACK)], [], NOW)
    assert RACK in " ".join(" ".join(map(plain, pane.draw(80, 12, True))).split())


async def test_a_held_pool_and_what_cannot_be_read_are_named_and_never_look_done():
    stage = Stage("password-runner-image")
    stage.session.rules = replace(stage.session.rules, patterns=())
    async with stage.shown(sees="✓ DONE") as driver:
        stage.source("workload", SourceState.OFF)
        stage.store.apply(
            ListLost(Listing(Api.MANAGEMENT, "cluster.x-k8s.io", "MachineDeployment", None), forbidden=True)
        )
        await driver.sees("? UNKNOWN", "not known to be done", without="✓")
        missing = stage.session.views[SHOP].diagnosis.status.missing
        assert missing[0][1:40] in prose(driver)

    shop = upgraded()
    shop.pool["spec"] |= {"strategy": {"type": "OnDelete"}, "template": {"spec": {"version": NEW}}}
    view = view_of(shop)
    lines = " ".join(map(plain, [*cluster_status(view, NOW, 80), *status_notes(view, 80, 3)]))
    assert (
        "▲ HELD" in lines and f"Pool {view.diagnosis.status.held[0].pool} is" in lines and "OnDelete" in lines
    )


async def test_saved_input_opens_and_describes_but_changes_nothing(tmp_path):
    stage = Stage("drain-blocked")
    (tmp_path / "dump.json").write_text(
        json.dumps({"apiVersion": "v1", "kind": "List", "items": [*stage.management, *stage.workload]})
    )
    (tmp_path / "cut.json").write_text('{"apiVersion": "v1", "kind": "List", "items": [{')
    session = saved_sessions(Settings(), [tmp_path], FROZEN)[0]
    async with driving(Settings(), None, session.running) as driver:
        await driver.sees("SAVED", "drain-blocked", "Machines", "▲ ", without="management live")
        await driver.press("i")
        await driver.sees("Diagnosed as of", "skipped 1 file")
        # The folder's name decides where the line wraps.
        assert "cut.json" in "".join(driver.text.split())
        await driver.press("escape")
        for key, text in (("f", "Fixes are off: saved input"), ("S", "Shells are off"), ("d", "Conditions")):
            await driver.press(key)
            await driver.sees(text)


@pytest.mark.parametrize(
    ("scenario", "top", "opens"),
    [
        ("unknown-provider", "power budget", ("Ready=False BudgetExceeded", "metal.example.com")),
        ("node-never-joined", "JWS signature", ("cloud-init", "JWS signature")),
    ],
)
async def test_enter_on_an_item_of_evidence_opens_its_object_or_its_log(scenario, top, opens):
    async with demo_dashboard(scenario) as (driver, _):
        await driver.until(lambda: top in prose(driver), "the cause")
        await driver.press("e")
        await driver.sees("Evidence", without="Machines")
        await driver.press("enter")
        await driver.until(lambda: all(text in prose(driver) for text in opens), "what the item opens")
        assert "Evidence" not in driver.text
