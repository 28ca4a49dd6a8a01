"""Pages that ask the cluster a question as they open, and again on a key."""

import logging
from collections.abc import Sequence

from app.session.session import Session
from app.tui.screens.page import Page
from app.tui.screens.pane_page import PanePage
from collectors.errors import Unavailable
from diagnosis.view import View
from widgets.base.pane import Pane

log = logging.getLogger(__name__)


def why_no_answer(error: Exception) -> str:
    log.debug("a screen got no answer", exc_info=error)
    return str(error) if isinstance(error, Unavailable) else f"The request failed: {error!r}"


class AskingPage(PanePage):
    """Its last pane shows the answer."""

    HINTS = "back again filter copy"

    async def ask(self) -> None:
        raise NotImplementedError

    def opened(self) -> None:
        self.action_again()

    def action_again(self) -> None:
        self.panes[-1].empty = "Loading…"
        self.start("ask", self._ask)

    async def _ask(self) -> None:
        pane = self.panes[-1]
        try:
            await self.ask()
            pane.stale = ""
        except Exception as error:
            pane.empty, pane.stale = why_no_answer(error), "NO ANSWER"
        self.redraw()


class WavePage(AskingPage):
    """Asks about all the clusters that its opener covers."""

    def __init__(self, opener: Page, *panes: Pane) -> None:
        super().__init__(opener, *panes)
        self.wave: Sequence[tuple[Session, View]] = opener.clusters()
        self.contexts = {session.feed.label for session, _ in self.wave}
