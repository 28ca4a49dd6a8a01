"""Cluster text stays text, secrets stay hidden, and no state needs colour or Unicode."""

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from app.tui.textual_compat import rendered
from screenshots.drive import LARGE
from tests.support.stage import FATAL, Stage
from widgets.base.ascii import to_ascii
from widgets.base.lines import fit, fold, plain, say, shorten, width_of

TOKEN = "0123456789abcdef"
PASSWORD = "hunter2hunter2"
HOSTILE = (
    f"[bold red]x[/] [/] \x1b[2J\x1b]0;owned\x07 \u202e 日本語 --token abcdef.{TOKEN} password={PASSWORD}"
)
TOUR = (
    *(["tab"], ["tab"], ["tab"], ["tab"], ["tab"], ["e"], ["escape", "t"], ["escape", "i"], ["escape", "p"]),
    *(["escape", "enter"], ["tab"], ["tab"], ["tab"], ["tab"], ["tab"], ["tab"], ["escape", "question_mark"]),
    *(["escape", "escape"], ["colon"]),
)


def hostile_stage(**settings):
    stage = Stage(**settings)
    machine = stage.all("Machine")[-1]
    for condition in machine["status"]["conditions"]:
        condition |= {"message": HOSTILE, "reason": HOSTILE}
    machine["status"]["phase"] = "[/]\x1b[31m"
    stage.put(machine)
    for event in stage.all("Event"):
        stage.put(event | {"message": HOSTILE + "A" * 1_000_000})
    stage.add_pod("[/]\x1b[2J", "[red]", HOSTILE, node=stage.joiner)
    stage.add_cluster("[/]\x1b[2J")
    stage.log("B" * 1_000_000, f"{FATAL} {HOSTILE}", HOSTILE)
    return stage


async def tour(stage, size):
    """Every frame on the way, and all that the copy key took."""
    frames, copies = [], []
    async with stage.shown("shop", size) as driver:
        for keys in TOUR:
            await driver.press(*keys)
            if keys != ["colon"]:
                driver.app.front.run("copy")
                copies.append(driver.app.clipboard)
            await driver.drawn()
            frames.append(rendered(driver.app.screen))
    return frames, "\n".join(copies)


def text_of(frames):
    return "\n".join(strip.text for frame in frames for strip in frame)


async def test_hostile_text_stays_text_and_secrets_never_show():
    frames, copied = await tour(hostile_stage(), LARGE)
    assert {cell_len(strip.text) for frame in frames for strip in frame} == {LARGE[0]}
    for text in (text_of(frames), copied):
        assert "[bold red]x[/]" in text and "[masked]" in text
        for unwanted in ("\x1b", "\x07", "\u202e", TOKEN[:8], PASSWORD[:7]):
            assert unwanted not in text


async def test_ascii_mode_and_no_color_hold_on_every_screen(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    frames, _ = await tour(hostile_stage(ascii=True), (80, 24))
    text = text_of(frames)
    assert text.isascii()
    assert "x STALLED" in text and "> x" in text
    styles = {segment.style for frame in frames for strip in frame for segment in strip if segment.style}
    assert all(not colour or colour.is_default for style in styles for colour in (style.color, style.bgcolor))
    assert all(segment.style.reverse for segment in frames[0][1]), "the verdict stands out"


@given(st.text(), st.integers(0, 60))
def test_a_fitted_line_is_exactly_as_wide_as_asked(text, width):
    line = fit([say("ab"), say(text), say("界")], width)
    assert width_of(line) == width
    assert cell_len(shorten(say(text).text, width)) <= width
    assert to_ascii(plain(line)).isascii()


@given(st.text("ab 界", max_size=200), st.integers(2, 40))
def test_wrapping_loses_nothing(text, width):
    rows = fold(text, width)
    assert all(cell_len(row) <= width for row in rows)
    assert "".join(rows).replace(" ", "") == text.replace(" ", "")
