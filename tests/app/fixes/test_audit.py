import os
import stat
from datetime import UTC, datetime
from pathlib import Path

import pytest

from app.config.settings import Settings
from app.fixes.allowlist import check_write
from app.fixes.audit import VERSION, AuditLine, AuditLog, WriteResult
from collectors.errors import UserError
from diagnosis.fixes.catalogue import FIXES
from diagnosis.fixes.plan import FixContext
from diagnosis.fixes.preview import FixStatus
from diagnosis.fixes.undo import plan_undo
from diagnosis.model.field_change import Named
from diagnosis.model.meta import ClusterKey
from diagnosis.model.snapshot import Snapshot

SAMPLE = Path(__file__).with_name("audit-v1.jsonl")
LINE = AuditLine(
    version=VERSION,
    at=datetime(2026, 1, 10, tzinfo=UTC),
    id="0a",
    user="ops@jump",
    context="prod",
    cluster="team-a/shop",
    fix="resume-cluster",
    outcome=FixStatus.FAILED,
)


def log_with(tmp_path, content):
    (tmp_path / "audit.jsonl").write_bytes(content)
    return AuditLog(Settings(audit_log=tmp_path / "audit.jsonl"))


def test_the_log_is_private_and_in_the_state_folder(private_home):
    log = AuditLog(Settings())
    log.append(LINE)
    assert log.path == private_home / "state" / "stallwatch" / "audit.jsonl"
    assert stat.S_IMODE(log.path.stat().st_mode) == 0o600


def test_a_line_is_whole_in_the_file_when_it_is_synced(tmp_path, monkeypatch):
    log, synced = log_with(tmp_path, b""), []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(log.path.read_bytes()))
    log.append(LINE)
    assert synced[0].endswith(b'"outcome":"failed"}\n')


def test_version_1_opens_for_ever():
    killed, undo, image = AuditLog(Settings(audit_log=SAMPLE)).read().entries
    assert (image.outcome, image.undone, image.undoable) == (FixStatus.CURED, True, False)
    assert Named("update-password") in image.made[0].changes[0].path
    assert (undo.head.undoes, undo.undoable) == (image.head.id, False)
    assert (killed.outcome, killed.attempts[0].result, killed.undoable) == (None, WriteResult.UNKNOWN, True)


def test_a_line_cut_by_a_crash_is_named_and_spoils_no_other(tmp_path):
    log = log_with(tmp_path, SAMPLE.read_bytes() + b'\xff[]\n{"version":1,"at":"2026')
    log.append(LINE)
    history = log.read()
    assert (len(history.entries), history.damaged) == (4, [8, 9])


def test_a_newer_version_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"format version 2.*Upgrade stallwatch"):
        log_with(tmp_path, b'{"version": 2, "shape": "new"}\n').read()


def test_temporary_fixes_from_before_there_were_marks_still_undo(tmp_path):
    """The first release wrote this log, in the demo."""
    entries = log_with(tmp_path, SAMPLE.with_name("audit-v1-unmarked.jsonl").read_bytes()).read().entries
    assert [entry.head.fix for entry in entries] == [
        "restart-kube-vip",
        "allow-etcd-portforward",
        "scale-down-workload",
    ]
    for entry in entries:
        objects = {made.target: _as_left_by(made) for made in entry.made}
        context = FixContext(entry.undo_request, Snapshot(ClusterKey("team-a", "shop")), LINE.at, objects)
        steps = plan_undo(FIXES[entry.head.fix], context).patches
        for step, made in zip(steps, reversed(entry.made), strict=True):
            check_write(step)
            assert [(edit.before, edit.after) for edit in step.edits] == [
                (c.after, c.before) for c in made.changes
            ]
            assert (step.subresource, step.marking) == (made.subresource, ())


def _as_left_by(made):
    (change,) = made.changes
    value = change.after
    for part in reversed(change.path):
        value = [value | {"name": part.name}] if isinstance(part, Named) else {part: value}
    return value | {"metadata": value.get("metadata", {}) | {"uid": made.uid}}
