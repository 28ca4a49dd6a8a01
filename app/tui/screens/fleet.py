"""The fleet: a row per cluster of every context, and the findings of the selected one."""

from collections.abc import Collection
from time import monotonic
from typing import TYPE_CHECKING

from textual.geometry import Region

from app.tui.host import Host
from app.tui.keys import KEY_GROUPS
from app.tui.routes import Route
from app.tui.screens.cluster import IN_USE_ROWS, TALL, OverviewPage
from app.tui.screens.page import Labels, Page
from diagnosis.model.meta import ClusterKey
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, Source, SourceState
from diagnosis.view import View
from widgets.base.layout import WIDE, Place, stack
from widgets.base.lines import Line, Span, Tone
from widgets.base.marks import staleness
from widgets.base.table import Heading
from widgets.panes.fleet import FleetRow, FleetTable
from widgets.panes.fleet_summary import context_lines, shared_cause_lines, tally_lines
from widgets.panes.phase import Phase
from widgets.panes.sources import source_line, warnings

if TYPE_CHECKING:
    from app.session.session import Session

# Diagnoses follow the last list by a moment, and may still bring a stall to the top.
SETTLING_SECONDS = 1
# The commands that work with no cluster.
OF_A_CONTEXT = ("local-shell", "sources", "audit")


def _management(session: "Session") -> Source:
    waiting = SourceState.CONNECTING if session.feed.busy(None) else SourceState.OFF
    return session.store.shared_sources.get(MANAGEMENT) or Source(MANAGEMENT, waiting)


