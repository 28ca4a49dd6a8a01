"""Only a lone, deliberate key confirms a fix, and only while its change is on screen."""

import asyncio
from types import SimpleNamespace

from textual import events

from app.tui.screens import fix_keys
from tests.app.tui.driving import ASKS, confirm, demo_dashboard, real_writes, send
from widgets.base.lines import plain
from widgets.panes.fix_preview import DialogPhase, FixDialog

WITH_OTHERS = "was typed with other keys"
OUT_OF_VIEW = "the change was out of view"


def typed(driver, keys, pause):
    """A key is judged by its own time, so a slow typist needs no real pauses."""
    sent = [
        key if isinstance(key, events.Event) else events.Key(key, key if len(key) == 1 else None)
        for key in keys
    ]
    start = sent[0].time
    for index, event in enumerate(sent):
        event.time = start + index * pause
        driver.app.post_message(event)


async def test_words_repeats_and_pastes_never_confirm_and_a_lone_key_does():
    async with demo_dashboard("password-runner-image") as (driver, demo):
        early = events.Key("y", "y")
        send(driver, "f", "y", "y")
        await driver.sees(ASKS)
        driver.app.post_message(early)
        driver.app.post_message(events.Paste("y"))
        await driver.sees("Pasted text cannot confirm")
        dialog = driver.app.front

        for keys, pause in (
            ("yy", 0.5), ("yc", 0.2), ("yq", 0.2), ("stay", 0.8), ("ky", 0.3), ("cy", 0.3),
            (["y", "enter"], 0), (["y", "down"], 0.1), (["y", events.Paste("es")], 0.1), ([events.Paste("a"), "y"], 0.3),
        ):  # fmt: skip
            await driver.press("up")
            dialog._guard = fix_keys.KeyGuard()
            dialog._guard._shown_at = 0
            typed(driver, keys, pause)
            await driver.sees(WITH_OTHERS)

        await driver.press("up")
        dialog._guard._last_text = 0
        send(driver, "y")
        await driver.sees("Any other key cancels")
        await asyncio.sleep(0.25)
        send(driver, *"uck")
        await driver.until(lambda: not dialog.dialog.confirming)
        assert dialog.dialog.asks and real_writes(demo) == []

        await asyncio.sleep(fix_keys.BEFORE_SECONDS)
        typed(driver, ["y", "enter"], 0.1)
        await driver.sees("Cured.")
        assert len(real_writes(demo)) == 1


async def test_a_change_that_is_out_of_view_is_brought_back_and_not_applied():
    async with demo_dashboard("password-runner-image", (60, 17)) as (driver, demo):
        await driver.press("f")
        await driver.sees(ASKS)
        await driver.press("pagedown", "pagedown", "pagedown")
        await driver.sees(ASKS, without="Change ")
        await driver.press("y")
        await driver.sees(OUT_OF_VIEW, "Object ", "Change ")
        await driver.resize((30, 6))
        await driver.sees("Too small")
        await driver.press("y")
        assert not driver.app.front.dialog.confirming and real_writes(demo) == []
        await driver.resize((80, 24))
        await confirm(driver)
        await driver.sees("Cured.")


def asking(rows):
    fix = SimpleNamespace(disruptive=False)
    preview = SimpleNamespace(
        rows=lambda: rows,
        fix=fix,
        confirmable=True,
        problem="",
        refusal=None,
        read_only=False,
        dry_run="Fine.",
        dry_run_warns=False,
    )
    preview.with_short_commands = lambda: preview
    return FixDialog(phase=DialogPhase.ASKING, preview=preview)


def test_a_change_longer_than_the_page_counts_once_all_of_it_was_shown():
    changes = [("Change", f"field {number}") for number in range(30)]
    dialog = asking([("Cluster", "shop"), ("Object", "Deployment web"), *changes, *[("Risk", "some")] * 30])
    seen = ""
    for _ in range(5):
        screen = "\n".join(map(plain, dialog.draw(80, 16)))
        seen += screen
        if dialog.check_in_view():
            break
    assert all(text in seen for _, text in changes) and "field 29" in screen and "Deployment web" in screen
    assert dialog.check_in_view()
    dialog.move(100)
    dialog.draw(80, 16)
    assert not dialog.check_in_view()
