"""A titled part of a screen that draws its visible rows on demand."""

from collections.abc import Sequence
from datetime import datetime

from widgets.base.lines import Ground, Line, Span, Tone, fit, on, paragraph

# As a distance to move: as far as it goes.
FAR = 1 << 30
POINTER = Span("▸", Tone.ACCENT)
MARGIN = Span(" ")


class Pane:
    # The least that it is useful in, without its title.
    least = 2
    # Whether `/` jumps to what matches, instead of hiding what does not.
    searches = False
    # The moment that its ages are counted to.
    now: datetime

    def __init__(self, title: str, empty: str = "") -> None:
        self.title = title
        # What it says when it has nothing to show.
        self.empty = empty
        # Why its contents cannot be trusted, if they cannot.
        self.stale = ""
        self.query = ""
        # As last drawn.
        self.height = 1

    @property
    def selected(self) -> object:
        return None

    def note(self) -> Line:
        """Stands beside the title."""
        return ()

    def wanted(self, width: int) -> int:
        """The height that would show everything."""
        return FAR

    def draw(self, width: int, height: int, focused: bool) -> list[Line]:
        raise NotImplementedError

    def move(self, distance: int) -> None:
        """Moves the cursor, or scrolls where there is none."""

    def click(self, row: int) -> bool:
        """Selects what is on a drawn row, and says whether anything is."""
        return False

    def search(self, query: str) -> None:
        self.query = query

    def jump(self, direction: int) -> bool:
        """Goes to the next or the previous match, and says whether there is one."""
        return False

    def copy(self) -> str:
        """What the copy key takes."""
        return ""

    def _is_filtered(self) -> bool:
        return bool(self.query) and not self.searches

    def _explain_empty(self, width: int) -> list[Line]:
        return paragraph(
            f"Nothing matches {self.query}." if self._is_filtered() else self.empty,
            width - 1,
            Tone.DIM,
            (MARGIN, MARGIN),
        )


def scrolled(top: int, cursor: int, count: int, height: int) -> int:
    """The first visible row, moved just enough to show the cursor."""
    return max(0, min(max(top, cursor - height + 1), cursor, count - height))


def pointed(line: Line, width: int, is_selected: bool) -> Line:
    """After a margin, which holds the pointer of the cursor's row."""
    return on(Ground.CURSOR, fit([POINTER, *line], width)) if is_selected else [MARGIN, *line]


def out_of_view(above: int, below: int, unit: str = "") -> str:
    return " ".join(f"{arrow}{rows}{unit}" for arrow, rows in (("↑", above), ("↓", below)) if rows > 0)


def next_hit(hits: Sequence[int], current: int | None, direction: int) -> int:
    """The nearest in that direction. After the last comes the first."""
    ordered = hits[::direction]
    return next((hit for hit in ordered if current is None or (hit - current) * direction > 0), ordered[0])
