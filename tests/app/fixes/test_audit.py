import os
import stat
from datetime import UTC, datetime
from pathlib import Path

import pytest

from app.config.settings import Settings
from app.fixes.audit import VERSION, AuditLine, AuditLog, WriteResult
from collectors.errors import UserError
from diagnosis.fixes.preview import FixStatus
from diagnosis.model.field_change import Named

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
