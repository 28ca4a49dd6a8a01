"""The command palette: the commands of the screen below it, found by a few letters."""

from typing import TYPE_CHECKING

from textual import events
from textual.binding import Binding

from app.tui.screens.help import live_bindings
from app.tui.screens.keys import MOVES
from app.tui.screens.page import Page
from widgets.base.lines import Line, Tone, say
from widgets.base.table import Column, Table
from widgets.panes.chrome import prompt_line

if TYPE_CHECKING:
    from app.session.session import Session

COLUMNS: list[Column[tuple[Binding, str]]] = [
    Column("KEY", lambda command: say(command[1], Tone.ACCENT)),
    Column("COMMAND", lambda command: say(command[0].tooltip), least=12, prose=True),
]
STEPS = {"up": -1, "down": 1, "shift+tab": -1, "tab": 1}


class PalettePage(Page):
    def __init__(self, session: "Session | None", about: Page) -> None:
        self.table = Table("Commands", COLUMNS, lambda command: command[0].id)
        super().__init__(session, self.table)
        self._about, self.typing = about, True
        self.table.fill([found for found in live_bindings(about) if found[0].id not in (*MOVES, "palette")])

    def trail(self) -> list[str]:
        return [*self._about.trail()[-1:], "commands"]

    def source_lines(self, width: int) -> list[Line]:
        return self._about.source_lines(width)

    def footer(self, width: int) -> Line:
        return prompt_line(self.table.query, "command", width, [("Enter", "run"), ("Esc", "close")])

    async def type(self, event: events.Key | events.Paste) -> None:
        key = getattr(event, "key", "")
        if key in STEPS:
            self.action_move(STEPS[key])
        elif key == "escape":
            self.close()
        elif key != "enter":
            await super().type(event)
        elif command := self.table.selected:
            self.close()
            await self.app.run_action(command[0].action, self._about)
