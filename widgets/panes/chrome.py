"""The title bar and the footer."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from rich.cells import cell_len

from diagnosis.text.format import age
from widgets.base.lines import Ground, Line, Span, Tone, fit, gap, joined, on, say, shorten, spread, width_of
from widgets.base.marks import meter
from widgets.base.pane import MARGIN

# A key, and what it does.
Hint = tuple[str, str]
_FILTER_HINTS = (("Enter", "keep"), ("Esc", "clear"))
_INTO = Span(" › ", Tone.DIM)


def title_bar(
    trail: Sequence[str], badges: Sequence[str], now: datetime | None, width: int, stalled: int
) -> Line:
    """`stalled` counts the stalled clusters that are not on this screen."""
    right = [span for badge in badges for span in (MARGIN, Span(f" {badge} ", ground=Ground.BADGE))]
    if stalled:
        right[:0] = MARGIN, Span(f" ✗ {stalled} more stalled ", ground=Ground.ALARM)
    right.append(Span(f" {now:%H:%M:%S}Z " if now else " ", Tone.DIM))
    names = [say(name).text for name in trail if name]
    room = width - width_of(right) - 3 * len(names)
    brand = [Span(" stallwatch ", Tone.ACCENT)]
    if sum(map(cell_len, names)) + width_of(brand) > room:
        brand = []
    longest = max(map(cell_len, names), default=0)
    while longest > 8 and sum(min(cell_len(name), longest) for name in names) > room:
        longest = min(longest - 1, width)
    crumbs = [
        [Span(shorten(name, longest), Tone.STRONG if name is names[-1] else Tone.TEXT)] for name in names
    ]
    return on(Ground.BAR, spread([*brand, MARGIN, *joined(crumbs, _INTO)], right, width))


def hint_spans(hints: Sequence[Hint]) -> Line:
    return joined(([say(key, Tone.ACCENT), Span(f" {label}", Tone.DIM)] for key, label in hints), gap(2))


def footer(hints: Sequence[Hint], always: Sequence[Hint], message: Span | None, width: int) -> Line:
    """A message takes the place of the hints. Hints that do not fit are left out whole."""
    if message:
        return on(Ground.BAR, fit([MARGIN, message._replace(text=shorten(message.text, width - 2))], width))
    right = [gap(2), *hint_spans(always), MARGIN]
    while hints and width_of(hint_spans(hints)) + width_of(right) >= width:
        hints = hints[:-1]
    return on(Ground.BAR, spread([MARGIN, *hint_spans(hints)], right, width))


def prompt_line(query: str, verb: str, width: int, hints: Sequence[Hint] = _FILTER_HINTS) -> Line:
    typed = [Span(f" {verb} /", Tone.ACCENT), say(query, Tone.STRONG), Span("█", Tone.ACCENT)]
    return on(Ground.BAR, spread(typed, [*hint_spans(hints), MARGIN], width))


def replay_bar(
    status: str, played: timedelta, length: timedelta, note: str, hints: Sequence[Hint], width: int
) -> Line:
    left = [MARGIN, Span(f" {status} ", ground=Ground.BADGE), MARGIN]
    if width >= 100:
        left += (*meter(int(played.total_seconds()), int(length.total_seconds()), width // 5), MARGIN)
    left += (Span(f"{age(played)}/{age(length)} "), say(note, Tone.WARN))
    right = [MARGIN, *hint_spans(hints), MARGIN]
    return spread(left, right, width) if width_of(left) + width_of(right) <= width else left
