"""One cluster: the verdict, the findings, its Machines and pods, and the timeline."""

from collections.abc import Collection
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from textual.geometry import Region

from app.tui.host import Host
from app.tui.screens.cluster_base import MainPage
from app.tui.screens.page import Page
from diagnosis.model.findings import Finding
from diagnosis.model.meta import ClusterKey, Kind
from diagnosis.model.sources import MANAGEMENT, WORKLOAD
from diagnosis.view import View
from widgets.base.document import Document
from widgets.base.layout import WIDE, Place, beside, side_by_side, stack
from widgets.base.lines import Line
from widgets.base.pane import Pane
from widgets.panes.details import event_lines
from widgets.panes.evidence import EvidencePane
from widgets.panes.findings import FindingsPane, no_findings
from widgets.panes.machines import MachineTable
from widgets.panes.pods import PodTable
from widgets.panes.sources import warnings
from widgets.panes.status import cluster_status, gone_banner, status_notes
from widgets.panes.timeline import TimelinePane

if TYPE_CHECKING:
    from app.session.session import Session

TALL = 36
# A table's title, its column names and two rows.
IN_USE_ROWS = 4
TITLE_AND_ROW = 2


class OverviewPage(MainPage):
    """What the fleet and a cluster both show of the selected cluster."""

    def __init__(self, opener: Page | Host[Page]) -> None:
        self.findings = FindingsPane()
        self.evidence = EvidencePane()
        self.machines = MachineTable()
        self.timeline = TimelinePane()
        super().__init__(opener, self.machines, self.findings)

    @property
    def finding(self) -> Finding | None:
        return self.findings.selected

    def show_findings(self) -> None:
        self.findings.fill(self.view.diagnosis.findings, self.now, self.view.diagnosis.trace)
        self.findings.empty, self.findings.runbook_key = no_findings(self.view), self.key_for("evidence")
        self.mark_stale(MANAGEMENT, self.findings, self.evidence, self.machines, self.timeline)

    def finding_places(self, area: Region) -> tuple[list[Place], Region]:
        """The findings with the evidence beside them, and the room that is left below."""
        findings, evidence = self.findings, self.evidence
        evidence.show(self.finding, self.now)
        left, right = beside(area, area.width // 2)
        wanted = max(findings.wanted_with_commands(left.width), evidence.wanted(right.width)) + 2
        most = max(12, area.height * 2 // 5, findings.needed(left.width) + 1)
        upper, rest = area.split_horizontal(min(wanted, area.height, most))
        if self.finding is None:
            return [Place(findings, upper)], rest
        return side_by_side([findings, evidence], upper), rest


class ClusterPage(OverviewPage):
    OPENS = (*OverviewPage.OPENS, "timeline")
    HINTS = """
        open fix trace evidence why changes log sources next-pane back
        local-shell describe yaml shell timeline preflight filter sort zoom copy report audit palette
    """

    def __init__(self, opener: Page, session: "Session", view: View) -> None:
        self.pods = PodTable()
        self.events = Document("Events", "No recent events.")
        super().__init__(opener)
        self.maybe_session, self.maybe_view = session, view
        # Until the user moves it, the cursor goes to the Machine that the top finding names, or else
        # to one that is coming or going.
        self._steered = False
        self._suggested: object = None

    def trail(self) -> list[str]:
        return [str(self.view.key) or "saved logs"]

    def urgent(self, view: View) -> object:
        snapshot, diagnosis = view.snapshot, view.diagnosis
        return (
            (diagnosis.state, diagnosis.findings, diagnosis.errors, diagnosis.progress.groups),
            (diagnosis.status, diagnosis.trace),
            (snapshot.machines, tuple(snapshot.nodes.values())),
            (snapshot.complete, [(source.state, source.via) for source in snapshot.sources.values()]),
        )

    def changed(self, session: "Session", keys: Collection[ClusterKey] = ()) -> None:
        """In a drain pods change all the time, and nothing else need be drawn for them."""
        view = session.views.get(self.view.key) if session is self.session else None
        if view and self.pods.has_new_trouble(view.snapshot.pods):
            self.pods.show(view.snapshot.pods, session.now())
            self.repaint(self.pods)
        super().changed(session, keys)

    def load(self) -> None:
        view, now = self.view, self.now
        snapshot = view.snapshot
        self.show_findings()
        self.machines.show(view, now)
        is_listed = Kind.MACHINE in snapshot.complete
        self.machines.empty = "No Machines." if is_listed else "The Machines have not been read."
        self.pods.show(snapshot.pods, now)
        self.pods.empty = self._why_no_pods()
        self.timeline.show(view, now)
        self.events.fill(partial(event_lines, (*snapshot.events, *snapshot.workload_events), now))
        self.mark_stale(MANAGEMENT, self.events)
        self.mark_stale(WORKLOAD, self.pods)
        self._suggest_machine()

    def _suggest_machine(self) -> None:
        self._steered |= self.machines.picked != self._suggested or bool(self.machines.query)
        snapshot = self.view.snapshot
        named = map(snapshot.machine, self.machines.at_fault)
        moving = (machine for machine in snapshot.machines if machine.phase != "Running")
        if not self._steered and (machine := next(filter(None, chain(named, moving)), None)):
            self.machines.select(machine.name)
            self._suggested = self.machines.picked

    def _why_no_pods(self) -> str:
        snapshot = self.view.snapshot
        if Kind.POD in snapshot.complete:
            return f"No unhealthy or system pods. {self.key_for('filter')} searches all pods."
        source = snapshot.source(WORKLOAD)
        if source.failing or not self.session.feed.busy(self.view.key):
            return f"Cannot read pods: the workload API is {source.state}."
        return "Listing pods…"

    def head(self, width: int, height: int) -> list[Line]:
        if self.gone:
            return [gone_banner("cluster no longer exists", width)]
        alerts = warnings(self.sources(), self.view.diagnosis.errors, width, 4 if height >= TALL else 2)
        lines = cluster_status(self.view, self.now, width)
        return [*lines, *status_notes(self.view, width, 6 if height >= TALL else 3), *alerts]

    def places(self, area: Region) -> list[Place]:
        self.evidence.show(self.finding, self.now)
        self._offer_evidence_pane()
        if area.width >= WIDE and area.height >= TALL - 8:
            return self._wide_places(area)
        upper = [self.findings, self.evidence] if self.evidence.items else [self.findings]
        tabs = (self.pods, self.timeline, self.events)
        lowest = self.pane if self.pane in tabs else self.pods if self._pods_matter(area) else self.events
        *places, last = self._stacked([*upper, self.machines, lowest], area)
        if self._earns_its_rows(last):
            return [*places, last._replace(tabs=tabs)]
        *places, last = self._stacked([*upper, self.machines], area)
        return [*places, last._replace(tabs=(self.machines, *tabs))]

    def _offer_evidence_pane(self) -> None:
        self.panes = (self.machines, self.pods, self.timeline, self.events, self.findings)
        if self.evidence.items:
            self.panes += (self.evidence,)
        elif self.pane is self.evidence:
            self.pane = self.findings

    def _pods_matter(self, area: Region) -> bool:
        return bool(self.view.snapshot.pods.unhealthy) or area.height >= TALL or bool(self.pods.stale)

    def _earns_its_rows(self, place: Place) -> bool:
        if place.pane is not self.events or self.pane is self.events:
            return True
        snapshot = self.view.snapshot
        return bool(snapshot.events or snapshot.workload_events) and place.region.height > self.events.least

    def _stacked(self, panes: list[Pane], area: Region) -> list[Place]:
        """However long the finding is, the tables and the top evidence keep a few rows."""
        owed: dict[Pane, int] = dict.fromkeys(panes, 1)
        unhealthy = len(self.view.snapshot.pods.unhealthy)
        claims = [
            (self.pane, TITLE_AND_ROW),
            (self.findings, self.findings.least + 1),
            (self.machines, TITLE_AND_ROW),
            (self.pods, TITLE_AND_ROW if unhealthy else 0),
            (self.evidence, self.evidence.least + 1),
            (self.pane, IN_USE_ROWS),
            (self.findings, self.findings.needed(area.width) + 1),
        ]
        for pane, rows in claims:
            if pane in owed:
                owed[pane] += max(0, min(rows - owed[pane], area.height - sum(owed.values())))
        # Healthy pods and Events only fill what is left.
        enough: dict[Pane, int] = {self.pods: unhealthy + bool(unhealthy), self.events: 0}
        enough = {pane: rows for pane, rows in enough.items() if pane in panes and pane is not self.pane}
        return stack(panes, area, None if self.pane is self.machines else self.pane, enough, owed)

    def _wide_places(self, area: Region) -> list[Place]:
        top, rest = self.finding_places(area)
        middle, lower = rest.split_horizontal(min(self.machines.wanted(area.width) + 2, rest.height * 3 // 5))
        pods, history = beside(lower, area.width // 2)
        right = stack([self.timeline, self.events], history, self.timeline)
        return [*top, Place(self.machines, middle), Place(self.pods, pods), *right]

    def action_open(self) -> None:
        if self.pane in (self.timeline, self.events):
            self.action_zoom()
        else:
            super().action_open()
