"""The dashboard: it owns the session and the terminal, and passes news to the screen in front."""

import asyncio
import contextlib
import logging
import os
import signal
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from math import inf
from time import monotonic
from typing import TYPE_CHECKING, Any, cast

from textual import events
from textual.app import SystemCommand
from textual.binding import Binding
from textual.filter import LineFilter, NoColor
from textual.markup import escape
from textual.screen import Screen

from app.config.settings import Settings
from app.tui.routes import Route
from app.tui.screens.first_screen import first_cluster
from app.tui.screens.fleet import FleetPage
from app.tui.screens.help import live_bindings
from app.tui.screens.keys import MOVES, check_keymap
from app.tui.screens.page import Page
from app.tui.terminal import Terminal, load_tmux_buffer, through_tmux
from app.tui.textual_compat import QuietApp
from collectors.errors import UserError
from diagnosis.model.findings import State
from diagnosis.model.meta import ClusterKey
from diagnosis.text.format import count
from widgets.base.ascii import AsciiFilter
from widgets.base.lines import Span, Tone, say
from widgets.base.palette import PALETTES, Palette, theme

if TYPE_CHECKING:
    from app.session.session import Session
    from collectors.recording.replay import ReplayFeed

log = logging.getLogger(__name__)

OpenSession = Callable[[], AbstractAsyncContextManager["Session"]]

MESSAGE_SECONDS = 6
CLOSING_SECONDS = 10
# Terminals drop a longer OSC 52 without a word.
LONGEST_COPY = 70_000
STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)


def run_dashboard(settings: Settings, cluster: str | None, open_session: OpenSession) -> int:
    """Runs until the user quits, and raises what stopped it otherwise, with the terminal restored.

    `open_session` is called once the first frame is drawn, so slow imports belong inside it.
    """
    dashboard = Dashboard(settings, cluster, open_session)
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise UserError("The dashboard needs a terminal. Without one, use `stallwatch check` or `wait`.")
    asyncio.run(dashboard.run_until_stopped())
    if dashboard.failure:
        raise dashboard.failure
    return dashboard.return_code or 0


