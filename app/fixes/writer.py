"""The only client that can change a cluster. Each call sends one request, and never repeats it."""

import asyncio
import json
import shlex

import aiohttp
from yarl import URL

from app.fixes import allowlist
from app.fixes.cluster_access import ClusterAccess
from collectors.errors import Unavailable
from collectors.kube import sdk
from collectors.kube.client import Reader, Reply
from collectors.kube.connection import USER_AGENT, Connection
from collectors.kube.errors import ApiError
from collectors.kube.sdk_allowlist import etcdctl_query
from collectors.live.etcd_pod import etcd_login
from diagnosis.fixes.actions import Create, NodeLogin, RemoveLearner, Restart, Write
from diagnosis.fixes.changes import Json, value_at
from diagnosis.fixes.commands import CRICTL_STOP, etcdctl_removal
from diagnosis.model.sources import WORKLOAD
from diagnosis.text.sanitize import one_line

# Admission webhooks may take ten seconds each.
REPLY_SECONDS = 35.0
REVIEWS = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
REVIEW = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
_GO_ESCAPES = {ord(character): f"\\u{ord(character):04x}" for character in "&<>\u2028\u2029"}


class ReplyLost(Exception):
    """The write was sent, and may or may not have been made. Any other failure means that it was not."""


class Writer:
    def __init__(self, access: ClusterAccess) -> None:
        if not access.session.can_write:
            raise allowlist.OutOfBounds("write in a read-only session")
        self._access = access

    async def write(self, write: Write, *, dry_run: bool = False) -> Json:
        allowlist.check_write(write)
        connection = await self._access.connection(write.target.api)
        if isinstance(write, Create):
            return await _send(connection, "POST", write.target.collection, write.body, dry_run)
        path = "/".join(filter(None, (write.target.path, write.subresource)))
        return await _send(connection, "PATCH", path, write.operations, dry_run)

    async def delete_pod(self, restart: Restart, uid: str, *, dry_run: bool = False) -> None:
        allowlist.check_delete(restart.pod)
        options = {
            "apiVersion": "v1",
            "kind": "DeleteOptions",
            "gracePeriodSeconds": 0,
            "preconditions": {"uid": uid},
        }
        # Where a DELETE has a body, the server ignores the options in its query.
        body = options | ({"dryRun": ["All"]} if dry_run else {})
        await _send(await self._access.node_connection(restart), "DELETE", restart.pod.path, body, dry_run)

    async def stop_container(self, restart: Restart) -> None:
        allowlist.check_container(restart.container)
        await self._run(restart, (*CRICTL_STOP, restart.container), "crictl stop")

    async def remove_learner(self, removal: RemoveLearner) -> None:
        allowlist.check_learner(removal.member)
        if removal.container:
            allowlist.check_container(removal.container)
            words = ("crictl", "exec", removal.container, *etcdctl_removal(removal))
            await self._run(removal, words, "etcdctl")
        else:
            await self._remove_in_pod(removal)

    async def _remove_in_pod(self, removal: RemoveLearner) -> None:
        connection = await self._access.connection(WORKLOAD)
        async with Reader(connection) as reader:
            login = await etcd_login(reader, removal.node)
        query = etcdctl_query(login, ("member", "remove", removal.member.id))
        try:
            ran = await sdk.exec_in_etcd_pod(
                connection, removal.node, query, allowlist=allowlist.check_etcd_exec
            )
        except ApiError as error:
            raise Unavailable(explain(error)) from error
        except Unavailable as error:
            raise ReplyLost(str(error)) from error
        if ran.status:
            raise ReplyLost(_failure("etcdctl", removal, ran.text, ran.status))

    async def _run(self, node: NodeLogin, words: tuple[str, ...], name: str) -> None:
        import asyncssh

        broken = ReplyLost(f"The connection to {node.machine} broke before {name} ended.")
        async with self._access.node(node) as link:
            try:
                async with asyncio.timeout(REPLY_SECONDS):
                    line = shlex.join(("sudo", "-n", *words) if link.sudo else words)
                    ran = await link.connection.run(line, stdin=asyncssh.DEVNULL, errors="replace")
            except (OSError, asyncssh.Error) as error:
                raise broken from error
        if ran.exit_status is None or ran.exit_status < 0:
            raise broken
        if ran.exit_status:
            # A program that timed out may still have had its effect.
            raise ReplyLost(_failure(name, node, str(ran.stderr or ran.stdout), ran.exit_status))

    async def user_name(self, connection: Connection) -> str:
        """Who the server takes us for. Empty where it cannot say, as before Kubernetes 1.28."""
        try:
            async with asyncio.timeout(5):
                review = await _send(connection, "POST", REVIEWS, REVIEW, dry_run=True)
        except (Unavailable, ReplyLost, TimeoutError):
            return ""
        return str(value_at(review, "status", "userInfo", "username") or "")


def _failure(program: str, node: NodeLogin, output: str, status: int) -> str:
    complaint = one_line(output.strip(), 300) or f"exit status {status}"
    return f"{program} failed on {node.machine}: {complaint.rstrip('.')}."


async def _send(connection: Connection, method: str, path: str, body: object, dry_run: bool) -> Json:
    login = await connection.login()
    query = "fieldManager=stallwatch&dryRun=All" if dry_run else "fieldManager=stallwatch"
    url = URL(f"{connection.server}{path}?{query}", encoded=True)
    content_type = "application/json-patch+json" if method == "PATCH" else "application/json"
    headers = [*login.headers, ("Content-Type", content_type), ("User-Agent", USER_AGENT)]
    try:
        async with (
            asyncio.timeout(REPLY_SECONDS),
            aiohttp.ClientSession(connector=connection.connector(login), middlewares=[_once()]) as client,
            client.request(
                method, url, data=_encoded(body), headers=headers, allow_redirects=False
            ) as response,
        ):
            reply = Reply(response.status, await response.read())
    except (aiohttp.ClientError, OSError) as error:
        raise ReplyLost(f"The connection to {connection} broke before the reply.") from error
    if reply.status == 401:
        raise connection.credentials.rejected(login)
    return _document(reply)


def _encoded(body: object) -> bytes:
    """As Go writes JSON, since a patch's test compares strings as they are spelled, escapes and all."""
    return json.dumps(body, ensure_ascii=False).translate(_GO_ESCAPES).encode()


def _once() -> aiohttp.ClientMiddlewareType:
    """aiohttp would repeat a DELETE by itself when the connection drops."""
    sent = False

    async def send(
        request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        nonlocal sent
        if sent:
            raise ConnectionError("the first try may have arrived")
        sent = True
        return await handler(request)

    return send


def _document(reply: Reply) -> Json:
    # A gateway's error or a timeout says nothing of what etcd did. A webhook that failed does.
    if reply.status >= 500 and "webhook" not in reply.message:
        raise ReplyLost(f"The server answered {reply.error()}.")
    if not 200 <= reply.status < 300:
        raise reply.error()
    try:
        document = json.loads(reply.body)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise ReplyLost("The reply was not a Kubernetes object.")
    return document


def explain(error: Exception) -> str:
    """A failed request in plain words."""
    if not isinstance(error, ApiError):
        return str(error)
    if "admission webhook" in error.message or "ValidatingAdmissionPolicy" in error.message:
        return f"Admission control refuses the change: {error.message.rstrip('.')}."
    if error.status == 403:
        return (
            f"Forbidden: you may not make this change. {error.message.rstrip('.')}. Ask for that permission."
        )
    return f"The server refuses the change ({str(error).rstrip('.')})."
