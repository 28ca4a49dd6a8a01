"""Wrapped text that scrolls and can be searched, with parts that can be picked for copying."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from widgets.base.lines import Line, Span, Tone, plain
from widgets.base.pane import Pane, next_hit, pointed
from widgets.base.search import highlight, matches, search_for


class Part(Struct, frozen=True):
    """Lines that can be picked, and the text that is then copied."""

    lines: Sequence[Line]
    text: str


Contents = Iterable[Line | Part]


class Document(Pane):
    searches = True

    def __init__(self, title: str, empty: str = "") -> None:
        super().__init__(title, empty)
        self.picked: int | None = None
        self.top = 0
        self._write: Callable[[int], Contents] = lambda width: ()
        self._whole: Callable[[], str] | None = None
        self._width: int | None = None
        self._lines: list[Line] = []
        # The rows of each part, and its text.
        self.parts: list[tuple[range, str]] = []
        self._match = -1

    def fill(self, write: Callable[[int], Contents], whole: Callable[[], str] | None = None) -> None:
        """`write` gives the contents for a width, and `whole` all the text, unwrapped."""
        self._write, self._whole, self._width = write, whole, None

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
        picked = self._picked_part()[0]
        shown = enumerate(self._lines[self.top : self.top + height], self.top)
        lines = [pointed(highlight(line, self.query), width, row in picked) for row, line in shown]
        return lines or self._explain_empty(width)

    def move(self, distance: int) -> None:
        self.top = max(0, self.top + distance)

    def pick_next(self, direction: int) -> None:
        choices = [None, *range(len(self.parts))]
        at = choices.index(self.picked) if self.picked in choices else 0
        self.picked = choices[(at + direction) % len(choices)]
        rows = self._picked_part()[0] or [0]
        self.top = min(max(self.top, rows[-1] - self.height + 1), rows[0])

    def click(self, row: int) -> bool:
        self.picked = next((at for at, (rows, _) in enumerate(self.parts) if self.top + row in rows), None)
        return False

    def search(self, query: str) -> None:
        self.query, self._match = query, -1
        self.jump(1)

    def jump(self, direction: int) -> bool:
        found = self._matching_rows()
        if found:
            self._match = next_hit(found, self._match, direction)
            self.top = max(0, self._match - self.height // 3)
        return bool(found)

    def _matching_rows(self) -> list[int]:
        return [row for row, line in enumerate(self._lines) if matches(plain(line), self.query)]

    def copy(self) -> str:
        if part := self._picked_part()[1]:
            return part
        return self._whole() if self._whole else "\n".join(plain(line).rstrip() for line in self._lines)

    def _picked_part(self) -> tuple[range, str]:
        return next((part for at, part in enumerate(self.parts) if at == self.picked), (range(0), ""))

    def _lay_out(self, width: int) -> None:
        if width == self._width:
            return
        self._lines, self.parts = [], []
        for item in self._write(width - 2):
            if isinstance(item, Part):
                self.parts.append((range(len(self._lines), len(self._lines) + len(item.lines)), item.text))
            self._lines += item.lines if isinstance(item, Part) else [item]
        self._width = width
