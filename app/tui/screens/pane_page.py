"""A page of panes: the keys and the mouse that move in them, and drawing only when it pays."""

import logging
from collections.abc import Collection
from time import monotonic
from typing import TYPE_CHECKING

from textual import events
from textual.geometry import Region
from textual.timer import Timer

from app.tui.host import Host
from app.tui.screens.page import Labels, Page
from collectors.turns import rest_after
from diagnosis.model.meta import ClusterKey
from diagnosis.view import View
from widgets.base.document import Document
from widgets.base.layout import Place, assemble, paint, tab_at
from widgets.base.lines import Line, Tone, paragraph
from widgets.base.marks import staleness
from widgets.base.pane import Pane
from widgets.base.table import Table
from widgets.panes.chrome import prompt_line

if TYPE_CHECKING:
    from app.session.session import Session

log = logging.getLogger(__name__)

WHEEL_ROWS = 3
SHORTEST_REST_SECONDS = 0.02
LONGEST_REST_SECONDS = 0.5


def _filters(pane: Pane) -> bool:
    return pane.searches or isinstance(pane, Table)


class PanePage(Page):
    OPENS: Collection[str] = ("help", "palette")

    def __init__(self, opener: Page | Host[Page], *panes: Pane) -> None:
        super().__init__(opener)
        # In the order that Tab visits them.
        self.panes = panes
        self.pane = panes[0]
        self.zoomed = False
        # Whether keys go into the filter.
        self.typing = False
        # The last frame: each pane with its rows, and the room that they share.
        self._painted: dict[Pane, tuple[Place, list[Line]]] = {}
        self._area = Region()
        self._drawn: object = None
        self._rest_until = 0.0
        self._due: Timer | None = None

    def load(self) -> None:
        """Fills the panes from the session."""

    def places(self, area: Region) -> list[Place]:
        return [Place(self.pane, area)]

    def mark_stale(self, source: str, *panes: Pane) -> None:
        """Their contents come from that source."""
        for pane in panes:
            pane.stale = "DELETED" if self.gone else staleness(self.view.snapshot.source(source), self.now)

    def urgent(self, view: View) -> object:
        """What must be drawn the moment that it changes. All else waits for the next second."""
        return None

    def _urgent_now(self) -> object:
        view = self.maybe_view and self.session.views.get(self.view.key)
        return view and self.urgent(view)

    def has_news(self, session: "Session", keys: Collection[ClusterKey]) -> bool:
        return session is self.maybe_session and self._urgent_now() != self._drawn

    def changed(self, session: "Session", keys: Collection[ClusterKey] = ()) -> None:
        if self._due is not None or not self.in_front or not self.has_news(session, keys):
            return
        rest = self._rest_until - monotonic()
        if rest <= 0:
            self.redraw()
        else:
            self._due = self.host.set_timer(rest, self.redraw)

    def redraw(self, reload: bool = True) -> None:
        if reload and self._due is not None:
            self._due.stop()
            self._due = None
        if not self.in_front:
            return
        began = monotonic()
        try:
            if reload:
                self.maybe_view = self.maybe_view and self.session.views.get(self.view.key, self.view)
                self._drawn = self._urgent_now()
                self.load()
            rows = self.frame(self._paint)
        except Exception as error:
            # Other screens and the alerts still work, and the next change may draw again.
            log.exception("a screen could not be drawn")
            words = f"This screen could not be drawn: {error!r}. Go back, or run `stallwatch check`."
            self._painted = {}
            rows = paragraph(words, self.host.size.width, Tone.BAD)
        self.host.show(rows)
        rest = rest_after(monotonic() - began, LONGEST_REST_SECONDS)
        self._rest_until = began + max(rest, SHORTEST_REST_SECONDS)

    def _paint(self, area: Region) -> list[Line]:
        self._area = area
        places = [Place(self.pane, area)] if self.zoomed else self.places(area)
        self._painted = {place.pane: (place, paint(place, self.pane)) for place in places}
        return assemble(self._painted.values(), area)

    def repaint(self, pane: Pane) -> None:
        """Draws one pane anew and keeps the rest, unless it is hidden or so small that it may need more room."""
        if pane not in self._painted or self._painted[pane][0].region.height <= pane.least:
            self.redraw(reload=False)
            return
        place, rows = self._painted[pane][0], list(self.host.canvas.rows)
        self._painted[pane] = place, paint(place, self.pane)
        rows[self._area.y : self._area.bottom] = assemble(self._painted.values(), self._area)
        self.host.show(rows)

    def footer(self, width: int) -> Line:
        if self.typing:
            return prompt_line(self.pane.query, "search" if self.pane.searches else "filter", width)
        return super().footer(width)

    def labels(self) -> Labels:
        return {
            "back": "clear" if self.pane.query else True,
            "filter": "search" if self.pane.searches else _filters(self.pane),
        }

    def take(self, event: events.Key | events.Paste) -> None:
        if self.typing:
            self.type(event)
        elif isinstance(event, events.Key) and (command := self.command_on(event.key)):
            self.run(command)
        self.moved()

    def type(self, event: events.Key | events.Paste) -> None:
        query = self.pane.query
        if isinstance(event, events.Paste):
            query += " ".join(event.text.split())[:200]
        elif event.key in ("enter", "tab", "up", "down"):
            self.typing = False
        elif event.key == "escape":
            self.typing, query = False, ""
        elif event.key in ("backspace", "ctrl+u"):
            query = query[:-1] if event.key == "backspace" else ""
        elif event.is_printable and event.character:
            query += event.character
        if query != self.pane.query:
            self.pane.search(query)

    def click(self, event: events.Click) -> None:
        if (place := self._place_at(event)) is None or self.typing:
            return
        row = event.screen_y - place.region.y - 1
        self.pane = tab_at(place, event.screen_x) if row < 0 else place.pane
        hit = row >= 0 and self.pane.click(row)
        self.moved()
        if hit and event.chain == 2 and self.has("open"):
            self.run("open")
            self.moved()

    def scroll(self, event: events.MouseEvent, direction: int) -> None:
        if place := self._place_at(event):
            place.pane.move(direction * WHEEL_ROWS)
            self.moved()

    def _place_at(self, event: events.MouseEvent) -> Place | None:
        places = (place for place, _ in self._painted.values())
        return next((place for place in places if place.region.contains(*event.screen_offset)), None)

    def moved(self) -> None:
        """After each key and click: a cursor, the focus or a filter may have changed."""
        self.redraw(reload=False)

    def action_move(self, distance: int) -> None:
        self.pane.move(distance)

    def action_page(self, direction: int) -> None:
        self.pane.move(direction * self.pane.height)

    def action_turn(self, direction: int) -> None:
        if len(self.panes) == 1 and isinstance(self.pane, Document):
            self.pane.pick_next(direction)
        index = self.panes.index(self.pane) if self.pane in self.panes else 0
        self.pane = self.panes[(index + direction) % len(self.panes)]

    def action_back(self) -> None:
        if self.pane.query:
            self.pane.search("")
        elif self.zoomed:
            self.zoomed = False
        else:
            self.close()

    def action_filter(self) -> None:
        """From a pane that has no filter it goes to one that has, or the word that follows would be commands."""
        self.pane = next((pane for pane in (self.pane, *self.panes) if _filters(pane)), self.pane)
        self.typing = True
        self.pane.search("")

    def action_jump(self, direction: int) -> None:
        if not self.pane.jump(direction):
            self.host.tell("No match or evidence line to go to.")

    def action_copy(self) -> None:
        self.host.copy(self.pane.copy())

    def action_theme(self) -> None:
        self.host.look = self.host.look._replace(light=not self.host.look.light)
