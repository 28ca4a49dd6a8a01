"""Shares a screen between panes, and draws them with their titles."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from textual.geometry import Region

from widgets.base.lines import Ground, Line, Span, Tone, fit, gap, joined, say, width_of
from widgets.base.pane import Pane
from widgets.base.table import Table

GUTTER = 2
# From this width on, panes stand side by side.
WIDE = 140
AIRY = 24


class Place(NamedTuple):
    pane: Pane
    # Its title is the first row.
    region: Region
    # The panes that take turns in this place, itself among them.
    tabs: Sequence[Pane] = ()


def stack(
    panes: Sequence[Pane],
    region: Region,
    first: Pane | None = None,
    enough: Mapping[Pane, int] | None = None,
    owed: Mapping[Pane, int] | None = None,
) -> list[Place]:
    """One above the other. Each gets its least, then they grow in turn, `first` three times as fast.

    A pane in `enough` stops at that height until the others are whole. One in `owed` has that
    many rows with its title, even if the others are left with only theirs.
    """
    # Where rows are not scarce, a blank one sets each pane off from the next.
    blank = region.height >= AIRY
    wanted = {pane: pane.wanted(region.width) + 1 + (blank and pane is not panes[-1]) for pane in panes}
    modest = wanted | {pane: min(wanted[pane], rows + 1) for pane, rows in (enough or {}).items()}
    floors = {pane: min(wanted[pane], (owed or {}).get(pane, 1)) for pane in panes}
    heights = {pane: max(floors[pane], min(modest[pane], pane.least + 1)) for pane in panes}
    while sum(heights.values()) > region.height:
        heights[max(heights, key=lambda pane: (heights[pane] > floors[pane], heights[pane]))] -= 1
    left = region.height - sum(heights.values())
    turns = [*(pane for pane in panes if pane is first for _ in range(2)), *panes]
    for limits in (modest, wanted):
        while left and any(heights[pane] < limits[pane] for pane in panes):
            for pane in turns:
                if left and heights[pane] < limits[pane]:
                    heights[pane] += 1
                    left -= 1
    places, y = [], region.y
    for pane in panes:
        height = region.bottom - y if pane is panes[-1] else heights[pane]
        places.append(Place(pane, Region(region.x, y, region.width, height)))
        y += height
    return places


def beside(region: Region, width: int) -> tuple[Region, Region]:
    x, y, whole, height = region
    return Region(x, y, width, height), Region(x + width + GUTTER, y, whole - width - GUTTER, height)


def side_by_side(panes: Sequence[Pane], region: Region) -> list[Place]:
    return list(map(Place, panes, beside(region, region.width // 2)))


def paint(place: Place, focus: Pane) -> list[Line]:
    """Its title and its rows, each as wide as the place."""
    pane, (_, _, width, height) = place.pane, place.region
    body = pane.draw(width, height - 1, pane is focus)[: height - 1] if height > 1 else []
    if pane.stale:
        body = [[_faded(span) for span in line] for line in body]
    return [fit(line, width) for line in (_title(place, pane is focus), *body)] if height > 0 else []


def assemble(painted: Iterable[tuple[Place, Sequence[Line]]], area: Region) -> list[Line]:
    rows: list[list[Span]] = [[] for _ in range(area.height)]
    reached = [0] * area.height
    for place, lines in sorted(painted, key=lambda pair: pair[0].region.x):
        x, top, width, _ = place.region
        for y, line in enumerate(lines, top - area.y):
            rows[y] += (gap(x - reached[y]), *line)
            reached[y] = x + width
    return list(rows)


def tab_at(place: Place, x: int) -> Pane:
    """The pane whose name is at this column of the title."""
    edge = place.region.x + 1
    for pane in _named_tabs(place):
        edge += len(pane.title) + 2
        if x < edge:
            return pane
    return place.pane


def _faded(span: Span) -> Span:
    return span._replace(tone=Tone.DIM) if span.tone in (Tone.GOOD, Tone.TEXT, Tone.ACCENT) else span


def _title(place: Place, focused: bool) -> Line:
    pane, width = place.pane, place.region.width
    rule, tone = ("━", Tone.ACCENT) if focused else ("─", Tone.RULE)
    notes = joined(_notes(place), gap(2))
    notes = [gap(1), *notes, gap(1)] if notes else []
    if not place.tabs:
        line = [Span(rule, tone), say(f" {pane.title} ", Tone.STRONG), *notes]
        return [*line, Span(rule * (width - width_of(line)), tone)]
    line = [Span(rule, tone)]
    for tab in _named_tabs(place):
        line.append(say(f"[{tab.title}]", Tone.STRONG) if tab is pane else say(f" {tab.title} ", Tone.DIM))
    return [
        *line,
        Span(rule * (width - width_of(line) - width_of(notes) - 1), tone),
        *notes,
        Span(rule, tone),
    ]


def _named_tabs(place: Place) -> Sequence[Pane]:
    """Other panes' names give way to what this one has to say."""
    tabs = list(place.tabs)
    room = place.region.width - width_of(joined(_notes(place), gap(2))) - 5
    while len(tabs) > 1 and sum(len(tab.title) + 2 for tab in tabs) > room:
        tabs.pop(0 if tabs[-1] is place.pane else -1)
    return tabs


def _notes(place: Place) -> list[Line]:
    pane = place.pane
    notes: list[Line] = []
    if pane.stale:
        notes.append([say(f" {pane.stale} ", Tone.STRONG, Ground.CAUTION)])
    if pane.query:
        notes.append([say(f"/{pane.query}", Tone.WARN)])
    notes.append(pane.note())
    if isinstance(pane, Table):
        if pane.sorted_by:
            notes.append([Span(f"by {pane.sorted_by.title.lower()}", Tone.ACCENT)])
        if place.region.height > 1 and (position := pane.position()):
            notes.append([Span(position, Tone.DIM)])
    return notes
