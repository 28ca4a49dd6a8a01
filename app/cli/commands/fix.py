"""`stallwatch fix`: the dashboard's gate, on the command line."""

import asyncio
import contextlib
import os
import shlex
import sys
import termios
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from difflib import get_close_matches
from typing import Any

from app.config.settings import Settings
from app.fixes.gate import READ_ONLY, Gate
from app.fixes.undo_choice import UndoChoice, undone_objects
from app.output.text_format import show, wrapped
from app.session.build import live_session
from app.session.one_shot import choose, settle
from app.session.session import Session
from collectors.errors import UserError
from diagnosis.fixes.catalogue import FIXES
from diagnosis.fixes.plan import Choice, Fix, Label, Refusal, Request
from diagnosis.fixes.preview import FixResult, FixStatus, Preview
from diagnosis.model.meta import ClusterKey
from diagnosis.text.format import listed
from diagnosis.text.sanitize import one_line

DONE, NOT_DONE, NOT_YET = 0, 1, 3
DEFAULT_TIMEOUT = timedelta(minutes=5)
# Longer than `check` waits, since the finding may rest on probes of a dead endpoint.
FIRST_LOOK = timedelta(seconds=30)


def run(
    settings: Settings,
    cluster: str,
    fix_id: str,
    *,
    dry_run: bool = False,
    yes: bool = False,
    timeout: timedelta | None = None,
    undo: bool = False,
    objects: Sequence[str] = (),
    **options: Any,
) -> int:
    """`options` are the flags that only some fixes take."""
    given = {name.replace("_", "-"): value for name, value in options.items() if value is not None}
    _check_options(_named(fix_id), given, objects, undo)
    hold = given.pop("hold-remediation", None)
    request = Request(fix=fix_id, object=objects[0] if objects and not undo else "", hold=hold, **given)
    seconds = (DEFAULT_TIMEOUT if timeout is None else timeout).total_seconds()
    settings = choose(settings, cluster, sure=yes and not dry_run)
    command = FixCommand(live_session(settings, only=[cluster]), dry_run=dry_run, yes=yes, timeout=seconds)
    return asyncio.run(command.run(cluster, request, undo, objects))


class FixCommand:
    def __init__(self, session: Session, *, dry_run: bool, yes: bool, timeout: float) -> None:
        self._session, self._dry_run, self._yes, self._timeout = session, dry_run, yes, timeout

    async def run(self, name: str, request: Request, undo: bool, objects: Sequence[str] = ()) -> int:
        async with self._session.running():
            try:
                key = await self._diagnosed(name)
                gate = Gate(self._session, key)
                if undo:
                    choice = UndoChoice(self._session, key, request, objects)
                    preview = await choice.preview(gate, may_take_latest=self._dry_run or not self._yes)
                else:
                    preview = await self._chosen(gate, request)
                _show_preview(preview)
                if preview.problem:
                    raise Refusal(preview.problem)
                if self._dry_run:
                    show(["Nothing was changed."])
                    return DONE
                await self._confirm(preview)
            except Refusal as refusal:
                return _finish(FixResult(FixStatus.REFUSED, f"{refusal} Nothing was changed."))
            outcome = await gate.apply(preview, self._timeout, _tell)
            status = _finish(outcome)
            self._show_next_steps(key, outcome)
            return status

    def _show_next_steps(self, key: ClusterKey, outcome: FixResult) -> None:
        def suggest(purpose: str, objects: Iterable[str], *words: str) -> None:
            naming = (word for name in objects if name for word in ("--object", name))
            show([one_line(f"{purpose}: {self._session.command('fix', str(key), *words, *naming)}")])

        if following := outcome.next:
            suggest("If the rollout does not continue by itself", [following.object], following.fix)
        if undo := outcome.undo:
            suggest("To undo", undone_objects(undo), undo.fix, "--undo")

    async def _diagnosed(self, name: str) -> ClusterKey:
        (view,) = (await settle(self._session, name, FIRST_LOOK)).views
        if view.key not in self._session.views:
            source = self._session.management
            raise Refusal(f"The management API is {source.state}. {source.detail}".strip())
        return view.key

    async def _chosen(self, gate: Gate, request: Request) -> Preview:
        preview = await gate.preview(request)
        while preview.choices:
            request = request.choosing(await self._picked(preview))
            preview = await gate.preview(request)
        return preview

    async def _picked(self, preview: Preview) -> Choice:
        choices, option = preview.choices, preview.choices[0].option
        show(wrapped(preview.problem))
        show(one_line(f"  {number}. {c.value}  {c.detail}") for number, c in enumerate(choices, 1))
        if self._dry_run:
            show([f"This previews the first one. Choose another with --{option}."])
            return choices[0]
        if self._yes or not _on_terminal():
            raise Refusal(
                f"No {option} was chosen. For example, add: --{option} {shlex.quote(choices[0].value)}"
            )
        answer = await _ask("Type its number, or press Enter to cancel: ")
        picked = {str(number): choice for number, choice in enumerate(choices, 1)}.get(answer)
        if picked is None:
            raise Refusal(f"No {option} was chosen.")
        return picked

    async def _confirm(self, preview: Preview) -> None:
        if preview.read_only:
            raise Refusal(READ_ONLY)
        if self._yes:
            return
        if not _on_terminal():
            raise Refusal(
                "There is no terminal to confirm on. Add --yes to apply it, or --dry-run to preview it."
            )
        if preview.fix.disruptive:
            if not preview.is_named(
                await _ask(f"Type the cluster's name, {preview.cluster.name}, to apply this: ")
            ):
                raise Refusal("That is not the cluster's name.")
        elif (await _ask("Apply this? [y/N] ")).lower() not in ("y", "yes"):
            raise Refusal("The fix was not confirmed.")


