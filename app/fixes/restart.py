"""Restarts kube-vip on one node at a time, and stops as soon as the VIP answers."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence
from time import monotonic

from app.fixes.apply import Applier, Look, Pace
from app.fixes.cluster_access import ClusterAccess
from app.fixes.node_lock import NodeLock
from app.fixes.progress import Halt
from collectors.errors import Unavailable
from diagnosis.fixes import commands
from diagnosis.fixes.actions import Restart, uid_of
from diagnosis.fixes.kube_vip import checked_quorum
from diagnosis.fixes.plan import Refusal
from diagnosis.fixes.preview import FixStatus
from diagnosis.model.probes import ApiHealth, Containers, ProbeKind
from diagnosis.text.format import listed


async def restart_in_turn(
    applier: Applier, restarts: Sequence[Restart], locks: Mapping[str, NodeLock], deadline: float
) -> None:
    access, pace = applier.access, applier.pace
    patience = min(pace.election, max((deadline - monotonic()) / len(restarts), pace.least_election))
    for index, restart in enumerate(restarts):
        rest = f"Not restarted: {listed((later.machine for later in restarts[index:]), 9)}."
        if index and await _vip_answers(access):
            applier.journal.tell(f"The VIP answers. {rest}")
            return
        if index and monotonic() >= deadline:
            raise Halt(FixStatus.PENDING, f"Timed out, and the VIP still does not answer. {rest}")
        try:
            if index:
                await access.run_planner(checked_quorum, applier.preview.request)
            await _restart(applier, restart, locks[restart.machine], patience)
        except (Refusal, Unavailable) as error:
            raise Halt(FixStatus.FAILED, f"{error} No other node was changed.") from error


async def _restart(applier: Applier, restart: Restart, lock: NodeLock, patience: float) -> None:
    access, pace, tell = applier.access, applier.pace, applier.journal.tell

    async def has_stopped() -> bool:
        return await _container(access, restart) != restart.container

    async def has_effect() -> bool:
        return await _vip_answers(access) or await has_stopped()

    await lock.confirm()
    if not await has_stopped() and await _delete_pod(applier, restart):
        await _wait(has_effect, pace.after_delete, pace)
    if await _vip_answers(access):
        return
    if await has_stopped():
        tell(f"kube-vip on {restart.machine} already has a new container, so it was not stopped.")
    else:
        await lock.confirm()
        what = f"stop kube-vip's container {restart.container[:13]} on {restart.machine}"
        intent = commands.container_stop(restart, applier.preview.routes[restart.machine])
        await applier.send(what, intent, lambda: applier.writer.stop_container(restart), has_stopped)
    tell(f"Waiting up to {patience:.0f}s for the VIP to answer.")
    answers = await _wait(lambda: _vip_answers(access), patience, pace)
    if not answers and not await _container(access, restart):
        raise Halt(
            FixStatus.PENDING,
            f"The kubelet on {restart.machine} has not started kube-vip again, so no other node was "
            "changed. Read that kubelet's log.",
        )


async def _delete_pod(applier: Applier, restart: Restart) -> bool:
    """The vendor's step. It seldom restarts anything, so its failure does not end the fix."""
    route = applier.preview.routes.get(restart.own_api)
    if route is None or not (uid := await applier.access.mirror_pod_uid(restart)):
        return False

    async def has_gone() -> bool:
        return uid_of(await applier.access.read_mirror_pod(restart)) != uid

    what, intent = f"delete {restart.pod}", commands.pod_delete(restart, route, uid)
    with contextlib.suppress(Unavailable):
        await applier.send(what, intent, lambda: applier.writer.delete_pod(restart, uid), has_gone)
        return True
    return False


async def _wait(is_done: Look, seconds: float, pace: Pace) -> bool:
    deadline = monotonic() + seconds
    while not await is_done():
        if monotonic() >= deadline:
            return False
        await asyncio.sleep(pace.poll * 2)
    return True


async def _vip_answers(access: ClusterAccess) -> bool:
    result = (await access.probe(ProbeKind.ENDPOINT)).result
    return isinstance(result, ApiHealth) and result.answers


async def _container(access: ClusterAccess, restart: Restart) -> str:
    """The id of the kube-vip that runs there now, if one does."""
    answer = await access.probe(ProbeKind.CONTAINERS, restart.machine)
    if not isinstance(answer.result, Containers):
        raise Unavailable(f"The containers of {restart.machine} could not be read: {answer.error}")
    running = answer.result.running("kube-vip")
    return running.id if running else ""
