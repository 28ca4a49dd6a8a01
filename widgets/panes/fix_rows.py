"""The parts of the fix dialog: a preview's rows, the choice of fixes, and the choice of an object."""

from collections.abc import Sequence

from diagnosis.fixes.plan import Choice, ChoiceNeeded, Fix, Label
from diagnosis.fixes.preview import FixStatus, Row
from diagnosis.model.findings import UnavailableFix
from widgets.base.lines import Line, Span, Tone, at_most, fit, gap, paragraph, say, shorten
from widgets.base.pane import pointed

LABEL_WIDTH = 9
MOST_BARRED = 5
_TONES: dict[str, Tone] = {
    Label.OBJECT: Tone.STRONG,
    Label.CHANGE: Tone.ACCENT,
    Label.RISK: Tone.WARN,
    Label.WARNING: Tone.BAD,
    Label.COMMAND: Tone.DIM,
}


def labelled(rows: Sequence[Row], width: int, airy: bool) -> list[Line]:
    lines: list[Line] = []
    previous = ""
    for label, text in rows:
        if airy and label != previous and label not in (Label.AS, Label.CHANGE):
            lines.append(())
        text = f"$ {text}" if label == Label.COMMAND else text
        lead = row_label("" if label == previous else label)
        lines += paragraph(text, width, _TONES.get(label, Tone.TEXT), lead)
        previous = label
    return [*lines, ()] if airy else lines


def offer_lines(offers: Sequence[Fix], chosen: str, width: int, room: int) -> list[Line]:
    """The chosen fix has its risk in the preview below."""
    lines: list[Line] = []
    each = max(1, (room - 1 - len(offers)) // len(offers))
    for offer in offers:
        line = [say(offer.title, Tone.STRONG), gap(2), say(offer.id, Tone.DIM)]
        lines.append(pointed(line, width, offer.id == chosen))
        if offer.id != chosen:
            lines += at_most(paragraph(offer.risk, width, Tone.DIM, (gap(3),)), each, width)
    title = Span(f" {len(offers)} fixes, recommended first ", Tone.ACCENT)
    top = [Span("─", Tone.RULE), title, Span("─" * (width - len(title.text) - 1), Tone.RULE)]
    return [top, *lines, [Span("─" * width, Tone.RULE)]]


def unavailable_lines(fixes: Sequence[UnavailableFix], width: int) -> list[Line]:
    """One line each. The finding's evidence has the whole reason."""
    texts = (f"{each.fix} is unavailable: {each.why}" for each in fixes)
    return [line for text in texts for line in at_most(paragraph(text, width, Tone.DIM), 1, width)]


def vital_rows(body: Sequence[Line]) -> range:
    """From the first object to the end of the last change."""
    label, rows = "", []
    for y, line in enumerate(body):
        label = (line[0].text.strip() or label) if line else ""
        if label in (Label.OBJECT, Label.CHANGE):
            rows.append(y)
    return range(rows[0], rows[-1] + 1) if rows else range(0)


def choice_lines(needed: ChoiceNeeded, picked: Choice, width: int) -> list[Line]:
    offered, barred = needed.choices, needed.barred[:MOST_BARRED]
    column = min(max(len(choice.value) for choice in (*offered, *barred)), width * 3 // 5)

    def row(choice: Choice, tone: Tone) -> Line:
        name = fit([Span(shorten(say(choice.value).text, column), tone)], column + 2)
        return pointed([*name, say(choice.detail, tone)], width, choice is picked)

    lines = [*paragraph(str(needed), width), (), *(row(choice, Tone.TEXT) for choice in offered)]
    if barred:
        lines += [(), [Span("Never scaled down (system, DaemonSet, Job or bare pod):")]]
    return [*lines, *(row(choice, Tone.DIM) for choice in barred)]


def row_label(label: str) -> Line:
    return [Span(label.ljust(LABEL_WIDTH), Tone.DIM)]


def tone_of(verdict: FixStatus) -> Tone:
    return Tone.GOOD if verdict.succeeded else Tone.WARN if verdict is FixStatus.PENDING else Tone.BAD
