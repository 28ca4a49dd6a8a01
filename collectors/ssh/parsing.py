"""Reads what crictl, etcdctl, ip and /proc say. Nodes vary, so whatever is not understood is skipped."""

import contextlib
import ipaddress
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from diagnosis.fixes.changes import value_at
from diagnosis.model.probes import ALARMS_ONLY, Container, Etcd, EtcdMember, Load, PodUsage
from diagnosis.text.sanitize import one_line

_POD = "io.kubernetes.pod.name"
_NAMESPACE = "io.kubernetes.pod.namespace"
_CONTAINER_ID = re.compile(r"[0-9A-Za-z][\w.-]{0,127}", re.ASCII)
# What etcdctl says when it ran and etcd did not answer, as against a failure to start it.
_ETCD_SILENT = re.compile(r"etcdserver:|unhealthy cluster|etcd-endpoints:|^Error: context deadline", re.M)
_STATES = ("created", "running", "exited", "unknown")
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}


def document(text: str) -> Any:
    """The JSON in an output, whatever warnings stand around it. None if there is none."""
    for _, start in zip(range(20), re.finditer(r"^[ \t]*([{\[])", text, re.M), strict=False):
        with contextlib.suppress(ValueError, RecursionError):
            found = json.JSONDecoder().raw_decode(text, start.start(1))[0]
            if not (isinstance(found, dict) and "level" in found):
                return found
    return None


def _items(value: Any, *path: str) -> list[Any]:
    found = value_at(value, *path)
    return found if isinstance(found, list) else []


def _text(value: Any, *path: str) -> str:
    found = value_at(value, *path)
    return one_line(found, 300) if isinstance(found, str) else ""


def _number(value: Any, *path: str) -> int:
    """CRI writes 64-bit numbers as strings."""
    found = str(value_at(value, *path))
    return int(found) if re.fullmatch(r"[0-9]{1,20}", found) else 0


def _table(text: str, heading: str) -> list[dict[str, str]] | None:
    """The rows under a heading line, by column. None if there is no such line."""
    lines = text.splitlines()
    start = next((index for index, line in enumerate(lines) if line.lstrip().startswith(heading)), None)
    if start is None:
        return None
    columns = _cells(lines[start])
    rows = filter(str.strip, lines[start + 1 :])
    return [dict(zip(columns, _cells(row), strict=False)) for row in rows]


def _cells(line: str) -> list[str]:
    return re.split(r"\s{2,}|\t", line.strip())


def containers(text: str) -> tuple[Container, ...] | None:
    found = document(text)
    if isinstance(found, dict):
        parsed = [_container(item) for item in _items(found, "containers")]
    elif (rows := _table(text, "CONTAINER")) is not None:
        parsed = [_container_row(row) for row in rows]
    else:
        return None
    # An id goes into later commands.
    return tuple(container for container in parsed if _CONTAINER_ID.fullmatch(container.id))


