"""The part of a preview that asks the servers: who we are there, and what a dry run says."""

import asyncio

from app.fixes.cluster_access import ClusterAccess
from app.fixes.writer import ReplyLost, Writer, explain
from collectors.errors import Unavailable
from collectors.kube.connection import Connection
from collectors.kube.errors import ApiError
from diagnosis.fixes.actions import Restart, Write, is_made
from diagnosis.fixes.commands import Route
from diagnosis.fixes.plan import FixPlan, HoldImpossible, Refusal
from diagnosis.model.sources import WORKLOAD


class MarkForbidden(Refusal):
    """The user may not patch the workload itself, but may still have the right to scale it."""


async def routes(access: ClusterAccess, writer: Writer | None, plan: FixPlan) -> dict[str, Route]:
    found: dict[str, Route] = {}
    for api in dict.fromkeys(write.target.api for write in plan.writes):
        found[api] = await _route(access, writer, api, await access.connection(api))
    uids = await asyncio.gather(*map(access.mirror_pod_uid, plan.restarts))
    for restart, uid in zip(plan.restarts, uids, strict=True):
        found[restart.machine] = await access.ssh_route(restart)
        if uid:
            connection = await access.node_connection(restart)
            found[restart.own_api] = await _route(access, writer, WORKLOAD, connection)
    for removal in plan.removals:
        if removal.container:
            found[removal.machine] = await access.ssh_route(removal)
        else:
            found[removal.machine] = await _route(access, writer, WORKLOAD, await access.connection(WORKLOAD))
    return found


async def dry_run(access: ClusterAccess, writer: Writer | None, plan: FixPlan) -> tuple[str, bool]:
    """Says what the server made of it, and whether that is a warning. Or it refuses."""
    if writer is None:
        return "Not sent, since this session is read-only.", False
    if plan.removals:
        return "etcdctl has no dry run. The member list is read again just before the removal.", False
    for write in plan.writes:
        await _try_write(writer, plan, write)
    if not plan.restarts:
        return "The server accepts the change.", False
    hold = "The server accepts the pause. " if plan.writes else ""
    text, warns = await _try_delete(access, writer, plan.restarts[0])
    return f"{hold}{text} crictl has no dry run.", warns


async def _route(access: ClusterAccess, writer: Writer | None, api: str, connection: Connection) -> Route:
    name = await writer.user_name(connection) if writer else ""
    return access.api_route(api, connection, name or connection.identity)


async def _try_write(writer: Writer, plan: FixPlan, write: Write) -> None:
    try:
        document = await writer.write(write, dry_run=True)
    except (Unavailable, ReplyLost) as error:
        reason = f"The dry run failed. {explain(error)}"
        forbidden = isinstance(error, ApiError) and error.status == 403
        if forbidden and "admission" not in str(error).lower() and write.marking and write.scales:
            raise MarkForbidden(reason) from error
        raise (HoldImpossible if plan.holds else Refusal)(reason) from error
    # A reply from the scale subresource is not the object itself.
    if not write.subresource and not is_made(write, document):
        raise Refusal(
            plan.unsupported or f"In the dry run, the server did not keep the change to {write.target}."
        )


async def _try_delete(access: ClusterAccess, writer: Writer, restart: Restart) -> tuple[str, bool]:
    uid = await access.mirror_pod_uid(restart)
    if not uid:
        return "The first node's API does not answer, or has no pod to delete.", False
    try:
        await writer.delete_pod(restart, uid, dry_run=True)
    except (Unavailable, ReplyLost) as error:
        return f"The pod delete would fail, so only crictl stop is used. {explain(error)}", True
    return "The pod delete is accepted.", False
