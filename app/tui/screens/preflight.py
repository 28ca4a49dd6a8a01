"""What would stall an upgrade of one cluster, or of the fleet, to a chosen version. It never tries the port-forward."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from textual.geometry import Region

from app.session.preflight import ANSWER_SECONDS, preflight
from app.session.session import Session
from app.tui.screens.asking import WavePage
from app.tui.screens.page import Labels, Page
from diagnosis.model.sources import MANAGEMENT
from diagnosis.model.versions import minor, sort_key
from diagnosis.preflight.context import PreflightOptions
from diagnosis.preflight.go_no_go import Assessment, GoNoGo
from diagnosis.preflight.version_change import known_targets
from diagnosis.text.format import count
from diagnosis.view import View
from widgets.base.document import Document
from widgets.base.layout import Place, stack
from widgets.base.lines import Line, Span, Tone, say
from widgets.base.table import Column, Table
from widgets.panes.preflight import obstacles, sheet_contents, sheet_text, verdict_line, verdict_span

NEXT_MINOR = "the next minor version"
# More clusters than this are checked only after Enter.
CHECKED_AT_ONCE = 20
TABLE_ROWS = 6


class Row(NamedTuple):
    name: str
    result: Assessment


TARGET_COLUMNS: list[Column[str]] = [Column("UPGRADE TO", say)]
CLUSTER_COLUMNS: list[Column[Row]] = [
    Column("CLUSTER", lambda row: say(row.name), least=16),
    Column("VERDICT", lambda row: verdict_span(row.result.verdict)),
    Column("FROM", lambda row: say(row.result.current), spare=1),
    Column("FAILED OR NOT CHECKED", lambda row: say(obstacles(row.result)), least=12, prose=True),
]


class PreflightPage(WavePage):
    NAME = "preflight"
    HINTS = "open next-pane back again filter copy"

    def __init__(self, opener: Page) -> None:
        self.targets = Table("Target", TARGET_COLUMNS, str)
        self.targets.empty = "Press Enter to check the version that you typed, such as v1.32.4."
        self.verdicts = Table("Clusters", CLUSTER_COLUMNS, lambda row: row.name)
        self.document = Document("Preflight")
        super().__init__(opener, self.targets, self.verdicts, self.document)
        self._is_fleet = len(self.wave) > 1
        if not self._is_fleet:
            self.panes = self.targets, self.document
        self._target = NEXT_MINOR
        self._rows: list[Row] = []
        self._shown: Row | None = None
        self._started = len(self.wave) <= CHECKED_AT_ONCE
        self._offer_targets([view for _, view in self.wave])

    def _offer_targets(self, views: Sequence[View]) -> None:
        known = {target for view in views for target in known_targets(view.snapshot)}
        self.targets.fill([NEXT_MINOR, *sorted(known, key=sort_key, reverse=True)])

    def action_again(self) -> None:
        if self._started:
            super().action_again()

    async def ask(self) -> None:
        self._show([])
        plan = PreflightOptions(to="" if self._target == NEXT_MINOR else self._target)
        sessions = dict.fromkeys(session for session, _ in self.wave)
        try:
            found = await asyncio.gather(*(self._check(session, plan) for session in sessions))
        finally:
            # The checks have opened the clusters in turn.
            self.host.attend()
        rows = [row for rows in found for row in rows]
        # Only now has a ClusterClass been read.
        self._offer_targets([row.result.view for row in rows])
        self._show(sorted(rows, key=lambda row: (list(GoNoGo).index(row.result.verdict), row.name)))

    async def _check(self, session: Session, plan: PreflightOptions) -> list[Row]:
        views = [session.views.get(view.key, view) for owner, view in self.wave if owner is session]
        # Opened from the fleet, a cluster may still be loading.
        await session.until(lambda: not session.feed.busy(views[0].key), ANSWER_SECONDS)
        return [
            Row(session.name_of(result.view.key), result) for result in await preflight(session, views, plan)
        ]

    def _show(self, rows: list[Row]) -> None:
        self._rows = rows
        self.verdicts.fill(rows)
        self.moved()

    def moved(self) -> None:
        row = self.verdicts.selected
        if row is not self._shown:
            self._shown, self.document.top, self.document.picked = row, 0, None
            if row:
                self.document.title = f"{row.name}: {row.result.current} to {row.result.target}"
                self.document.fill(partial(sheet_contents, row.result), partial(sheet_text, row.result))
            else:
                self.document.title = "Preflight"
                self.document.fill(lambda width: ())
        super().moved()

    def action_open(self) -> None:
        if self.pane is not self.targets:
            self.pane = self.document
            self.document.pick_next(1)
            return
        typed = self.targets.query.strip()
        if target := self.targets.selected or (typed if minor(typed) else None):
            self._target, self._started = target, True
            self.action_again()

    def head(self, width: int, height: int) -> list[Line]:
        what = f"{count(len(self.wave), 'cluster')} against {self._target}"
        if not self._started:
            return [[Span(f" ○ Choose a target. Enter checks {len(self.wave)} clusters.", Tone.DIM)]]
        if not self._rows:
            return [[say(f" ○ Checking {what}", Tone.DIM)]]
        return [verdict_line(self._verdict(), [row.result for row in self._rows], width)]

    def _verdict(self) -> GoNoGo:
        """A fleet with a context that does not respond is never go."""
        worst = self._rows[0].result.verdict
        sources = (session.store.shared_sources.get(MANAGEMENT) for session in self.host.sessions)
        unseen = self._is_fleet and any(source and source.failing for source in sources)
        return GoNoGo.UNKNOWN if unseen and worst is GoNoGo.GO else worst

    def places(self, area: Region) -> list[Place]:
        return stack(self.panes, area, self.document, enough=dict.fromkeys(self.panes[:-1], TABLE_ROWS))

    def trail(self) -> list[str]:
        return [self.NAME] if self._is_fleet else super().trail()

    def labels(self) -> Labels:
        if self.pane is self.targets:
            return super().labels() | {"open": "check", "filter": "type a version"}
        return super().labels() | {"open": "pick command"}
