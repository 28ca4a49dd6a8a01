"""The one Textual widget of a screen. It repaints only the rows that changed, and never asks for a layout."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from widgets.base.ascii import to_ascii
from widgets.base.lines import Ground, Line, Tone, fit
from widgets.base.palette import Palette, style_of


class Look(NamedTuple):
    # None is without colour.
    palette: Palette | None = None
    ascii: bool = False


class Canvas(Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = "Canvas { width: 100%; height: 100%; }"

    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[Line] = ()
        self._look = Look()
        self._strips: dict[int, Strip] = {}

    def show(self, rows: Sequence[Line], look: Look) -> None:
        before, self.rows = self.rows, rows
        if look != self._look or len(before) != len(rows):
            self._look = look
            self._strips.clear()
            self.refresh()
            return
        if changed := [y for y, row in enumerate(rows) if row != before[y]]:
            for y in changed:
                self._strips.pop(y, None)
            width = self.size.width
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        """In place of Textual's, which styles each row again for borders and padding that we do not have."""
        width = self.size.width
        for y in crop.line_range:
            if y not in self._strips or self._strips[y].cell_length != width:
                self._strips[y] = self._strip(self.rows[y] if y < len(self.rows) else (), width)
        return [self._strips[y].crop(crop.x, crop.right) for y in crop.line_range]

    def _strip(self, row: Line, width: int) -> Strip:
        runs: list[tuple[list[str], Tone, Ground]] = []
        for text, tone, ground in fit(row, width):
            # A space looks the same in any tone, and each run costs an escape sequence.
            if (
                runs
                and runs[-1][2] is ground
                and (runs[-1][1] is tone or (text.isspace() and Tone.MATCH not in (tone, runs[-1][1])))
            ):
                runs[-1][0].append(text)
            else:
                runs.append(([text], tone, ground))
        palette, spell = self._look.palette, to_ascii if self._look.ascii else str
        return Strip(
            [Segment(spell("".join(texts)), style_of(tone, ground, palette)) for texts, tone, ground in runs],
            width,
        )
