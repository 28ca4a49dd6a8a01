"""The part of a preview that asks the servers: who we are there, and what a dry run says."""

import asyncio
import shlex

from app.fixes.cluster_access import ClusterAccess
from app.fixes.writer import ReplyLost, Writer, explain
from collectors.errors import Unavailable
from collectors.kube.connection import Connection
from collectors.kube.errors import ApiError
from diagnosis.fixes.actions import NodeLogin, Restart, Write, is_made
from diagnosis.fixes.commands import Route
from diagnosis.fixes.plan import FixPlan, HoldImpossible, Refusal
from diagnosis.model.commands import KubectlAccess, RunsOn
from diagnosis.model.sources import WORKLOAD


class MarkForbidden(Refusal):
    """The user may not patch the workload itself, but may still have the right to scale it."""


async def routes(access: ClusterAccess, writer: Writer | None, plan: FixPlan) -> dict[str, Route]:
    async def to_api(api: str, connection: Connection) -> Route:
        name = await writer.user_name(connection) if writer else ""
        kubectl = access.session.kubectl(access.live_view().snapshot).access[RunsOn(api)]
        server = f" --server {shlex.quote(connection.server)}" if connection.via else ""
        direct = KubectlAccess(kubectl.program + server, kubectl.brief + server, kubectl.fetch_kubeconfig)
        return Route(connection.server, name or connection.identity, direct)

    async def to_node(login: NodeLogin) -> Route:
        key = access.session.settings.access.ssh.key
        identity = ("-i", str(key.expanduser().absolute())) if key else ()
        async with access.node(login) as link:
            return Route(f"ssh://{login.address}", link.user, ssh=("ssh", *identity, *link.ssh_arguments))

    found: dict[str, Route] = {}
    for api in dict.fromkeys(write.target.api for write in plan.writes):
        found[api] = await to_api(api, await access.connection(api))
    uids = await asyncio.gather(*map(access.mirror_pod_uid, plan.restarts))
    for restart, uid in zip(plan.restarts, uids, strict=True):
        found[restart.machine] = await to_node(restart)
        if uid:
            found[restart.own_api] = await to_api(WORKLOAD, await access.node_connection(restart))
    for removal in plan.removals:
        if removal.container:
            found[removal.machine] = await to_node(removal)
        else:
            found[removal.machine] = await to_api(WORKLOAD, await access.connection(WORKLOAD))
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
