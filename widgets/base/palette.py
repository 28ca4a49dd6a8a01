"""The two themes, and the terminal style of each tone."""

from functools import cache
from typing import NamedTuple

from rich.style import Style

from widgets.base.lines import Ground, Tone


class Look(NamedTuple):
    light: bool = False
    colour: bool = False
    ascii: bool = False


# In the dark theme, and in the light one.
INKS = {
    Tone.TEXT: ("#dde2ea", "#1d222b"),
    Tone.DIM: ("#939cad", "#5a6272"),
    Tone.RULE: ("#4a5263", "#aab0bb"),
    Tone.ACCENT: ("#7db4ff", "#1557b8"),
    Tone.GOOD: ("#7fcf9a", "#17703c"),
    Tone.WARN: ("#f0c060", "#8a5a00"),
    Tone.BAD: ("#ff8078", "#b81f1f"),
}
PAPERS = {
    Ground.NONE: ("#12151b", "#fcfcfa"),
    Ground.BAR: ("#252a35", "#e6e8ec"),
    Ground.CURSOR: ("#2f4266", "#cfe0fa"),
}
ALARM = Style(color="#ffffff", bgcolor="#b3261e", bold=True)
CAUTION = Style(color="#1a1400", bgcolor="#f0c060")


@cache
def style_of(tone: Tone, ground: Ground, look: Look) -> Style:
    """Without colour, weight and reverse video do its work."""
    bold = tone in (Tone.STRONG, Tone.BAD, Tone.MATCH)
    if not look.colour:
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
        return Style(color=PAPERS[Ground.NONE][look.light], bgcolor=INKS[Tone.ACCENT][look.light], bold=True)
    ink = INKS.get(tone, INKS[Tone.TEXT])
    return Style(color=ink[look.light], bgcolor=PAPERS[ground][look.light], bold=bold)
