"""The fleet: a row per cluster, and the findings of the selected one."""

from collections.abc import Collection

from textual.geometry import Region

from app.tui.routes import Route
from app.tui.screens.cluster import finding_places
from app.tui.screens.cluster_base import PanesPage
from diagnosis.model.findings import Finding
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, Source, SourceState
from widgets.base.document import Document
from widgets.base.layout import WIDE, Place, stack
from widgets.base.lines import Line, Span, Tone
from widgets.base.marks import staleness
from widgets.panes.findings import FindingsPane, no_findings
from widgets.panes.fleet import FleetTable
from widgets.panes.machines import MachineTable
from widgets.panes.sources import warnings
from widgets.panes.status import fleet_status
from widgets.panes.timeline import TimelinePane


class FleetPage(PanesPage):
    def __init__(self) -> None:
        self.table = FleetTable()
        self.table.empty = "Reading the kubeconfig and connecting…"
        self.findings = FindingsPane()
        self.evidence = Document("Evidence")
        self.machines = MachineTable()
        self.timeline = TimelinePane()
        super().__init__(self.table, self.findings)

    @property
    def finding(self) -> Finding | None:
        return self.findings.selected

    @property
    def _management(self) -> Source:
        waiting = SourceState.CONNECTING if self.session.feed.busy(None) else SourceState.OFF
        return self.session.store.shared_sources.get(MANAGEMENT) or Source(MANAGEMENT, waiting)

    def attention(self) -> tuple[None, None]:
        return None, None

    def urgent(self) -> object:
        if self.host.session is None:
            return None
        diagnoses = (view.diagnosis for view in self.session.views.values())
        return self._management.state, [(d.state, d.progress.total.done, len(d.findings)) for d in diagnoses]

    def load(self) -> None:
        if self.host.session is None:
            return
        now = self.session.now()
        self.table.show(self.session.views.values(), now)
        for pane in (self.table, self.findings, self.evidence, self.machines, self.timeline):
            pane.stale = staleness(self._management, now)
        self.table.empty = self._why_empty()
        self._follow_cursor()

    def moved(self) -> None:
        if self.host.session:
            self.host.stay()
            self._follow_cursor()
        super().moved()

    def _follow_cursor(self) -> None:
        self.view = view = self.table.selected
        self.findings.fill(view.diagnosis.findings if view else (), self.session.now())
        self.findings.title = f"Findings of {view.key}" if view else "Findings"
        self.findings.empty = no_findings(view) if view else ""

    def _why_empty(self) -> str:
        label = self.session.feed.label
        if self._management.failing:
            return f"{label} does not answer. Retrying."
        if self.session.feed.busy(None) or self._management.state is SourceState.CONNECTING:
            return f"Listing the clusters of {label}…"
        if self.host.replay:
            return "The recording has no cluster at this point."
        return f"{label} has no Clusters. Check --context, -n and -l. New clusters will appear here."

    def sources(self) -> Collection[Source]:
        if self.host.session is None:
            return ()
        workloads = (view.snapshot.sources.get(WORKLOAD) for view in self.session.views.values())
        return [*self.session.store.shared_sources.values(), *filter(None, workloads)]

    def head(self, width: int, height: int) -> list[Line]:
        if self.host.session is None:
            return [[Span(" ○ Starting", Tone.DIM)]]
        verdict = fleet_status(self.session.views.values(), self._management, self.session.now(), width)
        return [verdict, *warnings(self.session.store.shared_sources.values(), (), width, 3)]

    def places(self, area: Region) -> list[Place]:
        if self.view is None:
            self.pane = self.table
            return [Place(self.table, area)]
        # The split does not depend on the selection, so that rows stay put under the cursor.
        upper = min(self.table.wanted(area.width) + 2, area.height - max(6, area.height // 5))
        table, below = area.split_horizontal(max(upper, min(3, area.height)))
        if area.width < WIDE:
            return [Place(self.table, table), Place(self.findings, below)]
        places, rest = finding_places(self.findings, self.evidence, below)
        more = (self.machines, self.timeline)[: rest.height // 8]
        for pane in more:
            pane.show(self.view, self.session.now())
        places += stack(more, rest)
        return [Place(self.table, table), *places]

    def hints(self) -> list[str]:
        return ["open", "fix", "evidence", "why", "sources", "filter", "sort", "preflight", "report", "audit"]

    async def action_open(self) -> None:
        if self.pane in (self.findings, self.evidence):
            await self.action_evidence()
        elif self.view:
            self.host.stay()
            await self.host.open(Route.CLUSTER, self.view)
