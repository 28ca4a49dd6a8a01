"""The screens, by their keys and the mouse."""

import asyncio

import pytest
from textual import events

from app.tui.host import FIXING
from app.tui.keys import ALL_KEYS, spelled
from app.tui.textual_compat import rendered
from collectors.errors import UserError
from collectors.store.updates import Answered
from diagnosis.model.probes import Answer, PortForward, Probe, ProbeKind
from screenshots.drive import LARGE, NOW
from tests.app.tui.driving import cursor
from tests.support.paths import CHECKOUT
from tests.support.stage import FATAL, SHOP, Stage
from widgets.base.lines import Ground
from widgets.base.palette import PAPERS


async def test_the_only_cluster_opens_on_the_stuck_machine_and_escape_leads_out():
    stage = Stage()
    async with stage.shown() as driver:
        await driver.sees("STALLED", "etcd-join-timeout")
        assert stage.joiner in cursor(driver)
        await driver.press("enter")
        await driver.sees("[log]", "Stopped at etcd member")
        assert stage.feed.attended[-1] == ([SHOP], stage.joiner)
        await driver.press("escape")
        await driver.sees("Machines")
        assert stage.feed.attended[-1] == ([SHOP], None)
        await driver.press("escape")
        await driver.sees("1 STALLED", "of 1 cluster")
        assert stage.feed.attended[-1] == ([], None)


async def test_the_fleet_lists_trouble_first_and_filters_and_sorts():
    stage = Stage()
    stage.add_cluster("zebra")
    stage.add_cluster("alpha", namespace="zoo")
    async with stage.shown(sees="of 3 clusters") as driver:
        assert "shop" in cursor(driver)
        await driver.press("s", "s")
        await driver.sees("by cluster")
        assert "alpha" in cursor(driver)
        await driver.press("slash", *"zeq", "backspace", "b", "enter")
        await driver.sees("/zeb", without="alpha")
        await driver.press("enter")
        await driver.sees("team-b/zebra", "Machines")
        await driver.press("escape", "escape")
        await driver.sees("alpha", "zebra")


async def test_a_named_cluster_opens_from_among_several():
    stage = Stage()
    stage.add_cluster("zebra")
    async with stage.shown("team-b/zebra") as driver:
        assert "team-b/zebra" in driver.text.splitlines()[0]
        await driver.sees("✗ 1 more stalled")


async def test_the_cursor_stays_on_its_row_when_the_order_changes():
    stage = Stage()
    stage.add_cluster("zebra")
    async with stage.shown(sees="of 2 clusters") as driver:
        await driver.press("j")
        stage.add_cluster("alpha")
        await driver.sees("alpha")
        assert "zebra" in cursor(driver)


async def test_a_finding_does_not_take_a_cursor_that_the_user_has_moved():
    stage = Stage()
    async with stage.shown() as driver:
        await driver.press("k")
        before = cursor(driver).split()
        stage.log(FATAL)
        await driver.sees("confirmed")
        assert cursor(driver).split() == before
        assert stage.joiner not in before


async def test_tab_visits_every_pane_and_zoom_gives_one_the_screen():
    async with Stage().shown() as driver:
        for title in ("[Pods]", "[Timeline]", "[Events]", "━ Findings", "━ Evidence", "━[Machines]"):
            await driver.press("tab")
            await driver.sees(title)
        await driver.press("z")
        await driver.sees("Machines", without="Findings")
        await driver.press("escape")
        await driver.sees("Machines", "Findings")


async def test_the_mouse_selects_opens_and_turns_tabs():
    stage = Stage()
    first = stage.all("Machine")[0]["metadata"]["name"]

    def place(driver, text):
        return next((line.index(text), y) for y, line in enumerate(driver.text.splitlines()) if text in line)

    async with stage.shown(size=(100, 34)) as driver:
        await driver.pilot.click(offset=place(driver, first))
        await driver.until(lambda: first in cursor(driver))
        await driver.pilot.double_click(offset=place(driver, first))
        await driver.sees("[log]")
        assert first in driver.text.splitlines()[0]
        await driver.pilot.click(offset=place(driver, "containers"))
        await driver.sees("[containers]")


async def test_the_wheel_scrolls_the_pane_under_the_pointer():
    stage = Stage()
    stage.log(*(f"line {number} ." for number in range(100)))
    async with stage.shown() as driver:
        await driver.press("enter")
        await driver.sees("following", "line 99 .")
        for wheel, state in ((events.MouseScrollUp, "PAUSED"), (events.MouseScrollDown, "following")):
            driver.app.post_message(wheel(None, 40, 15, 0, 0, 0, False, False, False, 40, 15))
            await driver.sees(state)


