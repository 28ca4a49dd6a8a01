"""The real dashboard, by keys: on the lab for what is written, and on the demo for the rest."""

import contextlib
from dataclasses import replace

import pytest
from textual import events

from app.demo import running
from app.session.build import live_session
from app.session.session import Mode
from app.tui.screens.fix import GateScreen
from screenshots.drive import LARGE, SMALL, driving
from tests.lab.scene import staged

ASKS = "[ Apply ]"


@contextlib.asynccontextmanager
async def dashboard(settings, mode=Mode.LIVE, size=SMALL):
    async with driving(settings, "shop", live_session(settings, mode).running, size) as driver:
        await driver.sees("Findings", "confirmed")
        await driver.settle()
        yield driver
        assert driver.app.failure is None


@contextlib.asynccontextmanager
async def demo_dashboard(scenario, size=SMALL, **settings):
    async with (
        running(scenario, at_stall=True, fleet=False, pace=float("inf")) as demo,
        dashboard(replace(demo.settings, **settings), Mode.DEMO, size) as driver,
    ):
        yield driver, demo


async def closed(driver):
    await driver.until(lambda: not isinstance(driver.app.screen, GateScreen), "the dialog to close")


def send(driver, *keys):
    """All at once, as a terminal hands over what was typed ahead."""
    for key in keys:
        driver.app.post_message(events.Key(key, key if len(key) == 1 else None))


def real_writes(demo):
    return [*demo.management.writes, *demo.workload.writes]


async def test_enter_and_escape_change_nothing_and_y_makes_exactly_one_write(lab):
    with staged(lab, "password-runner-image", ssh=False, pace=float("inf")) as scene:
        async with dashboard(replace(scene.settings, read_only=True)) as driver:
            await driver.press("f", "y")
            await driver.sees("READ-ONLY")
        assert {event["verb"] for event in lab.management.audit() + lab.workload.audit()} == {
            "get",
            "list",
            "watch",
        }

        async with dashboard(scene.settings) as driver:
            for key in ("enter", "escape"):
                await driver.press("f")
                await driver.sees("▸[ Cancel ]", ASKS, "The server accepts it")
                await driver.press(key)
                await closed(driver)
            assert lab.management.writes() + lab.workload.writes() == []
            await driver.press("f")
            await driver.sees(ASKS)
            send(driver, "y", "y", "enter")
            await driver.sees("Cured.")
        (write,) = lab.management.writes() + lab.workload.writes()
        assert (write["verb"], write["objectRef"]["resource"]) == ("patch", "clusters")
        assert [operation["op"] for operation in write["requestObject"]] == ["test", "test", "remove"]


async def test_type_ahead_and_pastes_never_confirm():
    async with demo_dashboard("password-runner-image") as (driver, demo):
        early = events.Key("y", "y")
        send(driver, "f", "y", "y")
        await driver.sees(ASKS)
        driver.app.post_message(early)
        driver.app.post_message(events.Paste("y"))
        await driver.sees("Pasted text cannot confirm")
        for text in ("yaml", "stay"):
            send(driver, *text)
            await driver.sees("was typed with other keys")
            await driver.press("down")
        send(driver, "tab", "y")
        await driver.sees("Set the pause tag", ASKS)
        assert real_writes(demo) == []


async def click(driver, button):
    ((y, row),) = [(y, row) for y, row in enumerate(driver.text.splitlines()) if button in row]
    await driver.pilot.click(offset=(row.index(button) + 2, y))


async def test_the_mouse_cancels_and_applies_but_never_stands_in_for_the_name():
    async with demo_dashboard("tkr-incompatible") as (driver, demo):
        await driver.press("f")
        await driver.sees("Type shop, then Enter: _")
        await click(driver, ASKS)
        await click(driver, "[ Cancel ]")
        await closed(driver)
        assert real_writes(demo) == []
        await driver.press("f")
        await driver.sees("Type shop, then Enter: _")
        await driver.press(*"shop")
        await click(driver, ASKS)
        await driver.sees("Cured.")


async def test_a_disruptive_fix_takes_the_typed_name_and_nothing_else():
    async with demo_dashboard("tkr-incompatible") as (driver, demo):
        send(driver, "f", *"shop")
        await driver.sees("Type shop, then Enter: _")
        driver.app.post_message(events.Paste("shop"))
        await driver.press("y", "q", "backspace", "backspace", *"sho")
        await driver.sees("Enter: sho_", "▸[ Cancel ]")
        await driver.press("enter")
        await closed(driver)
        assert real_writes(demo) == []


@pytest.mark.parametrize(
    ("scenario", "confirmation", "outcome"),
    [
        ("password-runner-image", "y", "Cured."),
        ("kube-vip-lost", "shop\n", "Cured."),
        ("etcd-portforward-blocked", "shop\n", "Cured."),
        ("etcd-join-timeout", "shop\n", "Load reduced."),
        ("tkr-incompatible", "shop\n", "Cured."),
    ],
)
async def test_each_stall_is_fixed_by_keyboard(scenario, confirmation, outcome):
    async with demo_dashboard(scenario) as (driver, demo):
        if scenario == "etcd-join-timeout":
            await driver.press("w")
            await driver.sees("analytics", "overloaded")
            await driver.press("escape")
        await driver.press("f")
        if scenario == "etcd-join-timeout":
            await driver.sees("▸analytics/deployment/report-builder")
            await driver.press("enter")
        await driver.sees("Cluster ", "As ", "Object ", "Change ", "Risk ", "Dry run ", ASKS)
        send(driver, *("enter" if key == "\n" else key for key in confirmation))
        await driver.sees(outcome)
        findings = [finding.pattern for finding in driver.session.views[demo.key].diagnosis.findings]
        assert (scenario in findings) == (outcome != "Cured.")


async def test_undo_from_the_dialog_and_from_the_audit_log_with_remapped_keys():
    async with demo_dashboard("etcd-join-timeout", LARGE, keys={"fix-undo": "U"}) as (driver, demo):
        hog = demo.play.cluster.app("report-builder")
        for more, opening in ((["right"], []), ([], ["escape", "a"])):
            await driver.press("f")
            await driver.sees("Choose the workload")
            await driver.press("enter")
            await driver.sees("3 -> 0", "outage", "(control plane)")
            await driver.press(*more)
            await driver.sees(f"3 -> {len(more)}", ASKS)
            send(driver, *"shop", "enter")
            await driver.sees("Load reduced.")
            assert hog.replicas == len(more)
            await driver.press(*opening)
            await driver.sees("U undo")
            await driver.press("U")
            await driver.sees(f"{len(more)} -> 3", ASKS)
            send(driver, *"shop", "enter")
            await driver.sees("Undone.")
            await driver.until(
                lambda: len(driver.session.views[demo.key].snapshot.pods.in_namespace("analytics")) == 3
            )
            await driver.press("escape")
        await driver.sees("undone later", "undo scale-down-workload")


async def test_q_quits_from_a_preview():
    async with demo_dashboard("password-runner-image") as (driver, demo):
        await driver.press("f")
        await driver.sees(ASKS)
        send(driver, "q")
        await driver.until(lambda: driver.app.return_code == 0, "the dashboard to quit")
        assert real_writes(demo) == []
