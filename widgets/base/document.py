"""Wrapped text that scrolls and can be searched, with parts that can be picked for copying."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from widgets.base.lines import Ground, Line, Span, Tone, fit, on, plain
from widgets.base.pane import MARGIN, POINTER, Pane
from widgets.base.search import highlight, matches, search_for


class Block(Struct, frozen=True):
    lines: Sequence[Line]
    # Set where the block can be picked and copied alone.
    copyable: str = ""


class Document(Pane):
    searches = True

    def __init__(self, title: str, empty: str = "") -> None:
        super().__init__(title, empty)
        self.picked: int | None = None
        self.top = 0
        self._write: Callable[[int], Sequence[Block]] = lambda width: ()
        self._whole: Callable[[], str] | None = None
        self._width: int | None = None
        self._blocks: Sequence[Block] = ()
        # Each line with the index of its block.
        self._lines: list[tuple[int, Line]] = []
        self._match = -1

    def fill(self, write: Callable[[int], Sequence[Block]], whole: Callable[[], str] | None = None) -> None:
        """`write` gives the blocks for a width, and `whole` all the text, unwrapped."""
        self._write, self._whole, self._width = write, whole, None

    @property
    def has_parts(self) -> bool:
        return any(block.copyable for block in self._blocks)

    def note(self) -> Line:
        if self.query:
            return search_for(self.query).tally(len(self._matching_rows()))
        below = len(self._lines) - self.top - self.height
        return [Span(f"↓{below} more", Tone.DIM)] if below > 0 else ()

    def wanted(self, width: int) -> int:
        self._lay_out(width)
        return len(self._lines) or len(self._explain_empty(width))

    def draw(self, width: int, height: int, focused: bool) -> list[Line]:
        self._lay_out(width)
        self.height = height
        self.top = max(0, min(self.top, len(self._lines) - height))
        return [
            on(Ground.CURSOR, fit([POINTER, *line], width))
            if block == self.picked
            else [MARGIN, *highlight(line, self.query)]
            for block, line in self._lines[self.top : self.top + height]
        ] or self._explain_empty(width)

    def move(self, distance: int) -> None:
        self.top = max(0, self.top + distance)

    def pick_next(self, direction: int) -> None:
        choices = [None, *(index for index, block in enumerate(self._blocks) if block.copyable)]
        at = choices.index(self.picked) if self.picked in choices else 0
        self.picked = choices[(at + direction) % len(choices)]
        rows = [row for row, (block, _) in enumerate(self._lines) if block == self.picked] or [0]
        self.top = min(max(self.top, rows[-1] - self.height + 1), rows[0])

    def click(self, row: int) -> bool:
        if self.top + row < len(self._lines):
            block = self._lines[self.top + row][0]
            self.picked = block if self._blocks[block].copyable else None
        return False

    def search(self, query: str) -> None:
        self.query, self._match = query, -1
        self.jump(1)

    def jump(self, direction: int) -> bool:
        found = self._matching_rows()
        if found:
            ahead = [row for row in found[::direction] if (row - self._match) * direction > 0]
            self._match = (ahead or found[::direction])[0]
            self.top = max(0, self._match - self.height // 3)
        return bool(found)

    def _matching_rows(self) -> list[int]:
        return [row for row, (_, line) in enumerate(self._lines) if matches(plain(line), self.query)]

    def copy(self) -> str:
        if self.picked is not None and self.picked < len(self._blocks):
            return self._blocks[self.picked].copyable
        return self._whole() if self._whole else "\n".join(plain(line).rstrip() for _, line in self._lines)

    def _lay_out(self, width: int) -> None:
        if width != self._width:
            self._width, self._blocks = width, self._write(width - 2)
            self._lines = [(index, line) for index, block in enumerate(self._blocks) for line in block.lines]
