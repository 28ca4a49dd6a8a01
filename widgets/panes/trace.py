"""Who waits for whom, from the Cluster down to the deepest cause, and the objects that block."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import zip_longest

from diagnosis.model.trace import ObjectLink, TraceStep
from diagnosis.reports.finding_layout import item_text
from diagnosis.text.sanitize import one_line
from widgets.base.cards import Cards
from widgets.base.lines import Line, Span, Tone, at_most, gap, paragraph, say, shorten, width_of
from widgets.base.marks import since

# A long chain must leave room for its names.
DEEPEST_INDENT = 6
# The lines of a message that only passes on what is said further down.
PASSED_ON_LINES = 1


def step_lines(
    step: TraceStep, mark: Line, now: datetime, width: int, is_cause: bool, tone: Tone = Tone.WARN
) -> list[Line]:
    indent = width_of(mark)
    age = [Span(f"  {since(step.since, now)}", Tone.DIM)] if step.since else []
    name = shorten(say(step.object.ref).text, width - indent - width_of(age))
    head = [*mark, Span(name, Tone.STRONG if is_cause else Tone.TEXT)]
    lines: list[Line] = [[*head, say(f" {step.waits}" if step.waits else "", Tone.DIM), *age]]
    if width_of(lines[0]) > width:
        lines = [[*head, *age], *paragraph(step.waits, width, Tone.DIM, (gap(indent),))]
    if step.message:
        words = paragraph(step.message, width, tone if is_cause else Tone.DIM, (gap(indent),))
        lines += words if is_cause else at_most(words, PASSED_ON_LINES, width)
    return lines


def branch(depth: int) -> Line:
    return [gap(min(depth - 1, DEEPEST_INDENT)), Span("└ ", Tone.DIM)] if depth else []


def _without_repeats(trace: Sequence[TraceStep]) -> list[TraceStep]:
    """The line below names what a step waits for."""
    pairs = zip_longest(trace, [step.object.ref for step in trace[1:]])
    return [replace(step, waits_for="") if step.waits_for == below else step for step, below in pairs]


def trace_lines(trace: Sequence[TraceStep], now: datetime, width: int) -> Iterator[Line]:
    for depth, step in enumerate(_without_repeats(trace)):
        yield from step_lines(step, branch(depth), now, width, depth == len(trace) - 1)


class TracePane(Cards[TraceStep]):
    def __init__(self) -> None:
        super().__init__("What blocks", lambda step: step.object, "Nothing is waiting.")
        self._trace: Sequence[TraceStep] = ()
        self._blockers: Sequence[ObjectLink] = ()

    def show(self, trace: Sequence[TraceStep], blockers: Sequence[TraceStep], now: datetime) -> None:
        """Blockers that are not steps of the trace come after it."""
        trace = _without_repeats(trace)
        self._trace, self._blockers, self.now = trace, [step.object for step in blockers], now
        traced = {step.object for step in trace}
        self.items = [*trace, *(step for step in blockers if step.object not in traced)]

    def first_choice(self) -> TraceStep:
        return next((step for step in self.items if step.object in self._blockers[:1]), self.items[-1])

    def card(self, item: TraceStep, width: int) -> list[Line]:
        if item not in self._trace:
            return step_lines(item, [Span("✗ ", Tone.BAD)], self.now, width, is_cause=True)
        whole = item is self._trace[-1] or item is self.selected
        return step_lines(item, branch(self._trace.index(item)), self.now, width, whole)

    def copy(self) -> str:
        return "\n".join(one_line(item_text(step, self.now)) for step in self.items)
