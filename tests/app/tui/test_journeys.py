"""Everyday stalls of the demo, from the finding to done by keys alone, with nothing left behind."""

import pytest

from diagnosis.rollout.status import RolloutState
from tests.app.tui.driving import confirm, demo_dashboard, real_writes

NOTHING_LEFT = "No changes are left in place."


async def apply(driver):
    await confirm(driver)
    await driver.sees("Esc close")
    assert driver.app.front.dialog.outcome.verdict.succeeded, driver.text
    await driver.press("escape")


async def undo_what_is_left(driver, fix):
    await driver.sees("change-left-in-place", "C changes")
    await driver.press("C")
    await driver.sees(fix, "By ", "Before ", "After ", "u undo")
    await driver.press("u")
    await confirm(driver)
    await driver.sees("Undone.")
    await driver.press("escape")
    await driver.sees(NOTHING_LEFT)
    await driver.press("escape")


async def ends_done(driver, demo):
    await driver.until(lambda: "✓ DONE" in driver.text or "✓ STEADY" in driver.text, "the end")
    assert driver.session.views[demo.key].diagnosis.status.verdict is RolloutState.DONE
    await driver.press("C")
    await driver.sees(NOTHING_LEFT)


@pytest.mark.parametrize(
    ("scenario", "fix", "temporary"),
    [
        ("node-never-joined", "replace-machine", False),
        pytest.param("drain-blocked", "add-replica", True, marks=pytest.mark.slow),
        pytest.param("remediation-loop", "pause-health-check", True, marks=pytest.mark.slow),
        pytest.param("drain-blocked", "relax-budget", True, marks=pytest.mark.slow),
    ],
)
async def test_a_stall_is_taken_to_done(scenario, fix, temporary):
    async with demo_dashboard(scenario, pace=0.02) as (driver, demo):
        await driver.sees("STALLED", scenario, "f fix")
        await driver.press("f")
        await driver.sees("Dry run", fix)
        if fix == "relax-budget":
            await driver.press("tab")
            await driver.sees("Dry run")
        assert (driver.app.front.dialog.name, real_writes(demo)) == (fix, [])
        await apply(driver)
        if temporary:
            await undo_what_is_left(driver, fix)
        await ends_done(driver, demo)


async def test_a_failed_etcd_join_is_taken_to_done_by_the_fix_that_f_opens_each_time():
    async with demo_dashboard("etcd-join-timeout", pace=0.02) as (driver, demo):
        for fix in ("scale-down-workload", "remove-etcd-learner", "replace-machine"):
            await driver.sees(f"Fix     {fix}")
            await driver.press("f")
            if fix == "scale-down-workload":
                await driver.sees("▸analytics/deployment/report-builder")
                await driver.press("enter")
            await driver.sees("Dry run")
            assert driver.app.front.dialog.name == fix
            await apply(driver)
        await undo_what_is_left(driver, "scale-down-workload")
        await ends_done(driver, demo)
