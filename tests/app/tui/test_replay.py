"""Replay controls, on a recording of real controllers."""

import pytest

from app.config.settings import Settings
from app.session.build import replay_session
from screenshots.drive import driving
from tests.support.shared import shared


@pytest.mark.shared
@pytest.mark.slow
async def test_pause_speed_step_and_the_jump_to_a_finding():
    session = replay_session(Settings(), [shared("recordings", "capi-v1.9", "join-failed.jsonl.gz")])
    async with driving(Settings(), None, session.running) as driver:
        await driver.sees("REPLAY", "playing 1x", "Machines")
        await driver.press("plus", "plus", "minus")
        await driver.sees("playing 2x")
        await driver.press("space")
        await driver.sees("paused")
        before = session.feed.position
        await driver.press("full_stop")
        await driver.until(lambda: session.feed.position > before and session.feed.status == "paused")
        await driver.press("greater_than_sign")
        await driver.sees("STALLED", "etcd-join-timeout", "paused")
        await driver.press("f")
        await driver.sees("Fixes are off")
