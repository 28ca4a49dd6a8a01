"""One finding in full: all its evidence, and its next steps with their commands ready to copy."""

from itertools import chain

from textual.geometry import Region

from app.tui.routes import Route
from app.tui.screens.cluster_base import ClusterBasePage, FindingPage
from app.tui.screens.page import Labels
from diagnosis.model.commands import Command
from diagnosis.model.trace import ObjectLink
from diagnosis.reports.command_results import reader_of
from diagnosis.reports.finding_layout import sections
from widgets.base.document import Document
from widgets.base.layout import WIDE, Place, side_by_side
from widgets.base.lines import Line
from widgets.base.pane import MARGIN
from widgets.panes.evidence import EvidencePane
from widgets.panes.finding_text import as_text, finding_contents, headline, trace_of
from widgets.panes.status import cluster_status, gone_banner


class EvidencePage(FindingPage):
    NAME = TOGGLE = "evidence"
    HINTS = "open copy next-pane fix local-shell trace why back filter"

    def __init__(self, opener: ClusterBasePage) -> None:
        assert opener.finding is not None
        self._finding = finding = opener.finding
        self.evidence = EvidencePane(whole=True)
        self.document = Document("Runbook and commands" if finding.runbook else "Next steps and commands")
        super().__init__(opener, self.evidence, self.document)
        if not finding.evidence:
            self.pane = self.document

    @property
    def subject(self) -> ObjectLink | None:
        return self.blocker or super().subject

    @property
    def command(self) -> Command | None:
        """The one that is picked."""
        if self.pane is not self.document or self.document.picked is None:
            return None
        picked, items = self.document.copy(), chain(*sections(self._finding).values())
        return next((item for item in items if isinstance(item, Command) and item.full == picked), None)

    def load(self) -> None:
        self._finding = self.finding or self._finding
        finding, trace, now = self._finding, trace_of(self.view, self._finding), self.now
        self.evidence.show(finding, now)
        self.document.fill(
            lambda width: finding_contents(finding, now, width, trace, with_evidence=False),
            lambda: as_text(finding, now, trace),
        )

    def head(self, width: int, height: int) -> list[Line]:
        if self.finding is None:
            return [gone_banner("finding is no longer reported", width)]
        lines = cluster_status(self.view, self.now, width)[:1]
        if width < WIDE and self.pane is self.evidence:
            lines.append([MARGIN, *headline(self.finding, self.now, width - 2)])
        return lines

    def places(self, area: Region) -> list[Place]:
        return [Place(self.pane, area, self.panes)] if area.width < WIDE else side_by_side(self.panes, area)

    def labels(self) -> Labels:
        labels = super().labels() | {"copy": "copy all" if self.document.picked is None else "copy this"}
        if self.pane is self.evidence:
            return labels | {"next-pane": "next steps"}
        return labels | {
            "open": "show result" if self.command and reader_of(self.command) else False,
            "next-pane": "pick a command" if self.document.parts else True,
        }

    def action_turn(self, direction: int) -> None:
        """It goes through the commands before it returns to the evidence."""
        if self.pane is self.document and (direction > 0 or self.document.picked is not None):
            self.document.pick_next(direction)
        if self.document.picked is None:
            super().action_turn(direction)
            if direction < 0 and self.pane is self.document:
                # It has its parts only once it is drawn.
                self.moved()
                self.document.pick_next(direction)

    def action_copy(self) -> None:
        self.host.copy(self.document.copy())

    def action_open(self) -> None:
        if self.command is None:
            super().action_open()
        elif isinstance(reader := reader_of(self.command), ObjectLink):
            self.open_log(reader)
        elif reader:
            self.open(Route.RESULT, self.command, reader)
        else:
            shell = f", and {self.key_for('local-shell')} opens a shell" if self.session.can_write else ""
            self.host.tell(f"Run this command yourself: {self.key_for('copy')} copies it{shell}.")
