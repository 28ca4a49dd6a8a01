"""Follows the KubeadmControlPlane controller's log for as long as some cluster's diagnosis wants it."""

import asyncio
import re
from datetime import datetime
from functools import partial
from time import monotonic

from collectors.errors import Unavailable
from collectors.kube.client import Query, Reader
from collectors.kube.errors import explained, tried_each
from collectors.kube.timing import Backoff
from collectors.live.management import Management
from collectors.live.pods import FetchedPod, kcp_pods
from collectors.logs.controller import ControllerScanner
from collectors.logs.directory import Directory
from collectors.logs.stamped import Bookmark
from collectors.store.updates import LinesSeen, SourceChanged
from collectors.tasks import until_first_ends
from diagnosis.model.meta import ClusterKey
from diagnosis.model.sources import CONTROLLER_LOG, Source, SourceState
from diagnosis.text.sanitize import one_line
from diagnosis.view import View

BACKLOG_LINES = 5000
FORBIDDEN = "Reading the KCP controller's log is forbidden. It needs list on pods and get on pods/log."
_STAMP = re.compile(rb"^\d{4}-\d\d-\d\dT\S+ ", re.M)


class ControllerLog:
    def __init__(self, management: Management) -> None:
        self._store = management.store
        self._timing = management.timing
        self._management = management
        self._directory = Directory()
        self._scanner = ControllerScanner(self._store.phrases, self._store.clock.now, self._directory.owner)
        # The clusters that want it, and those of them whose backlog is still to be read.
        self._wanting: set[ClusterKey] = set()
        self._owed: set[ClusterKey] = set()
        # How far each pod's log has been read.
        self._marks: dict[str, Bookmark] = {}
        self._source = Source(CONTROLLER_LOG, SourceState.CONNECTING)
        self._last_seen: datetime | None = None
        self._stirred = asyncio.Event()

    def busy(self, cluster: ClusterKey) -> bool:
        return cluster in self._owed

    def serve(self, view: View) -> None:
        key = view.key
        if view.diagnosis.wants.controller_log:
            self._directory.learn(view.snapshot)
            if key not in self._wanting:
                self._wanting.add(key)
                self._store.apply(SourceChanged(key, self._source))
                if not self._source.failing:
                    self._owed.add(key)
                    self._stirred.set()
        elif key in self._wanting:
            self.forget(key)
            off = Source(CONTROLLER_LOG, SourceState.OFF, self._last_seen, "The log is not needed now.")
            self._store.apply(SourceChanged(key, off))

    def forget(self, cluster: ClusterKey) -> None:
        self._directory.forget(cluster)
        self._owed.discard(cluster)
        if cluster in self._wanting:
            self._wanting.remove(cluster)
            if not self._wanting:
                self._stirred.set()

    async def run(self) -> None:
        while True:
            await until_first_ends(self._stirred.wait(), self._keep_following())
            self._stirred.clear()
            if self._owed:
                # Lines of a cluster that did not want them before were dropped, so read the backlog again.
                self._marks = {}
            if not self._wanting:
                self._source = Source(CONTROLLER_LOG, SourceState.CONNECTING, self._last_seen)

    async def _keep_following(self) -> None:
        backoff = Backoff(self._timing.first_retry, self._timing.longest_retry)
        while self._wanting:
            wait, began = 0.0, monotonic()
            try:
                await self._follow(await self._management.connected())
            except Exception as error:
                failure = explained(error)
                self._announce(self._failure(failure))
                wait = self._timing.recheck if failure.status == 403 else failure.retry_after
            if self._source.live and monotonic() - began > self._timing.patience:
                backoff.reset()
            await backoff.wait(wait)
        await asyncio.Event().wait()

    async def _follow(self, reader: Reader) -> None:
        with reader.connection.explaining():
            async with asyncio.timeout(self._timing.patience):
                pods = await kcp_pods(reader)
                self._marks = {str(pod): self._marks.get(str(pod), Bookmark()) for pod in pods}
                # During an upgrade some replica is often on a node that is going.
                backlogs = await tried_each(partial(self._read_backlog, reader), pods)
        readable = [pod for pod in backlogs if isinstance(pod, FetchedPod)]
        names = ", ".join(map(str, readable))
        self._announce(Source(CONTROLLER_LOG, SourceState.LIVE, self._store.clock.now(), names))
        try:
            await until_first_ends(*(self._read(reader, pod, follow=True) for pod in readable))
        finally:
            self._last_seen = self._store.clock.now()

    async def _read_backlog(self, reader: Reader, pod: FetchedPod) -> FetchedPod:
        with reader.connection.explaining():
            async with asyncio.timeout(self._timing.answer):
                await self._read(reader, pod, follow=False)
        return pod

    async def _read(self, reader: Reader, pod: FetchedPod, *, follow: bool) -> None:
        mark = self._marks[str(pod)]
        since = mark.resume()
        start: Query = {"sinceTime": since} if since else {"tailLines": 100 if follow else BACKLOG_LINES}
        query = {"container": pod.manager.name, "timestamps": "true", **start, "follow": str(follow).lower()}
        async with reader.stream(pod.log_path, query, self._timing.silence) as batches:
            async for lines in batches:
                self._scanner.feed(_STAMP.sub(b"", mark.unread(lines)))
                for cluster, evidence in self._scanner.take_by_owner().items():
                    assert isinstance(cluster, ClusterKey)
                    self._store.apply(LinesSeen(cluster, evidence))
                await asyncio.sleep(0)

    def _failure(self, error: Unavailable) -> Source:
        if error.status == 403:
            return Source(CONTROLLER_LOG, SourceState.DENIED, self._last_seen, FORBIDDEN)
        state = SourceState.STALE if self._last_seen else SourceState.UNREACHABLE
        return Source(CONTROLLER_LOG, state, self._last_seen, one_line(str(error), 400))

    def _announce(self, source: Source) -> None:
        self._owed.clear()
        if not (source.live and self._source.live and source.detail == self._source.detail):
            self._source = source
            for cluster in self._wanting:
                self._store.apply(SourceChanged(cluster, source))
