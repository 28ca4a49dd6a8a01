"""What blocks a rollout. Each step opens."""

from app.tui.screens.cluster_base import ClusterBasePage, FindingPage
from app.tui.screens.links import blockers_of, linked
from diagnosis.model.sources import MANAGEMENT
from diagnosis.model.trace import TraceStep
from widgets.base.lines import Line, Tone, at_most, gap, paragraph
from widgets.base.pane import MARGIN
from widgets.panes.describe import in_brief
from widgets.panes.finding_text import headline, trace_of
from widgets.panes.status import cluster_status
from widgets.panes.trace import TracePane


class TracePage(FindingPage):
    NAME = "what blocks"
    TOGGLE = "trace"
    HINTS = "open fix log yaml shell evidence back describe copy"

    def __init__(self, opener: ClusterBasePage) -> None:
        self.steps = TracePane()
        super().__init__(opener, self.steps)

    def load(self) -> None:
        links = dict.fromkeys(blockers_of(self.view, self.finding))
        blockers = [TraceStep(link, message=in_brief(linked(self.view.snapshot, link))) for link in links]
        self.steps.show(trace_of(self.view, self.finding), blockers, self.now)
        self.mark_stale(MANAGEMENT, self.steps)

    def head(self, width: int, height: int) -> list[Line]:
        finding, now = self.finding, self.now
        lines = cluster_status(self.view, now, width)
        if finding is None:
            return lines
        summary = at_most(paragraph(finding.summary, width - 1, Tone.TEXT, (gap(3),)), 3, width)
        return [lines[0], [MARGIN, *headline(finding, now, width - 2)], *summary]