class FleetPage(OverviewPage):
    """Its `session` is that of the selected cluster."""

    HINTS = (
        "open fix trace evidence why changes sources filter sort preflight local-shell describe report audit"
    )
    ATTENDS = False
    shell_on_workload = False
    contexts: dict[str, Source]

    def __init__(self, host: Host[Page]) -> None:
        self.table = FleetTable()
        self.table.empty = "Reading the kubeconfig and connecting…"
        super().__init__(host)
        self.pane, self.panes = self.table, (self.table, self.findings)
        self.contexts = {}
        # Once the user has begun to look around, no page opens unasked.
        self.in_use = False
        self._loaded_at: float | None = None
        # These read every cluster, so a key does not write them again.
        self._head: list[Line] = [[Span(" ○ Starting", Tone.DIM)]]
        self._source_lines: list[Line] = [()]

    def trail(self) -> list[str]:
        return []

    def clusters(self) -> list[tuple["Session", View]]:
        """Every row that the filter leaves."""
        return [(self._session_of(row), row.view) for row in self.table.rows if not isinstance(row, Heading)]

    def _session_of(self, row: FleetRow) -> "Session":
        return next(session for session in self.host.sessions if session.feed.label == row.context)

    def has_news(self, session: "Session", keys: Collection[ClusterKey]) -> bool:
        label = session.feed.label
        drawn = self.contexts.get(label)
        if drawn is None or drawn.state is not _management(session).state:
            return True
        return any(self.table.is_behind(label, key, session.views.get(key)) for key in keys)

    def load(self) -> None:
        if not (sessions := self.host.sessions):
            return
        self.maybe_session = self.maybe_session or sessions[0]
        self.contexts = {session.feed.label: _management(session) for session in sessions}
        self.table.show({session.feed.label: session.views for session in sessions}, self.now)
        self.table.empty = self._why_empty()
        if len(sessions) == 1:
            self.table.stale = staleness(_management(self.session), self.now)
        if self.table.picked is not None or self._has_loaded():
            self.table.move(0)
        self._follow_cursor()
        self._summarise(*self.host.size)

    def _has_loaded(self) -> bool:
        """Until then the cursor keeps to the top, where trouble appears. From then on it stays on its cluster."""
        row, shown = self.table.selected, [session for session in self.host.sessions if session.views]
        if row is None or any(session.feed.busy(None) for session in shown):
            return False
        if row.cause is None and any(session.feed.busy(key) for session in shown for key in session.views):
            return False
        self._loaded_at = self._loaded_at or monotonic()
        return monotonic() - self._loaded_at >= SETTLING_SECONDS

    def moved(self) -> None:
        if self.maybe_session:
            self.in_use |= bool(self.table.everything)
            self.table.move(0)
            self._follow_cursor()
        super().moved()

    def _follow_cursor(self) -> None:
        row = self.table.selected
        self.maybe_view = row.view if row else None
        if row:
            self.maybe_session = self._session_of(row)
            place = f" in {row.context}" if len(self.contexts) > 1 else ""
            self.findings.title = f"Findings of {row.view.key}{place}"
            self.show_findings()
        else:
            self.pane = self.table

    def _why_empty(self) -> str:
        sources, names = self.contexts.values(), ", ".join(self.contexts)
        if all(source.failing for source in sources):
            return f"No answer from {names}. Retrying."
        if any(session.feed.busy(None) for session in self.host.sessions):
            return f"Listing the clusters of {names}…"
        if self.host.replay:
            return "The recording has no cluster at this point."
        return f"{names} has no Clusters. Check --context, -n and -l. New clusters will appear here."

    def _summarise(self, width: int, height: int) -> None:
        rows, now, room = self.table.everything.values(), self.now, 4 if height >= TALL else 2
        stores = (session.store for session in self.host.sessions)
        shared = [source for store in stores for source in store.shared_sources.values()]
        others = [source for source in shared if source.name != MANAGEMENT]
        self._head = tally_lines([row.phase for row in rows], self.contexts, now, width)
        if len(self.contexts) > 1:
            self._head += context_lines(self.contexts, now, width, room) + warnings(others, (), width, 1)
            shared = [*self.contexts.values(), *others]
        else:
            self._head += warnings(shared, (), width, 3)
        self._head += shared_cause_lines((row.cause for row in rows), width, room)
        workloads = filter(None, (row.view.snapshot.sources.get(WORKLOAD) for row in rows))
        self._source_lines = source_line([*shared, *workloads], now, width)

    def head(self, width: int, height: int) -> list[Line]:
        return self._head

    def source_lines(self, width: int) -> list[Line]:
        return self._source_lines

    def places(self, area: Region) -> list[Place]:
        if self.maybe_view is None:
            return [Place(self.table, area)]
        needed = self.findings.essential(area.width // 2 if area.width >= WIDE else area.width) + 1
        # The table gives up its last rows to a long finding, and the others stay where they are.
        upper = min(self.table.wanted(area.width) + 2, area.height - max(needed, 6, area.height // 5))
        table, below = area.split_horizontal(min(max(upper, IN_USE_ROWS + 1), area.height))
        if area.width < WIDE:
            return [Place(self.table, table), Place(self.findings, below)]
        places, rest = self.finding_places(below)
        more = (self.machines, self.timeline)[: rest.height // 8]
        for pane in more:
            pane.show(self.view, self.now)
        places += stack(more, rest)
        return [Place(self.table, table), *places]

    def labels(self) -> Labels:
        labels = super().labels()
        if any(source.failing for source in self.contexts.values()):
            labels["sources"] = True
        if any(row.phase is Phase.TO_UNDO for row in self.table.everything.values()):
            labels["changes"] = True
        return labels

    def obstacle(self, command: str) -> str:
        if self.maybe_view or (self.maybe_session and command in OF_A_CONTEXT):
            return super().obstacle(command)
        needs_one = command in KEY_GROUPS["Find the cause"] or command in KEY_GROUPS["Act"]
        return "No cluster is selected." if needs_one else ""

    def action_report(self) -> None:
        from app.tui.screens.report import save_report

        query = self.table.query
        notes = [f"It has only the clusters that match the filter {query}."] if query else []
        save_report(self, "fleet", self.host.sessions, notes)

    def action_open(self) -> None:
        if self.pane in (self.table, self.timeline):
            self.open(Route.CLUSTER, self.session, self.view)
        else:
            super().action_open()
