"""Objects as YAML or as the server's own table, fetched when the user asks for them."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

import yaml

from collectors.errors import Unavailable
from collectors.kube.allowlist import allows
from collectors.kube.client import Query, Reader
from collectors.kube.errors import ApiError, tried_each
from collectors.watch.discovery import EVENTS, Served, read_group, read_groups
from collectors.wire.meta import LAST_APPLIED
from diagnosis.model.lookup import Lookup
from diagnosis.model.trace import ObjectLink
from diagnosis.text.fields import mask_fields
from diagnosis.text.payloads import hide_payloads
from diagnosis.text.sanitize import one_line

LONGEST_VALUE = 20_000
MOST_LISTED = 500
TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io, application/json"
_SHORT_NAMES = {"pdb": "poddisruptionbudget", "deploy": "deployment"}


async def object_yaml(reader: Reader, link: ObjectLink, reveal: bool) -> str:
    served = await _served(reader, link.kind, [link.group])
    with _understood(served):
        return _yaml(await _get(reader, served, link.namespace, link.name), reveal)


async def looked_up(reader: Reader, lookup: Lookup) -> str:
    """As in kubectl, one kind or name that fails leaves the others."""
    wanted = [(kind, name) for kind in lookup.kinds for name in lookup.names or [""]]
    parts = await tried_each(lambda each: _part(reader, lookup, *each), wanted)
    return "\n".join(
        part if isinstance(part, str) else f"{one_line(kind)}: {one_line(str(part))}\n"
        for (kind, _), part in zip(wanted, parts, strict=True)
    )


async def _part(reader: Reader, lookup: Lookup, spelling: str, name: str) -> str:
    kind, _, group = spelling.partition(".")
    served = await _served(reader, _SHORT_NAMES.get(kind, kind), [group] if group else None)
    query: Query = {} if name else {"labelSelector": lookup.labels, "fieldSelector": lookup.fields}
    with _understood(served):
        if not lookup.whole:
            return await _table(reader, served, lookup.namespace, name, query, lookup.wide)
        document = await _get(reader, served, lookup.namespace, name, query)
        text = "---\n".join(_yaml(each, reveal=False) for each in ([document] if name else document["items"]))
        if name and lookup.with_events:
            about: Query = {"fieldSelector": f"involvedObject.kind={served.kind},involvedObject.name={name}"}
            try:
                events = await _table(
                    reader, EVENTS, lookup.namespace if served.namespaced else "", "", about
                )
            except ApiError as error:
                events = f"Cannot read its Events: {one_line(str(error))}\n"
            text += f"\n{events}"
        return text or f"No {served.plural} found.\n"


async def _table(
    reader: Reader, served: Served, namespace: str, name: str, query: Query, wide: bool = False
) -> str:
    table = await _get(reader, served, namespace, name, query, TABLE)
    columns = [
        (at, each) for at, each in enumerate(table["columnDefinitions"]) if wide or not each["priority"]
    ]
    rows = [[each["name"].upper() for _, each in columns]]
    rows += ([_cell(row["cells"][at]) for at, _ in columns] for row in table["rows"] or ())
    if not rows[1:]:
        return f"No {served.plural} found.\n"
    if served.namespaced and not namespace:
        places = ("NAMESPACE", *(row["object"]["metadata"]["namespace"] for row in table["rows"]))
        rows = [[place, *row] for place, row in zip(places, rows, strict=True)]
    rows = [list(map(one_line, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    if table["metadata"].get("continue"):
        lines.append(f"There are more than these {MOST_LISTED}.")
    return "\n".join(lines) + "\n"


def _cell(value: object) -> str:
    return "" if value is None else str(value)


async def _get(
    reader: Reader, served: Served, namespace: str, name: str, query: Query | None = None, accept: str = ""
) -> Any:
    """The allow-list keeps out most of the core group."""
    path = served.path(served.versions[0], namespace, name)
    if served.kind in ("Secret", "ConfigMap") or not allows("GET", path):
        raise Unavailable(f"stallwatch does not read {served.kind} objects. Use kubectl for this one.")
    reply = await reader.ask(path, query and {**query, "limit": MOST_LISTED}, accept=accept)
    return json.loads(reply.content().decode(errors="replace"))


def _yaml(document: Any, reveal: bool) -> str:
    metadata = document["metadata"]
    metadata.pop("managedFields", None)
    (metadata.get("annotations") or {}).pop(LAST_APPLIED, None)
    shown = mask_fields(document if reveal else hide_payloads(document), limit=LONGEST_VALUE)
    return yaml.safe_dump(shown, sort_keys=False, allow_unicode=True, width=200)


@contextlib.contextmanager
def _understood(served: Served) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        raise Unavailable(f"The server's reply is not a {served.kind}.") from None


async def _served(reader: Reader, kind: str, groups: list[str] | None) -> Served:
    """With no groups given, it is the first that has the kind, as in kubectl."""
    versions = {"": ("v1",)} | await read_groups(reader)
    for group in groups or versions:
        try:
            kinds = await read_group(reader, group, versions.get(group, ()))
        except ApiError:
            # A search goes on past an aggregated API whose server is down.
            if groups:
                raise
            continue
        if found := next((each for each in kinds if kind.lower() in (each.kind.lower(), each.plural)), None):
            return found
    raise Unavailable(f"The server has no kind {kind}.")