async def test_a_command_is_copied_whole_though_it_wraps():
    stage = Stage()
    async with stage.shown() as driver:
        finding = stage.session.views[SHOP].diagnosis.findings[0]
        await driver.press("e", "tab", "c")
        assert finding.summary in driver.app.clipboard
        assert all(item.text in driver.app.clipboard for item in finding.evidence)
        assert finding.runbook.risk in driver.app.clipboard
        for command in (*finding.runbook.commands, finding.commands[0]):
            await driver.press("tab", "c")
            assert driver.app.clipboard == command.full
        await driver.sees("Copied")


async def test_the_request_to_the_security_team_can_be_copied_alone():
    stage = Stage("etcd-portforward-blocked")
    denial = PortForward(400, 'admission webhook "guard" denied the request', webhook="guard")
    for node in stage.all("Node"):
        probe = Probe(ProbeKind.PORT_FORWARD, node["metadata"]["name"])
        stage.store.apply(Answered(SHOP, Answer(probe, NOW, denial)))
    async with stage.shown() as driver:
        await driver.press("e", "shift+tab", "c")
        handover = stage.session.views[SHOP].diagnosis.findings[0].handover
        assert handover and driver.app.clipboard == handover


async def test_a_report_never_overwrites_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    taken = tmp_path / "stallwatch-shop-20260110T110000Z.md"
    taken.write_text("mine")
    async with Stage().shown() as driver:
        await driver.press("r")
        await driver.sees("Wrote ./stallwatch-shop-20260110T110000Z-2.md")
    assert taken.read_text() == "mine"
    assert "etcd-join-timeout" in (tmp_path / "stallwatch-shop-20260110T110000Z-2.md").read_text()


async def test_read_only_offers_no_fix_and_says_why():
    async with Stage(read_only=True).shown() as driver:
        await driver.sees("READ-ONLY", "e evidence", without="f fix")
        await driver.press("f")
        await driver.sees("Fixes are off: read-only", "Machines")


async def test_one_stray_quit_does_not_end_a_fix_that_is_under_way():
    async with Stage().shown() as driver:
        fix = driver.app.run_worker(asyncio.Event().wait(), group=FIXING)
        await driver.until(lambda: fix.is_running)
        await driver.press("q")
        await driver.sees("A fix is still running")
        assert driver.app.return_code is None
        driver.app.front.run("quit")
        assert driver.app.return_code == 0


async def test_a_question_that_gets_no_answer_says_why():
    async with Stage().shown() as driver:
        await driver.press("y")
        await driver.sees("Saved input keeps only the fields")
        await driver.press("escape", "w")
        await driver.sees("crictl stats", "not checked: Saved input cannot be probed.")


async def test_remapped_keys_act_and_show_in_the_footer_and_the_help():
    keys = {"evidence": "x", "down": "k", "up": "j, ctrl+k"}
    stage = Stage(keys=keys)
    async with stage.shown(size=LARGE) as driver:
        await driver.sees("x evidence")
        await driver.press("e", "j", "ctrl+k", "k")
        assert stage.all("Machine")[2]["metadata"]["name"] in cursor(driver)
        await driver.press("question_mark")
        await driver.sees("x             Show the finding's evidence", "j Ctrl+K", without="Replay")
        await driver.press("escape", "x")
        await driver.sees("copy all")


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"evidense": "x"}, "Did you mean evidence"),
        ({"evidence": "f", "fix": "f"}, "f on both evidence and fix"),
        ({"evidence": "control-x"}, "not a key"),
        ({"evidence": ""}, "not a key"),
    ],
)
async def test_a_bad_key_map_is_refused(keys, complaint):
    with pytest.raises(UserError, match=complaint):
        async with Stage(None, keys=keys).shown():
            pass


async def test_a_users_binding_beats_any_default():
    async with Stage(keys={"evidence": "d", "copy": "f"}).shown() as driver:
        await driver.press("d", "f")
        await driver.sees("Evidence", "Copied")
        await driver.press("escape", "colon", *"describe", "enter")
        await driver.sees("Conditions")


async def test_keys_typed_after_a_command_of_the_palette_go_to_the_screen_that_it_opened():
    async with Stage().shown() as driver:
        await driver.press("ctrl+p", *"show the keys", "enter", "enter", "enter")
        await driver.sees("› help")
        await driver.press("escape")
        await driver.sees("Machines")


async def test_the_palette_runs_a_command():
    async with Stage().shown() as driver:
        await driver.press("colon", *"light")
        await driver.sees("light theme", without="Check what would stall")
        await driver.press("enter")
        await driver.until(lambda: driver.app.look.light)
        await driver.sees("Machines")
        await driver.drawn()
        assert PAPERS[Ground.BAR][1] in {part.style.bgcolor.name for part in rendered(driver.app.screen)[0]}


def test_the_manual_lists_every_key_as_it_is_bound():
    manual = (CHECKOUT / "docs" / "keys.md").read_text()
    for binding_id, key in ALL_KEYS.items():
        keys = " ".join(f"`{spelled(name)}`" for name in key.default.split(","))
        assert f"| `{binding_id}` | {keys} | {key.help} |" in manual
