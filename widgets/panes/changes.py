"""Temporary changes that are still in place."""

from datetime import datetime

from diagnosis.model.marks import Mark
from diagnosis.text.sanitize import one_line
from widgets.base.cards import Cards
from widgets.base.lines import Line, Span, Tone, gap, paragraph, say
from widgets.base.marks import since


class ChangesPane(Cards[Mark]):
    now: datetime

    def __init__(self) -> None:
        super().__init__("Changes left in place", key=lambda mark: (mark.fix, mark.object))

    def card(self, item: Mark, width: int) -> list[Line]:
        when = f" at {item.at:%Y-%m-%d %H:%M} UTC, {since(item.at, self.now)} ago" if item.at else ""
        facts = (
            ("By", item.by + when),
            ("Before", item.before),
            ("After", item.after),
            ("Problem", item.problem),
        )
        lines: list[Line] = [[say(item.fix, Tone.WARN), gap(2), say(item.object, Tone.STRONG)]]
        for label, text in facts:
            if text:
                lines += paragraph(text, width, label=(Span(f"  {label:<8}", Tone.DIM),))
        return [*lines, ()]

    def copy(self) -> str:
        return "\n".join(one_line(str(mark)) for mark in self.items)
