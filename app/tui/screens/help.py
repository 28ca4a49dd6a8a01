"""The help and the command palette, written from the commands that the page below really has."""

from textual import events

from app.tui.keys import KEY_GROUPS, KEYS, spelled
from app.tui.screens.page import Page
from app.tui.screens.pane_page import PanePage
from widgets.base.document import Contents, Document
from widgets.base.lines import Line, Span, Tone, fit, paragraph, say
from widgets.base.pane import Pane
from widgets.base.table import Column, Table
from widgets.panes.chrome import prompt_line

MARKS = [
    (Span("✗", Tone.BAD), "Stalled, failed, or part of a finding that blocks the rollout"),
    (Span("▲", Tone.WARN), "Warning: does not block the rollout. In a log, an error"),
    (Span("○", Tone.ACCENT), "Still waiting"),
    (Span("✓", Tone.GOOD), "Done or healthy"),
    (Span("?", Tone.DIM), "Unknown: no data, or only old data"),
    (Span("▶", Tone.BAD), "A log line that is evidence for a finding"),
    (Span("IDLE", Tone.DIM), "Time since the rollout last made progress"),
    (Span("SEEN", Tone.DIM), "When the workload cluster last answered"),
    (Span("PODS", Tone.DIM), "Ready static pods of a control plane node"),
]
STEPS = {"up": -1, "down": 1, "shift+tab": -1, "tab": 1}
NOT_IN_PALETTE = {*KEY_GROUPS["Move"], "palette"} - {"zoom"}


class CommandsPage(PanePage):
    def __init__(self, opener: Page, pane: Pane) -> None:
        super().__init__(opener, pane)
        self.about, self.maybe_view = opener, None

    def trail(self) -> list[str]:
        return [*self.about.trail()[-1:], self.NAME]

    def source_lines(self, width: int) -> list[Line]:
        return self.about.source_lines(width)

    def keys_of(self, command: str) -> Span:
        return say(" ".join(map(spelled, self.host.keymap[command])), Tone.ACCENT)


class HelpPage(CommandsPage):
    NAME = TOGGLE = "help"
    HINTS = "down back filter"

    def __init__(self, opener: Page) -> None:
        super().__init__(opener, document := Document("Keys"))
        document.fill(self._write)

    def _write(self, width: int) -> Contents:
        tasks = {
            task: [(self.keys_of(id), key.help) for id, key in keys.items() if self.about.has(id)]
            for task, keys in KEY_GROUPS.items()
        }
        for title, entries in (tasks | {"Marks": MARKS}).items():
            if entries:
                yield [Span(title, Tone.STRONG)]
            for key, text in entries:
                yield from paragraph(text, width, label=fit([Span(" "), key], max(15, len(key.text) + 3)))


class PalettePage(CommandsPage):
    NAME = "commands"

    def __init__(self, opener: Page) -> None:
        columns = Column("KEY", self.keys_of), Column[str]("COMMAND", _help_of, least=12, prose=True)
        self.table = Table("Commands", columns, str)
        super().__init__(opener, self.table)
        self.typing = True
        self.table.fill([id for id in KEYS if opener.has(id) and id not in NOT_IN_PALETTE])

    def footer(self, width: int) -> Line:
        return prompt_line(self.table.query, "command", width, [("Enter", "run"), ("Esc", "close")])

    def type(self, event: events.Key | events.Paste) -> None:
        key = getattr(event, "key", "")
        if key in STEPS:
            self.action_move(STEPS[key])
        elif key == "escape":
            self.close()
        elif key != "enter":
            super().type(event)
        elif command := self.table.selected:
            self.close()
            self.about.run(command)
            self.host.redraw()


def _help_of(command: str) -> Span:
    return say(KEYS[command].help)
