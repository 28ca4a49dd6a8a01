"""Several logs as one, by time. It follows their end, and holds still once it is scrolled."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from heapq import merge
from itertools import chain, islice
from operator import attrgetter

from diagnosis.model.logs import Severity, severity_of
from diagnosis.model.tail import LogEntry, Tail
from diagnosis.text.sanitize import one_line
from widgets.base.lines import Line, Span, Tone, at_most, fold, gap, joined, paragraph
from widgets.base.marks import DOT
from widgets.base.pane import FAR, Pane, next_hit
from widgets.base.search import highlight, matches, search_for

_EVIDENCE = Span(" ▶ ", Tone.BAD)
_FOUND = Span(" › ", Tone.WARN)
_ERROR = Span(" ▲ ", Tone.WARN)
_INDENT = 5
_time = attrgetter("at")


class LogPane(Pane):
    least = 4
    searches = True

    def __init__(self, title: str) -> None:
        super().__init__(title)
        # Whether lines can still arrive.
        self.live = True
        self.only_matches = False
        # The first evidence stays in view, as lines come, until the user moves.
        self._target: LogEntry | None = None
        self._moved_by_user = False
        self._tails: Mapping[str, Tail] = {}
        self._logs: Sequence[Sequence[LogEntry]] = ()
        self._evidence: Collection[str] = ()
        self._names_sources = False
        # While paused: a copy that a flood cannot push away, the first row in view, and the total then.
        self._frozen: list[LogEntry] | None = None
        self._top = (0, 0)
        self._total_then = 0
        self._found: LogEntry | None = None
        self._width = 80

    @property
    def following(self) -> bool:
        return self._frozen is None

    @property
    def has_evidence(self) -> bool:
        return bool(self._evidence)

    def show(
        self,
        tails: Mapping[str, Tail],
        logs: Sequence[Sequence[LogEntry]],
        evidence: Sequence[LogEntry],
        now: datetime,
    ) -> None:
        """`logs` has the entries of the tails, and any others. Evidence that none of them holds is added."""
        self._tails, self.now, self._target = tails, now, next(iter(evidence), None)
        self._evidence = {entry.shape for entry in evidence}
        held = {entry.shape for entry in chain(*logs)} if evidence else set()
        missing = {entry.shape: entry for entry in evidence if entry.shape not in held}
        self._logs = [sorted(missing.values(), key=_time), *logs]
        self._names_sources = len({log[0].source for log in self._logs if log} | set(tails)) > 1

    def note(self) -> Line:
        parts = [self._state()]
        if self.query:
            found = sum(map(self._matches, self._frozen or chain(*self._logs)))
            parts.insert(0, search_for(self.query).tally(found))
        if dropped := sum(tail.dropped for tail in self._tails.values()):
            parts.append([Span(f"{dropped:,} dropped", Tone.DIM)])
        return joined(parts, DOT)

    def _state(self) -> Line:
        if not self.live:
            return [Span("saved lines only", Tone.DIM)]
        if self.following:
            return [Span("following", Tone.DIM)] if self._tails and not self.stale else ()
        if not self._moved_by_user:
            return [Span("at the evidence", Tone.WARN)]
        fresh = self._total() - self._total_then
        return [Span(f"PAUSED, {fresh:,} new" if fresh > 0 else "PAUSED", Tone.WARN)]

    def draw(self, width: int, height: int, focused: bool) -> list[Line]:
        notes = self._notes(width)[: height // 3]
        self._width, self.height = width, height - len(notes)
        if self._target and not self._moved_by_user:
            self._show_target(self._target)
        entries = self._frozen or self._latest(self.height)
        if not entries:
            return self._notes(width) or self._explain_empty(width)
        top = self._last_page(entries) if self.following else self._top
        return [*islice(self._rows_from(entries, *top), self.height), *notes]

    def _notes(self, width: int) -> list[Line]:
        """Why a log gives no lines. Logs that share the cause share its note."""
        sources: dict[str, list[str]] = {}
        for source, tail in self._tails.items():
            sources.setdefault(tail.note, []).append(source)
        notes = [f"{', '.join(names)}: {note}" for note, names in sources.items() if note]
        if not any(tail.total for tail in self._tails.values()) and not notes and any(self._logs):
            notes = [self.empty] if self.empty else []
        label = (Span(" ? ", Tone.WARN),)
        return [row for note in notes for row in at_most(paragraph(note, width, Tone.DIM, label), 3, width)]

    def _is_filtered(self) -> bool:
        return self.only_matches

    def move(self, distance: int) -> None:
        self._moved_by_user = True
        if distance >= FAR or (distance > 0 and self.following):
            self._frozen = None
            return
        entries = self._pause()
        self._top = self._moved(entries, self._top, distance)
        if self._top >= self._last_page(entries):
            self._frozen = None

    def search(self, query: str) -> None:
        self._moved_by_user = True
        self.query, self._found, self._frozen = query, None, None
        self.only_matches &= bool(query)
        if query and not self.only_matches:
            self.jump(-1)

    def toggle_only_matches(self) -> None:
        self.only_matches = not self.only_matches
        self.search(self.query)

    def jump(self, direction: int) -> bool:
        entries = self._frozen or self._latest(FAR)
        is_wanted = self._matches if self.query else lambda entry: entry.shape in self._evidence
        hits = [index for index, entry in enumerate(entries) if is_wanted(entry)]
        if not hits:
            return False
        self._moved_by_user = True
        current = next((index for index, entry in enumerate(entries) if entry is self._found), None)
        self._go_to(next_hit(hits, current, direction))
        return True

    def copy(self) -> str:
        """The lines in view, each whole."""
        entries = self._frozen or self._latest(self.height)
        first = (self._last_page(entries) if self.following else self._top)[0]
        shown = entries[first : first + self.height]
        return "\n".join(one_line(entry.line or f"{self._label(entry)}{entry.text}") for entry in shown)

    def _show_target(self, target: LogEntry) -> None:
        self._frozen = None
        entries = self._pause()
        places = [index for index, entry in enumerate(entries) if entry.shape == target.shape]
        if places:
            self._go_to(places[-1])
        if self._top >= self._last_page(entries):
            self._frozen = None

    def _go_to(self, index: int) -> None:
        entries = self._pause()
        self._found = entries[index]
        self._top = min(self._moved(entries, (index, 0), -(self.height // 3)), self._last_page(entries))

    def _pause(self) -> list[LogEntry]:
        if self._frozen is None:
            self._frozen = self._latest(FAR)
            self._top = self._last_page(self._frozen)
            self._total_then = self._total()
        return self._frozen

    def _total(self) -> int:
        return sum(tail.total for tail in self._tails.values())

    def _matches(self, entry: LogEntry) -> bool:
        return matches(entry.text, self.query) or entry.source in self.query.split("|")

    def _latest(self, most: int) -> list[LogEntry]:
        """Each log keeps its own order, even where its clock has jumped."""
        newest_first = merge(*map(reversed, reversed(self._logs)), key=_time, reverse=True)
        shown = filter(self._matches, newest_first) if self.only_matches else newest_first
        return list(islice(shown, most))[::-1]

    def _label(self, entry: LogEntry) -> str:
        parts = [self._clock(entry.at) if entry.dated else "", entry.source if self._names_sources else ""]
        return "".join(f"{one_line(part)} " for part in parts if part)

    def _clock(self, at: datetime) -> str:
        return f"{at:%H:%M:%S}" if at.date() == self.now.date() else f"{at:%b %d %H:%M:%S}"

    def _mark(self, entry: LogEntry) -> Span:
        if entry.shape in self._evidence:
            return _EVIDENCE
        return _ERROR if entry.warns or severity_of(entry.line) >= Severity.COMMAND else gap(3)

    def _rows(self, entry: LogEntry) -> list[Line]:
        label, mark = self._label(entry), self._mark(entry)
        if entry.count > 1:
            since = f" since {self._clock(entry.first)}" if entry.first and entry.first < entry.at else ""
            label += f"(×{entry.count:,}{since}) "
        first, *rest = fold(label + one_line(entry.text), self._width - _INDENT)
        tone = Tone.BAD if mark is _EVIDENCE else Tone.TEXT
        if entry is self._found and self._moved_by_user and not self.following:
            mark = _FOUND
        rows: list[Line] = [[mark, Span(first[: len(label)], Tone.DIM), Span(first[len(label) :], tone)]]
        return rows + [[gap(_INDENT), Span(row, tone)] for row in rest]

    def _rows_from(self, entries: Sequence[LogEntry], index: int, skip: int) -> Iterator[Line]:
        for at in range(index, len(entries)):
            for row in self._rows(entries[at])[skip if at == index else 0 :]:
                yield highlight(row, self.query)

    def _last_page(self, entries: Sequence[LogEntry]) -> tuple[int, int]:
        return self._moved(entries, (len(entries), 0), -self.height)

    def _moved(self, entries: Sequence[LogEntry], top: tuple[int, int], distance: int) -> tuple[int, int]:
        """A place is an entry and a row within it, so that only the entries passed over are ever wrapped."""
        if distance <= -FAR:
            return 0, 0
        index, row = top[0], top[1] + distance
        while row < 0 and index > 0:
            index -= 1
            row += len(self._rows(entries[index]))
        while index < len(entries) and row >= (rows := len(self._rows(entries[index]))):
            index, row = index + 1, row - rows
        return index, max(0, row)
