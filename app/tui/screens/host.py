"""What a screen needs from the dashboard. Screens import this, so none imports the dashboard."""

from typing import TYPE_CHECKING, Protocol

from app.config.settings import Settings
from app.tui.routes import Route
from widgets.base.lines import Span, Tone
from widgets.base.palette import Palette

if TYPE_CHECKING:
    from app.session.session import Session
    from collectors.recording.replay import ReplayFeed


class Host(Protocol):
    settings: Settings
    # None until the first frame is drawn and the session is open.
    session: "Session | None"
    message: Span | None

    @property
    def palette(self) -> Palette | None: ...

    @property
    def context_label(self) -> str: ...

    @property
    def replay(self) -> "ReplayFeed | None": ...

    def badges(self) -> list[str]: ...

    def stalled_elsewhere(self) -> int:
        """How many stalled clusters are on none of the open screens."""

    async def open(self, route: Route, *arguments: object) -> None:
        """Puts a screen in front. The arguments are those of its class."""

    def tell(self, text: str, tone: Tone = Tone.TEXT) -> None:
        """Says something in the footer, until the next key. A plain remark goes after a few seconds too."""

    def copy(self, text: str) -> None: ...

    def attend(self) -> None:
        """Tells the feed what the open screens show, those below the front one too."""

    def stay(self) -> None:
        """The user has begun to look around, so no screen opens unasked."""

    def leave(self) -> None:
        """Quits, but asks first while a fix is running."""
