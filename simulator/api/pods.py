"""A pod's eviction and exec."""

import json

from aiohttp import web

from simulator.api.errors import Refusal
from simulator.ssh.crictl import Reply
from simulator.world.parts import Object

PROTOCOL = "v4.channel.k8s.io"


def evict(request: web.BaseRequest, budget_refusal: str) -> Object:
    if "dryRun" not in request.query:
        raise Refusal(405, "the simulated API server evicts only as a dry run")
    if budget_refusal:
        message = "Cannot evict pod as it would violate the pod's disruption budget."
        raise Refusal(429, message, "TooManyRequests", cause=budget_refusal)
    return {"apiVersion": "v1", "kind": "Status", "status": "Success", "code": 201}


async def stream_exec(request: web.BaseRequest, reply: Reply) -> web.WebSocketResponse:
    """Each frame starts with its channel: standard output, standard error, then the status."""
    cause = {"reason": "ExitCode", "message": str(reply.status)}
    status = {"status": "Failure", "details": {"causes": [cause]}} if reply.status else {"status": "Success"}
    socket = web.WebSocketResponse(protocols=[PROTOCOL])
    await socket.prepare(request)
    for channel, text in enumerate((reply.output, reply.errors, json.dumps(status)), 1):
        await socket.send_bytes(bytes([channel]) + text.encode())
    await socket.close()
    return socket
