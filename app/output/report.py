"""Gathers what a report needs from a session and the audit log, for the command and the dashboard's key."""

import os
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path

from app.fixes.audit import AuditLog, AuditRecord
from app.output.gather import Tails, machines_concerned, tails_at_hand
from app.session.session import Mode, Session
from collectors.errors import UserError
from diagnosis.model.meta import ClusterKey
from diagnosis.model.snapshot import FixNote
from diagnosis.reports.incident import EXCERPT_LINES, MOST_LADDERS, FixRecord, Incident, report
from diagnosis.text.format import count
from diagnosis.view import View

# Fixes from before this, and before the rollout, belong to some other incident.
FIXES_WITHIN = timedelta(days=7)


def report_of(
    session: Session,
    views: Sequence[View],
    notes: Sequence[str] = (),
    tails: Mapping[ClusterKey, Tails] | None = None,
) -> str:
    """For a cluster that `tails` lacks, it has the logs that the session follows."""
    now, notes = session.now(), list(notes)
    if session.mode is Mode.DEMO:
        notes.append("This is the demo: the cluster is simulated.")
    try:
        history = AuditLog(session.settings).read()
        entries = history.entries
        if history.damaged:
            notes.append(f"{count(len(history.damaged), 'line')} of the audit log could not be read.")
    except UserError as error:
        entries = []
        notes.append(f"The list of fixes may be incomplete. {error}")
    incident = Incident(
        views=views,
        now=now,
        program=f"stallwatch {version('stallwatch')}",
        origin=session.feed.label,
        notes=notes,
        fixes={view.key: [_record(e) for e in entries if _concerns(e, session, view, now)] for view in views},
        tails={view.key: _last_lines(session, view, (tails or {}).get(view.key)) for view in views},
    )
    return report(incident)


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise UserError(f"{path} already exists, and stallwatch never overwrites a file. Use another name.")
    if not path.parent.is_dir():
        raise UserError(f"Cannot create {path}: there is no folder {path.parent}.")


def write_new(path: Path, content: str | bytes) -> None:
    """Readable by the user alone, since it holds addresses and log lines. Raises UserError."""
    refuse_existing(path)
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        raise UserError(f"Cannot create {path}: {error.strerror}.") from None
    try:
        with open(descriptor, "wb") as file:
            file.write(content if isinstance(content, bytes) else content.encode())
    except OSError as error:
        path.unlink(missing_ok=True)
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None


def _concerns(entry: AuditRecord, session: Session, view: View, now: datetime) -> bool:
    """A cluster of the same name may live under another context. Saved input does not say which it was."""
    head = entry.head
    same_context = session.mode in (Mode.SAVED, Mode.REPLAY) or head.context == session.feed.label
    since = min(now - FIXES_WITHIN, view.diagnosis.progress.started or now)
    return head.cluster == str(view.key) and same_context and since <= head.at <= now + timedelta(minutes=1)


def _record(entry: AuditRecord) -> FixRecord:
    head = entry.head
    name = f"undo of {head.fix}" if head.undoes else head.fix
    outcome = str(entry.outcome or "no outcome was recorded")
    writes = tuple(
        f"{attempt.intent.command}  # {attempt.result}, as {attempt.intent.identity}"
        for attempt in entry.attempts
    )
    return FixRecord(FixNote(head.at, name, outcome, entry.summary), head.user, writes)


def _last_lines(session: Session, view: View, tails: Tails | None) -> Tails:
    machines = machines_concerned(view)[:MOST_LADDERS]
    tails = tails or tails_at_hand(session, view.key, machines)
    return {log: lines[-EXCERPT_LINES:] for log, lines in tails.items() if log[0] in machines}
