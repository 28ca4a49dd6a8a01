"""Keeps each cluster's diagnosis up to date as the store changes and as deadlines pass."""

import asyncio
import contextlib
import logging
import shlex
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from dataclasses import replace
from datetime import datetime
from difflib import get_close_matches
from enum import StrEnum
from functools import cached_property
from time import monotonic
from typing import TYPE_CHECKING

from app.config.contexts import contexts_by_server
from app.config.settings import Settings
from app.session.pacing import Backlog, Pacer
from app.session.pasting import Kubectl, absolute
from collectors.errors import UserError
from collectors.feed import Feed
from collectors.store.store import Store
from collectors.store.updates import SourceChanged
from collectors.tasks import stop
from collectors.turns import SLICE_SECONDS, Priority, take_turn
from diagnosis.engine import Rules, diagnose
from diagnosis.framework.memory import Memory
from diagnosis.model.meta import ClusterKey, earliest
from diagnosis.model.reads import Read
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, Source, SourceState
from diagnosis.text.format import listed
from diagnosis.view import View

if TYPE_CHECKING:
    from collectors.recording.recorder import Recorder

log = logging.getLogger(__name__)

# A pass over a large fleet takes in new changes this often.
LOOK_AGAIN_SECONDS = 0.1

Listener = Callable[[Collection[ClusterKey]], None]


class Mode(StrEnum):
    LIVE = "live"
    DEMO = "demo"
    SAVED = "saved"
    REPLAY = "replay"


class NoSuchCluster(UserError):
    def __init__(self, name: str, known: Mapping[str, ClusterKey], where: str) -> None:
        """`known` has the clusters that exist, by their full names."""
        spellings = {word: full for full, key in known.items() for word in (key.name, str(key), full) if word}
        if near := dict.fromkeys(spellings[match] for match in get_close_matches(name, spellings)):
            super().__init__(f"There is no cluster {name}. Did you mean {' or '.join(near)}?")
        else:
            has = f"Found: {listed(known, 8)}." if spellings else "No cluster was found there."
            super().__init__(f"There is no cluster {name} in {where}. {has} Check --context, -n and -l.")


