"""The real dashboard on the demo or the lab, and what its tests do with it."""

import asyncio
import contextlib
from dataclasses import replace

from textual import events

from app.demo import running
from app.session.build import live_session
from app.session.session import Mode
from app.tui.screens import fix_keys
from app.tui.screens.fix import FixPage
from screenshots.drive import SMALL, driving

ASKS = "[ Apply ]"


@contextlib.asynccontextmanager
async def dashboard(settings, mode=Mode.LIVE, size=SMALL):
    async with driving(settings, "shop", live_session(settings, mode).running, size) as driver:
        await driver.sees("Findings", "Machines")
        await driver.settle()
        yield driver
        assert driver.app.failure is None


@contextlib.asynccontextmanager
async def demo_dashboard(scenario, size=SMALL, pace=float("inf"), **settings):
    async with (
        running(scenario, at_stall=True, fleet=False, pace=pace) as demo,
        dashboard(replace(demo.settings, **settings), Mode.DEMO, size) as driver,
    ):
        yield driver, demo


async def closed(driver):
    await driver.until(lambda: not isinstance(driver.app.front, FixPage), "the dialog to close")


def send(driver, *keys):
    """All at once, as a terminal hands over what was typed ahead."""
    for key in keys:
        driver.app.post_message(events.Key(key, key if len(key) == 1 else None))


def real_writes(demo):
    return [*demo.management.writes, *demo.workload.writes]


def cursor(driver):
    return next(line for line in driver.text.splitlines() if line.startswith("▸"))


def prose(driver):
    """The screen without its line breaks and indents."""
    return " ".join(driver.text.split())


def shows_next_step(driver, advice):
    """Whole, or its first lines with the key that shows the rest."""
    screen, wanted = prose(driver).replace(" ", ""), advice.replace(" ", "")
    return wanted in screen or (wanted[:150] in screen and "… e shows all" in driver.text)


async def confirm(driver):
    """As the dialog asks: the cluster's name, or a lone y after a pause."""
    await driver.sees(ASKS)
    if "then Enter" in driver.text:
        await driver.press(*driver.app.front.cluster_key.name)
        enter = events.Key("enter", None)
        enter.time += fix_keys.PASTED_SECONDS
        driver.app.post_message(enter)
    else:
        await asyncio.sleep(fix_keys.BEFORE_SECONDS)
        send(driver, "y")
