"""One finding in full, with its commands ready to copy."""

from app.tui.screens.cluster_base import ClusterBasePage
from diagnosis.model.findings import Finding, State
from diagnosis.view import View
from widgets.base.document import Document
from widgets.base.lines import Line, Span, Tone
from widgets.panes.findings import as_text, finding_blocks
from widgets.panes.status import banner, cluster_status


class EvidencePage(ClusterBasePage):
    view: View

    def __init__(self, view: View, finding: Finding) -> None:
        self.view, self._finding = view, finding
        self.document = Document("Evidence")
        super().__init__(self.document)

    @property
    def finding(self) -> Finding | None:
        """None once it has cleared."""
        findings = () if self.gone else self.view.diagnosis.findings
        return next((found for found in findings if found.identity == self._finding.identity), None)

    def trail(self) -> list[str]:
        return [self.view.key.name, "evidence"]

    def urgent(self) -> object:
        view = self.session.views.get(self.view.key)
        return view and view.diagnosis.findings

    def load(self) -> None:
        self.catch_up()
        self._finding = finding = self.finding or self._finding
        now = self.session.now()
        self.document.fill(lambda width: finding_blocks(finding, now, width), lambda: as_text(finding))

    def head(self, width: int, height: int) -> list[Line]:
        if self.finding is None:
            words = "▲ This finding is no longer reported. Its last state is below."
            return [banner(State.UNKNOWN, [Span(words, Tone.STRONG)], width)]
        return cluster_status(self.view, self.session.now(), width)[:1]

    def hints(self) -> list[str]:
        return ["copy", *["next-pane"] * self.document.has_parts, "fix", "why", "back", "filter"]

    def label_for(self, binding_id: str) -> str:
        if binding_id == "copy":
            return "copy all" if self.document.picked is None else "copy this"
        return "pick a command" if binding_id == "next-pane" else super().label_for(binding_id)

    async def action_evidence(self) -> None:
        self.app.pop_screen()
