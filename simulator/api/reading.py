"""Lists, watches, logs and exec."""

import asyncio
import contextlib
import json
from collections.abc import Callable, Sequence

import msgspec
from aiohttp import web

from simulator.api.call import Call
from simulator.api.errors import Refusal
from simulator.api.selectors import matcher
from simulator.api.store import Change
from simulator.ssh.crictl import Reply
from simulator.world.parts import Object

LOG_POLL_SECONDS = 0.5


def page(call: Call) -> Object:
    """Later pages repeat the first one's version, so a watch from there misses nothing."""
    kind, query = call.kind, call.request.query
    revision, _, after = query.get("continue", "").partition(":")
    matches = matcher(call.namespace, query)
    found = sorted((_place(o), o) for o in call.store.items(*kind) if matches(o) and _place(o) > after)
    limit = int(query.get("limit", 0)) or len(found)
    metadata = {"resourceVersion": revision or str(call.store.revision)}
    if len(found) > limit:
        metadata["continue"] = f"{metadata['resourceVersion']}:{found[limit - 1][0]}"
    items = [obj for _, obj in found[:limit]]
    return {"apiVersion": kind.api_version, "kind": f"{kind.name}List", "metadata": metadata, "items": items}


async def watch(call: Call) -> web.StreamResponse:
    store, query = call.store, call.request.query
    matches = matcher(call.namespace, query)
    since, seconds = int(query.get("resourceVersion") or 0), int(query.get("timeoutSeconds", 1800))
    response = await call.stream("application/json")
    if since and store.history and since < store.history[0].revision - 1:
        await _send(response, "ERROR", Refusal(410, f"too old resource version: {since}").status)
        return response
    changes = store.watch(call.kind, since)
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while True:
                await _tell(response, await changes.get(), matches)
    if query.get("allowWatchBookmarks") == "true" and changes.empty():
        head = {"apiVersion": call.kind.api_version, "kind": call.kind.name}
        await _send(response, "BOOKMARK", head | {"metadata": {"resourceVersion": str(store.revision)}})
    return response


async def log(call: Call, lines: Callable[[], Sequence[tuple[str, str]]]) -> web.StreamResponse:
    """The lines come with their times, and are only ever added to."""
    query, count = call.request.query, len(lines())
    sent = max(0, count - int(query.get("tailLines", count)))
    response = await call.stream("text/plain")
    while True:
        for time, text in lines()[sent:]:
            sent += 1
            if time[:19] >= query.get("sinceTime", "")[:19]:
                stamp = f"{time} " if query.get("timestamps") == "true" else ""
                await response.write(f"{stamp}{text}\n".encode())
        if query.get("follow") != "true":
            return response
        await asyncio.sleep(LOG_POLL_SECONDS)


async def executed(call: Call, reply: Reply) -> web.WebSocketResponse:
    """Each frame starts with its channel: standard output, standard error, then the status."""
    cause = {"reason": "ExitCode", "message": str(reply.status)}
    status = {"status": "Failure", "details": {"causes": [cause]}} if reply.status else {"status": "Success"}
    socket = web.WebSocketResponse(protocols=["v4.channel.k8s.io"])
    await socket.prepare(call.request)
    for channel, text in enumerate((reply.output, reply.errors, json.dumps(status)), 1):
        await socket.send_bytes(bytes([channel]) + text.encode())
    await socket.close()
    return socket


async def _tell(response: web.StreamResponse, change: Change, matches: Callable[[Object], bool]) -> None:
    """To a watch with a selector, an object that stops matching is deleted."""
    before = change.before if change.before and matches(change.before) else None
    if change.after and matches(change.after):
        await _send(response, "MODIFIED" if before else "ADDED", change.after)
    elif before:
        metadata = before["metadata"] | {"resourceVersion": str(change.revision)}
        await _send(response, "DELETED", before | {"metadata": metadata})


async def _send(response: web.StreamResponse, event: str, obj: Object) -> None:
    await response.write(msgspec.json.encode({"type": event, "object": obj}) + b"\n")


def _place(obj: Object) -> str:
    return f"{obj['metadata'].get('namespace', '')}/{obj['metadata']['name']}"
