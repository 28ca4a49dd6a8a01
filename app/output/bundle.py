"""The files of a support bundle, and the archive that holds them. docs/bundle.md describes the format."""

import hashlib
import io
import json
import re
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import msgspec

from app.output.json_format import fleet_json, to_json
from app.output.report import report_of
from app.session.one_shot import ContextPart, FleetResult
from collectors.recording import format as recording
from collectors.recording.redaction import redacted
from collectors.saved import manifest
from collectors.store.updates import ListFinished, ListLost, ListStarted, ObjectSeen, Update
from collectors.wire.codecs import Api
from diagnosis.model.logs import Stream
from diagnosis.model.snapshot import Snapshot
from diagnosis.reports.incident import not_checked
from diagnosis.text.masking import KeyBlocks
from diagnosis.text.sanitize import one_line

Heard = list[tuple[datetime, Update]]


def bundle_of(found: ContextPart, heard: Heard, controller_logs: Mapping[str, list[str]]) -> bytes:
    """Of the one cluster in `found`. `heard` is every update of its store."""
    (view,) = found.views
    now = view.diagnosis.at
    files = [(path, holds, text.encode()) for path, holds, text in _files(found, heard, controller_logs)]
    contents = {
        "format": manifest.FORMAT,
        "version": manifest.VERSION,
        "program": f"stallwatch {version('stallwatch')}",
        "createdAt": _time(now),
        "context": one_line(found.session.context),
        "cluster": str(view.key),
        "state": view.diagnosis.state,
        "findings": [finding.pattern for finding in view.diagnosis.findings],
        "files": [
            {"path": path, "holds": holds, "bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}
            for path, holds, data in files
        ],
        "notRead": [one_line(text) for text in dict.fromkeys((*found.warnings, *not_checked(view)))],
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=6) as archive:
        for path, _, data in [(manifest.NAME, "", _json(contents).encode()), *files]:
            member = tarfile.TarInfo(f"{stem_of(view.key.name, now)}/{path}")
            member.size, member.mtime, member.mode = len(data), int(now.timestamp()), 0o600
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def _files(
    found: ContextPart, heard: Heard, controller_logs: Mapping[str, list[str]]
) -> Iterator[tuple[str, str, str]]:
    """The path of each, what it holds, and its text."""
    (view,) = found.views
    snapshot, now = view.snapshot, _time(view.diagnosis.at)
    yield "report.md", "the incident report", report_of(found)
    yield "diagnosis.json", "the output of check -o json", to_json(fleet_json(FleetResult([found]))) + "\n"

    lines = [{"at": _time(at), **redacted(recording.fields_of(each))} for at, each in _own(heard, snapshot)]
    header = {
        "at": lines[0]["at"] if lines else now,
        "format": recording.FORMAT,
        "version": recording.VERSION,
    }
    recorded = (header | {"context": one_line(found.session.context)}, *lines, {"at": now, "tick": True})
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in recorded)
    yield "recording.jsonl", "all that stallwatch saw of this cluster, which --from reads", text
    for api in Api:
        yield f"objects/{api}.json", f"the {api} cluster's objects", _list_of(lines, api)

    answers = redacted(msgspec.to_builtins([*snapshot.answers.values()]))
    yield "probes.json", "the probes' results", _json(answers)
    for (machine, stream), recent in found.tails.get(view.key, {}).items():
        yield f"logs/{file_name(machine)}/{stream}.log", "the end of a node's log", _log(recent)
    evidence = [line.text for line in snapshot.log_lines if line.stream is Stream.CONTROLLER]
    for name, recent in {"errors": evidence, **controller_logs}.items():
        if recent:
            yield f"controllers/{file_name(name)}.log", "the end of a controller's log", _log(recent)


def stem_of(cluster: str, now: datetime) -> str:
    return f"stallwatch-{file_name(cluster)}-{now.astimezone(UTC):%Y%m%dT%H%M%SZ}"


def file_name(text: str) -> str:
    return re.sub(r"[^\w.-]|^\.", "_", text, flags=re.ASCII)[:200]


def _own(heard: Heard, snapshot: Snapshot) -> Iterator[tuple[datetime, Update]]:
    """The store hears of the whole fleet. The other clusters are no business of this ticket."""
    shared = (
        *snapshot.releases,
        *snapshot.drain_rules,
        *snapshot.definitions,
        *snapshot.controllers,
        *snapshot.leases,
    )
    departed = (departure.machine for departure in snapshot.departures)
    names = {
        (item.kind, item.namespace, item.name) for item in (*snapshot.management_objects, *shared, *departed)
    }
    names |= {("Event", event.namespace, event.name) for event in snapshot.events}
    for at, update in heard:
        if isinstance(update, ObjectSeen) and update.listing.api is Api.MANAGEMENT:
            metadata = update.object.metadata
            is_ours = (update.listing.kind, metadata.namespace, metadata.name) in names
        elif isinstance(update, ObjectSeen | ListStarted | ListFinished | ListLost):
            is_ours = update.listing.cluster in (None, snapshot.key)
        else:
            is_ours = update.cluster in (None, snapshot.key)
        if is_ours:
            yield at, update


def _list_of(lines: Iterable[dict[str, Any]], api: Api) -> str:
    last = {}
    for line in lines:
        if (item := line.get("object")) and line["api"] == api:
            metadata = item["metadata"]
            last[item["kind"], metadata.get("namespace", ""), metadata["name"], item["apiVersion"]] = line
    items = [line["object"] for _, line in sorted(last.items()) if line["type"] != "DELETED"]
    return _json({"apiVersion": "v1", "kind": "List", "items": items})


def _log(lines: Iterable[str]) -> str:
    blocks = KeyBlocks()
    return "".join(f"{one_line(blocks.mask(line))}\n" for line in lines)


def _json(value: object) -> str:
    return msgspec.json.format(json.dumps(value), indent=2) + "\n"


def _time(at: datetime) -> str:
    return at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
