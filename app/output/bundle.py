"""The files of a support bundle, and the archive that holds them. docs/bundle.md describes the format."""

import hashlib
import io
import json
import re
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any, NamedTuple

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


class File(NamedTuple):
    path: str
    holds: str
    text: str


def bundle_of(found: ContextPart, heard: Heard, controller_logs: Mapping[str, list[str]]) -> bytes:
    """Of the one cluster in `found`. `heard` is every update of its store."""
    session, (view,) = found.session, found.views
    snapshot, now = view.snapshot, view.diagnosis.at
    lines = [
        {"at": _time(at), **redacted(recording.fields_of(update))} for at, update in _own(heard, snapshot)
    ]
    header = {"format": recording.FORMAT, "version": recording.VERSION, "context": one_line(session.context)}
    ends = ({"at": lines[0]["at"] if lines else _time(now), **header}, {"at": _time(now), "tick": True})
    evidence = [line.text for line in snapshot.log_lines if line.stream is Stream.CONTROLLER]
    files = [
        File("report.md", "the incident report", report_of(found)),
        File(
            "diagnosis.json", "the output of check -o json", to_json(fleet_json(FleetResult([found]))) + "\n"
        ),
        File(
            "recording.jsonl",
            "all that stallwatch saw of this cluster, which --from reads",
            "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in (ends[0], *lines, ends[1])),
        ),
        *(File(f"objects/{api}.json", f"the {api} cluster's objects", _list_of(lines, api)) for api in Api),
        File(
            "probes.json",
            "the probes' results",
            _json(redacted(msgspec.to_builtins([*snapshot.answers.values()]))),
        ),
        *(
            File(f"logs/{file_name(machine)}/{stream}.log", "the end of a node's log", _log(recent))
            for (machine, stream), recent in found.tails.get(view.key, {}).items()
        ),
        *(
            File(f"controllers/{file_name(name)}.log", "the end of a controller's log", _log(recent))
            for name, recent in {"errors": evidence, **controller_logs}.items()
            if recent
        ),
    ]
    contents = {
        "format": manifest.FORMAT,
        "version": manifest.VERSION,
        "program": f"stallwatch {version('stallwatch')}",
        "createdAt": _time(now),
        "context": header["context"],
        "cluster": str(view.key),
        "state": view.diagnosis.state,
        "findings": [finding.pattern for finding in view.diagnosis.findings],
        "files": [_entry(file) for file in files],
        "notRead": [one_line(text) for text in dict.fromkeys((*found.warnings, *not_checked(view)))],
    }
    return _archive(stem_of(view.key.name, now), [File(manifest.NAME, "", _json(contents)), *files], now)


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
    last = {
        (
            item["kind"],
            item["metadata"].get("namespace", ""),
            item["metadata"]["name"],
            item["apiVersion"],
        ): line
        for line in lines
        if (item := line.get("object")) and line["api"] == api
    }
    items = [line["object"] for _, line in sorted(last.items()) if line["type"] != "DELETED"]
    return _json({"apiVersion": "v1", "kind": "List", "items": items})


def _log(lines: Iterable[str]) -> str:
    blocks = KeyBlocks()
    return "".join(f"{one_line(blocks.mask(line))}\n" for line in lines)


def _entry(file: File) -> dict[str, object]:
    data = file.text.encode()
    return {
        "path": file.path,
        "holds": file.holds,
        "bytes": len(data),
        "sha256": hashlib.sha256(data).hexdigest(),
    }


def _archive(folder: str, files: Iterable[File], now: datetime) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=6) as archive:
        for file in files:
            member, data = tarfile.TarInfo(f"{folder}/{file.path}"), file.text.encode()
            member.size, member.mtime, member.mode = len(data), int(now.timestamp()), 0o600
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def _json(value: object) -> str:
    return msgspec.json.format(json.dumps(value), indent=2) + "\n"


def _time(at: datetime) -> str:
    return at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
