"""What all pages share: what they are about, their commands, and the bars above and below."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, cast

from textual import events
from textual.geometry import Region
from textual.worker import Worker

from app.tui.host import Host
from app.tui.keys import ALL_KEYS, action_of, spelled
from app.tui.routes import Route
from diagnosis.model.meta import ClusterKey
from diagnosis.model.sources import Source
from diagnosis.text.format import count
from diagnosis.view import View
from widgets.base.lines import Line, Span, Tone
from widgets.panes.chrome import Hint, footer, title_bar
from widgets.panes.sources import source_line

if TYPE_CHECKING:
    from app.session.session import Session
    from collectors.saved.load import SavedInput

# In place of the sources, which were live only when the files were saved.
SAVED_LINE: Line = [Span(" ○ saved input: nothing is live", Tone.DIM)]
# By command: its word in the footer where that is not the usual one, or whether to show it at all.
Labels = dict[str, str | bool]


class Page:
    """It has a command, and so the command's keys, if it has its `action_` method or `OPENS` names it."""

    # Its name in the title bar, after its cluster's.
    NAME = ""
    # The command that opens it, and so closes it again.
    TOGGLE = ""
    # The commands that only open the route of their name.
    OPENS: Collection[str] = ()
    # Whether the feed keeps its cluster connected for it.
    ATTENDS = True
    # The commands for the footer, the most useful first.
    HINTS = "filter copy back"

    # Only the fleet and its help are shown before there is a session.
    maybe_session: "Session | None" = None
    # It stays as last seen if the cluster is deleted.
    maybe_view: View | None = None
    # The Machine whose node it reads.
    machine_name = ""
    # Set where it covers more than one cluster.
    contexts: Collection[str] = ()

    def __init__(self, opener: "Page | Host[Page]") -> None:
        """It is about the session and the cluster of the page that opens it."""
        self.host: Host[Page] = opener.host if isinstance(opener, Page) else opener
        if isinstance(opener, Page):
            self.maybe_session, self.maybe_view = opener.maybe_session, opener.maybe_view
        self._workers: dict[str, Worker[None]] = {}

    @property
    def session(self) -> "Session":
        assert self.maybe_session is not None
        return self.maybe_session

    @property
    def view(self) -> View:
        assert self.maybe_view is not None
        return self.maybe_view

    @property
    def now(self) -> datetime:
        return self.session.now()

    @property
    def gone(self) -> bool:
        return self.view.key not in self.session.views

    @property
    def saved(self) -> "SavedInput | None":
        session = self.maybe_session
        return cast("SavedInput", session.feed) if session and session.mode == "saved" else None

    @property
    def in_front(self) -> bool:
        return self.host.front is self

    def open(self, route: Route, *arguments: object) -> None:
        """The arguments are those of its class, after the opener."""
        route.page(self, *arguments).enter()

    def enter(self) -> None:
        self.host.pages.append(self)
        self.host.attend()
        self.opened()
        self.redraw()

    def opened(self) -> None:
        """Starts what runs while the page is open."""

    def start(self, name: str, work: Callable[[], Awaitable[None]]) -> None:
        """It runs until the page closes, or other work of that name starts."""
        if name in self._workers:
            self._workers[name].cancel()
        self._workers[name] = self.host.run_worker(work)  # type: ignore[arg-type]

    def close(self) -> None:
        if self.in_front and len(self.host.pages) > 1:
            self.host.pages.pop()
            for worker in self._workers.values():
                worker.cancel()
            self.host.attend()
            self.host.redraw()

    def clusters(self) -> list[tuple["Session", View]]:
        """Those that a preflight, a report or the list of changes covers."""
        return [(self.session, self.view)]

    def attention(self) -> "tuple[Session, ClusterKey, str] | None":
        """The cluster and the Machine that it shows."""
        return (self.session, self.view.key, self.machine_name) if self.ATTENDS and self.maybe_view else None

    def has(self, command: str) -> bool:
        return command == self.TOGGLE or command in self.OPENS or hasattr(self, action_of(command))

    def command_on(self, key: str) -> str | None:
        return next((id for id, keys in self.host.keymap.items() if key in keys and self.has(id)), None)

    def key_for(self, command: str) -> str:
        return spelled(self.host.keymap[command][0])

    def obstacle(self, command: str) -> str:
        """Why it cannot run now. Its key then says that, and the footer leaves it out."""
        return ""

    def run(self, command: str) -> None:
        if command == self.TOGGLE:
            self.close()
        elif obstacle := self.obstacle(command):
            self.host.tell(obstacle, Tone.WARN)
        elif command in self.OPENS:
            self.open(Route[command.upper()])
        else:
            argument = ALL_KEYS[command].argument
            getattr(self, action_of(command))(*(() if argument is None else (argument,)))

    def action_quit(self) -> None:
        self.host.leave()

    def take(self, event: events.Key | events.Paste) -> None:
        raise NotImplementedError

    def click(self, event: events.Click) -> None:
        raise NotImplementedError

    def scroll(self, event: events.MouseEvent, direction: int) -> None:
        raise NotImplementedError

    def changed(self, session: "Session", keys: Collection[ClusterKey] = ()) -> None:
        """The session has news."""

    def redraw(self, reload: bool = True) -> None:
        raise NotImplementedError

    def frame(self, body: Callable[[Region], list[Line]]) -> list[Line]:
        """All rows. `body` gives those of the room that is left."""
        (width, height), session = self.host.size, self.maybe_session
        place = session.feed.label if session else self.host.settings.access.context or ""
        names = [count(len(self.contexts), "context") if len(self.contexts) > 1 else place, *self.trail()]
        now, badges = (session.now(), _badges(session)) if session else (None, [])
        top = [title_bar(names, badges, now, width, self.host.stalled_elsewhere()), *self.head(width, height)]
        bottom = [SAVED_LINE] if self.saved else self.source_lines(width)
        bottom = [*bottom, *self.foot(width), self.footer(width)]
        return [*top, *body(Region(0, len(top), width, max(0, height - len(top) - len(bottom)))), *bottom]

    def trail(self) -> list[str]:
        """Where we are, for the title bar."""
        return [self.view.key.name if self.maybe_view else "", self.NAME]

    def head(self, width: int, height: int) -> list[Line]:
        return []

    def sources(self) -> Collection[Source]:
        sources = self.view.snapshot.sources if self.maybe_view else self.session.store.shared_sources
        return sources.values()

    def source_lines(self, width: int) -> list[Line]:
        return source_line(self.sources(), self.now, width)

    def foot(self, width: int) -> list[Line]:
        return []

    def footer(self, width: int) -> Line:
        hints = self.hints(self.HINTS, self.labels())
        return footer(hints, self.hints("help quit", {}), self.host.message, width)

    def labels(self) -> Labels:
        return {}

    def hints(self, commands: str, labels: Mapping[str, str | bool]) -> list[Hint]:
        return [
            (self.key_for(id), ALL_KEYS[id].label if label is True else label)
            for id in commands.split()
            if (label := labels.get(id, True)) and self.has(id) and not self.obstacle(id)
        ]


def _badges(session: "Session") -> list[str]:
    shown = [] if session.mode == "live" else [session.mode.upper()]
    if session.settings.read_only and session.is_live:
        shown.append("READ-ONLY")
    return shown
