"""Shares out the workload connections: who is watched, who is visited, and who rests."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic

from collectors.kube.timing import Timing
from collectors.live.cluster import NEVER, WatchedCluster
from collectors.store.store import Store
from collectors.store.updates import WorkloadDropped
from diagnosis.model.meta import ClusterKey

STARTS_PER_TURN = 4


@dataclass(frozen=True, kw_only=True)
class Caps:
    # Clusters that are watched for as long as they like. A fleet no larger than this is watched whole.
    watched: int = 16
    # Until each cluster has been seen once, visits take all the connections that are left of this.
    total: int = 24
    # From then on, visits at a time.
    visits: int = 2
    # The Pods, Nodes and Events that resting clusters may keep in memory between them.
    resting_objects: int = 30_000


class Fleet:
    """`busy` tells whether anything is still to come for a cluster, over SSH too."""

    def __init__(
        self, store: Store, timing: Timing, caps: Caps, busy: Callable[[WatchedCluster], bool]
    ) -> None:
        self.members: dict[ClusterKey, WatchedCluster] = {}
        self._asked_for: set[WatchedCluster] = set()
        self._store = store
        self._timing = timing
        self._caps = caps
        self._busy = busy
        self._watched: set[WatchedCluster] = set()
        # Visitors that had nothing more to wait for at the last look, and since when.
        self._idle: dict[WatchedCluster, float] = {}
        # Resting members whose objects are still in the store.
        self._holding: set[WatchedCluster] = set()
        # In a row. One may be bad luck, and is soon tried again.
        self._failed_visits: Counter[WatchedCluster] = Counter()
        self._ending: dict[WatchedCluster, asyncio.Task[None]] = {}

    @property
    def visiting(self) -> bool:
        return any(member.task and member not in self._watched for member in self.members.values())

    def arrange(
        self, eligible: list[WatchedCluster], asked_for: list[WatchedCluster], *, lagging: bool
    ) -> None:
        """`eligible` are the members that may have a connection at all. The user waits for `asked_for`.

        While the event loop is `lagging`, more visits would finish no sooner, and would delay each key.
        """
        self._asked_for = set(asked_for)
        self._ending = {member: task for member, task in self._ending.items() if not task.done()}
        self._watched = self._choose(eligible)
        connected = sum(member.task is not None for member in self.members.values())
        for member in self._watched:
            # Only the user's own choice need not wait for a visit to end.
            if member.task is None and (connected < self._caps.total or self._is_attended(member)):
                self.connect(member)
                connected += 1
            member.link.stay.set()
        visitors = [m for m in self.members.values() if m.task and m not in self._watched]
        self._idle = {m: self._idle.get(m, monotonic()) for m in visitors if not self._busy(m)}
        staying = [member for member in visitors if not self._end_visit(member)]
        waiting = sorted(
            (
                member
                for member in eligible
                if member.task is None and member not in self._watched and self._is_due(member)
            ),
            key=lambda member: (member.ended, not self._is_attended(member), not member.eventful),
        )
        unseen = waiting and waiting[0].began == NEVER
        room = self._caps.total - len(self._watched) if unseen else self._caps.visits
        at_work = sum(member not in self._idle for member in staying) if lagging else 0
        for member in waiting[: max(0, min(room - len(staying), STARTS_PER_TURN - at_work))]:
            self.connect(member)
        self._shed()

    def connect(self, member: WatchedCluster) -> None:
        ending = self._ending.get(member)
        if member.task is None and (ending is None or ending.done()):
            self._holding.discard(member)
            member.start()

    def remove(self, key: ClusterKey) -> None:
        if member := self.members.pop(key, None):
            self._stop(member)
            self._holding.discard(member)
            del self._failed_visits[member]
            if ending := self._ending.get(member):
                ending.add_done_callback(lambda _: self._drop_if_gone(key))
            self._drop_if_gone(key)

    async def close(self) -> None:
        for member in self.members.values():
            self._stop(member)
        await asyncio.gather(*self._ending.values(), return_exceptions=True)

    def _choose(self, eligible: list[WatchedCluster]) -> set[WatchedCluster]:
        if len(eligible) <= self._caps.watched and len(self.members) <= self._caps.watched:
            return set(eligible)

        def rank(member: WatchedCluster) -> tuple[bool, ...]:
            troubled = bool(member.view and member.view.diagnosis.findings)
            return not self._is_attended(member), not troubled, member not in self._watched, not member.task

        deserving = [member for member in eligible if self._is_attended(member) or member.eventful]
        return set(sorted(deserving, key=rank)[: self._caps.watched])

    def _is_attended(self, member: WatchedCluster) -> bool:
        return member in self._asked_for

    def _is_due(self, member: WatchedCluster) -> bool:
        often = member.eventful or self._is_attended(member) or self._failed_visits[member] == 1
        pause = self._timing.revisit_active if often else self._timing.revisit_quiet
        return member.borrowers > 0 or monotonic() - member.ended >= pause

    def _end_visit(self, member: WatchedCluster) -> bool:
        # The diagnosis of what the visit found may yet ask for a probe.
        done = monotonic() - self._idle.get(member, monotonic()) >= self._timing.attention
        if member.borrowers or not (done or monotonic() - member.began > self._timing.longest_visit):
            return False
        self._failed_visits[member] = self._failed_visits[member] + 1 if member.link.source.failing else 0
        self._stop(member)
        member.link.rest(
            f"Checked periodically: at most {self._caps.watched} clusters are watched at a time."
        )
        self._holding.add(member)
        return True

    def _stop(self, member: WatchedCluster) -> None:
        if task := member.stop():
            self._ending[member] = task

    def _shed(self) -> None:
        """The quiet clusters that we saw longest ago give up their objects first."""
        unattended = [member for member in self._holding if not self._is_attended(member)]
        excess = sum(member.size for member in unattended) - self._caps.resting_objects
        for member in sorted(unattended, key=lambda member: (member.eventful, member.ended)):
            if excess <= 0:
                break
            excess -= member.size
            self._holding.remove(member)
            self._store.apply(WorkloadDropped(member.key))

    def _drop_if_gone(self, key: ClusterKey) -> None:
        if key not in self.members:
            self._store.apply(WorkloadDropped(key))
