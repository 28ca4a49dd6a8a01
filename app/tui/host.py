"""What a page needs from the app: the sessions, the open pages, the footer's message and the terminal."""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from math import inf
from time import monotonic
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar, cast

from textual.app import ComposeResult

from app.config.settings import Settings
from app.tui.keys import resolve_keymap
from app.tui.terminal import Terminal, load_tmux_buffer, stop_until_foreground, through_tmux
from app.tui.textual_compat import QuietApp
from diagnosis.model.meta import ClusterKey
from diagnosis.text.format import count
from widgets.base.canvas import Canvas
from widgets.base.lines import Line, Span, Tone, say
from widgets.base.palette import Look

if TYPE_CHECKING:
    from app.session.session import Session
    from collectors.recording.replay import ReplayFeed

MESSAGE_SECONDS = 6
# Terminals drop a longer OSC 52 without a word.
LONGEST_COPY = 70_000
# The group of a worker that carries out a fix. It goes on after its dialog is closed.
FIXING = "fix"


class Shown(Protocol):
    def redraw(self, reload: bool = True) -> None: ...

    def attention(self) -> "tuple[Session, ClusterKey, str] | None": ...


P = TypeVar("P", bound=Shown)


class Host(QuietApp, Generic[P], inherit_bindings=False):
    """All pages draw on one canvas. Textual's own screens and bindings are not used."""

    TITLE = "stallwatch"
    CSS = "Screen { overflow: hidden hidden; }"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, settings: Settings) -> None:
        self.keymap = resolve_keymap(settings.keys)
        super().__init__(driver_class=Terminal)
        self.settings = settings
        # One for each context. Empty until the first frame is drawn and they are open.
        self.sessions: Sequence[Session] = ()
        # The last one is in front.
        self.pages: list[P] = []
        self.message: Span | None = None
        self.stalled: set[tuple[Session, ClusterKey]] = set()
        self.canvas = Canvas()
        self._attended: set[tuple[Session, ClusterKey]] = set()
        self._away = False
        self._message_until = self._leaving_until = 0.0
        is_ascii = settings.ascii or "utf" not in (sys.stderr.encoding or "utf").lower()
        self.look = Look(settings.theme == "light", not os.environ.get("NO_COLOR"), is_ascii)

    @property
    def front(self) -> P | None:
        """The page on the terminal, unless another program has that."""
        return self.pages[-1] if self.pages and self.is_running and not self._away else None

    @property
    def replay(self) -> "ReplayFeed | None":
        replays = (session.feed for session in self.sessions if session.mode == "replay")
        return cast("ReplayFeed | None", next(replays, None))

    def compose(self) -> ComposeResult:
        yield self.canvas

    def show(self, rows: Sequence[Line]) -> None:
        driver = self.driver
        write = driver.write if isinstance(driver, Terminal) and driver.has_screen else None
        self.canvas.show(rows, self.look, write)

    def redraw(self) -> None:
        if monotonic() > self._message_until:
            self.message = None
        if self.front:
            self.front.redraw()

    def tell(self, text: str, tone: Tone = Tone.TEXT) -> None:
        """Says something in the footer, until the next key. A plain remark goes after a few seconds too."""
        self.message = say(text, tone)
        self._message_until = monotonic() + MESSAGE_SECONDS if tone is Tone.TEXT else inf
        if self.front:
            self.front.redraw(reload=False)

    def copy(self, text: str) -> None:
        if not text:
            self.tell("There is nothing to copy here.")
            return
        sent = text.encode()[:LONGEST_COPY].decode(errors="ignore")
        self.copy_to_clipboard(sent)
        if "TMUX" in os.environ and not self.is_headless:
            self.write_to_terminal(through_tmux(sent))
            self.run_worker(load_tmux_buffer(sent), exit_on_error=False)
        what = count(sent.count("\n") + 1, "line") if "\n" in sent else sent
        self.tell(f"Copied {what}" if sent == text else f"Copied only the first {what}")

    def attend(self) -> None:
        """Tells the feeds what the open pages show, those below the front one too."""
        shown = [about for page in self.pages if (about := page.attention())]
        self._attended = {(session, key) for session, key, _ in shown}
        for session in self.sessions:
            own = [(key, machine) for owner, key, machine in shown if owner is session]
            session.feed.attend({key for key, _ in own}, next((name for _, name in own[::-1] if name), None))

    def stalled_elsewhere(self) -> int:
        """How many stalled clusters are on none of the open pages."""
        return len(self.stalled - self._attended) if self._attended else 0

    @contextlib.contextmanager
    def away(self) -> Iterator[None]:
        """Gives the terminal to another program. The clusters are still watched meanwhile."""
        # Textual takes the terminal back only if its block ends without an error.
        suspended = contextlib.ExitStack()
        suspended.enter_context(self.suspend())
        self._away = True
        try:
            yield
        finally:
            self._away = False
            suspended.close()
            self.redraw()

    def stop_job(self) -> None:
        if self._fixing():
            self.tell("A fix is still running, and would stop halfway. Suspend when it ends.", Tone.WARN)
        elif self._away:
            stop_until_foreground()
        elif not self.is_headless:
            with self.away():
                stop_until_foreground()

    def leave(self) -> None:
        """Quits, but asks first while a fix is running."""
        if self._fixing() and monotonic() > self._leaving_until:
            self._leaving_until = monotonic() + MESSAGE_SECONDS
            self.tell("A fix is still running. Press the key again to quit anyway.", Tone.WARN)
        else:
            self.exit()

    def _fixing(self) -> bool:
        return any(worker.group == FIXING and not worker.is_finished for worker in self.workers)
