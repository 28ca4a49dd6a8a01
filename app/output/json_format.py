"""The JSON of `check` and `preflight`, and of the notifications. Its keys are a contract."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from diagnosis.model.findings import Finding
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, Source
from diagnosis.rollout.progress import Counts
from diagnosis.text.sanitize import clean, one_line
from diagnosis.view import View

SCHEMA_VERSION = 1

NO_FINDING = 0
FINDING = 1
COULD_NOT_TELL = 3

Json = dict[str, Any]


def exit_status(views: Sequence[View], answered: bool = True) -> int:
    """`answered` is whether the management API did, so that the list of clusters is whole."""
    if any(view.diagnosis.findings for view in views):
        return FINDING
    return NO_FINDING if answered and all(view.diagnosis.conclusive for view in views) else COULD_NOT_TELL


def sources_of(view: View) -> list[Source]:
    """The two APIs always, then whatever else was tried."""
    names = dict.fromkeys([MANAGEMENT, WORKLOAD, *sorted(view.snapshot.sources)])
    return [view.snapshot.source(name) for name in names]


def timestamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def to_json(
    views: Iterable[View], now: datetime, sources: Iterable[Source] = (), notes: Iterable[str] = ()
) -> str:
    """`sources` are the shared ones, which say why there may be no cluster at all."""
    document = {
        "schemaVersion": SCHEMA_VERSION,
        "observedAt": timestamp(now),
        "clusters": [cluster_json(view) for view in views],
        "sources": [_source_json(source, now) for source in sources],
        "notes": [one_line(note) for note in notes],
    }
    return json.dumps(document, indent=2)


def cluster_json(view: View) -> Json:
    diagnosis, progress = view.diagnosis, view.diagnosis.progress
    step = progress.last_step
    return {
        "namespace": one_line(view.key.namespace) or None,
        "name": one_line(view.key.name) or None,
        "state": diagnosis.state.value,
        "fromVersion": one_line(progress.from_version) or None,
        "toVersion": one_line(progress.to_version) or None,
        "controlPlane": _counts_json(progress.control_plane),
        "workers": _counts_json(progress.workers),
        "findings": [finding_json(finding) for finding in diagnosis.findings],
        "sources": [_source_json(source, diagnosis.at) for source in sources_of(view)],
        "conclusive": diagnosis.conclusive,
        "waitingFor": one_line(progress.waiting_for) or None,
        "lastStep": {"at": timestamp(step.at), "what": one_line(step.what)} if step else None,
        "errors": [one_line(error) for error in diagnosis.errors],
    }


def finding_json(finding: Finding) -> Json:
    return {
        "pattern": finding.pattern,
        "confidence": finding.confidence.value,
        "blocking": finding.blocking,
        "subject": one_line(finding.subject),
        "since": timestamp(finding.since),
        "summary": one_line(finding.summary),
        "evidence": [
            {"source": one_line(item.source), "text": clean(item.text)} for item in finding.evidence
        ],
        "unchecked": [one_line(text) for text in finding.unchecked],
        "fixes": list(finding.fixes),
        "advice": one_line(finding.advice),
        "caution": one_line(finding.caution),
        "commands": [one_line(command) for command in finding.commands],
        "machines": [one_line(name) for name in finding.machines],
        "handover": clean(finding.handover),
    }


def _counts_json(counts: Counts) -> Json:
    return {"desired": counts.desired, "updated": counts.updated, "ready": counts.ready}


def _source_json(source: Source, now: datetime) -> Json:
    last_seen = now if source.live else source.last_seen
    return {
        "name": one_line(source.name),
        "state": source.state.value,
        "lastSeen": timestamp(last_seen) if last_seen else None,
        "detail": one_line(source.detail),
    } | ({"via": one_line(source.via)} if source.via else {})
