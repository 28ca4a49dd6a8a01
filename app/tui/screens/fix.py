"""The fix dialog: the keyboard's way through the gate."""

import atexit
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from textual import events
from textual.worker import Worker

from app.fixes.gate import Gate
from app.tui.host import FIXING
from app.tui.keys import spelled
from app.tui.screens.fix_keys import KeyGuard
from app.tui.screens.page import Labels, Page
from diagnosis.fixes.catalogue import FIXES
from diagnosis.fixes.plan import HoldImpossible, Request
from diagnosis.fixes.preview import Preview
from diagnosis.model.findings import UnavailableFix
from diagnosis.model.meta import ClusterKey
from diagnosis.text.sanitize import one_line
from widgets.base.lines import Line
from widgets.base.pane import FAR
from widgets.panes.chrome import footer
from widgets.panes.fix_preview import APPLY, CANCEL, DialogPhase, FixDialog
from widgets.panes.fix_rows import tone_of

VERIFY_SECONDS = 600
NAME_CHARACTER = re.compile(r"[a-z0-9./-]")
LONGEST_NAME = 320
PASTED = "Pasted text cannot confirm a fix. Type it."
WAYS_OUT = {DialogPhase.APPLYING: "leave it running", DialogPhase.DONE: "close"}


class FixPage(Page):
    ATTENDS = False
    HINTS = "fix-confirm fix-undo fix-stop fix-hold fix-next fix-more fix-fewer again fix-copy"

    def __init__(
        self,
        opener: Page,
        cluster_key: ClusterKey,
        request: Request,
        offers: Sequence[Request] = (),
        unavailable: Sequence[UnavailableFix] = (),
    ) -> None:
        super().__init__(opener)
        self.cluster_key, self.gate = cluster_key, Gate(self.session, cluster_key)
        self._guard = KeyGuard()
        self.dialog = FixDialog()
        # The one on screen, and the finding's fixes where there is a choice.
        self._request, self._offered = request, offers if len(offers) > 1 else ()
        self._unavailable = unavailable
        self._applying: Worker[None] | None = None

    @property
    def _follow_up(self) -> Request | None:
        return self.dialog.outcome.next if self.dialog.outcome else None

    @property
    def _holds(self) -> bool:
        """Whether the preview holds remediation, or was refused since it could not."""
        preview = self.dialog.preview
        if preview is None:
            return False
        return isinstance(preview.refusal, HoldImpossible) or bool(preview.plan and preview.plan.holds)

    def opened(self) -> None:
        self._prepare(self._request)

    def trail(self) -> list[str]:
        return [str(self.cluster_key), "undo" if self._request.undoes else "fix"]

    def redraw(self, reload: bool = True) -> None:
        if self.in_front:
            self.maybe_view = self.session.views.get(self.cluster_key)
            rows = self.frame(lambda area: self.dialog.draw(area.width, area.height))
            self.host.canvas.show(rows, self.host.look, painted=self._painted)

    def _prepare(self, request: Request) -> None:
        self._guard.hide()
        self._request, fix = request, FIXES[request.fix]
        self.dialog = FixDialog(
            name=fix.id,
            title=fix.title_for(request),
            confirm_key=self.key_for("fix-confirm"),
            offers=[FIXES[offer.fix] for offer in self._offered],
            unavailable=self._unavailable,
        )
        self.start("preview", partial(self._preview, self.dialog, request))

    async def _preview(self, dialog: FixDialog, request: Request) -> None:
        preview = await self.gate.preview(request)
        await self._guard.stillness()
        dialog.preview, dialog.phase = preview, DialogPhase.PICKING if preview.choices else DialogPhase.ASKING
        self.redraw()

    def _painted(self) -> None:
        if self.dialog.phase is not DialogPhase.PREPARING:
            self._guard.show()

    def take(self, event: events.Key | events.Paste) -> None:
        """The dashboard hands over each key before it reads the next, so none is acted on out of turn."""
        self._guard.heard(event)
        if isinstance(event, events.Key):
            self._take_key(event)
        elif self.dialog.asks:
            self.dialog.remark = PASTED
        if isinstance(event, events.Paste) or event.is_printable:
            self._guard.heard_text(event)
        self.redraw()

    def _take_key(self, event: events.Key) -> None:
        dialog, counts, command = self.dialog, self._guard.counts(event), self.command_on(event.key)
        dialog.remark = ""
        if event.key == "escape" or (event.key == "enter" and not counts):
            self._leave(event.key)
        elif event.key == "enter":
            self._enter(event)
        elif not counts or (dialog.wants_name and self._typed_into_name(event, is_bound=bool(command))):
            return
        elif command == "fix-confirm":
            self._confirm_by_key(event)
        elif command and not dialog.confirming and self.labels().get(command, True):
            self.run(command)

    def has(self, command: str) -> bool:
        return command == "fix-confirm" or (super().has(command) and command not in ("top", "bottom"))

    def click(self, event: events.Click) -> None:
        button = self.dialog.button_at(event.screen_x, event.screen_y - 1)
        if button == CANCEL:
            self._leave("escape")
        elif (
            button == APPLY and self._guard.counts(event) and self.dialog.wants_name == self.dialog.name_typed
        ):
            self._apply()

    def scroll(self, event: events.MouseEvent, direction: int) -> None:
        self.dialog.move(direction)
        self.redraw()

    def _typed_into_name(self, event: events.Key, is_bound: bool) -> bool:
        dialog, character = self.dialog, event.character or ""
        if event.key in ("backspace", "ctrl+u"):
            dialog.typed = dialog.typed[:-1] if event.key == "backspace" else ""
        elif event.is_printable and (not is_bound or NAME_CHARACTER.fullmatch(character)):
            dialog.typed = (dialog.typed + character)[:LONGEST_NAME]
        else:
            return False
        return True

    def _enter(self, event: events.Key) -> None:
        dialog = self.dialog
        if dialog.phase is DialogPhase.PICKING:
            self._prepare(self._request.choosing(dialog.choices[dialog.cursor]))
        elif dialog.name_typed and self._guard.is_pasted(event):
            dialog.typed, dialog.remark = "", PASTED
        elif dialog.name_typed:
            self._apply()
        else:
            self._leave("enter")

    def _leave(self, key: str) -> None:
        # Enter often follows a y out of habit, and must not hide the outcome.
        if key == "enter" and (self.dialog.phase is DialogPhase.APPLYING or self.dialog.confirming):
            return
        if self.dialog.phase is DialogPhase.APPLYING:
            self.host.tell(
                f"{self.dialog.name} is still running. The result will be shown here and in the audit log."
            )
        elif self.dialog.typed and not self.dialog.outcome:
            self.host.tell("Cancelled: nothing was changed.")
        self.close()

    def _confirm_by_key(self, event: events.Key) -> None:
        if self.labels()["fix-confirm"] and not self.dialog.confirming and self.dialog.check_in_view():
            self.dialog.confirming = True
            self._guard.press(event)
            self.start("confirm", partial(self._apply_if_alone, self.dialog))

    async def _apply_if_alone(self, dialog: FixDialog) -> None:
        alone = await self._guard.stands_alone(self.host)
        dialog.confirming = False
        if alone and dialog is self.dialog:
            self._apply()
        elif dialog.asks:
            dialog.remark = (
                f"Not applied: {dialog.confirm_key} was typed with other keys. Wait, then press it alone."
            )
        self.redraw()

    def _apply(self) -> None:
        dialog = self.dialog
        if dialog.asks and dialog.preview and self.in_front and dialog.check_in_view():
            dialog.phase = DialogPhase.APPLYING
            # The app's worker, since leaving the dialog must not cut a fix off halfway.
            self._applying = self.host.run_worker(self._carry_out(dialog, dialog.preview), group=FIXING)
        self.redraw()

    async def _carry_out(self, dialog: FixDialog, preview: Preview) -> None:
        def tell(step: str) -> None:
            dialog.progress.append(step)
            dialog.top = FAR
            self.redraw()

        outcome = await self.gate.apply(preview, VERIFY_SECONDS, tell)
        dialog.outcome, dialog.phase, dialog.top = outcome, DialogPhase.DONE, FAR
        if self.host.return_code is not None:
            # The user quit halfway, and must still hear what had been done.
            atexit.register(print, one_line(f"stallwatch: {dialog.name}: {outcome}"), file=sys.__stderr__)
            return
        if self not in self.host.pages:
            self.host.tell(f"{dialog.name}: {outcome}", tone_of(outcome.verdict))
        self.redraw()

    def labels(self) -> Labels:
        """A command that it hides does not run."""
        dialog, request = self.dialog, self._request
        plan = dialog.preview.plan if dialog.preview and dialog.phase is DialogPhase.ASKING else None
        idle = dialog.phase in (DialogPhase.ASKING, DialogPhase.DONE)
        can_turn = dialog.phase is not DialogPhase.APPLYING and bool(self._offered or self._follow_up)
        can_retry = idle and not dialog.asks and not (dialog.outcome and dialog.outcome.verdict.succeeded)
        holds = dialog.phase is DialogPhase.ASKING and self._holds
        return {
            "fix-confirm": dialog.asks and not dialog.wants_name,
            "fix-next": can_turn and (f"next: {self._follow_up.fix}" if self._follow_up else True),
            "fix-previous": can_turn,
            "fix-hold": "no hold" if holds else plan is not None and plan.offers_hold,
            "fix-fewer": dialog.phase is DialogPhase.ASKING and request.replicas > 0,
            "fix-more": bool(
                plan and request.workload and request.replicas + 1 < plan.patches[0].edits[0].before
            ),
            "fix-copy": plan is not None,
            "fix-stop": dialog.phase is DialogPhase.APPLYING,
            "fix-undo": bool(dialog.outcome and dialog.outcome.undo),
            "again": can_retry and "preview again",
        }

    def footer(self, width: int) -> Line:
        hints, phase = self.hints(self.HINTS, self.labels()), self.dialog.phase
        if phase is DialogPhase.PICKING:
            hints[:0] = (self.key_for("up") + self.key_for("down"), "pick"), ("Enter", "preview")
        return footer(hints, [("Esc", WAYS_OUT.get(phase, "cancel"))], self.host.message, width)

    def key_for(self, command: str) -> str:
        """The first of its keys that does not go into the name."""
        names = [spelled(key) for key in self.host.keymap[command]]
        free = (name for name in names if not (self.dialog.wants_name and NAME_CHARACTER.fullmatch(name)))
        return next(free, names[0])

    def action_move(self, distance: int) -> None:
        self.dialog.move(distance)

    def action_page(self, direction: int) -> None:
        self.dialog.move(direction * self.dialog.page)

    def action_again(self) -> None:
        self._prepare(self._request if self._request.undoes else self._request.unchosen())

    def action_quit(self) -> None:
        """While a fix is under way this only leaves the dialog, where the dashboard asks to be sure."""
        if self.dialog.phase is DialogPhase.APPLYING:
            self._leave("escape")
        self.host.leave()

    def action_fix_hold(self) -> None:
        self._prepare(replace(self._request, hold=not self._holds))

    def action_fix_more(self) -> None:
        self._prepare(replace(self._request, replicas=self._request.replicas + 1))

    def action_fix_fewer(self) -> None:
        self._prepare(replace(self._request, replicas=self._request.replicas - 1))

    def action_fix_turn(self, direction: int) -> None:
        if follow_up := self._follow_up:
            self._offered, self._unavailable = (), ()
            self._prepare(follow_up)
        else:
            place = [offer.fix for offer in self._offered].index(self._request.fix)
            self._prepare(self._offered[(place + direction) % len(self._offered)])

    def action_fix_undo(self) -> None:
        if self.dialog.outcome and (undo := self.dialog.outcome.undo):
            self._offered, self._unavailable = (), ()
            self._prepare(undo)

    def action_fix_stop(self) -> None:
        if self._applying:
            self._applying.cancel()

    def action_fix_copy(self) -> None:
        if self.dialog.preview:
            self.host.copy("\n".join(map(one_line, self.dialog.preview.commands)))
            self.dialog.remark = "Copied the commands to the clipboard."
