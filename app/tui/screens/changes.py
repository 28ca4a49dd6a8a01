"""The changes left in place on one cluster, read from its objects, with the way to their undo."""

from app.fixes.outstanding import read_changes
from app.session.session import Session
from app.tui.routes import Route
from app.tui.screens.keys import bind
from app.tui.screens.viewers import AskingPage
from diagnosis.fixes.undo import undo_request, vetted
from diagnosis.model.marks import outstanding
from diagnosis.view import View
from widgets.base.lines import Line, Span, Tone, at_most, paragraph
from widgets.panes.changes import ChangesPane

UNDO = "fix-undo"


class ChangesPage(AskingPage):
    BINDINGS = bind(UNDO, "open", "changes")

    def __init__(self, session: Session, view: View) -> None:
        self.changes = ChangesPane()
        self._unchecked: tuple[str, ...] | None = None
        super().__init__(session, view, self.changes)

    def trail(self) -> list[str]:
        return [self.view.key.name, "changes"]

    async def ask(self) -> None:
        self._unchecked = None
        await read_changes(self.session, self.view.key)
        self._unchecked = ()

    def urgent(self) -> object:
        return outstanding(self.view.snapshot)

    def load(self) -> None:
        found = outstanding(self.view.snapshot)
        self.changes.items, self.changes.now = list(map(vetted, found.changes)), self.session.now()
        if self._unchecked is not None:
            self._unchecked = found.unchecked
            self.changes.empty = (
                "None found, but not all could be checked."
                if found.unchecked
                else "No changes are left in place."
            )

    def head(self, width: int, height: int) -> list[Line]:
        label = (Span(" ? ", Tone.WARN),)
        lines = (
            paragraph(f"Not checked: {text}", width - 1, Tone.WARN, label) for text in self._unchecked or ()
        )
        return at_most([line for wrapped in lines for line in wrapped], height // 4, width)

    def hints(self) -> list[str]:
        return [UNDO, "back", "again", "copy"]

    def offers(self, binding_id: str) -> bool:
        return not self._obstacle() if binding_id == UNDO else super().offers(binding_id)

    def _obstacle(self) -> str:
        mark = self.changes.selected
        if mark is None:
            return "There is nothing to undo."
        if not self.session.can_write:
            return "Undo is off: this session cannot change clusters."
        return "" if undo_request(mark) else f"This release cannot undo {mark.fix}. Upgrade stallwatch."

    async def action_fix_undo(self) -> None:
        if obstacle := self._obstacle():
            self.host.tell(obstacle, Tone.WARN)
        elif mark := self.changes.selected:
            await self.open(Route.FIX, self.view.key, undo_request(mark))

    async def action_open(self) -> None:
        await self.action_fix_undo()

    def action_changes(self) -> None:
        self.close()
