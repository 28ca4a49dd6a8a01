"""Shares out the workload connections: who is watched, who is visited, and who rests."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from time import monotonic

from collectors.live.management import Management
from collectors.live.prober import Prober
from collectors.live.workload import WorkloadCluster
from collectors.store.updates import WorkloadDropped
from collectors.tasks import Jobs, pause, until_first_ends
from collectors.turns import rest_after
from diagnosis.model.meta import ClusterKey
from diagnosis.view import View

STARTS_PER_TURN = 4
# While visits are under way, the next one starts this soon after one ends.
BRISK_SECONDS = 0.1
LAG_SECONDS = 0.005
NEVER = float("-inf")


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


@dataclass(eq=False)
class Member:
    """One cluster's place in the fleet. Its times are on the monotonic clock."""

    key: ClusterKey
    link: WorkloadCluster
    prober: Prober
    view: View | None = None
    connected: bool = False
    # The user has named it, or has it open.
    asked_for: bool = False
    # It may have a connection without being asked for.
    in_scope: bool = True
    # How many callers need its connection right now.
    borrowers: int = 0
    # Of its latest stay or visit.
    began: float = NEVER
    ended: float = NEVER
    # When its endpoint's name was last looked up.
    resolved: float = NEVER
    # In a row. One may be bad luck, and is soon tried again.
    failed_visits: int = 0
    # It is resting, and its objects are still in the store.
    holding: bool = False

    @property
    def busy(self) -> bool:
        return (self.link.busy or self.prober.busy) if self.connected else self.began == NEVER

    @property
    def eligible(self) -> bool:
        return self.in_scope or self.asked_for

    @property
    def eventful(self) -> bool:
        """Rolling, or in trouble."""
        return bool(self.view and (self.view.diagnosis.progress.rolling or self.view.diagnosis.findings))

    @property
    def size(self) -> int:
        """How many workload objects the store holds for it."""
        held = self.view.snapshot if self.view else None
        return len(held.pods) + len(held.nodes) + len(held.workload_events) if held else 0

    async def run(self) -> None:
        await until_first_ends(self.link.run(), self.prober.run())


