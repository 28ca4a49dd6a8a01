"""The one Textual widget of a screen. It repaints only the rows that changed, and never asks for a layout."""

from collections.abc import Sequence
from itertools import groupby

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from widgets.base.lines import Line, fit
from widgets.base.palette import Palette, style_of


class Canvas(Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = "Canvas { width: 100%; height: 100%; }"

    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[Line] = ()
        self._palette: Palette | None = None

    def show(self, rows: Sequence[Line], palette: Palette | None) -> None:
        before, self.rows = self.rows, rows
        if palette is not self._palette or len(before) != len(rows):
            self._palette = palette
            self.refresh()
            return
        width = self.size.width
        changed = [Region(0, y, width, 1) for y, row in enumerate(rows) if row != before[y]]
        if changed:
            self.refresh(*changed)

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        row = fit(self.rows[y] if y < len(self.rows) else (), width)
        runs = groupby(row, lambda span: style_of(span.tone, span.ground, self._palette))
        return Strip([Segment("".join(span.text for span in spans), style) for style, spans in runs], width)
