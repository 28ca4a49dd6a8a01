"""The account of one fix as it is made: in the audit log, and to the user."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from app.fixes.audit import VERSION, AuditLine, AuditLog, AuditRecord, WriteResult
from app.session.session import Session
from collectors.store.updates import FixMade
from diagnosis.fixes import replace_machine
from diagnosis.fixes.commands import Intent
from diagnosis.fixes.preview import FixResult, FixStatus, Preview
from diagnosis.model.snapshot import FixNote
from diagnosis.text.sanitize import one_line

HEADINGS = {
    WriteResult.APPLIED: "Done",
    WriteResult.NOT_APPLIED: "Not done",
    WriteResult.UNKNOWN: "Not known",
}


class Halt(Exception):
    """No further step may be taken."""

    def __init__(self, verdict: FixStatus, reason: str) -> None:
        super().__init__(reason)
        self.verdict = verdict


class Journal:
    def __init__(self, session: Session, preview: Preview, tell: Callable[[str], None]) -> None:
        self.tell = tell
        self.done: list[str] = []
        # No step is left, only the wait for the effect.
        self.all_taken = False
        # The write that was sent, while we do not know what came of it.
        self.in_doubt = ""
        self._session, self._preview = session, preview
        self._log = AuditLog(session.settings)
        self._record: AuditRecord | None = None

    def intend(self, what: str, intent: Intent) -> None:
        try:
            self._append(write=intent)
        except OSError as error:
            raise Halt(
                FixStatus.REFUSED,
                f"The audit log {self._log.path} cannot be written ({error.strerror}), and no write is made "
                "without it. Make the file writable, or use --audit-log FILE.",
            ) from error
        self.in_doubt = what

    def settle(self, result: WriteResult, detail: str = "", uid: str = "") -> None:
        what = self.in_doubt
        if result is not WriteResult.UNKNOWN:
            self.in_doubt = ""
        if result is WriteResult.APPLIED:
            self.done.append(what)
        self._append_if_possible(result=result, detail=one_line(detail), uid=uid)
        self.tell(f"{HEADINGS[result]}: {what}. {detail}".rstrip())

    def halted(self, verdict: FixStatus, reason: str) -> FixResult:
        """Accounts for every step, so that nothing is half done without the user being told."""
        if not self.done and not self.in_doubt:
            verdict = verdict if verdict is FixStatus.FAILED else FixStatus.REFUSED
            return FixResult(verdict, f"{reason} Nothing was changed.")
        writes = (write.description for write in self._preview.plan.writes) if self._preview.plan else ()
        left = [write for write in writes if write not in (*self.done, self.in_doubt)]
        parts = (("Done", self.done), ("Sent, with no known result", [self.in_doubt]), ("Not done", left))
        account = " ".join(f"{label}: {'; '.join(steps)}." for label, steps in parts if any(steps))
        verdict = verdict if verdict is FixStatus.PENDING and not left else FixStatus.PARTIAL
        return FixResult(FixStatus.UNKNOWN if self.in_doubt else verdict, f"{reason} {account}")

    def close(self, outcome: FixResult) -> FixResult:
        if (entry := self._record) is None:
            return outcome
        summary, request = one_line(outcome.summary), self._preview.request
        self._append_if_possible(outcome=outcome.verdict, detail=summary)
        note = FixNote(self._session.now(), request.fix, str(outcome.verdict), summary)
        self._session.store.apply(FixMade(self._preview.cluster, note))
        # A Machine that has been replaced has taken its annotation with it.
        spent = outcome.verdict.succeeded and request.fix == replace_machine.REPLACE.id
        return replace(outcome, undo=entry.undo_request if entry.undoable and not spent else None)

    def _append_if_possible(self, **content: Any) -> None:
        try:
            self._append(**content)
        except OSError as error:
            self.tell(f"The audit log has the write, but its result could not be added: {error.strerror}.")

    def _append(self, **content: Any) -> None:
        preview = self._preview
        line = AuditLine(
            version=VERSION,
            at=self._session.now(),
            id=preview.request.author.id,
            user=preview.request.author.name,
            context=preview.context,
            cluster=str(preview.cluster),
            fix=preview.request.fix,
            undoes=preview.request.undoes,
            **content,
        )
        self._log.append(line)
        self._record = self._record or AuditRecord(line)
        self._record.add(line)
