"""What would stall an upgrade started now. It only reads, and never tries the port-forward."""

from app.session.preflight import ANSWER_SECONDS, preflight
from app.tui.screens.viewers import AskingPage
from diagnosis.model.findings import State
from diagnosis.preflight.assess import Assessment
from diagnosis.preflight.context import PreflightOptions
from diagnosis.text.format import count
from diagnosis.text.sanitize import one_line
from diagnosis.view import View
from widgets.base.document import Block, Document
from widgets.base.lines import Line, Span, Tone
from widgets.panes.findings import as_text, finding_blocks, headline, unchecked_blocks
from widgets.panes.status import banner


class PreflightPage(AskingPage):
    def __init__(self, view: View) -> None:
        self.document = Document("Preflight")
        self._result: Assessment | None = None
        super().__init__(view, self.document)

    async def ask(self) -> None:
        self._result = None
        self.document.fill(lambda width: ())
        # Opened from the fleet, its cluster may have been resting.
        await self.session.until(lambda: not self.session.feed.busy(self.view.key), ANSWER_SECONDS)
        self._result = result = await preflight(self.session, self.view, PreflightOptions())
        self.document.fill(lambda width: self._write(result, width), lambda: _as_text(result))

    def head(self, width: int, height: int) -> list[Line]:
        if self._result is None:
            return [[Span(" ○ Checking what would stall an upgrade", Tone.DIM)]]
        diagnosis = self._result.view.diagnosis
        when = Span(f"  as of {diagnosis.at:%H:%M:%S}Z", Tone.DIM)
        if diagnosis.findings:
            words = f"▲ {count(len(diagnosis.findings), 'risk')} to an upgrade"
            return [banner(State.DEGRADED, [Span(words, Tone.STRONG), when], width)]
        if not diagnosis.conclusive:
            words = "? No risk found, but some checks could not run"
            return [banner(State.UNKNOWN, [Span(words, Tone.STRONG), when], width)]
        return [banner(State.STEADY, [Span("✓ No risk found", Tone.GOOD), when], width)]

    def _write(self, result: Assessment, width: int) -> list[Block]:
        diagnosis = result.view.diagnosis
        rule = Block([[Span("─" * width, Tone.RULE)]])
        blocks: list[Block] = []
        if len(diagnosis.findings) > 1:
            blocks += (Block([headline(risk, diagnosis.at, width) for risk in diagnosis.findings]), rule)
        for risk in diagnosis.findings:
            blocks += (*finding_blocks(risk, diagnosis.at, width), rule)
        blocks += unchecked_blocks((*result.unchecked, *diagnosis.errors), width)
        return blocks or [Block([[Span(" Every check passed.", Tone.DIM)]])]


def _as_text(result: Assessment) -> str:
    risks = [as_text(risk) for risk in result.view.diagnosis.findings] or ["No risk found."]
    return "\n\n".join([*risks, *(one_line(f"Not checked: {text}") for text in result.unchecked)])
