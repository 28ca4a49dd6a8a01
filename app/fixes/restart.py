"""Restarts kube-vip on one node at a time, and stops as soon as the VIP answers."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence
from functools import partial
from time import monotonic

from app.fixes.apply import Applier
from app.fixes.audit import Intent
from app.fixes.node_lock import NodeLock
from app.fixes.progress import Halt
from collectors.errors import Unavailable
from diagnosis.fixes import commands
from diagnosis.fixes.actions import Restart, Target, uid_of
from diagnosis.fixes.kube_vip import checked_quorum
from diagnosis.fixes.plan import Refusal
from diagnosis.fixes.preview import FixStatus, node_route
from diagnosis.model.field_change import Change
from diagnosis.model.probes import ApiHealth, Containers, ProbeKind
from diagnosis.text.format import listed


class Restarter:
    def __init__(self, applier: Applier, locks: Mapping[str, NodeLock]) -> None:
        self._applier, self._locks = applier, locks
        self._access, self._journal, self._pace = applier.access, applier.journal, applier.pace

    async def run(self, restarts: Sequence[Restart], deadline: float) -> None:
        share = (deadline - monotonic()) / len(restarts)
        patience = min(self._pace.election, max(share, self._pace.least_election))
        for index, restart in enumerate(restarts):
            rest = listed((later.machine for later in restarts[index:]), 9)
            if index and await self._vip_answers():
                self._journal.tell(f"The VIP answers. Not restarted: {rest}.")
                return
            if index and monotonic() >= deadline:
                raise Halt(
                    FixStatus.PENDING, f"Timed out, and the VIP still does not answer. Not restarted: {rest}."
                )
            try:
                if index:
                    await self._access.run_planner(checked_quorum, self._applier.preview.request)
                await self._restart(restart, patience)
            except (Refusal, Unavailable) as error:
                raise Halt(FixStatus.FAILED, f"{error} No other node was changed.") from error

    async def _restart(self, restart: Restart, patience: float) -> None:
        await self._confirm_lock(restart)
        if await self._container(restart) == restart.container and await self._delete_pod(restart):
            await self._wait(restart, self._pace.after_delete, for_new_container=True)
        if await self._vip_answers():
            return
        if await self._container(restart) == restart.container:
            await self._confirm_lock(restart)
            await self._stop_container(restart)
        else:
            self._journal.tell(
                f"kube-vip on {restart.machine} already has a new container, so it was not stopped."
            )
        self._journal.tell(f"Waiting up to {patience:.0f}s for the VIP to answer.")
        if not await self._wait(restart, patience) and not await self._container(restart):
            raise Halt(
                FixStatus.PENDING,
                f"The kubelet on {restart.machine} has not started kube-vip again, so no other node was "
                "changed. Read that kubelet's log.",
            )

    async def _confirm_lock(self, restart: Restart) -> None:
        """It is lost with the connection, or while this process is suspended."""
        if not await self._locks[restart.machine].is_held():
            raise Refusal(f"The lock on {restart.machine} was lost, so somebody else may be acting now.")

    async def _delete_pod(self, restart: Restart) -> bool:
        """The vendor's step. It seldom restarts anything, so its failure does not end the fix."""
        route = self._applier.preview.routes.get(node_route(restart))
        uid = await self._access.mirror_pod_uid(restart) if route else ""
        if route is None or not uid:
            return False
        intent = Intent(
            action="delete",
            server=route.server,
            identity=route.identity,
            target=restart.pod,
            uid=uid,
            command=commands.pod_delete(restart, route),
        )

        async def has_gone() -> bool:
            return uid_of(await self._access.read_mirror_pod(restart)) != uid

        delete = partial(self._applier.writer.delete_pod, restart, uid)
        with contextlib.suppress(Unavailable):
            await self._applier.send(f"delete {restart.pod}", intent, delete, has_gone)
            return True
        return False

    async def _stop_container(self, restart: Restart) -> None:
        route = self._applier.preview.routes[restart.machine]
        intent = Intent(
            action="stop",
            server=route.server,
            identity=route.identity,
            target=Target("ssh", "", "Container", restart.machine, "kube-vip"),
            uid=restart.container,
            changes=(Change(("state",), "running", "exited"),),
            command=commands.container_stop(restart, route),
        )

        async def has_stopped() -> bool:
            return await self._container(restart) != restart.container

        what = f"stop kube-vip's container {restart.container[:13]} on {restart.machine}"
        await self._applier.send(
            what, intent, partial(self._applier.writer.stop_container, restart), has_stopped
        )

    async def _wait(self, restart: Restart, seconds: float, *, for_new_container: bool = False) -> bool:
        deadline = monotonic() + seconds
        while not await self._vip_answers():
            if monotonic() >= deadline or (
                for_new_container and await self._container(restart) != restart.container
            ):
                return False
            await asyncio.sleep(self._pace.poll * 2)
        return True

    async def _vip_answers(self) -> bool:
        result = (await self._access.probe(ProbeKind.ENDPOINT)).result
        return isinstance(result, ApiHealth) and result.answers

    async def _container(self, restart: Restart) -> str:
        """The id of the kube-vip that runs there now, if one does."""
        answer = await self._access.probe(ProbeKind.CONTAINERS, restart.machine)
        if not isinstance(answer.result, Containers):
            raise Unavailable(f"The containers of {restart.machine} could not be read: {answer.error}")
        running = answer.result.running("kube-vip")
        return running.id if running else ""
