"""A finding's evidence, the best first, each item with its source, count and age."""

from datetime import datetime

from diagnosis.model.findings import Evidence, Finding
from diagnosis.reports.finding_layout import count_and_age, message_in
from diagnosis.text.sanitize import one_line
from widgets.base.cards import Cards
from widgets.base.lines import Line, Span, Tone, at_most, fold, gap, shorten
from widgets.base.pane import FAR

FIRST_SCREEN = 3
USUAL_ROWS = 2
LONGEST_SOURCE = 30
LOST_AT_A_BREAK = 8
_INDENT = 2


class EvidencePane(Cards[Evidence]):
    least = FIRST_SCREEN

    def __init__(self, *, whole: bool = False) -> None:
        """Unless `whole`, items are cut so that the first three fit."""
        super().__init__("Evidence", lambda item: (item.source, item.text), "None.")
        self._whole = whole
        self._finding: Finding | None = None
        self._rows = FIRST_SCREEN * USUAL_ROWS

    def show(self, finding: Finding | None, now: datetime) -> None:
        self._finding, self.now = finding, now
        self.items = finding.evidence if finding else ()

    def note(self) -> Line:
        if self._whole or len(self.items) <= FIRST_SCREEN:
            return super().note()
        return [Span(f"{len(self.items)} items", Tone.DIM)]

    def wanted(self, width: int) -> int:
        if self._whole:
            return super().wanted(width)
        return sum(len(self._lines(item, width - 3, USUAL_ROWS)) for item in self.items[:FIRST_SCREEN])

    def draw(self, width: int, height: int, focused: bool) -> list[Line]:
        self._rows = height
        return super().draw(width, height, focused)

    def card(self, item: Evidence, width: int) -> list[Line]:
        if self._whole:
            return self._lines(item, width, FAR)
        # The rows that do not divide evenly go to the best items.
        each, spare = divmod(self._rows, min(len(self.items), FIRST_SCREEN))
        return self._lines(item, width, max(1, each + (item in self.items[:spare])))

    def copy(self) -> str:
        return one_line(f"{self.selected.source}: {self.selected.text}") if self.selected else ""

    def _lines(self, item: Evidence, width: int, most: int) -> list[Line]:
        label = " ".join(filter(None, (self._source(item), count_and_age(item, self.now)))) + ": "
        message = one_line(message_in(item))
        room = width - _INDENT
        if len(fold(label + message, room)) > most:
            message = _from_its_cause(message, most * room - len(label) - LOST_AT_A_BREAK * (most - 1))
        first, *rest = fold(label + message, room) if most > 1 else [label + message]
        lines: list[Line] = [
            [Span("• ", Tone.DIM), Span(first[: len(label)], Tone.DIM), Span(first[len(label) :])]
        ]
        return at_most(lines + [[gap(_INDENT), Span(row)] for row in rest], most, width)

    def _source(self, item: Evidence) -> str:
        """The finding above names its own Machine."""
        source = one_line(item.source)
        if self._whole or self._finding is None:
            return source
        if len(self._finding.machines) == 1:
            for link in (" of ", " on ", "/", "-"):
                source = source.removesuffix(link + self._finding.machines[0])
        return shorten(source, LONGEST_SOURCE, map(one_line, self._finding.machines))


def _from_its_cause(message: str, room: int) -> str:
    """A chain of errors ends with its cause. A short value or a dump at its end says nothing alone."""
    rest = message
    while len(rest) + 2 > room:
        shorter = rest.partition(": ")[2]
        if len(shorter) < max(1, room // 3) or set("{}[]") & set(shorter):
            break
        rest = shorter
    return message if rest is message else f"… {rest}"
