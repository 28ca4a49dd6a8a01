"""Pages that show one thing: an object's YAML, a command's result, the timeline, the sources."""

from textual.geometry import Region

from app.tui.screens.asking import AskingPage
from app.tui.screens.page import Labels, Page
from app.tui.screens.pane_page import PanePage
from collectors.errors import Unavailable
from diagnosis.model.commands import Command
from diagnosis.model.lookup import Lookup
from diagnosis.model.probes import Probe
from diagnosis.model.sources import MANAGEMENT
from diagnosis.model.trace import ObjectLink
from diagnosis.reports.probe_results import result_rows
from diagnosis.reports.timeline import moments
from widgets.base.document import Contents, Document
from widgets.base.layout import Place, stack
from widgets.base.lines import Line, Span, Tone, at_most, paragraph
from widgets.panes.details import moment_lines, yaml_lines
from widgets.panes.sources import source_details
from widgets.panes.status import cluster_status
from widgets.panes.timeline import TimelinePane

LONGEST_YAML = 300_000
COMMAND_ROWS = 3


class YamlPage(AskingPage):
    NAME = "YAML"
    HINTS = "back reveal again filter copy"

    def __init__(self, opener: Page, link: ObjectLink) -> None:
        self._link = link
        self._revealed = False
        self.document = Document(link.ref)
        super().__init__(opener, self.document)

    def labels(self) -> Labels:
        return super().labels() | {"reveal": "hide" if self._revealed else True}

    def action_reveal(self) -> None:
        self._revealed = not self._revealed
        # What was revealed must leave the screen even if the server no longer answers.
        self.document.fill(lambda width: [], str)
        self.action_again()

    async def ask(self) -> None:
        text = await self.session.feed.linked_yaml(self.view.key, self._link, reveal=self._revealed)
        if len(text) > LONGEST_YAML:
            text = f"{text[:LONGEST_YAML]} [{len(text) - LONGEST_YAML} more characters]"
        self.document.fill(lambda width: yaml_lines(text, width), lambda: text)


class ResultPage(AskingPage):
    """What a finding's reading command would print, from our own readers."""

    NAME = "Result"

    def __init__(self, opener: Page, command: Command, question: Lookup | Probe) -> None:
        self._command, self._question = command, question
        self.document = Document("Result")
        super().__init__(opener, self.document)

    def head(self, width: int, height: int) -> list[Line]:
        rows = paragraph(self._command.short, width, Tone.DIM, (Span(" $ ", Tone.DIM),))
        return at_most(rows, COMMAND_ROWS, width)

    async def ask(self) -> None:
        feed, key = self.session.feed, self.view.key
        if isinstance(self._question, Lookup):
            text = await feed.look_up(key, self._question)
        elif (answer := await feed.probe(key, self._question)).error:
            raise Unavailable(answer.error)
        else:
            text = "\n".join(fact for *_, fact in result_rows([answer])) or "Nothing was found."
        self.document.fill(lambda width: yaml_lines(text, width), lambda: text)


class TimelinePage(PanePage):
    NAME = "Timeline"
    TOGGLE = "timeline"
    HINTS = "next-pane back filter copy"

    def __init__(self, opener: Page) -> None:
        self.bars = TimelinePane()
        self.history = Document("What happened", "No recent changes.")
        super().__init__(opener, self.bars, self.history)

    def load(self) -> None:
        self.bars.show(self.view, self.now)
        self.history.fill(lambda width: moment_lines(moments(self.view, self.now), width))
        self.mark_stale(MANAGEMENT, *self.panes)

    def head(self, width: int, height: int) -> list[Line]:
        return cluster_status(self.view, self.now, width)

    def places(self, area: Region) -> list[Place]:
        return stack(self.panes, area, self.pane)


class SourcesPage(PanePage):
    NAME = TOGGLE = "sources"
    # A look at the sources must not connect to a cluster that rests.
    ATTENDS = False

    def __init__(self, opener: Page) -> None:
        self.document = Document("Sources", "No source has reported yet.")
        super().__init__(opener, self.document)

    def load(self) -> None:
        if self.maybe_view and self.gone:
            self.maybe_view = None
        self.document.fill(self._write)

    def _write(self, width: int) -> Contents:
        saved = self.saved
        notes = [(saved.basis, Tone.TEXT), *((text, Tone.WARN) for text in saved.warnings)] if saved else []
        for other in self.host.sessions:
            source = other.store.shared_sources.get(MANAGEMENT)
            if other is not self.session and source and not source.live:
                notes.append((f"Context {other.feed.label} is {source.state}. {source.detail}", Tone.WARN))
        for text, tone in notes:
            yield from (*paragraph(text, width, tone), ())
        errors = self.view.diagnosis.errors if self.maybe_view else ()
        yield from source_details(self.sources(), errors, self.now, width)
