"""Random keys, bursts, clicks and resizes on every screen. Nothing may crash, or write."""

import random

import pytest
from textual import events

from app.tui.keys import ALL_KEYS
from app.tui.routes import Route
from tests.app.tui.driving import demo_dashboard, real_writes

# The keys that lead from the cluster to each screen.
WAYS = {
    Route.AUDIT: ["a"],
    Route.CHANGES: ["C"],
    Route.CLUSTER: [],
    Route.CONTAINER_LOG: ["up", "enter", "tab", "enter"],
    Route.DESCRIBE: ["d"],
    Route.WHY: ["w"],
    Route.EVIDENCE: ["e"],
    Route.FIX: ["f"],
    Route.HELP: ["question_mark"],
    Route.LOG: ["tab", "l"],
    Route.NODE: ["enter"],
    Route.PALETTE: ["ctrl+p"],
    Route.PREFLIGHT: ["p"],
    Route.RESULT: ["e", "shift+tab", "enter"],
    Route.SOURCES: ["i"],
    Route.TIMELINE: ["t"],
    Route.TRACE: ["b"],
    Route.YAML: ["y"],
}
BOUND = {name for key in ALL_KEYS.values() for name in key.default.split(",")}
# A quit would end the test, and a shell needs a terminal.
KEYS = [
    *sorted(BOUND - {"q", "S", "exclamation_mark"}),
    *["enter", "escape", "ctrl+p"] * 4,
    "backspace",
    "ctrl+z",
    "f5",
    "é",
    "0",
]
SIZES = [(1, 1), (12, 4), (40, 10), (80, 24), (139, 31), (160, 45), (250, 8), (20, 70)]


async def burst(driver, chance):
    keys = []
    for _ in range(chance.randint(1, 6)):
        keys += [chance.choice(KEYS)] * chance.choice((1, 1, 3))
    width, height = driver.app.size
    x, y = chance.randrange(width), chance.randrange(height)
    match chance.randrange(6):
        case 0:
            await driver.resize(chance.choice(SIZES))
        case 1:
            driver.app.post_message(events.Paste(chance.choice(("y", "a\nb", "[/]", "\x1b[2J"))))
        case 2:
            for kind in (events.MouseDown, events.MouseUp) * 2:
                driver.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False, x, y))
    await driver.press(*keys)


async def back_to_the_cluster(driver):
    await driver.pilot.pause()
    while len(driver.app.pages) > 1:
        await driver.press("escape")
    await driver.resize((80, 24))
    await driver.press("escape", "escape", "escape")
    driver.app.fleet.pane = driver.app.fleet.table
    await driver.press("enter")


def test_every_screen_has_its_way():
    assert set(WAYS) == set(Route)


@pytest.mark.parametrize(
    ("seed", "bursts"), [(0, 2), *(pytest.param(seed, 12, marks=pytest.mark.slow) for seed in range(1, 5))]
)
async def test_no_input_crashes_a_screen(seed, bursts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chance = random.Random(seed)
    async with demo_dashboard("etcd-join-timeout") as (driver, demo):
        for route, keys in [*WAYS.items(), (None, ["escape"])]:
            await back_to_the_cluster(driver)
            for key in keys:
                await driver.settle()
                await driver.press(key)
            assert type(driver.app.front).__name__ == (
                route.value.partition(":")[2] if route else "FleetPage"
            )
            for _ in range(bursts):
                await burst(driver, chance)
                assert driver.app.failure is None and driver.app.return_code is None
        assert real_writes(demo) == []