class Session:
    def __init__(self, store: Store, feed: Feed, rules: Rules, settings: Settings, mode: Mode) -> None:
        self.store = store
        self.feed = feed
        self.rules = rules
        self.settings = settings
        self.mode = mode
        # The kubeconfig context. Empty for saved input that does not name one.
        self.context = feed.label if self.is_live else ""
        self.one_of_several = False
        self.given_up = False
        self.views: dict[ClusterKey, View] = {}
        # Why the feed gave up, if it did.
        self.failure: Exception | None = None
        self.recorder: Recorder | None = None
        self._listeners: list[Listener] = []
        self._also_read: dict[ClusterKey, set[Read]] = {}
        # No deadline is earlier, so a change to one cluster of a thousand need not look at the others.
        self._soonest: datetime | None = None
        self._backlog = Backlog(self._is_pressing)
        self._stirred = asyncio.Event()
        store.on_change = self._stirred.set

    @property
    def is_live(self) -> bool:
        """Whether there is a server to ask."""
        return self.mode in (Mode.LIVE, Mode.DEMO)

    @property
    def can_write(self) -> bool:
        return self.is_live and not self.settings.read_only

    @property
    def management(self) -> Source:
        return self.store.shared_sources.get(MANAGEMENT) or Source(MANAGEMENT, SourceState.CONNECTING)

    def now(self) -> datetime:
        return self.store.clock.now()

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """The listener hears which clusters changed or left; none, if only a shared source changed."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def name_of(self, key: ClusterKey) -> str:
        """As it is printed. It can be typed back."""
        return f"{self.context}/{key}" if self.one_of_several else str(key)

    def command(self, *words: str) -> str:
        """A stallwatch command that reaches the same clusters in the same way, and sees the same findings."""
        settings, access = self.settings, self.settings.access
        ssh = replace(access.ssh, key=access.ssh.key and access.ssh.key.expanduser().absolute())
        pinned = replace(access, context=self.context, kubeconfig=absolute(access.kubeconfig or ""), ssh=ssh)
        paths = [("--config", settings.config), ("--audit-log", settings.audit_log)]
        paths += [("--patterns", folder) for folder in settings.pattern_folders]
        flags = pinned.flags()
        if access.namespace:
            flags += ["-n", access.namespace]
        elif access.all_namespaces:
            flags.append("-A")
        flags += (word for flag, path in paths if path for word in (flag, str(path.absolute())))
        if settings.grace is not None:
            flags += ["--grace", f"{settings.grace.total_seconds():.0f}s"]
        return shlex.join(("stallwatch", *words, *flags))

    def pasteable(self, view: View) -> View:
        """With kubectl commands that name the cluster they are for."""
        if not self.is_live or not self.context or not view.diagnosis.findings:
            return view
        findings = tuple(map(self.kubectl(view.snapshot).finding, view.diagnosis.findings))
        return View(view.snapshot, replace(view.diagnosis, findings=findings))

    def kubectl(self, snapshot: Snapshot) -> Kubectl:
        access, workload = self.settings.access, snapshot.source(WORKLOAD)
        context = self.feed.workload_context(snapshot.key)
        # Behind a jump host, the same private address can be another cluster.
        if not context and snapshot.cluster and workload.live and not (workload.via or access.ssh.jump):
            context = self._contexts_by_server.get(f"https://{snapshot.cluster.endpoint}", "")
        return Kubectl(access, self.context, snapshot, context, self.name_of(snapshot.key))

    @cached_property
    def _contexts_by_server(self) -> dict[str, str]:
        return contexts_by_server(self.settings.access.kubeconfig)

    def give_up(self, error: UserError) -> None:
        """From now on it is a management cluster that does not respond, so that the others can go on."""
        self.given_up = True
        label, self.feed = self.feed.label, Feed()
        self.feed.label = label
        self.store.apply(SourceChanged(None, Source(MANAGEMENT, SourceState.UNREACHABLE, detail=str(error))))

    def step(self, *, everything: bool = False) -> None:
        """Diagnoses, now, each cluster that changed or whose deadline has passed, or else all."""
        due = sorted(self._due().union(self._backlog.take_all(), self.views if everything else ()))
        for key in due:
            self._diagnose(key)
        self._announce(due)

    def also_read(self, key: ClusterKey, reads: Collection[Read]) -> None:
        """Reads that the diagnosis does not ask for. They are kept fresh until this is called without them."""
        self._also_read[key] = set(reads)
        self._diagnose(key)

    def next_deadline(self) -> datetime | None:
        return min(filter(None, (view.diagnosis.wants.wake_at for view in self.views.values())), default=None)

    def reset(self) -> None:
        """Forgets all that was seen, so that a replay can start again from its first line."""
        gone = list(self.views)
        self.views.clear()
        self.store.clear()
        self._announce(gone)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator["Session"]:
        tasks = [asyncio.create_task(self._run_feed()), asyncio.create_task(self._keep_diagnosing())]
        try:
            # The recorder stops first, so that our own leaving is not recorded as an outage.
            async with self.recorder.running() if self.recorder else contextlib.nullcontext():
                yield self
        finally:
            await stop(tasks)

    async def until(self, condition: Callable[[], object], timeout: float | None) -> bool:
        """Waits for a condition to hold on an up-to-date diagnosis. Raises what stopped the feed."""
        pacer = Pacer()
        try:
            async with asyncio.timeout(timeout):
                while True:
                    if self.failure:
                        raise self.failure
                    began = monotonic()
                    self.step()
                    if condition():
                        return True
                    # A feed does not announce that it has stopped being busy, so look again soon.
                    await asyncio.sleep(max(0.05, pacer.rest_after(monotonic() - began)))
        except TimeoutError:
            return False

    async def _run_feed(self) -> None:
        try:
            await self.feed.run()
        except Exception as error:
            log.debug("the feed stopped", exc_info=True)
            if self.one_of_several and isinstance(error, UserError):
                self.give_up(error)
            else:
                self.failure = error
            self._announce(())

    async def _keep_diagnosing(self) -> None:
        pacer = Pacer()
        while True:
            await self._wait_for_work()
            slices = await self._diagnose_all_due()
            await asyncio.sleep(pacer.rest_after(sum(slices), blocked=max(slices)))

    async def _diagnose_all_due(self) -> list[float]:
        """Gives each slice's length. In a large fleet this takes seconds, and trouble goes first throughout."""
        backlog = self._backlog
        backlog.add(self._due(patient=True))
        slices, looked, until = list[float](), monotonic(), monotonic() + SLICE_SECONDS
        while True:
            began, done = monotonic(), list[ClusterKey]()
            while backlog and not (done and monotonic() > until):
                done.append(backlog.pop())
                self.store.changes.discard(done[-1])
                self._diagnose(done[-1])
            self._announce(done)
            slices.append(monotonic() - began)
            if not backlog:
                return slices
            until = await take_turn(Priority.HIGH if backlog.pressing else Priority.LOW)
            if monotonic() - looked > LOOK_AGAIN_SECONDS:
                backlog.add(self._due(patient=True))
                looked = monotonic()

    async def _wait_for_work(self) -> None:
        # Timers stop while a laptop sleeps, and `step` can move a deadline, so look each second.
        while not self._stirred.is_set():
            soonest = earliest(self._soonest, self.store.changes.held_until)
            left = 1.0 if soonest is None else (soonest - self.now()).total_seconds()
            if left <= 0:
                break
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(min(left, 1.0)):
                    await self._stirred.wait()
        self._stirred.clear()

    def _due(self, *, patient: bool = False) -> set[ClusterKey]:
        """When `patient`, changes that can wait are left for later."""
        now = self.now()
        overdue = []
        if self._soonest is not None and self._soonest <= now:
            deadlines = {key: at for key, view in self.views.items() if (at := view.diagnosis.wants.wake_at)}
            overdue = [key for key, at in deadlines.items() if at <= now]
            self._soonest = min((at for at in deadlines.values() if at > now), default=None)
        return self.store.take_changed(patient=patient).union(overdue)

    def _is_pressing(self, key: ClusterKey) -> bool:
        view = self.views.get(key)
        eventful = view is None or view.diagnosis.progress.rolling or bool(view.diagnosis.findings)
        return eventful or self.feed.is_asked_for(key)

    def _diagnose(self, key: ClusterKey) -> None:
        snapshot = self.store.snapshot(key)
        if snapshot is None:
            if self.views.pop(key, None):
                self.feed.forget(key)
            return
        previous = self.views.get(key)
        memory = previous.diagnosis.memory if previous else Memory()
        diagnosis = diagnose(snapshot, memory, self.now(), self.rules)
        diagnosis.wants.reads |= self._also_read.get(key, set())
        self._soonest = earliest(self._soonest, diagnosis.wants.wake_at)
        self.views[key] = view = self.pasteable(_with_offers_checked(View(snapshot, diagnosis)))
        try:
            self.feed.serve(view)
        except Exception:
            log.exception("the feed could not serve %s", key)

    def _announce(self, keys: Collection[ClusterKey]) -> None:
        for listener in list(self._listeners):
            try:
                listener(keys)
            except Exception:
                log.exception("a listener failed")


def _with_offers_checked(view: View) -> View:
    if not any(finding.fixes for finding in view.diagnosis.findings):
        return view
    from diagnosis.fixes.offers import with_offers_checked

    try:
        return with_offers_checked(view)
    except Exception:
        log.exception("the fixes of %s could not be checked", view.key)
        return view
