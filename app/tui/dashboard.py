"""The dashboard: it opens the sessions, and passes their news and the user's input to the page in front."""

import asyncio
import contextlib
import logging
import signal
import sys
from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import TYPE_CHECKING

from textual import events

from app.config.settings import Settings
from app.tui.host import Host
from app.tui.screens.cluster import ClusterPage
from app.tui.screens.fleet import FleetPage
from app.tui.screens.page import Page
from collectors.errors import UserError
from collectors.garbage import short_pauses
from diagnosis.model.findings import State
from diagnosis.model.meta import ClusterKey
from widgets.base.lines import Tone

if TYPE_CHECKING:
    from app.session.multi import MultiSession
    from app.session.session import Session

log = logging.getLogger(__name__)

OpenSession = Callable[[], AbstractAsyncContextManager["Session | MultiSession"]]

CLOSING_SECONDS = 10
QUIT_KEYS = ("ctrl+c", "ctrl+q")
SUSPEND_KEY = "ctrl+z"
STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)


def run_dashboard(settings: Settings, cluster: str | None, open_session: OpenSession) -> int:
    """Runs until the user quits, and raises what stopped it otherwise, with the terminal restored.

    `open_session` is called once the first frame is drawn, so slow imports belong inside it.
    """
    dashboard = Dashboard(settings, cluster, open_session)
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise UserError("The dashboard needs a terminal. Without one, use `stallwatch check` or `wait`.")
    with short_pauses():
        asyncio.run(dashboard.run_until_stopped())
    if dashboard.failure:
        raise dashboard.failure
    return dashboard.return_code or 0


class Dashboard(Host[Page], inherit_bindings=False):
    def __init__(self, settings: Settings, cluster: str | None, open_session: OpenSession) -> None:
        super().__init__(settings)
        self.fleet = FleetPage(self)
        self.pages.append(self.fleet)
        self._wanted = cluster
        self._open_session = open_session
        self._watching: asyncio.Task[None] | None = None

    async def run_until_stopped(self) -> None:
        loop = asyncio.get_running_loop()
        for number in STOP_SIGNALS:
            loop.add_signal_handler(number, self._stop, number)
        await self.run_async()

    def _stop(self, number: int) -> None:
        # While a shell has the terminal, Ctrl+C is meant for it.
        if not (self._away and number == signal.SIGINT):
            self.exit(return_code=128 + number)

    def on_mount(self) -> None:
        if not self.is_headless:
            # In place of the driver's handlers, which start a second reader on any SIGCONT.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTSTP, self.stop_job)
            signal.signal(signal.SIGCONT, signal.SIG_DFL)
        self.redraw()
        # Ages move on by the second, and so does all that no page finds urgent.
        self.clock = self.set_interval(1, self.redraw)
        self.call_after_refresh(self._start_watching)

    async def on_unmount(self) -> None:
        if self._watching:
            self._watching.cancel()
            await asyncio.wait([self._watching], timeout=CLOSING_SECONDS)

    async def on_event(self, event: events.Event) -> None:
        """Each key is acted on before the next is read, so typing ahead works."""
        if not isinstance(event, events.Key | events.Paste):
            await super().on_event(event)
        elif (key := getattr(event, "key", "")) in QUIT_KEYS:
            self.exit()
        elif self.front:
            self.message = None
            self.front.take(event)
            if key == SUSPEND_KEY:
                self.stop_job()

    def on_resize(self) -> None:
        # Textual notes the new size after this.
        self.call_next(self.redraw)

    def on_click(self, event: events.Click) -> None:
        self.pages[-1].click(event)

    def on_mouse_scroll_up(self, event: events.MouseEvent) -> None:
        self.pages[-1].scroll(event, -1)

    def on_mouse_scroll_down(self, event: events.MouseEvent) -> None:
        self.pages[-1].scroll(event, 1)

    def _start_watching(self) -> None:
        self._watching = asyncio.create_task(self._watch())

    async def _watch(self) -> None:
        try:
            async with self._open_session() as opened, contextlib.AsyncExitStack() as stack:
                from app.alerts.notifier import Notifier
                from app.session.multi import MultiSession
                from app.tui.first_cluster import first_cluster

                fleet = opened if isinstance(opened, MultiSession) else MultiSession([opened])
                self.sessions = list(fleet)
                for session in self.sessions:
                    stack.callback(session.subscribe(partial(self._heard, session)))
                    self._heard(session, session.views)
                names = [self._wanted] if self._wanted else []
                notifier = Notifier(fleet, names, self.write_to_terminal, partial(self.tell, tone=Tone.WARN))
                await stack.enter_async_context(notifier.listening())
                self.redraw()
                first = await first_cluster(fleet, self._wanted, self.replay)
                if first and (self._wanted or (self.pages == [self.fleet] and not self.fleet.in_use)):
                    ClusterPage(self.fleet, *first).enter()
                await asyncio.Event().wait()
        except Exception as error:
            log.debug("the dashboard stops", exc_info=True)
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        self.failure = self.failure or error
        self.exit()

    def _heard(self, session: "Session", keys: Collection[ClusterKey]) -> None:
        for key in keys:
            view = session.views.get(key)
            stalled = view is not None and view.diagnosis.state is State.STALLED
            (self.stalled.add if stalled else self.stalled.discard)((session, key))
        if session.failure:
            self._fail(session.failure)
        elif self.front:
            self.front.changed(session, keys)
