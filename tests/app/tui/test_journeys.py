"""Everyday stalls of the demo, from the finding to done by keys alone, with nothing left behind."""

import pytest

from diagnosis.rollout.status import RolloutState
from tests.app.tui.driving import confirm, demo_dashboard, real_writes

NOTHING_LEFT = "No changes are left in place."


@pytest.mark.parametrize(
    ("scenario", "fix", "temporary"),
    [
        ("drain-blocked", "add-replica", True),
        ("node-never-joined", "replace-machine", False),
        ("remediation-loop", "pause-health-check", True),
        pytest.param("drain-blocked", "relax-budget", True, marks=pytest.mark.slow),
    ],
)
async def test_a_stall_is_taken_to_done(scenario, fix, temporary):
    async with demo_dashboard(scenario, pace=0.02) as (driver, demo):
        await driver.sees("STALLED", scenario, "f fix")
        await driver.press("f")
        await driver.sees("Dry run", fix)
        while driver.app.screen.dialog.name != fix:
            await driver.press("tab")
            await driver.sees("Dry run")
        assert real_writes(demo) == []
        await confirm(driver)
        await driver.sees("Esc close")
        assert driver.app.screen.dialog.outcome.verdict.succeeded, driver.text
        await driver.press("escape")

        if temporary:
            await driver.sees("change-left-in-place", "C changes")
            await driver.press("C")
            await driver.sees(fix, "By ", "Before ", "After ", "u undo")
            await driver.press("u")
            await confirm(driver)
            await driver.sees("Undone.")
            await driver.press("escape")
            await driver.sees(NOTHING_LEFT)
            await driver.press("escape")

        await driver.until(lambda: "✓ DONE" in driver.text or "✓ STEADY" in driver.text, "the end")
        assert driver.session.views[demo.key].diagnosis.status.verdict is RolloutState.DONE
        await driver.press("C")
        await driver.sees(NOTHING_LEFT)
