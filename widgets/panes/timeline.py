"""Each Machine's stages as bars on one time axis, so that the slow one stands out."""

from collections.abc import Sequence
from datetime import datetime

from rich.cells import cell_len

from diagnosis.reports.timeline import Bar, TimelinePhase, bars
from diagnosis.text.format import age
from diagnosis.view import View
from widgets.base.lines import Line, Span, Tone, fit, flow, gap, shorten, spread
from widgets.base.pane import MARGIN, Pane

# Each phase has a glyph of its own, so that bars read without colour.
_INKS = {
    TimelinePhase.PROVISION: Span("░", Tone.ACCENT),
    TimelinePhase.BOOT: Span("▒", Tone.ACCENT),
    TimelinePhase.JOIN: Span("█", Tone.ACCENT),
    TimelinePhase.HOOKS: Span("·", Tone.DIM),
    TimelinePhase.DRAIN: Span("━", Tone.DIM),
    TimelinePhase.VOLUMES: Span("▓", Tone.DIM),
    TimelinePhase.DELETE: Span("─", Tone.DIM),
}


class TimelinePane(Pane):
    least = 3

    def __init__(self) -> None:
        super().__init__("Timeline", "No Machine was created or deleted recently.")
        self._source: tuple[View, datetime] | None = None
        self._bars: Sequence[Bar] | None = None
        self._basis: object = None
        # Rows from the end: the newest bars matter most.
        self._back = 0

    @property
    def bars(self) -> Sequence[Bar]:
        if self._bars is None:
            self._bars = bars(*self._source) if self._source else ()
        return self._bars

    def show(self, view: View, now: datetime) -> None:
        """Closed bars stand until the Machines change. Open ones grow by the second."""
        snapshot = view.snapshot
        second = now.replace(microsecond=0) if any(bar.open for bar in self._bars or ()) else None
        basis = second, snapshot.machines, snapshot.nodes, view.diagnosis.progress, view.diagnosis.findings
        self._source = view, now
        if basis != self._basis:
            self._basis, self._bars = basis, None

    def wanted(self, width: int) -> int:
        return len(self.bars) + 1 + len(self._legend(width)) if self.bars else 1

    def move(self, distance: int) -> None:
        self._back = max(0, self._back - distance)

    def draw(self, width: int, height: int, focused: bool) -> list[Line]:
        if not self.bars:
            return self._explain_empty(width)
        legend = self._legend(width) if height >= min(6, self.wanted(width)) else []
        self.height = max(1, height - 1 - len(legend))
        self._back = min(self._back, max(0, len(self.bars) - self.height))
        shown = self.bars[: len(self.bars) - self._back][-self.height :]
        names = min(max(cell_len(bar.machine) for bar in shown), width * 3 // 10)
        length = max(10, width - names - max(len(_remark(bar).text) for bar in shown) - 7)
        start, end = min(bar.start for bar in shown), max(bar.end for bar in shown)
        scale = length / max(1.0, (end - start).total_seconds())
        hidden = len(self.bars) - len(shown)
        clock = "%H:%M:%S" if (end - start).days < 1 else "%b %d %H:%M"
        axis = spread([Span(f"{start:{clock}}", Tone.DIM)], [Span(f"{end:{clock}}", Tone.DIM)], length)
        lines: list[Line] = [[*fit([Span(f"  {hidden} more" if hidden else "", Tone.DIM)], names + 5), *axis]]
        for bar in shown:
            name = Span(shorten(bar.machine, names), Tone.BAD if bar.stalled else Tone.TEXT)
            sign = Span("  - " if bar.leaving else "  + ", Tone.DIM)
            ink = fit(_ink(bar, start, scale, length), length)
            lines.append([sign, *fit([name], names), MARGIN, *ink, MARGIN, _remark(bar)])
        return lines + legend

    def _legend(self, width: int) -> list[Line]:
        used = {span.phase for bar in self.bars for span in bar.spans}
        parts = [[ink, Span(f" {phase}", Tone.DIM)] for phase, ink in _INKS.items() if phase in used]
        return [[gap(4), *line] for line in flow(parts, width - 4, gap(2))]


def _ink(bar: Bar, start: datetime, scale: float, length: int) -> Line:
    x = min(length - 1, int((bar.start - start).total_seconds() * scale))
    line = [gap(x)]
    for span in bar.spans:
        edge = min(length, round((span.end - start).total_seconds() * scale))
        if span is bar.spans[-1] and (span.open or len(line) == 1):
            edge = min(length, max(edge, x + 1))
        if edge > x:
            ink = _INKS[span.phase]
            line.append(Span(ink.text * (edge - x), Tone.BAD if span.open and bar.stalled else ink.tone))
            x = edge
    return line


def _remark(bar: Bar) -> Span:
    last = bar.spans[-1]
    if bar.stalled:
        return Span(f"✗ {last.phase} {age(last.length)}", Tone.BAD)
    if bar.open:
        return Span(f"○ {last.phase} {age(last.length)}", Tone.ACCENT)
    took = age(bar.end - bar.start)
    return Span(f"▲ deleted {took}", Tone.WARN) if bar.cut_short else Span(f"✓ {took}", Tone.DIM)
