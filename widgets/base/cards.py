"""A list whose items take several lines each, with a cursor."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from widgets.base.lines import Line, Span, Tone, at_most, plain
from widgets.base.pane import MARGIN, Pane, next_hit, out_of_view, pointed
from widgets.base.search import highlight, matches

T = TypeVar("T")

# A width at which no phrase is broken across lines.
UNWRAPPED = 2000


class Cards(Pane, Generic[T]):
    searches = True

    def __init__(self, title: str, key: Callable[[T], Hashable], empty: str = "") -> None:
        super().__init__(title, empty)
        self.items: Sequence[T] = ()
        self.key = key
        self.picked: Hashable | None = None
        self._top = self._below = 0
        # The item on each row, as last drawn.
        self._drawn: list[T] = []

    def card(self, item: T, width: int) -> list[Line]:
        """Its first line takes the cursor."""
        raise NotImplementedError

    def first_choice(self) -> T:
        """Where the cursor is until the user moves it."""
        return self.items[0]

    @property
    def selected(self) -> T | None:
        picked = (item for item in self.items if self.key(item) == self.picked)
        return next(picked, self.first_choice()) if self.items else None

    def note(self) -> Line:
        more = out_of_view(self._top, self._below)
        return [Span(f"{more} more lines", Tone.DIM)] if more else ()

    def wanted(self, width: int) -> int:
        return sum(len(self.card(item, width - 3)) for item in self.items) or len(self._explain_empty(width))

    def draw(self, width: int, height: int, focused: bool) -> list[Line]:
        self.height, selected = max(1, height // 2), self.selected
        rows: list[tuple[T, Line]] = []
        for item in self.items:
            first, *rest = at_most(self.card(item, width - 3), height, width - 3)
            if item is selected:
                self._top = min(max(self._top, len(rows) + 1 + len(rest) - height), len(rows))
            rows.append((item, pointed([MARGIN, *first], width, focused and item is selected)))
            rows += ((item, [MARGIN, MARGIN, *line]) for line in rest)
        self._top = max(0, min(self._top, len(rows) - height))
        self._below = len(rows) - self._top - height
        shown = rows[self._top : self._top + height]
        self._drawn = [item for item, _ in shown]
        return [highlight(line, self.query) for _, line in shown] or self._explain_empty(width)

    def move(self, distance: int) -> None:
        if (selected := self.selected) is not None:
            index = max(0, min(self.items.index(selected) + distance, len(self.items) - 1))
            self.picked = self.key(self.items[index])

    def search(self, query: str) -> None:
        self.query = query
        self.jump(0)

    def jump(self, direction: int) -> bool:
        """With no direction, the selected item counts too."""
        hits = [index for index, item in enumerate(self.items) if self.query and self._matches(item)]
        if hits and (selected := self.selected) is not None:
            current = self.items.index(selected) - (not direction)
            self.picked = self.key(self.items[next_hit(hits, current, direction or 1)])
        return bool(hits)

    def _matches(self, item: T) -> bool:
        return any(matches(plain(line), self.query) for line in self.card(item, UNWRAPPED))

    def click(self, row: int) -> bool:
        if row < len(self._drawn):
            self.picked = self.key(self._drawn[row])
        return row < len(self._drawn)