def _check_options(fix: Fix, given: Mapping[str, Any], objects: Sequence[str], undo: bool) -> None:
    if unfit := sorted(given.keys() - fix.options):
        option = unfit[0]
        takers = listed((each.id for each in FIXES.values() if option in each.options), 9)
        raise UserError(f"--{option} works with {takers} only.")
    if "" in (*objects, *given.values()):
        raise UserError("--object, --workload, --pool and --machine cannot be empty.")
    if undo and given.keys() & {"replicas", "hold-remediation"}:
        raise UserError("--undo restores the old values, so it takes no --replicas or --hold-remediation.")
    if len(objects) > 1 and not undo:
        raise UserError("A fix acts on one object. Give --object once.")
    if given.get("replicas", 0) < 0:
        raise UserError("--replicas cannot be less than 0.")


def _named(fix_id: str) -> Fix:
    if fix_id in FIXES:
        return FIXES[fix_id]
    near = [fix.id for fix in FIXES.values() if fix.pattern == fix_id] or get_close_matches(fix_id, FIXES)
    hint = f"Did you mean {' or '.join(near)}?" if near else f"The fixes are: {', '.join(FIXES)}."
    raise UserError(f"There is no fix {fix_id}. {hint}")


def _show_preview(preview: Preview) -> None:
    rows = [*preview.rows(), *([("Dry run", preview.dry_run)] if preview.dry_run else [])]
    if preview.plan and preview.plan.offers_hold and not preview.plan.holds:
        rows.append(("Hold", "Add --hold-remediation to pause the health checks first. --undo resumes them."))
    lines = [f"{preview.fix.id}: {preview.fix.title_for(preview.request)}"]
    for label, text in rows:
        start = f"  {label:<9}"
        # A command is never wrapped, so that it can be copied.
        lines += [start + one_line(text)] if label == Label.COMMAND else wrapped(text, start)
    show(lines)


def _tell(step: str) -> None:
    """A closed pipe or a full disk must not stop a fix between two steps."""
    with contextlib.suppress(OSError):
        show(wrapped(step))


def _finish(outcome: FixResult) -> int:
    show(wrapped(str(outcome)))
    return (
        DONE if outcome.verdict.succeeded else NOT_YET if outcome.verdict is FixStatus.PENDING else NOT_DONE
    )


def _on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


async def _ask(prompt: str) -> str:
    """Reads a line while the watches go on. What was typed before the question is thrown away."""
    loop, keyboard = asyncio.get_running_loop(), sys.stdin.fileno()
    termios.tcflush(keyboard, termios.TCIFLUSH)
    print(one_line(prompt), end="", flush=True)
    typed = asyncio.Event()
    loop.add_reader(keyboard, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(keyboard)
    return os.read(keyboard, 4096).decode(errors="replace").strip()
