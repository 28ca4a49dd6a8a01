"""The audit log: every fix made from this account, with the way to its undo."""

from collections.abc import Iterator

from textual.geometry import Region

from app.fixes.audit import AuditLog, AuditRecord
from app.tui.routes import Route
from app.tui.screens.page import Page
from app.tui.screens.pane_page import PanePage
from collectors.errors import UserError
from diagnosis.fixes.catalogue import FIXES
from diagnosis.fixes.preview import FixResult, Row, change_text
from diagnosis.model.meta import ClusterKey
from widgets.base.document import Document
from widgets.base.layout import Place, stack
from widgets.base.lines import Line, Span, Tone, paragraph, say
from widgets.base.table import Column, Table
from widgets.panes.fix_rows import labelled, tone_of


def _outcome(entry: AuditRecord) -> Span:
    if entry.outcome is None:
        return Span("not finished", Tone.WARN)
    if entry.undone:
        return Span("undone later", Tone.DIM)
    return Span(entry.outcome.value, tone_of(entry.outcome))


COLUMNS: list[Column[AuditRecord]] = [
    Column("WHEN (UTC)", lambda entry: Span(f"{entry.head.at:%m-%d %H:%M}")),
    Column("CONTEXT", lambda entry: say(entry.head.context), least=10, spare=2),
    Column("CLUSTER", lambda entry: say(entry.head.cluster), least=12),
    Column("FIX", lambda entry: say(f"{'undo ' if entry.head.undoes else ''}{entry.head.fix}")),
    Column("RESULT", _outcome, least=13, prose=True),
    Column("UNDO", lambda entry: Span("yes" if entry.undoable else "", Tone.ACCENT)),
    Column("BY", lambda entry: say(entry.head.user), least=10, spare=3),
]


class AuditPage(PanePage):
    NAME = "audit log"
    HINTS = "fix-undo next-pane filter copy back"

    def __init__(self, opener: Page) -> None:
        self.table = Table("Fixes, newest first", COLUMNS, lambda entry: entry.head.id)
        self.details = Document("Details")
        self.details.least = 8
        super().__init__(opener, self.table, self.details)
        self.maybe_view = None
        self._audit = AuditLog(self.session.settings)
        self._stamp: object = ()
        self._warning = ""

    def load(self) -> None:
        if (stamp := self._audit.stamp()) == self._stamp:
            return
        self._stamp = stamp
        try:
            history = self._audit.read()
        except UserError as error:
            self.table.empty = str(error)
            self.table.fill([])
            return
        self.table.empty = f"No fix has been applied yet. Fixes are logged in {self._audit.path}."
        self.table.fill(history.entries)
        damaged = ", ".join(map(str, history.damaged[:5]))
        self._warning = damaged and f"Cannot read these lines of {self._audit.path}: {damaged}."

    def head(self, width: int, height: int) -> list[Line]:
        return paragraph(self._warning, width, Tone.WARN, [Span(" ")]) if self._warning else []

    def places(self, area: Region) -> list[Place]:
        entry = self.table.selected
        if entry is None:
            return [Place(self.table, area)]
        rows = [*_rows(entry), ("File", str(self._audit.path))]
        self.details.fill(lambda width: labelled(rows, width, airy=False))
        return stack(self.panes, area, self.details)

    def action_fix_undo(self) -> None:
        if entry := self.table.selected:
            self.open(Route.FIX, _cluster_of(entry), entry.undo_request)

    def obstacle(self, command: str) -> str:
        entry, session = self.table.selected, self.session
        if command != "fix-undo":
            return ""
        if entry is None or not entry.undoable or entry.head.fix not in FIXES:
            return "This fix was already undone." if entry and entry.undone else "There is nothing to undo."
        if not session.can_write:
            return "Undo is off: this session cannot change clusters."
        if entry.head.context != session.feed.label:
            return f"This fix was applied in another context. To undo it, use --context {entry.head.context}"
        return "" if _cluster_of(entry) in session.views else f"Cluster {entry.head.cluster} was not found."


def _cluster_of(entry: AuditRecord) -> ClusterKey:
    namespace, _, name = entry.head.cluster.rpartition("/")
    return ClusterKey(namespace, name)


def _rows(entry: AuditRecord) -> Iterator[Row]:
    head = entry.head
    unknown = "No result. The fix is still running, or stallwatch was killed."
    yield "Result", str(FixResult(entry.outcome, entry.summary)) if entry.outcome else unknown
    yield "By", f"{head.user} at {head.at:%Y-%m-%d %H:%M:%S} UTC, in context {head.context} (id {head.id})"
    for attempt in entry.attempts:
        intent = attempt.intent
        yield "Object", f"{intent.action} {intent.target}: {attempt.result}. {attempt.detail}"
        yield from (("Change", change_text(change)) for change in intent.changes)
        yield "As", f"{intent.identity} at {intent.server}"
        yield "Command", intent.command
