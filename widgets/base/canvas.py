"""The one Textual widget that there is. It repaints only the rows that changed, and never asks for a layout."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from rich.console import Console
from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from widgets.base.ascii import to_ascii
from widgets.base.lines import Ground, Line, Tone, fit
from widgets.base.palette import Look, style_of

_PLAIN = "\x1b[0m"
_Run = tuple[str, Tone, Ground]


class Canvas(Widget):
    """It fills the terminal."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Canvas { width: 100%; height: 100%; }"

    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[Line] = ()
        self._look = Look()
        self._strips: dict[int, Strip] = {}
        self._painted: Callable[[], None] | None = None

    def show(
        self,
        rows: Sequence[Line],
        look: Look,
        write: Callable[[str], None] | None = None,
        painted: Callable[[], None] | None = None,
    ) -> None:
        """Changed rows go straight to `write`. Textual's way to the terminal takes a timer and twice the work.

        Only on that way is `painted` called, which on a busy machine is well after this.
        """
        before, self.rows, self._painted = self.rows, rows, painted
        if look != self._look or len(before) != len(rows):
            self._look = look
            self._strips.clear()
            self.refresh()
            return
        changed = [y for y, row in enumerate(rows) if row != before[y]]
        if not changed:
            return
        for y in changed:
            self._strips.pop(y, None)
        width, height = self.size
        if write and (width, height) == self.app.size and len(rows) <= height:
            write("".join([f"\x1b[{y + 1};1H{self._escaped(rows[y], width)}" for y in changed]))
        else:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        """In place of Textual's, which styles each row again for borders and padding that we do not have."""
        if self._painted:
            self._painted()
        width = self.size.width
        for y in crop.line_range:
            if y not in self._strips or self._strips[y].cell_length != width:
                self._strips[y] = self._strip(self.rows[y] if y < len(self.rows) else (), width)
        return [self._strips[y].crop(crop.x, crop.right) for y in crop.line_range]

    def _strip(self, row: Line, width: int) -> Strip:
        runs = self._spelled(row, width)
        return Strip([Segment(text, style_of(tone, on, self._look)) for text, tone, on in runs], width)

    def _escaped(self, row: Line, width: int) -> str:
        look, console, runs = self._look, self.app.console, self._spelled(row, width)
        return "".join([f"{_opening(tone, on, look, console)}{text}{_PLAIN}" for text, tone, on in runs])

    def _spelled(self, row: Line, width: int) -> Iterator[_Run]:
        runs = _runs(fit(row, width))
        return ((to_ascii(text), tone, on) for text, tone, on in runs) if self._look.ascii else runs


def _runs(row: Line) -> Iterator[_Run]:
    """A space looks the same in any tone, and each run costs an escape sequence."""
    match = Tone.MATCH
    run, run_tone, run_ground = "", Tone.TEXT, Ground.NONE
    for text, tone, ground in row:
        if ground is run_ground and (tone is run_tone or (text.isspace() and match not in (tone, run_tone))):
            run += text
        elif text:
            if run:
                yield run, run_tone, run_ground
            run, run_tone, run_ground = text, tone, ground
    yield run, run_tone, run_ground


@cache
def _opening(tone: Tone, ground: Ground, look: Look, console: Console) -> str:
    """The escape sequence that Textual would send for this style, in the colours that the terminal has."""
    return Strip([Segment("|", style_of(tone, ground, look))]).render(console).partition("|")[0]
