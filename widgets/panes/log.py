"""A log that follows its tail, holds still once it is scrolled, and keeps its evidence in view."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from diagnosis.model.logs import LogLine
from diagnosis.model.tail import Tail
from diagnosis.text.sanitize import one_line
from widgets.base.lines import Line, Span, Tone, at_most, fold, highlight
from widgets.base.marks import DOT
from widgets.base.pane import FAR, Pane

# A line's number and its raw text.
Entry = tuple[int, str]

_MARKED = Span(" ▶ ", Tone.BAD)
_FOUND = Span(" › ", Tone.WARN)
_PLAIN = Span("   ")
_CONTINUED = Span("     ")
_PIN_RULE = [Span("   ··· evidence above, the end of the log below ···", Tone.RULE)]


class LogPane(Pane):
    least = 4
    searches = True

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.tail: Tail | None = None
        # Whether lines can still arrive.
        self.live = True
        self._kept: Mapping[int, str] = {}
        self._evidence: Mapping[int, str] = {}
        # While paused: a copy that a flood cannot push away, the first row in view, and the total then.
        self._frozen: list[Entry] | None = None
        self._top = (0, 0)
        self._total_then = 0
        self._found: int | None = None
        self._width = 80
        self._folded: dict[str, list[str]] = {}

    @property
    def following(self) -> bool:
        return self._frozen is None

    def show(self, tail: Tail | None, kept: Iterable[LogLine] = (), evidence: Iterable[LogLine] = ()) -> None:
        """`kept` is all there is of a log that has no tail."""
        self.tail = tail
        self._evidence = {line.number: line.text for line in evidence}
        self._kept = self._evidence if tail else {line.number: line.text for line in kept} | self._evidence

    def note(self) -> Line:
        tail = self.tail
        if tail is None or not tail.total:
            return [Span("saved lines only", Tone.DIM)] if self._kept else ()
        line = [Span("following" if self.live and not self.stale else f"{tail.total:,} lines", Tone.DIM)]
        if not self.following and self.live:
            fresh = tail.total - self._total_then
            line = [Span("PAUSED" + f", {fresh:,} new" * (fresh > 0), Tone.WARN)]
        if tail.dropped:
            line += (DOT, Span(f"{tail.dropped:,} dropped", Tone.DIM))
        return line

    def draw(self, width: int, height: int, focused: bool) -> list[Line]:
        if width != self._width or len(self._folded) > 1000:
            self._folded.clear()
        self._width, self.height = width, height
        if self._frozen is not None:
            return list(islice(self._rows_from(self._frozen, *self._top), height))
        entries = self._entries(height)
        if not entries:
            self.empty = self.tail.note or "The log is empty so far." if self.tail else self.empty
            return self._explain_empty(width)
        note: list[Line] = (
            [[_PLAIN, Span(one_line(self.tail.note), Tone.DIM)]] if self.tail and self.tail.note else []
        )
        pinned = self._pinned(entries, height - len(note))
        top = self._last_page(entries, height - len(pinned) - len(note))
        return [*pinned, *self._rows_from(entries, *top), *note]

    def move(self, distance: int) -> None:
        if distance >= FAR or (distance > 0 and self.following):
            self._frozen = None
            return
        entries = self._pause()
        self._top = self._moved(entries, self._top, distance)
        if self._top >= self._last_page(entries, self.height):
            self._frozen = None

    def search(self, query: str) -> None:
        self.query, self._found = query, None
        if not (query and self.jump(-1)):
            self._frozen = None

    def jump(self, direction: int) -> bool:
        entries, needle = self._frozen or self._entries(FAR), self.query.lower()
        hits = [
            index
            for index, (number, text) in enumerate(entries)
            if (needle in text.lower() if needle else number in self._evidence)
        ][::direction]
        if not hits:
            return False
        self._pause()
        ahead = (i for i in hits if self._found is None or (entries[i][0] - self._found) * direction > 0)
        index = next(ahead, hits[0])
        self._found = entries[index][0]
        self._top = min(
            self._moved(entries, (index, 0), -(self.height // 3)), self._last_page(entries, self.height)
        )
        return True

    def copy(self) -> str:
        """The lines in view, each whole, after any evidence above them."""
        entries = self._frozen or self._entries(self.height)
        first = (self._last_page(entries, self.height) if self.following else self._top)[0]
        above = [entry for entry in entries[:first] if entry[0] in self._evidence]
        return "\n".join(one_line(text) for _, text in (*above, *entries[first : first + self.height]))

    def _pause(self) -> list[Entry]:
        if self._frozen is None:
            self._frozen = self._entries(FAR)
            self._top = self._last_page(self._frozen, self.height)
            self._total_then = self.tail.total if self.tail else 0
        return self._frozen

    def _entries(self, most: int) -> list[Entry]:
        """The last lines of the tail, after the kept lines that came before them."""
        if self.tail is None:
            return sorted(self._kept.items())
        texts = list(islice(reversed(self.tail.lines), most))[::-1]
        first = self.tail.total - len(texts) + 1
        return sorted(entry for entry in self._kept.items() if entry[0] < first) + list(
            enumerate(texts, first)
        )

    def _pinned(self, entries: Sequence[Entry], height: int) -> list[Line]:
        """Evidence that has scrolled off the top: whole lines, and the most telling where not all fit."""
        pinned: list[Line] = []
        if height < 6 or not self._evidence:
            return pinned
        while (top := self._last_page(entries, height - len(pinned))) != (0, 0):
            above = dict(entries[: top[0] + bool(top[1])])
            chosen: dict[int, list[Line]] = {}
            room = height // 2 - 1
            for number in filter(above.__contains__, self._evidence):
                rows = self._rows((number, above[number]))
                if len(rows) <= room or not chosen:
                    chosen[number] = at_most(rows, room, self._width)
                    room -= len(chosen[number])
            rows = [row for number in sorted(chosen) for row in chosen[number]]
            # Pinning takes rows from the tail, which can push more evidence off it.
            settled = not rows or len(rows) < len(pinned)
            pinned = [*rows, _PIN_RULE] if rows else []
            if settled:
                break
        return pinned

    def _rows(self, entry: Entry) -> list[Line]:
        number, text = entry
        if text not in self._folded:
            self._folded[text] = fold(one_line(text), self._width - 5)
        marked = number in self._evidence
        mark = _FOUND if number == self._found and not self.following else _MARKED if marked else _PLAIN
        tone = Tone.BAD if marked else Tone.TEXT
        return [
            highlight([_CONTINUED if index else mark, Span(row, tone)], self.query)
            for index, row in enumerate(self._folded[text])
        ]

    def _rows_at(self, entries: Sequence[Entry], index: int) -> list[Line]:
        skipped = entries[index][0] - (entries[index - 1][0] if index else 0) - 1
        word = "dropped" if self.tail else "not saved"
        hole: list[Line] = [[Span(f"   ··· {skipped:,} {word} ···", Tone.RULE)]] if skipped > 0 else []
        return hole + self._rows(entries[index])

    def _rows_from(self, entries: Sequence[Entry], index: int, skip: int) -> Iterator[Line]:
        for at in range(index, len(entries)):
            yield from self._rows_at(entries, at)[skip if at == index else 0 :]

    def _last_page(self, entries: Sequence[Entry], height: int) -> tuple[int, int]:
        return self._moved(entries, (len(entries), 0), -height)

    def _moved(self, entries: Sequence[Entry], top: tuple[int, int], distance: int) -> tuple[int, int]:
        """A place is a line and a row within it, so that only the lines passed over are ever wrapped."""
        if distance <= -FAR:
            return 0, 0
        index, row = top[0], top[1] + distance
        while row < 0 and index > 0:
            index -= 1
            row += len(self._rows_at(entries, index))
        while index < len(entries) and row >= (rows := len(self._rows_at(entries, index))):
            index, row = index + 1, row - rows
        return index, max(0, row)
