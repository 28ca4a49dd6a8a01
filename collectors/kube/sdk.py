"""One-off calls through the `kubernetes` package: pod exec, dry runs and access reviews.

This is its only importer, and imports it on first use, since that takes longer than our whole launch.
The typed API classes stay unused: they would add 100 MiB. So do its kubeconfig loader, which writes keys
to temporary files, may rewrite the kubeconfig and gives plugins the terminal, and its watch, which does not
list again after a 410.
"""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from typing import Any
from urllib.parse import urlencode

import aiohttp
import msgspec
from msgspec import Struct
from yarl import URL

from collectors.errors import Unavailable
from collectors.kube import sdk_allowlist
from collectors.kube.allowlist import resource_path
from collectors.kube.client import Reply, read_reply
from collectors.kube.connection import USER_AGENT, Connection
from collectors.kube.errors import NotAllowed
from collectors.kube.sdk_allowlist import ACCESS_REVIEWS, EtcdCommand, EtcdLogin
from diagnosis.model.rights import Right

# An admission webhook may take ten seconds.
CALL_SECONDS = 20.0
LARGEST_OUTPUT = 2**20
# The first byte of each frame of an exec.
STDOUT, STDERR, STATUS = 1, 2, 3
Query = list[tuple[str, str]]
# Raises NotAllowed for a method, path and URL.
Allowlist = Callable[[str, str, URL], None]


class ExecOutput(Struct, frozen=True):
    stdout: str
    stderr: str
    status: int

    @property
    def text(self) -> str:
        return f"{self.stdout}\n{self.stderr}"


class _Decision(msgspec.Struct):
    allowed: bool


class _Review(msgspec.Struct):
    status: _Decision


async def is_allowed(connection: Connection, right: Right) -> bool:
    resource, _, subresource = right.resource.partition("/")
    attributes = {"verb": right.verb, "group": right.group, "namespace": right.namespace}
    attributes |= {"resource": resource, "subresource": subresource, "name": right.name}
    review = {"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview"}
    body = review | {"spec": {"resourceAttributes": attributes}}
    reply = await _call(connection, "POST", ACCESS_REVIEWS, body)
    try:
        return msgspec.json.decode(reply.content(), type=_Review).status.allowed
    except msgspec.DecodeError:
        raise Unavailable(f"The reply of {connection} is not an access review.") from None


async def dry_run_eviction(connection: Connection, namespace: str, pod: str) -> Reply:
    """201 means that the pod may go now, 429 that a budget refuses, and 404 that it is gone."""
    eviction = {
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": {"namespace": namespace, "name": pod},
        # Servers have differed in which of the two places they read, so it is in both.
        "deleteOptions": {"dryRun": ["All"]},
    }
    path = resource_path("v1", "pods", namespace, pod)
    return await _call(connection, "POST", f"{path}/eviction?dryRun=All", eviction)


async def dry_run_patch(connection: Connection, path: str, operations: object) -> Reply:
    """A JSON patch that passes validation and admission, and is not stored."""
    headers = {"Content-Type": "application/json-patch+json"}
    return await _call(connection, "PATCH", f"{path}?dryRun=All", operations, headers)


async def etcdctl(connection: Connection, node: str, login: EtcdLogin, command: EtcdCommand) -> ExecOutput:
    return await exec_in_etcd_pod(connection, node, sdk_allowlist.exec_query(login, command))


async def exec_in_etcd_pod(
    connection: Connection, node: str, query: Query, *, allowlist: Allowlist = sdk_allowlist.require
) -> ExecOutput:
    """Only the writing client brings an allowlist of its own.

    Raises Unavailable if it never ran, which says nothing of etcd.
    """
    path = resource_path("v1", "pods", "kube-system", f"etcd-{node}")
    url = f"{connection.server}{path}/exec?{urlencode(query)}"
    channels: defaultdict[int, bytearray] = defaultdict(bytearray)
    async with (
        _client(connection, allowlist, streaming=True) as client,
        await client.request("GET", url, _preload_content=False) as socket,
    ):
        async for frame in socket:
            if frame.type is aiohttp.WSMsgType.BINARY and frame.data:
                channels[frame.data[0]] += frame.data[1:]
            if sum(map(len, channels.values())) > LARGEST_OUTPUT:
                raise Unavailable(f"etcdctl printed more than {LARGEST_OUTPUT >> 20} MiB.")
    try:
        status = client.parse_error_data(channels[STATUS])
    except (ValueError, LookupError, TypeError, AttributeError):
        # There is no exit status when the program could not be started, or the stream broke.
        cause = Reply(0, bytes(channels[STATUS])).message or "the connection ended early"
        raise Unavailable(f"etcdctl did not run to its end: {cause.rstrip('.')}.") from None
    stdout, stderr = (channels[each].decode(errors="replace") for each in (STDOUT, STDERR))
    return ExecOutput(stdout, stderr, status)


async def _call(
    connection: Connection, method: str, path: str, body: object, headers: object = None
) -> Reply:
    async with _client(connection, sdk_allowlist.require) as client:
        answer = await client.call_api(method, connection.server + path, header_params=headers, body=body)
        return await read_reply(answer.response)


@contextlib.asynccontextmanager
async def _client(
    connection: Connection, allowlist: Allowlist, *, streaming: bool = False
) -> AsyncIterator[Any]:
    """The package's client, over our login, TLS and route. It loads no kubeconfig of its own."""
    if connection.read_only:
        raise NotAllowed("A read-only session sends nothing but reads, and opens no exec.")
    login = await connection.login()

    async def guard(
        request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """Sees each request as it is really sent."""
        path = request.url.raw_path.removeprefix(URL(connection.server).raw_path.rstrip("/"))
        allowlist(request.method, path, request.url)
        response = await send(request)
        if response.status == 401:
            raise connection.credentials.rejected(login)
        # The package would follow a redirect, and would drop the reason for a refused exec.
        if 300 <= response.status < 400 or (streaming and response.status != 101):
            raise (await read_reply(response)).error()
        return response

    client = await asyncio.to_thread(_new_client, connection.profile.server.ca, streaming)
    client.rest_client.pool_manager = aiohttp.ClientSession(
        connector=connection.connector(login),
        headers=[*login.headers, ("User-Agent", USER_AGENT)],
        middlewares=[guard],
    )
    with connection.explaining():
        async with client, asyncio.timeout(CALL_SECONDS):
            yield client


def _new_client(ca: bytes, streaming: bool) -> Any:
    from kubernetes.aio.client import ApiClient, Configuration
    from kubernetes.aio.stream import WsApiClient

    # It makes a TLS context that is never used. Given a CA, it at least skips loading the system's.
    configuration = Configuration(ca_cert_data=ca.decode("ascii", "ignore") or None)
    configuration.proxy = None
    return (WsApiClient if streaming else ApiClient)(configuration)
