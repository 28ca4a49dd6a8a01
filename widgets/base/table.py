"""A table that formats only its visible rows, and gives up its lesser columns when it is narrow."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from msgspec import Struct
from rich.cells import cell_len

from widgets.base.lines import Line, Span, Tone, cut, gap, shorten
from widgets.base.pane import MARGIN, Pane, out_of_view, pointed, scrolled

T = TypeVar("T")

# A column this spare goes before the others are squeezed together.
LUXURY = 4
NARROWEST = 12


@dataclass(frozen=True)
class Column(Generic[T]):
    title: str
    cell: Callable[[T], Span]
    # How narrow it may get. Zero keeps it whole.
    least: int = 0
    # Prose loses its end, and gets only the room that is left. A name loses its middle.
    prose: bool = False
    # Columns go in falling order of this. Zero always stays.
    spare: int = 0
    # The width that it has from the start. One that grew later would push another column off the screen.
    usual: int = 0
    # Set where the table can be sorted by it.
    order: Callable[[T], Any] | None = None


class Heading(Struct, frozen=True):
    """A row that names those below it. The cursor skips it."""

    line: Line


@dataclass(slots=True)
class _Formatted(Generic[T]):
    item: T
    cells: list[Span]
    line: Line = ()


class Table(Pane, Generic[T]):
    def __init__(self, title: str, columns: Sequence[Column[T]], key: Callable[[T], Hashable]) -> None:
        super().__init__(title)
        self.columns = columns
        self.key = key
        self.sorted_by: Column[T] | None = None
        self.rows: Sequence[T | Heading] = ()
        self._items: Sequence[T | Heading] = ()
        self._cursor = self._top = 0
        # Until the user picks a row, the cursor keeps to the top, where new trouble appears.
        self.picked: Hashable | None = None
        # Widths only grow, so that scrolling does not make the columns jump.
        self._natural = [column.usual for column in columns]
        # The rows of the last frame by their items' ids, and the widths and spacing that their lines have.
        self._formatted: dict[Hashable, _Formatted[T]] = {}
        self._layout: object = None

    @property
    def selected(self) -> T | None:
        return self._row(self._cursor)

    def fill(self, items: Sequence[T | Heading], *, same_cells: bool = False) -> None:
        """Takes the rows in their natural order. With `same_cells`, items that it had are not formatted again."""
        if not same_cells:
            self._formatted = {}
        self._items = self.rows = items
        if self.query or self.sorted_by:
            kept = [item for item in items if not isinstance(item, Heading) and self.matches(item)]
            order = self.sorted_by and self.sorted_by.order
            self.rows = sorted(kept, key=order) if order else kept
        if self.picked is None:
            self._cursor = self._top = 0
        elif self.selected is None or self.key(self.selected) != self.picked:
            self.select(self.picked)
        self._settle(self._cursor, 1)

    def matches(self, item: T) -> bool:
        if not self.query:
            return True
        text = " ".join(column.cell(item).text for column in self.columns).lower()
        return all(word in text for word in self.query.lower().split())

    def select(self, key: Hashable) -> None:
        for index, row in enumerate(self.rows):
            if not isinstance(row, Heading) and self.key(row) == key:
                self._cursor, self.picked = index, key
                return

    def search(self, query: str) -> None:
        self.query, self.picked = query, None
        self.fill(self._items)

    def sort_next(self) -> None:
        shown = (column for column, size in zip(self.columns, self._natural, strict=True) if size)
        choices = [None, *(column for column in shown if column.order)]
        self.sorted_by = choices[(choices.index(self.sorted_by) + 1) % len(choices)]
        self.search(self.query)

    def move(self, distance: int) -> None:
        self._settle(self._cursor + distance, 1 if distance > 0 else -1)
        if (selected := self.selected) is not None:
            self.picked = self.key(selected)

    def click(self, row: int) -> bool:
        item = self._row(self._top + row - 1) if row else None
        if item is not None:
            self._cursor, self.picked = self._top + row - 1, self.key(item)
        return item is not None

    def copy(self) -> str:
        selected = self.selected
        cells = [] if selected is None else [column.cell(selected).text for column in self.columns]
        return "  ".join(filter(None, cells))

    def wanted(self, width: int) -> int:
        return len(self.rows) + 1 if self.rows else len(self._explain_empty(width))

    def position(self) -> str:
        """Which rows are in view, when not all are."""
        if len(self.rows) <= self.height:
            return ""
        hidden = self.rows[: self._top], self.rows[self._top + self.height :]
        above, below = (len(rows) - list(map(type, rows)).count(Heading) for rows in hidden)
        return out_of_view(above, below)

    def draw(self, width: int, height: int, focused: bool) -> list[Line]:
        self.height = max(1, height - 1)
        if not self.rows:
            return self._explain_empty(width)
        if self._top == self._cursor and self._top and self._row(self._top - 1) is None and self.height > 1:
            self._top -= 1
        self._top = scrolled(self._top, self._cursor, len(self.rows), self.height)
        visible = self.rows[self._top : self._top + self.height]
        shown = {
            y: self._format(row) for y, row in enumerate(visible, self._top) if not isinstance(row, Heading)
        }
        self._formatted = {self.key(each.item): each for each in shown.values()}
        layout = self._widths(width - 3)
        for each in shown.values():
            if not each.line or layout != self._layout:
                each.line = self._line(each.cells, *layout)
        self._layout = layout
        titles = [Span(c.title, Tone.ACCENT if c is self.sorted_by else Tone.DIM) for c in self.columns]
        lines: list[Line] = [[MARGIN, *self._line(titles, *layout)]]
        for y, row in enumerate(visible, self._top):
            line = row.line if isinstance(row, Heading) else shown[y].line
            lines.append(pointed(line, width, focused and y == self._cursor and y in shown))
        return lines[-height:]

    def _format(self, item: T) -> _Formatted[T]:
        known = self._formatted.get(self.key(item))
        if known and known.item is item:
            return known
        cells = [column.cell(item) for column in self.columns]
        self._natural = list(map(max, self._natural, [cell_len(cell.text) for cell in cells]))
        return _Formatted(item, cells)

    def _row(self, index: int) -> T | None:
        row = self.rows[index] if 0 <= index < len(self.rows) else None
        return None if isinstance(row, Heading) else row

    def _settle(self, index: int, direction: int) -> None:
        index = max(0, min(index, len(self.rows) - 1))
        nearby = (index + step * direction for step in (0, 1, 2, -1, -2))
        self._cursor = next((near for near in nearby if self._row(near) is not None), index)

    def _widths(self, room: int) -> tuple[dict[int, int], int]:
        """The width of each column that stays, and the space between them."""
        natural = {i: max(size, len(self.columns[i].title)) for i, size in enumerate(self._natural) if size}
        widths = {i: min(size, self.columns[i].least or size) for i, size in natural.items()}
        for index in sorted(widths, key=lambda i: -self.columns[i].spare):
            spare = self.columns[index].spare
            if spare and sum(widths.values()) + (len(widths) - 1) * (2 if spare >= LUXURY else 1) > room:
                del widths[index]
        whole = sum(widths[i] if self.columns[i].spare else natural[i] for i in widths)
        roomy = whole + 2 * (len(widths) - 1) <= room or any(self.columns[i].spare >= LUXURY for i in widths)
        spacing = 2 if roomy else 1
        left = room - sum(widths.values()) - spacing * (len(widths) - 1)
        # Names are the first to gain from room that is left, and the last to give when there is too little.
        for index in sorted(widths, key=lambda i: self.columns[i].prose, reverse=left < 0):
            if self.columns[index].least:
                extra = max(min(left, natural[index] - widths[index]), min(0, NARROWEST - widths[index]))
                widths[index] += extra
                left -= extra
        return widths, spacing

    def _line(self, cells: list[Span], widths: dict[int, int], spacing: int) -> list[Span]:
        line = [MARGIN]
        for index, width in widths.items():
            cell = cells[index]
            spare = width - cell_len(cell.text)
            if spare < 0:
                cell = cell._replace(text=self._shortened(cell.text, index, width))
            line += (cell, gap(max(0, spare) + spacing))
        return line[:-1]

    def _shortened(self, text: str, index: int, width: int) -> str:
        if self.columns[index].prose:
            return cut(text, width)
        return shorten(text, width, (each.cells[index].text for each in self._formatted.values()))
