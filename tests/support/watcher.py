"""A real session on the lab, with short waits and one pattern that wants whatever a test says."""

import contextlib
from dataclasses import replace
from datetime import timedelta
from functools import partial

from app.config.settings import Settings
from app.session.session import Mode, Session
from collectors.kube.timing import Timing
from collectors.live.feed import LiveFeed
from collectors.options import Access, SshOptions
from collectors.store.clock import Clock
from collectors.store.store import Store
from diagnosis.engine import Rules
from diagnosis.framework.pattern import Pattern
from diagnosis.model.findings import Confidence, Finding
from diagnosis.model.meta import ClusterKey
from diagnosis.model.sources import Source, SourceState
from tests.support import api_objects

SHOP = ClusterKey("team-a", "shop")
# The limits on answers stay long, so that a slow machine never looks like a dead server.
QUICK = Timing(
    heartbeat=0.2,
    tick=0.05,
    head_start=0.3,
    settle=0.1,
    first_retry=0.05,
    longest_reconnect=0.3,
    longest_retry=0.3,
    recheck=0.6,
    attention=0.1,
)
# For tests that wait for a list's limit to run out, and for a heartbeat's.
IMPATIENT = replace(QUICK, patience=1.0)
HARD_OF_HEARING = replace(QUICK, answer=1.0)


class Watcher:
    def __init__(self, access, **options):
        self.probes = set()
        self.reads = set()
        self.controller_log = False
        self.troubled = set()
        self.updates = []
        pattern = Pattern(
            id="test", group="", title="", explanation="", detect=self._detect, grace=timedelta()
        )
        self.store = Store(Clock(), ["preflight checks"])
        self.store.taps.append(self.updates.append)
        self.feed = LiveFeed(self.store, access, **options)
        self.feed.serve = partial(self._serve, self.feed.serve)
        self.session = Session(self.store, self.feed, Rules((pattern,)), Settings(access=access), Mode.LIVE)

    def _serve(self, serve, view):
        """Only the test's reads, and none of the trace's own."""
        wants = replace(view.diagnosis.wants, reads=self.reads)
        serve(replace(view, diagnosis=replace(view.diagnosis, wants=wants)))

    def _detect(self, case):
        case.wants.probes |= self.probes
        case.wants.controller_log |= self.controller_log
        if case.snapshot.key.name in self.troubled:
            yield Finding(
                pattern="test", confidence=Confidence.SUSPECTED, subject="", since=case.now, summary=""
            )

    def snapshot(self, key=SHOP):
        return self.store.snapshot(key)

    def source(self, name, key=SHOP):
        if name == "management":
            return self.store.shared_sources[name]
        return self.snapshot(key).source(name) if self.snapshot(key) else Source(name, SourceState.OFF)

    def machines(self):
        return {machine.name for machine in self.snapshot().machines}

    def pods(self):
        return {pod.name for pod in self.snapshot().pods}

    def want(self, *probes):
        self.probes = set(probes)
        self.session.step(everything=True)

    async def read(self, *reads):
        """The results of these reads, which are all that is wanted from now on."""
        self.reads = set(reads)
        self.session.step(everything=True)
        await self.settle()
        return [self.snapshot().reads[read] for read in reads]

    async def until(self, condition):
        held = await self.session.until(condition, 60)
        assert held, f"{self.source('management')}\n{self.source('workload')}\n{self._last_updates()}"

    def _last_updates(self):
        return "\n".join(str(update)[:250] for update in self.updates[-40:])

    async def settle(self):
        """As `check` waits."""
        await self.until(lambda: not any(map(self.feed.busy, [None, *self.store.clusters()])))

    async def state(self, name, state):
        await self.until(lambda: self.source(name).state == state)
        return self.source(name)


def only_to(*addresses):
    """A redirect that lets nothing be dialled but these servers of the test's own."""

    def redirect(address):
        if address not in addresses:
            raise ConnectionRefusedError(111, "not one of the test's servers")
        return address

    return redirect


@contextlib.asynccontextmanager
async def watching(kubeconfig, *, timing=QUICK, only=(), first=None, caps=None, settle=True, **access):
    access.setdefault("ssh", SshOptions(enabled=False))
    watcher = Watcher(
        Access(kubeconfig=str(kubeconfig), **access), timing=timing, only=only, first=first, caps=caps
    )
    async with watcher.session.running():
        if settle:
            await watcher.settle()
        yield watcher


def add_cluster(lab, name="shop", server="", namespace="team-a", **details):
    lab.management.admin.put(lab.kubeconfig_secret(namespace, name, server))
    return lab.management.admin.put(api_objects.cluster(name, namespace, **details))
