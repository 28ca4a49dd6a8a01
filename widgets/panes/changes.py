"""Temporary changes that are still in place."""

from collections.abc import Callable

from diagnosis.reports.changes_left import ChangeLeft
from diagnosis.text.sanitize import one_line
from widgets.base.cards import Cards
from widgets.base.lines import Line, Span, Tone, gap, paragraph, say
from widgets.base.marks import since


class ChangesPane(Cards[ChangeLeft]):
    def __init__(self, name_cluster: Callable[[ChangeLeft], str]) -> None:
        """`name_cluster` gives nothing where the list has only one."""
        super().__init__("Changes left in place", key=lambda change: change.identity)
        self._cluster = name_cluster

    def card(self, item: ChangeLeft, width: int) -> list[Line]:
        mark = item.mark
        when = f" at {mark.at:%Y-%m-%d %H:%M} UTC, {since(mark.at, self.now)} ago" if mark.at else ""
        facts = (
            ("Cluster", self._cluster(item)),
            ("By", mark.by + when),
            ("Before", mark.before),
            ("After", mark.after),
            ("Problem", mark.problem),
        )
        lines: list[Line] = [[say(mark.fix, Tone.WARN), gap(2), say(mark.object, Tone.STRONG)]]
        for label, text in facts:
            if text:
                lines += paragraph(text, width, label=(Span(f"  {label:<8}", Tone.DIM),))
        return [*lines, ()]

    def copy(self) -> str:
        return "\n".join(one_line(f"{self._cluster(item)} {item.mark}").strip() for item in self.items)
