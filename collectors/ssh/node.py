"""One node: its one connection, kept up for as long as it is wanted, and the work that runs over it."""

import asyncio
import contextlib
import logging
import random
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from math import inf
from time import monotonic
from typing import TYPE_CHECKING, Any

from collectors import tasks
from collectors.ssh import probes
from collectors.ssh.commands import CLOUD_INIT_LOG, KUBEADM_UNIT, Reading
from collectors.ssh.follow_file import FileFollower
from collectors.ssh.follow_journal import JournalFollower
from collectors.ssh.follower import Follower
from collectors.ssh.target import Denied, LinkLost, SshFailure, SshTarget, SshTiming
from collectors.store.store import Store
from collectors.store.updates import Answered, SourceChanged
from diagnosis.model.logs import Stream
from diagnosis.model.probes import Answer, Probe, ProbeKind
from diagnosis.model.sources import Source, SourceState, ssh_source

if TYPE_CHECKING:
    from collectors.ssh.connection import SshConnection
    from collectors.ssh.dial import Dialer

log = logging.getLogger(__name__)

NO_ADDRESS = "The Machine has no address yet."
# Of a node that is no longer followed, this many lines of each log stay in memory.
RESTING_LINES = 200


class NodeCollector:
    def __init__(
        self, target: SshTarget, store: Store, dialer: Callable[[], Awaitable["Dialer"]], timing: SshTiming
    ) -> None:
        self.target = target
        self.source = Source(ssh_source(target.machine), SourceState.OFF)
        self.followers: dict[Stream, Follower] = {}
        # Its claim to a connection: who has borrowed it, when it was last needed, and when its turn began.
        self.borrowers = 0
        self.last_needed = self.turn = -inf
        self._store = store
        self._dialer = dialer
        self._timing = timing
        self._following = False
        self._kinds: frozenset[ProbeKind] = frozenset()
        # When each probe was last answered, and with what.
        self._answers: dict[ProbeKind, tuple[float, Answer]] = {}
        self._task: asyncio.Task[None] | None = None
        self._jobs: dict[Stream | ProbeKind, asyncio.Task[None]] = {}
        self._link: SshConnection | None = None
        # Set while we are connected or know why we are not.
        self._settled = asyncio.Event()
        self._hurry = asyncio.Event()
        self._asked_to_retry = False
        self._had_second_chance = False

    @property
    def active(self) -> bool:
        return self._task is not None

    @property
    def wanted(self) -> bool:
        return self._following or bool(self._kinds)

    @property
    def busy(self) -> bool:
        if self.source.failing or not self.target.address:
            return False
        unanswered = self._kinds - self._answers.keys()
        return bool(unanswered) or (self._following and not all(f.caught_up for f in self.followers.values()))

    def want(self, follow: bool, kinds: frozenset[ProbeKind]) -> None:
        if (follow, kinds) == (self._following, self._kinds):
            return
        if self.wanted:
            self.last_needed = monotonic()
        self._following, self._kinds = follow, kinds
        if follow and not self.followers:
            for stream in (Stream.CLOUD_INIT, Stream.CONTAINERD, Stream.KUBELET):
                self._add_follower(FileFollower if stream is Stream.CLOUD_INIT else JournalFollower, stream)
        self._sync_jobs()
        if self.source.failing or not self.target.address:
            self.fail_probes(self.source.detail or NO_ADDRESS)

    def _add_follower(self, kind: type[Follower], stream: Stream) -> None:
        follower = kind(stream, self.target, self._store, self._timing)
        follower.tail.note = self.source.detail or "Connecting."
        follower.on_problem = self._report_live
        self.followers[stream] = follower

    def start(self) -> None:
        self._settled.clear()
        if not self.source.failing:
            self.report(SourceState.CONNECTING, "" if self.target.address else NO_ADDRESS)
        self._task = asyncio.create_task(self._stay_connected(), name=self.source.name)

    def stop(self) -> asyncio.Task[None] | None:
        """Returns the task that is still hanging up."""
        task, self._task = self._task, None
        if task:
            task.cancel()
            self._unlink()
            self._settled.set()
        for follower in self.followers.values():
            while len(follower.tail.lines) > RESTING_LINES:
                follower.tail.lines.popleft()
        return task

    def retry(self) -> None:
        """The user has opened this node, which earns a refused key one more try."""
        self._asked_to_retry = self.source.state is SourceState.DENIED
        self._hurry.set()

    async def link(self) -> "SshConnection":
        """The connection, once the attempt under way has ended. A failing node is dialled again first."""
        if self._link is None and self.active and self._settled.is_set():
            self._settled.clear()
            self._hurry.set()
        await self._settled.wait()
        if self._link is None:
            raise SshFailure(self.source.detail or "The connection was closed.")
        return self._link

    async def probe(self, kind: ProbeKind) -> Answer:
        try:
            return await self._ask(await self.link(), kind)
        except SshFailure as error:
            return self.answer(kind, error=str(error))

    def answer(self, kind: ProbeKind, **outcome: Any) -> Answer:
        answer = Answer(Probe(kind, self.target.machine), self._store.clock.now(), **outcome)
        self._answers[kind] = monotonic(), answer
        self._store.apply(Answered(self.target.cluster, answer))
        return answer

    def fail_probes(self, why: str) -> None:
        for kind in self._kinds:
            at, last = self._answers.get(kind, (0, None))
            # A recent result stands through a short gap, so that no finding flickers.
            recent = last and last.result and monotonic() - at < last.probe.refresh.total_seconds() + 60
            if not recent and (last is None or last.error != why):
                self.answer(kind, error=why)

    def report(self, state: SourceState, detail: str, silent_for: float = 0) -> None:
        seen: datetime | None = self.source.last_seen
        if self.source.live or state is SourceState.LIVE:
            seen = self._store.clock.now() - timedelta(seconds=silent_for)
        if (state, detail) != (self.source.state, self.source.detail):
            self.source = Source(self.source.name, state, seen, detail)
            self._store.apply(SourceChanged(self.target.cluster, self.source))
        if self._link is None:
            for follower in self.followers.values():
                follower.tail.note = detail or "Connecting."

    async def _stay_connected(self) -> None:
        pause = self._timing.first_retry
        while True:
            began = monotonic()
            self._hurry.clear()
            await self._connect_once()
            if monotonic() - began > self._timing.longest_retry * 2:
                pause = self._timing.first_retry
            wait = self._timing.recheck if self.source.state is SourceState.DENIED else pause
            pause = min(pause * 2, self._timing.longest_retry)
            self._hurry.clear()
            self._settled.set()
            await tasks.pause(wait * random.uniform(0.7, 1), unless=self._hurry)

    async def _connect_once(self) -> None:
        if not self.target.address:
            return
        try:
            dialer = await self._dialer()
            self._forgive(dialer)
            async with dialer.connect(self.target) as link:
                self._link = link
                self._report_live()
                self._sync_jobs()
                self._settled.set()
                reason, silent_for = await link.lost()
                self._unlink()
                self.report(SourceState.STALE, f"Lost {link}: {reason}. Reconnecting.", silent_for)
                return
        except Denied as error:
            self.report(SourceState.DENIED, str(error))
        except Exception as error:
            if not isinstance(error, SshFailure):
                log.exception("%s failed", self.source.name)
                error = SshFailure(f"The SSH collector failed: {error!r}. The debug log has more.")
            self._unlink()
            self.report(SourceState.STALE if self.source.last_seen else SourceState.UNREACHABLE, str(error))
        self.fail_probes(self.source.detail)

    def _forgive(self, dialer: "Dialer") -> None:
        asked, self._asked_to_retry = self._asked_to_retry, False
        young = not self.target.node_name and not self._had_second_chance
        if (asked or young) and dialer.refusals.forgive(self.target.uid, self._timing.second_chance):
            self._had_second_chance = True

    def _report_live(self) -> None:
        if link := self._link:
            problems = [follower.problem for follower in self.followers.values() if follower.problem]
            unreadable = self.followers and self.followers[Stream.CLOUD_INIT].problem
            state = SourceState.DENIED if link.sudo_problem and unreadable else SourceState.LIVE
            self.report(state, " ".join(filter(None, (link.sudo_problem, *problems, link.warning))))

    def _unlink(self) -> None:
        self._link = None
        self._sync_jobs()

    def _sync_jobs(self) -> None:
        link = self._link
        wanted: set[Stream | ProbeKind] = set(self._kinds) if link else set()
        if link and self._following:
            wanted.update(self.followers)
        for name in self._jobs.keys() - wanted:
            self._jobs.pop(name).cancel()
        for name in wanted - self._jobs.keys():
            assert link
            job = self._follow(link, name) if isinstance(name, Stream) else self._poll(link, name)
            self._jobs[name] = asyncio.create_task(job)

    async def _follow(self, link: "SshConnection", stream: Stream) -> None:
        follower = self.followers[stream]
        if isinstance(follower, FileFollower) and not follower.tail.total:
            with contextlib.suppress(SshFailure):
                if await _exists(link, KUBEADM_UNIT) and not await _exists(link, CLOUD_INIT_LOG):
                    self._add_follower(JournalFollower, stream)
        await self.followers[stream].follow(link)

    async def _poll(self, link: "SshConnection", kind: ProbeKind) -> None:
        at, last = self._answers.get(kind, (0, None))
        if last and last.result:
            await asyncio.sleep(at + last.probe.refresh.total_seconds() - monotonic())
        with contextlib.suppress(LinkLost):
            while True:
                answer = await self._ask(link, kind)
                await asyncio.sleep(answer.probe.refresh.total_seconds())

    async def _ask(self, link: "SshConnection", kind: ProbeKind) -> Answer:
        try:
            return self.answer(kind, result=await probes.ask(link, kind, self.target, self._store))
        except LinkLost:
            raise
        except SshFailure as error:
            return self.answer(kind, error=str(error))
        except Exception as error:
            log.exception("the probe %s of %s failed", kind, self.target.machine)
            return self.answer(kind, error=str(SshFailure(f"The probe failed: {error!r}.")))


async def _exists(link: "SshConnection", path: str) -> bool:
    return (await link.run(Reading.FILE_SIZE, path=path)).status == 0