def _container(item: Any) -> Container:
    state = value_at(item, "state")
    nanoseconds = _number(item, "createdAt")
    return Container(
        id=_text(item, "id"),
        name=_text(item, "metadata", "name") or _text(item, "labels", "io.kubernetes.container.name"),
        state=_STATES[state] if isinstance(state, int) and 0 <= state < 4 else _state(str(state)),
        pod=_text(item, "labels", _POD),
        attempt=_number(item, "metadata", "attempt"),
        created=datetime.fromtimestamp(nanoseconds // 10**9, UTC) if nanoseconds else None,
    )


def _container_row(row: dict[str, str]) -> Container:
    return Container(
        id=_text(row, "CONTAINER") or _text(row, "CONTAINER ID"),
        name=_text(row, "NAME"),
        state=_state(_text(row, "STATE")),
        pod=_text(row, "POD"),
        attempt=_number(row, "ATTEMPT"),
    )


def _state(word: str) -> str:
    state = word.lower().removeprefix("container_")
    return state if state in _STATES else "unknown"


def images(text: str) -> tuple[str, ...] | None:
    found = document(text)
    if isinstance(found, dict):
        return tuple(_text(tag) for item in _items(found, "images") for tag in _items(item, "repoTags"))
    if _table(text, "IMAGE") is None:
        return None
    rows = [line.split() for line in text[text.index("IMAGE") :].splitlines()[1:]]
    return tuple(_text(f"{row[0]}:{row[1]}") for row in rows if len(row) > 1 and "<none>" not in row[:2])


def addresses(text: str) -> tuple[str, ...] | None:
    found = []
    for word in re.findall(r'(?:\binet6?\s+|"local":\s*"|\s(?=[0-9a-f:.]+/\d))([0-9a-f:.]+)', text):
        with contextlib.suppress(ValueError):
            found.append(str(ipaddress.ip_address(word)))
    return tuple(dict.fromkeys(found)) or None


def load(text: str) -> Load | None:
    average = re.search(r"^(\d{1,9}\.\d{1,9}) \d", text, re.M)
    cpus = re.search(r"^(\d{1,5})\s*$", text, re.M)
    memory = {name: int(size) * 1024 for name, size in re.findall(r"^(Mem\w+):\s+(\d{1,15})", text, re.M)}
    if not average:
        return None
    available = memory.get("MemAvailable", memory.get("MemFree", 0))
    return Load(float(average[1]), int(cpus[1]) if cpus else 0, memory.get("MemTotal", 0), available)


def cpu_counters(text: str) -> dict[str, tuple[int, int]]:
    """Of each container that reports no rate: when it was sampled, and the CPU time used, in nanoseconds."""
    return {
        _text(item, "attributes", "id"): (
            _number(item, "cpu", "timestamp"),
            _number(item, "cpu", "usageCoreNanoSeconds", "value"),
        )
        for item in _items(document(text), "stats")
        if value_at(item, "cpu", "usageNanoCores") is None and _number(item, "cpu", "timestamp")
    }


def usage(text: str, node: str, earlier: dict[str, tuple[int, int]]) -> Iterator[PodUsage]:
    """One for each container."""
    counters = cpu_counters(text)
    for item in _items(document(text), "stats"):
        id, labels = _text(item, "attributes", "id"), value_at(item, "attributes", "labels")
        millis = _number(item, "cpu", "usageNanoCores", "value") // 10**6
        if id in earlier and id in counters and (span := counters[id][0] - earlier[id][0]) > 0:
            millis = max(0, counters[id][1] - earlier[id][1]) * 1000 // span
        pod = _text(labels, _POD) or _text(item, "attributes", "metadata", "name")
        memory = _number(item, "memory", "workingSetBytes", "value")
        yield PodUsage(_text(labels, _NAMESPACE), pod, node, millis, memory)


def usage_table(text: str, node: str, known: tuple[Container, ...]) -> list[PodUsage] | None:
    """The table names no pod and no namespace, so pods come from the list of containers."""
    rows = _table(text, "CONTAINER")
    if rows is None:
        return None
    found = []
    for row in rows:
        id = _text(row, "CONTAINER")
        pod = next((c.pod for c in known if id and c.id.startswith(id)), "") or _text(row, "NAME") or id
        found.append(
            PodUsage("", pod, node, int(_size(row.get("CPU %", "")) * 10), int(_size(row.get("MEM", ""))))
        )
    return found


def _size(text: str) -> float:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([kmg]i?)?[b%]?", text.lower())
    return float(match[1]) * _UNITS[match[2] or ""] if match else 0


def etcd(health: str, members: str, cluster_health: str, alarms: str) -> Etcd | None:
    """From the output and errors of four etcdctl commands, however they were run. None if etcdctl never ran."""
    verdicts = etcd_health(health)
    if not verdicts and not _ETCD_SILENT.search(health):
        return None
    errors = (_text(item, "error") for item in _items(document(health)))
    lines = health.strip().splitlines()
    said = next(filter(None, errors), "") or next((line for line in lines if ALARMS_ONLY in line), lines[-1])
    healthy = bool(verdicts) and all(verdicts.values()) and ALARMS_ONLY not in said
    return Etcd(
        running=True,
        healthy=healthy,
        members=etcd_members(members, etcd_health(cluster_health)),
        alarms=tuple(dict.fromkeys(re.findall(r"alarm:\s*([A-Z]{1,20})", alarms))),
        detail="" if healthy else one_line(said, 300),
    )


def etcd_members(text: str, health: dict[str, bool]) -> tuple[EtcdMember, ...]:
    members = []
    for item in _items(document(text), "members"):
        answers = [health[url] for url in map(_text, _items(item, "clientURLs")) if url in health]
        members.append(
            EtcdMember(
                id=f"{_number(item, 'ID'):x}" if isinstance(value_at(item, "ID"), int) else _text(item, "ID"),
                name=_text(item, "name"),
                peer_urls=tuple(map(_text, _items(item, "peerURLs"))),
                learner=value_at(item, "isLearner") is True,
                healthy=any(answers) if answers else None,
            )
        )
    for row in (re.split(r"\s*[,|]\s*", line.strip("| ")) for line in text.splitlines()):
        if len(row) >= 5 and row[1] in ("started", "unstarted"):
            id, _, name, peer, client = map(_text, row[:5])
            members.append(EtcdMember(id, name, (peer,), row[-1] == "true", health.get(client)))
    return tuple(members)


def etcd_health(text: str) -> dict[str, bool]:
    """Whether each endpoint answered a read that takes a quorum. Empty if etcdctl gave no verdict."""
    found = {
        _text(item, "endpoint"): value_at(item, "health") is True or ALARMS_ONLY in _text(item, "error")
        for item in _items(document(text))
    }
    for endpoint, verdict, rest in re.findall(r"^(\S+) is (healthy|unhealthy)(.*)", text, re.M):
        found[_text(endpoint)] = verdict == "healthy" or ALARMS_ONLY in rest
    return found
