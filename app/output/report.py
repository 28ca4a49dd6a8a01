"""Gathers what a report needs from a session and the audit log, for the command and the dashboard's key."""

import os
from collections.abc import Sequence
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path

from app.config.settings import Settings
from app.fixes.audit import AuditLog, AuditRecord
from app.output.gather import machines_concerned, tails_at_hand
from app.output.text_format import notes_of
from app.session.one_shot import ContextPart
from app.session.session import Mode, Session
from collectors.errors import UserError
from diagnosis.model.snapshot import FixNote
from diagnosis.reports.incident import EXCERPT_LINES, MOST_LADDERS, report
from diagnosis.reports.overview import ClusterRecord, FixRecord
from diagnosis.text.format import count
from diagnosis.view import View, urgency

# Fixes from before this, and before the rollout, belong to some other incident.
FIXES_WITHIN = timedelta(days=7)


def report_of(*parts: ContextPart) -> str:
    notes = [note for part in parts for note in notes_of(part)]
    if parts[0].session.mode is Mode.DEMO:
        notes.append("This is the demo: the cluster is simulated.")
    logs = {part.session.settings.audit_log: part.session.settings for part in parts}
    entries = [entry for settings in logs.values() for entry in _audit_entries(settings, notes)]
    clusters = [_cluster_record(part, view, entries) for part in parts for view in part.views]
    return report(
        sorted(clusters, key=lambda cluster: urgency(cluster.view)),
        now=max(part.session.now() for part in parts),
        program=f"stallwatch {version('stallwatch')}",
        origin=", ".join(part.session.feed.label for part in parts),
        notes=dict.fromkeys(notes),
    )


def _audit_entries(settings: Settings, notes: list[str]) -> Sequence[AuditRecord]:
    """Adds to the notes what could not be read."""
    try:
        history = AuditLog(settings).read()
    except UserError as error:
        notes.append(f"The list of fixes may be incomplete. {error}")
        return []
    if history.damaged:
        notes.append(f"{count(len(history.damaged), 'line')} of the audit log could not be read.")
    return history.entries


def _cluster_record(part: ContextPart, view: View, entries: Sequence[AuditRecord]) -> ClusterRecord:
    session, now = part.session, part.session.now()
    fixes = [_record(entry) for entry in entries if _concerns(entry, session, view, now)]
    machines = machines_concerned(view)[:MOST_LADDERS]
    tails = part.tails.get(view.key) or tails_at_hand(session, view.key, machines)
    excerpts = {log: lines[-EXCERPT_LINES:] for log, lines in tails.items() if log[0] in machines}
    return ClusterRecord(view, now, session.context, fixes, excerpts)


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
    """A cluster of the same name may live under another context. A dump does not say which it was."""
    head = entry.head
    same_context = session.context in ("", head.context)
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
