"""The changes left in place on some clusters, read from their objects, with the way to their undo."""

from collections.abc import Collection

from app.fixes.outstanding import read_all_changes
from app.session.coverage import is_listed, why_unlisted
from app.session.session import Session
from app.tui.routes import Route
from app.tui.screens.asking import WavePage
from app.tui.screens.page import Page
from diagnosis.fixes.undo import undo_request, vetted
from diagnosis.model.marks import Outstanding, outstanding
from diagnosis.model.meta import ClusterKey
from diagnosis.reports.changes_left import changes_left
from diagnosis.text.format import count
from widgets.base.lines import Line, Span, Tone, at_most
from widgets.base.marks import warning
from widgets.panes.changes import ChangesPane


class ChangesPage(WavePage):
    TOGGLE = "changes"
    HINTS = "fix-undo back again copy"

    def __init__(self, opener: Page) -> None:
        self.changes = ChangesPane(
            lambda it: self._name_of(it.context, it.cluster) if self._is_of_fleet else ""
        )
        super().__init__(opener, self.changes)
        self._clusters = {(session.context, view.key): (session, view) for session, view in self.wave}
        self._is_of_fleet = opener is self.host.pages[0]
        # None until the search has ended.
        self._unchecked: list[str] | None = None

    def trail(self) -> list[str]:
        return [count(len(self._clusters), "cluster") if self._is_of_fleet else self.view.key.name, "changes"]

    async def ask(self) -> None:
        self._unchecked = None
        found = await read_all_changes((session, view.key) for session, view in self.wave)
        self._unchecked = self._not_searched(dict(zip(self._clusters, found, strict=True)))

    def has_news(self, session: Session, keys: Collection[ClusterKey]) -> bool:
        return any((session.context, key) in self._clusters for key in keys)

    def load(self) -> None:
        found = {
            name: outstanding(session.views.get(view.key, view).snapshot)
            for name, (session, view) in self._clusters.items()
        }
        self.changes.items = changes_left((*name, map(vetted, each.changes)) for name, each in found.items())
        self.changes.now = self.now
        if self._unchecked is not None:
            unsure = "None found, but not all could be checked."
            self.changes.empty = unsure if self._unchecked else "No changes are left in place."

    def _name_of(self, context: str, key: ClusterKey) -> str:
        return self._clusters[context, key][0].name_of(key)

    def _not_searched(self, found: dict[tuple[str, ClusterKey], Outstanding]) -> list[str]:
        if not self._is_of_fleet:
            return [text for each in found.values() for text in each.unchecked]
        unlisted = [why_unlisted(each) for each in self.host.sessions if not is_listed(each)]
        texts = (
            f"{self._name_of(*name)}: {each.unchecked[0]}" for name, each in found.items() if each.unchecked
        )
        return [*(f"the management API of {why}." for why in unlisted), *texts]

    def head(self, width: int, height: int) -> list[Line]:
        if self._unchecked is None:
            searching = self.changes.items and not self.changes.stale
            return [[Span(" ○ Still searching for more…", Tone.DIM)]] if searching else []
        lines = [line for text in self._unchecked for line in warning("?", f"Not checked: {text}", width)]
        return at_most(lines, height // 4, width)

    def obstacle(self, command: str) -> str:
        if command not in ("fix-undo", "open"):
            return ""
        if (change := self.changes.selected) is None:
            return "There is nothing to undo."
        mark, (session, _) = change.mark, self._clusters[change.context, change.cluster]
        if not session.can_write:
            return "Undo is off: this session cannot change clusters."
        return "" if undo_request(mark) else f"This release cannot undo {mark.fix}. Upgrade stallwatch."

    def action_fix_undo(self) -> None:
        if change := self.changes.selected:
            # The undo acts in that cluster's context, and keeps its workload cluster connected.
            self.maybe_session, self.maybe_view = self._clusters[change.context, change.cluster]
            self.open(Route.FIX, change.cluster, undo_request(change.mark))

    action_open = action_fix_undo
