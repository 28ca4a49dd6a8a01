"""Gathers what a report needs from a session and the audit log, for the command and the dashboard's key."""

import os
from collections.abc import Sequence
from datetime import datetime, timedelta
from importlib.metadata import version
from itertools import islice
from pathlib import Path

from app.fixes.audit import AuditLog, AuditRecord
from app.session.session import Mode, Session
from collectors.errors import UserError
from diagnosis.model.logs import Stream
from diagnosis.model.snapshot import FixNote
from diagnosis.reports.incident import EXCERPT_LINES, MOST_LADDERS, FixRecord, Incident, report
from diagnosis.text.format import count
from diagnosis.view import View

# Fixes from before this, and before the rollout, belong to some other incident.
FIXES_WITHIN = timedelta(days=7)


def report_of(session: Session, views: Sequence[View], notes: Sequence[str] = ()) -> str:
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
        tails={view.key: _tails(session, view) for view in views},
    )
    return report(incident)


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise UserError(f"{path} already exists, and stallwatch never overwrites a file. Use another name.")


def write_new(path: Path, text: str) -> None:
    """Readable by the user alone, since it holds addresses and log lines. Raises UserError."""
    refuse_existing(path)
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        raise UserError(f"Cannot create {path}: {error.strerror}.") from None
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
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


def _tails(session: Session, view: View) -> dict[tuple[str, Stream], list[str]]:
    blamed = dict.fromkeys(name for finding in view.diagnosis.findings for name in finding.machines)
    return {
        (machine, stream): list(tail.lines)[-EXCERPT_LINES:]
        for machine in islice(blamed, MOST_LADDERS)
        for stream in (Stream.CLOUD_INIT, Stream.CONTAINERD, Stream.KUBELET)
        if (tail := session.feed.tail(view.key, machine, stream)) and tail.lines
    }
