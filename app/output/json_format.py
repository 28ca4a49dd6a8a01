"""The JSON of `check` and `preflight`, and of the notifications. Its keys are a contract."""

import json
import re
from datetime import datetime
from enum import Enum
from typing import Any

from app.session.one_shot import FleetResult
from app.session.session import Mode, Session
from diagnosis.model.commands import Command
from diagnosis.model.findings import Evidence, Finding, Runbook, UnavailableFix
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, Source
from diagnosis.model.trace import ObjectLink, TraceStep
from diagnosis.rollout.progress import Counts
from diagnosis.rollout.status import Hold, RolloutStatus
from diagnosis.text.sanitize import clean, one_line
from diagnosis.text.times import spelled
from diagnosis.view import View

SCHEMA_VERSION = 1

Json = dict[str, Any]

# The attributes that each type publishes. Their keys are these names in camel case.
_PUBLISHED: dict[type, str] = {
    Finding: "pattern confidence blocking subject since summary evidence unchecked fixes unavailable_fixes "
    "advice caution commands machines handover runbook",
    Evidence: "source text kind subject count first last",
    UnavailableFix: "fix why",
    Runbook: "precondition commands risk check",
    RolloutStatus: "verdict reasons missing held",
    Hold: "pool why",
    TraceStep: "object waits_for message since",
    Counts: "desired updated ready surplus",
}
_WITH_LINE_FEEDS = ("text", "handover")


def published(value: Any) -> Any:
    """As JSON, with all text masked."""
    match value:
        case None | int():
            return value
        case Enum():
            return value.value
        case str():
            return one_line(value)
        case datetime():
            return spelled(value)
        case Command():
            return value.full
        case ObjectLink():
            return one_line(value.ref)
        case tuple() | list():
            return [published(item) for item in value]
    return attributes(value, _PUBLISHED[type(value)])


def attributes(record: object, names: str) -> Json:
    document = {}
    for name in names.split():
        key, value = re.sub("_(.)", lambda part: part[1].upper(), name), getattr(record, name)
        document[key] = clean(value) if name in _WITH_LINE_FEEDS else published(value)
    return document


def to_json(document: Json) -> str:
    return json.dumps({"schemaVersion": SCHEMA_VERSION, **document}, indent=2)


def sources_of(view: View) -> list[Source]:
    """The two APIs always, then whatever else was tried."""
    names = dict.fromkeys([MANAGEMENT, WORKLOAD, *sorted(view.snapshot.sources)])
    return [view.snapshot.source(name) for name in names]


def fleet_json(fleet: FleetResult) -> Json:
    """The top's `sources` are the shared ones, which say why there may be no cluster at all."""
    now = fleet.results[0].session.now()
    return {
        "observedAt": spelled(now),
        "clusters": [cluster_json(view, session.context) for session, view in fleet.clusters],
        "sources": [
            _source_json(source, now) | {"context": one_line(found.session.context) or None}
            for found in fleet.results
            for source in found.shared_sources
        ],
        "notes": [one_line(note) for found in fleet.results for note in found.notes],
    }


def event_json(session: Session, view: View | None, event: str, text: str) -> Json:
    """For --notify-command and `wait`. With no view, it is about the management cluster."""
    return {
        "schemaVersion": SCHEMA_VERSION,
        "event": event,
        "observedAt": spelled(session.now()),
        "context": one_line(session.feed.label),
        "demo": session.mode is Mode.DEMO,
        "text": one_line(text),
        "finding": published(view and view.diagnosis.status.finding),
        "cluster": view and cluster_json(view, session.context),
    }


def cluster_json(view: View, context: str = "") -> Json:
    diagnosis, progress = view.diagnosis, view.diagnosis.progress
    return {
        "context": one_line(context) or None,
        "namespace": one_line(view.key.namespace) or None,
        "name": one_line(view.key.name) or None,
        "state": diagnosis.state.value,
        "fromVersion": one_line(progress.from_version) or None,
        "toVersion": one_line(progress.to_version) or None,
        **attributes(progress, "control_plane workers"),
        "findings": published(diagnosis.findings),
        "sources": [_source_json(source, diagnosis.at) for source in sources_of(view)],
        "conclusive": diagnosis.conclusive,
        "waitingFor": one_line(progress.waiting_for) or None,
        "lastStep": progress.last_step and attributes(progress.last_step, "at what"),
        **attributes(diagnosis, "errors status trace"),
    }


def _source_json(source: Source, now: datetime) -> Json:
    document = attributes(source, f"name state last_seen detail {'via' if source.via else ''}")
    return document | {"lastSeen": spelled(now)} if source.live else document