class Dashboard(QuietApp, inherit_bindings=False):
    TITLE = "stallwatch"
    CSS_PATH = "dashboard.tcss"
    BINDINGS = (Binding("ctrl+c,ctrl+q", "quit", "quit", priority=True, system=True),)  # type: ignore[assignment]
    # The pages bind the palette, so that it cannot open over a fix.
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, settings: Settings, cluster: str | None, open_session: OpenSession) -> None:
        check_keymap(settings.keys)
        super().__init__(driver_class=Terminal)
        self.settings = settings
        self.session: Session | None = None
        self.message: Span | None = None
        self.fleet = FleetPage()
        self._wanted = cluster
        self._open_session = open_session
        self._watching: asyncio.Task[None] | None = None
        self._staying = False
        self._attended: set[ClusterKey] = set()
        self._message_until = self._leaving_until = 0.0
        self._colourless = bool(os.environ.get("NO_COLOR"))
        self._last_filters: list[LineFilter] = [NoColor()] if self._colourless else []
        if settings.ascii or "utf" not in (sys.stderr.encoding or "utf").lower():
            self._last_filters.append(AsciiFilter())
        self.animation_level = "none"
        for name in PALETTES:
            self.register_theme(theme(name))
        self.theme = settings.theme

    @property
    def palette(self) -> Palette | None:
        return None if self._colourless else PALETTES[self.theme]

    @property
    def context_label(self) -> str:
        return self.session.feed.label if self.session else self.settings.access.context or ""

    @property
    def replay(self) -> "ReplayFeed | None":
        return (
            cast("ReplayFeed", self.session.feed) if self.session and self.session.mode == "replay" else None
        )

    def badges(self) -> list[str]:
        mode = self.session.mode if self.session else "live"
        read_only = self.settings.read_only and mode in ("live", "demo")
        return [mode.upper()] * (mode != "live") + ["READ-ONLY"] * read_only

    def get_default_screen(self) -> Screen[None]:
        return self.fleet

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._last_filters]

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for binding, keys in live_bindings(screen):
            run = partial(self.run_action, binding.action, screen)
            if binding.id not in (*MOVES, "palette"):
                yield SystemCommand(binding.tooltip, f"key: {escape(keys)}", run)

    async def run_until_stopped(self) -> None:
        loop = asyncio.get_running_loop()
        for number in STOP_SIGNALS:
            loop.add_signal_handler(number, partial(self.exit, return_code=128 + number))
        await self.run_async()

    def on_mount(self) -> None:
        self.set_keymap({id: keys.replace(" ", "") for id, keys in self.settings.keys.items()})
        # Ages move on by the second, and so does all that no screen finds urgent.
        self.clock = self.set_interval(1, self.redraw)
        self.call_after_refresh(self._start_watching)

    async def on_unmount(self) -> None:
        if self._watching:
            self._watching.cancel()
            await asyncio.wait([self._watching], timeout=CLOSING_SECONDS)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.message = None
            page = self.screen
            if isinstance(page, Page) and page.typing and getattr(event, "key", "") != "ctrl+c":
                # Here, and not in an Input widget, so that keys typed ahead keep their order.
                page.type(event)
                return
            if hasattr(page, "take") and getattr(event, "key", "") not in ("ctrl+c", "ctrl+q"):
                # The fix dialog, which is not imported until it is needed.
                await page.take(event)
                return
        await super().on_event(event)

    async def open(self, route: Route, *arguments: object) -> None:
        await self.push_screen(route.screen(*arguments))

    def redraw(self) -> None:
        if monotonic() > self._message_until:
            self.message = None
        if page := self._front():
            page.redraw()

    def tell(self, text: str, tone: Tone = Tone.TEXT) -> None:
        self.message = say(text, tone)
        self._message_until = monotonic() + MESSAGE_SECONDS if tone is Tone.TEXT else inf
        if page := self._front():
            page.redraw(reload=False)

    def copy(self, text: str) -> None:
        if not text:
            self.tell("There is nothing to copy here.")
            return
        sent = text.encode()[:LONGEST_COPY].decode(errors="ignore")
        self.copy_to_clipboard(sent)
        if "TMUX" in os.environ and not self.is_headless:
            self.write_to_terminal(through_tmux(sent))
            self.run_worker(load_tmux_buffer(sent), group="clipboard", exit_on_error=False)
        what = count(sent.count("\n") + 1, "line") if "\n" in sent else sent
        self.tell(f"Copied {what}" if sent == text else f"Copied only the first {what}")

    def leave(self) -> None:
        """A fix whose dialog was closed runs on as the app's worker, and one stray key must not end it."""
        fixing = (w.is_running and w.node is self and w.group != "clipboard" for w in self.workers)
        if any(fixing) and monotonic() > self._leaving_until:
            self._leaving_until = monotonic() + MESSAGE_SECONDS
            self.tell("A fix is still running. Press the key again to quit anyway.", Tone.WARN)
        else:
            self.exit()

    def attend(self) -> None:
        shown = [screen.attention() for screen in self.screen_stack if isinstance(screen, Page)]
        self._attended = {cluster for cluster, _ in shown if cluster is not None}
        if self.session:
            self.session.feed.attend(self._attended, next((name for _, name in shown if name), None))

    def stalled_elsewhere(self) -> int:
        views = self.session.views.values() if self.session and self._attended else ()
        return sum(view.diagnosis.state is State.STALLED and view.key not in self._attended for view in views)

    def stay(self) -> None:
        self._staying = self._staying or bool(self.session and self.session.views)

    def _front(self) -> Page | None:
        stack = self.screen_stack
        return stack[-1] if stack and isinstance(stack[-1], Page) else None

    def _start_watching(self) -> None:
        self._watching = asyncio.create_task(self._watch())

    async def _watch(self) -> None:
        try:
            async with self._open_session() as session, contextlib.AsyncExitStack() as stack:
                from app.output.notify import Notifier

                self.session = session
                stack.callback(session.subscribe(self._heard))
                notifier = Notifier(session, self.write_to_terminal, partial(self.tell, tone=Tone.WARN))
                await stack.enter_async_context(notifier.listening())
                self.redraw()
                if (opened := await self._open_first_screen(session)) and self._wanted:
                    notifier.clusters = [opened]
                self._heard(())
                await asyncio.Event().wait()
        except Exception as error:
            log.debug("the dashboard stops", exc_info=True)
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        self.failure = self.failure or error
        self.exit()

    def _heard(self, keys: Collection[ClusterKey]) -> None:
        if self.session and self.session.failure:
            self._fail(self.session.failure)
        elif page := self._front():
            page.changed()

    async def _open_first_screen(self, session: "Session") -> ClusterKey | None:
        key = await first_cluster(session, self._wanted, self.replay)
        if key is not None and (self._wanted or (not self._staying and self.screen is self.fleet)):
            await self.open(Route.CLUSTER, session.views[key])
        return key
