"""The two themes, and the terminal style of each tone."""

from functools import cache

from msgspec import Struct
from rich.style import Style
from textual.theme import Theme

from widgets.base.lines import Ground, Tone


class Palette(Struct, frozen=True, eq=False):
    dark: bool
    background: str
    bar: str
    cursor: str
    rule: str
    dim: str
    text: str
    accent: str
    good: str
    warn: str
    bad: str


PALETTES = {
    "dark": Palette(
        dark=True,
        background="#12151b",
        bar="#252a35",
        cursor="#2f4266",
        rule="#4a5263",
        dim="#939cad",
        text="#dde2ea",
        accent="#7db4ff",
        good="#7fcf9a",
        warn="#f0c060",
        bad="#ff8078",
    ),
    "light": Palette(
        dark=False,
        background="#fcfcfa",
        bar="#e6e8ec",
        cursor="#cfe0fa",
        rule="#aab0bb",
        dim="#5a6272",
        text="#1d222b",
        accent="#1557b8",
        good="#17703c",
        warn="#8a5a00",
        bad="#b81f1f",
    ),
}
ALARM = Style(color="#ffffff", bgcolor="#b3261e", bold=True)
CAUTION = Style(color="#1a1400", bgcolor="#f0c060")


def theme(name: str) -> Theme:
    """Textual paints the background, and keeps the name of the theme."""
    palette = PALETTES[name]
    return Theme(name, palette.accent, background=palette.background, dark=palette.dark)


@cache
def style_of(tone: Tone, ground: Ground, palette: Palette | None) -> Style:
    """Without a palette, weight and reverse video do the work of colour."""
    bold = tone in (Tone.STRONG, Tone.BAD, Tone.MATCH)
    if palette is None:
        inverted = ground not in (Ground.NONE, Ground.BAR)
        return Style(
            bold=bold or ground is Ground.ALARM,
            reverse=inverted != (tone is Tone.MATCH),
            dim=tone is Tone.RULE and not inverted,
        )
    if ground is Ground.ALARM:
        return ALARM
    if ground is Ground.CAUTION or tone is Tone.MATCH:
        return CAUTION + Style(bold=bold)
    if ground is Ground.BADGE:
        return Style(color=palette.background, bgcolor=palette.accent, bold=True)
    backgrounds = {Ground.BAR: palette.bar, Ground.CURSOR: palette.cursor}
    colours = {
        Tone.DIM: palette.dim,
        Tone.RULE: palette.rule,
        Tone.ACCENT: palette.accent,
        Tone.GOOD: palette.good,
        Tone.WARN: palette.warn,
        Tone.BAD: palette.bad,
    }
    return Style(
        color=colours.get(tone, palette.text), bgcolor=backgrounds.get(ground, palette.background), bold=bold
    )