class Fleet:
    """`busy` tells whether anything is still to come for a cluster, over SSH too."""

    def __init__(
        self,
        management: Management,
        caps: Caps,
        busy: Callable[[Member], bool],
        on_first_connect: Callable[[Member], None],
    ) -> None:
        self.members: dict[ClusterKey, Member] = {}
        self.stirred = asyncio.Event()
        self._management = management
        self._store = management.store
        self._timing = management.timing
        self._caps = caps
        self._busy = busy
        self._on_first_connect = on_first_connect
        # Until then, a command may still name the one cluster that it is about.
        self._open_at = float("inf")
        self._watched: set[Member] = set()
        # Visitors that had nothing more to wait for at the last look, and since when.
        self._idle: dict[Member, float] = {}
        # Of the members that are connected, or are still hanging up.
        self._tasks = Jobs()

    @property
    def visitors(self) -> list[Member]:
        return [
            member for member in self.members.values() if member.connected and member not in self._watched
        ]

    async def run(self) -> None:
        while True:
            # A sleep of no length lasts as long as all the work that is waiting for the loop.
            began = monotonic()
            await asyncio.sleep(0)
            arranging = monotonic()
            self.arrange(lagging=arranging - began > LAG_SECONDS)
            # Every new cluster stirs this, and in a large fleet each turn looks at them all.
            await asyncio.sleep(rest_after(monotonic() - arranging, BRISK_SECONDS))
            starting = self._management.failure is None and monotonic() < self._open_at
            await pause(BRISK_SECONDS if starting or self.visitors else self._timing.tick, self.stirred)

    def arrange(self, *, lagging: bool) -> None:
        """While the event loop is `lagging`, more visits would finish no sooner, and would delay each key."""
        # Only the whole list tells which cluster a name or --workload-context means.
        if not self._management.clusters_listed:
            return
        eligible = self._eligible()
        self._watched = self._choose(eligible)
        connected = sum(member.connected for member in self.members.values())
        for member in self._watched:
            # Only the user's own choice need not wait for a visit to end.
            if not member.connected and (connected < self._caps.total or member.asked_for):
                self._connect(member)
                connected += 1
            member.link.stay.set()
        self._idle = {m: self._idle.get(m, monotonic()) for m in self.visitors if not self._busy(m)}
        staying = [member for member in self.visitors if not self._end_visit(member)]
        waiting = [m for m in eligible if not m.connected and m not in self._watched and self._is_due(m)]
        waiting.sort(key=lambda member: (member.ended, not member.asked_for, not member.eventful))
        unseen = waiting and waiting[0].began == NEVER
        room = self._caps.total - len(self._watched) if unseen else self._caps.visits
        at_work = sum(member not in self._idle for member in staying) if lagging else 0
        for member in waiting[: max(0, min(room - len(staying), STARTS_PER_TURN - at_work))]:
            self._connect(member)
        self._shed()

    @contextlib.asynccontextmanager
    async def borrow(self, member: Member) -> AsyncIterator[Member]:
        """It stays connected meanwhile, whatever the caps say."""
        member.borrowers += 1
        try:
            while not member.connected:
                self._connect(member)
                await asyncio.sleep(0)
            yield member
        finally:
            member.borrowers -= 1

    def remove(self, key: ClusterKey) -> None:
        if member := self.members.pop(key, None):
            self._disconnect(member)
            if ending := self._tasks.get(member):
                ending.add_done_callback(lambda _: self._drop_if_gone(key))
            self._drop_if_gone(key)
            self.stirred.set()

    async def close(self) -> None:
        for member in self.members.values():
            self._disconnect(member)
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    def _eligible(self) -> list[Member]:
        """Those that may have a connection now. The others wait for a cluster that the user has named."""
        members = self.members.values()
        if not self._management.busy:
            self._open_at = min(self._open_at, monotonic() + self._timing.attention)
        first = next((member for member in members if member.asked_for), None)
        held_back = monotonic() < self._open_at or (first and (first.began == NEVER or first.link.busy))
        if held_back and (len(members) > 1 or len(self._store.clusters()) > 1):
            return [m for m in members if m.asked_for or (m.in_scope and m.began != NEVER)]
        return [member for member in members if member.eligible]

    def _choose(self, eligible: list[Member]) -> set[Member]:
        if len(self.members) <= self._caps.watched:
            return set(eligible)

        def rank(member: Member) -> tuple[bool, ...]:
            troubled = bool(member.view and member.view.diagnosis.findings)
            return not member.asked_for, not troubled, member not in self._watched, not member.connected

        deserving = [member for member in eligible if member.asked_for or member.eventful]
        return set(sorted(deserving, key=rank)[: self._caps.watched])

    def _is_due(self, member: Member) -> bool:
        often = member.eventful or member.asked_for or member.failed_visits == 1
        rest = self._timing.revisit_active if often else self._timing.revisit_quiet
        return member.borrowers > 0 or monotonic() - member.ended >= rest

    def _end_visit(self, member: Member) -> bool:
        # The diagnosis of what the visit found may yet ask for a probe.
        done = monotonic() - self._idle.get(member, monotonic()) >= self._timing.attention
        if member.borrowers or not (done or monotonic() - member.began > self._timing.longest_visit):
            return False
        member.failed_visits = member.failed_visits + 1 if member.link.source.failing else 0
        self._disconnect(member)
        member.link.rest(
            f"Checked periodically: at most {self._caps.watched} clusters are watched at a time."
        )
        member.holding = True
        return True

    def _connect(self, member: Member) -> None:
        if not member.connected and member not in self._tasks:
            is_first = member.began == NEVER
            member.connected, member.holding, member.began = True, False, monotonic()
            member.link.begin()
            self._tasks.start(member, member.run)
            if is_first:
                self._on_first_connect(member)

    def _disconnect(self, member: Member) -> None:
        if member.connected and (task := self._tasks.get(member)):
            task.cancel()
        member.connected, member.ended = False, monotonic()
        member.link.end()

    def _shed(self) -> None:
        """The quiet clusters that we saw longest ago give up their objects first."""
        unattended = [member for member in self.members.values() if member.holding and not member.asked_for]
        excess = sum(member.size for member in unattended) - self._caps.resting_objects
        for member in sorted(unattended, key=lambda member: (member.eventful, member.ended)):
            if excess <= 0:
                break
            excess -= member.size
            member.holding = False
            self._store.apply(WorkloadDropped(member.key))

    def _drop_if_gone(self, key: ClusterKey) -> None:
        if key not in self.members:
            self._store.apply(WorkloadDropped(key))
