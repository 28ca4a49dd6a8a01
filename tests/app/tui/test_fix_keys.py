"""The real dashboard, by keys: on the lab for what is written, and on the demo for the rest."""

from dataclasses import replace

import pytest
from textual import events

from screenshots.drive import LARGE
from tests.app.tui.driving import ASKS, closed, confirm, dashboard, demo_dashboard, real_writes, send
from tests.lab.scene import staged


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
                await driver.sees("▸[ Cancel ]", ASKS, "The server accepts")
                await driver.press(key)
                await closed(driver)
            assert lab.management.writes() + lab.workload.writes() == []
            await driver.press("f")
            await driver.sees(ASKS)
            send(driver, "y", "y")
            await driver.sees("was typed with other keys")
            assert lab.management.writes() + lab.workload.writes() == []
            await confirm(driver)
            await driver.sees("Cured.")
        (write,) = lab.management.writes() + lab.workload.writes()
        assert (write["verb"], write["objectRef"]["resource"]) == ("patch", "clusters")
        assert [operation["op"] for operation in write["requestObject"]] == ["test", "test", "remove"]


async def click(driver, button):
    ((y, row),) = [(y, row) for y, row in enumerate(driver.text.splitlines()) if button in row]
    await driver.pilot.click(offset=(row.index(button) + 2, y))


@pytest.mark.slow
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
        await driver.sees("Pasted text cannot")
        await driver.press("up")
        send(driver, *"shop", "enter")
        await driver.sees("Pasted text cannot", "Enter: _")
        await driver.press("y", "q", "backspace", "backspace", *"sho")
        await driver.sees("Enter: sho_", "▸[ Cancel ]")
        await driver.press("enter")
        await closed(driver)
        assert real_writes(demo) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "outcome"),
    [
        ("password-runner-image", "Cured."),
        ("kube-vip-lost", "Cured."),
        ("etcd-portforward-blocked", "Cured."),
        ("etcd-join-timeout", "Load reduced."),
        ("tkr-incompatible", "Cured."),
    ],
)
async def test_each_stall_is_fixed_by_keyboard(scenario, outcome):
    async with demo_dashboard(scenario) as (driver, demo):
        if scenario == "etcd-join-timeout":
            await driver.press("w")
            await driver.sees("analytics", "overloaded")
            await driver.press("escape")
        await driver.press("f")
        if scenario == "etcd-join-timeout":
            await driver.sees("▸analytics/deployment/report-builder")
            await driver.press("enter")
        await driver.sees("Risk ", "Cluster ", "Object ", "Change ", "Dry run ", ASKS)
        # A long change pushes the identity below the first screen.
        for _ in range(20):
            if " As " not in driver.text:
                await driver.press("down")
        await driver.sees(" As ")
        await confirm(driver)
        await driver.sees(outcome)
        findings = [finding.pattern for finding in driver.session.views[demo.key].diagnosis.findings]
        assert (scenario in findings) == (outcome != "Cured.")


@pytest.mark.slow
async def test_undo_from_the_dialog_and_from_the_audit_log_with_remapped_keys():
    async with demo_dashboard("etcd-join-timeout", LARGE, keys={"fix-undo": "U"}) as (driver, demo):
        (hog,) = (app for app in demo.play.cluster.apps if app.name == "report-builder")
        for more, opening in ((["right"], []), ([], ["escape", "a"])):
            await driver.press("f")
            await driver.sees("Choose a workload")
            await driver.press("enter")
            await driver.sees("3 -> 0", "outage", "(control plane)")
            await driver.press(*more)
            await driver.sees(f"3 -> {len(more)}", ASKS)
            await confirm(driver)
            await driver.sees("Load reduced.")
            assert hog.replicas == len(more)
            await driver.press(*opening)
            await driver.sees("U undo")
            await driver.press("U")
            await driver.sees(f"{len(more)} -> 3", ASKS)
            await confirm(driver)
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


async def test_f_on_a_change_left_in_place_undoes_it_and_the_result_has_no_steps():
    async with demo_dashboard("change-left-in-place") as (driver, demo):
        await driver.sees("change-left-in-place")
        await driver.press("f")
        await driver.sees("Undoes ", ASKS)
        await confirm(driver)
        await driver.sees("Undone. Restored", without="Done:")
        assert len(real_writes(demo)) == 1
