"""Draws the fix dialog. The dry run, the question and the buttons stay in view while the rest scrolls."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from diagnosis.fixes.plan import Choice, ChoiceNeeded, Fix, Label
from diagnosis.fixes.preview import FixResult, Preview
from diagnosis.model.findings import UnavailableFix
from widgets.base.lines import (
    Ground,
    Line,
    Span,
    Tone,
    at_most,
    gap,
    paragraph,
    plain,
    say,
    shorten,
    spread,
    width_of,
)
from widgets.base.pane import POINTER, out_of_view, scrolled
from widgets.panes.fix_rows import (
    LABEL_WIDTH,
    choice_lines,
    labelled,
    offer_lines,
    row_label,
    tone_of,
    unavailable_lines,
    vital_rows,
)

WIDEST = 150
NARROWEST = 40
LEAST_PAGE = 3
CANCEL, APPLY = "Cancel", "Apply"


class DialogPhase(Enum):
    PREPARING = auto()
    PICKING = auto()
    ASKING = auto()
    APPLYING = auto()
    DONE = auto()


@dataclass
class FixDialog:
    name: str = ""
    title: str = ""
    # The finding's fixes, the recommended one first, where there is more than one.
    offers: Sequence[Fix] = ()
    unavailable: Sequence[UnavailableFix] = ()
    phase: DialogPhase = DialogPhase.PREPARING
    preview: Preview | None = None
    cursor: int = 0
    typed: str = ""
    progress: list[str] = field(default_factory=list)
    outcome: FixResult | None = None
    # One remark on the last key, such as why it did not count.
    remark: str = ""
    confirm_key: str = "y"
    # Set for the moment in which a confirming key is told from pasted text.
    confirming: bool = False
    top: int = 0
    page: int = 1
    # Of the rows that give the objects and the changes: those yet to be drawn, and whether enough are now.
    _unseen: set[int] = field(default_factory=set)
    _laid_out_for: object = None
    _in_view: bool = False
    _reveal: bool = False
    # The row of buttons as last drawn, and its place.
    _buttons: tuple[int, str] = (-1, "")

    @property
    def choices(self) -> tuple[Choice, ...]:
        return self.preview.choices if self.preview else ()

    @property
    def asks(self) -> bool:
        return self.phase is DialogPhase.ASKING and self.preview is not None and self.preview.confirmable

    @property
    def wants_name(self) -> bool:
        return self.asks and self.preview is not None and self.preview.fix.disruptive

    @property
    def name_typed(self) -> bool:
        return self.wants_name and self.preview is not None and self.preview.is_named(self.typed)

    def check_in_view(self) -> bool:
        """Whether the object and the change are on screen. If not, it says so, and scrolls to them."""
        if not self._in_view:
            self._reveal = True
            self.remark = "Not applied: the change was out of view. Read it, then confirm again."
        return self._in_view

    def move(self, distance: int) -> None:
        if self.phase is DialogPhase.PICKING:
            self.cursor = max(0, min(self.cursor + distance, len(self.choices) - 1))
        else:
            self.top += distance

    def button_at(self, x: int, y: int) -> str:
        row, text = self._buttons
        for button in (CANCEL, APPLY):
            start = text.find(f"[ {button} ]")
            if y == row and 0 <= start <= x < start + len(button) + 4:
                return button
        return ""

    def draw(self, width: int, height: int) -> list[Line]:
        """Exactly `height` rows, where that is enough for the question."""
        margin = gap(1 + max(0, width - WIDEST) // 2)
        inner, airy = width - 2 * len(margin.text), height >= 36
        head, body, foot = self._head(inner, height, airy), self._body(inner, airy), self._foot(inner)
        vital = vital_rows(body) if self.asks else range(0)
        self.page = max(1, height - len(head) - 1 - len(foot))
        self._scroll(body, vital, width)
        shown = body[self.top : self.top + self.page]
        fits = width >= NARROWEST and len(head) + len(shown) + 1 + len(foot) <= height
        self._note_view(vital, range(self.top, self.top + len(shown)) if fits else range(0))
        if not fits and self.asks:
            too_small = paragraph("Too small to show the change. Make the window larger.", width)
            return [*too_small, *[()] * height][:height]
        hidden = plain(body[vital.start][1:]) if vital and self.top > vital.start else ""
        rule = _rule(inner, self.top, len(body) - self.top - len(shown), hidden)
        padding: list[Line] = [()] * (self.page - len(shown))
        above, below = ([], padding) if airy else (padding, [])
        rows: list[Line] = [[margin, *row] for row in (*head, *shown, *above, rule, *foot)]
        self._buttons = len(rows) - 1, plain(rows[-1])
        return [*rows, *below]

    def _head(self, width: int, height: int, airy: bool) -> list[Line]:
        lines: list[Line] = [[say(self.title, Tone.STRONG), gap(2), say(self.name, Tone.DIM)]]
        if self.phase not in (DialogPhase.APPLYING, DialogPhase.DONE):
            if self.offers:
                lines = offer_lines(self.offers, self.name, width, height // 2 - 1)
            lines = [*unavailable_lines(self.unavailable, width), *lines]
        return [(), *lines] if airy else lines

    def _scroll(self, body: list[Line], vital: range, width: int) -> None:
        if self.phase is DialogPhase.PICKING:
            picked = next((y for y, row in enumerate(body) if row and row[0].ground is Ground.CURSOR), 0)
            self.top = scrolled(self.top if self.cursor else 0, picked, len(body), self.page)
        if self._laid_out_for != (basis := (width, vital)):
            self._laid_out_for, self._unseen = basis, set(vital)
        if self._reveal:
            self.top = max(vital.start, min(min(self._unseen, default=0), vital.stop - self.page))
        self.top, self._reveal = max(0, min(self.top, len(body) - self.page)), False

    def _note_view(self, vital: range, visible: range) -> None:
        """A change that is longer than the page counts once all of it has been shown, and it fills the page."""
        self._unseen.difference_update(visible)
        showing = len(set(vital).intersection(visible))
        # The remark on a refused key takes a row, which the next key gives back.
        filled = showing >= max(LEAST_PAGE, self.page - 1) and not self._unseen
        self._in_view = bool(visible) and (showing == len(vital) or (len(vital) > self.page and filled))

    def _body(self, width: int, airy: bool) -> list[Line]:
        preview = self.preview
        if preview is None or self.phase is DialogPhase.PREPARING:
            return paragraph("Reading the objects and running a dry run. Nothing is changed yet.", width)
        if isinstance(preview.refusal, ChoiceNeeded):
            return choice_lines(preview.refusal, self.choices[self.cursor], width)
        rows = list(preview.with_short_commands().rows())
        if self.phase is not DialogPhase.ASKING:
            # The command has served, and the steps need its room.
            rows = [row for row in rows if row[0] in (Label.CLUSTER, Label.OBJECT, Label.CHANGE)]
            rows += [("Steps", step) for step in self.progress if not self.outcome]
        elif preview.problem and len(paragraph(preview.problem, width - LABEL_WIDTH)) > 5:
            rows.insert(1, (Label.WARNING, preview.problem))
        return labelled(rows, width, airy)

    def _foot(self, width: int) -> list[Line]:
        preview, lines = self.preview, []
        if self.outcome:
            lines += paragraph(str(self.outcome), width, tone_of(self.outcome.verdict))
        elif self.phase is DialogPhase.APPLYING:
            words = "Running: check again, apply once, then wait for the effect."
            lines += paragraph(words, width, Tone.WARN)
        elif self.phase is DialogPhase.ASKING and preview and preview.problem:
            lines += at_most(paragraph(preview.problem, width, Tone.BAD, row_label("Refused")), 5, width)
        elif self.phase is DialogPhase.ASKING and preview:
            tone = Tone.WARN if preview.read_only or preview.dry_run_warns else Tone.GOOD
            lines += paragraph(preview.dry_run, width, tone, row_label("Dry run"))
        if self.remark:
            lines += paragraph(self.remark, width, Tone.WARN)
        if self.phase in (DialogPhase.ASKING, DialogPhase.PREPARING):
            lines += self._question(width)
        return lines

    def _question(self, width: int) -> list[Line]:
        ready = self.name_typed
        buttons = list(_button(CANCEL, not ready))
        if self.asks:
            buttons += (gap(1), *_button(APPLY, ready))
        if self.wants_name and self.preview:
            ask = [Span("Type "), say(self.preview.cluster.name, Tone.STRONG), Span(", then Enter: ")]
            entry = [say(self.typed, Tone.GOOD if ready else Tone.STRONG), Span("_", Tone.ACCENT)]
            if width_of([*ask, *buttons]) + len(self.preview.cluster.name) + 3 > width:
                return [ask, entry, spread((), buttons, width)]
            prompt = [*ask, *entry]
        elif self.confirming:
            prompt = [Span("Applying in a moment. Any other key cancels.", Tone.WARN)]
        elif self.asks:
            prompt = [Span("Press "), say(self.confirm_key, Tone.STRONG), Span(" to apply.")]
        else:
            read_only = self.preview and self.preview.read_only
            prompt = [Span("Read-only: nothing can be changed from here." if read_only else "")]
        return [spread(prompt, buttons, width)]


def _button(label: str, focused: bool) -> Line:
    if focused:
        return [POINTER, Span(f"[ {label} ]", Tone.STRONG, Ground.BADGE)]
    return [gap(1), Span(f"[ {label} ]", Tone.DIM)]


def _rule(width: int, above: int, below: int, name: str) -> Line:
    """`name` keeps the object in view when its row has scrolled off."""
    more = out_of_view(above, below, " more")
    note = [Span(f" {more} ", Tone.WARN), Span("──", Tone.RULE)] if more else []
    left = [Span(f"{shorten(name, width - width_of(note) - 2)} ", Tone.STRONG)] if name else []
    return [*left, Span("─" * (width - width_of([*left, *note])), Tone.RULE), *note]
