"""Gives the store each line of a controller's log once, although every poll brings the whole end of it."""

import asyncio
from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from collectors.logs.controller import lines_for
from collectors.logs.directory import Directory
from collectors.store.store import Store
from collectors.store.updates import LinesSeen
from diagnosis.model.meta import ClusterKey


class PodLog(NamedTuple):
    deployment: str
    pod: str
    # Each line starts with the kubelet's timestamp, so lines compare as their times do.
    end: bytes


class PolledLogs:
    """For one cluster."""

    def __init__(self) -> None:
        # By pod, the last line that was read. By Deployment, how many lines were.
        self._last_lines: dict[str, bytes] = {}
        self._totals: Counter[str] = Counter()

    async def take(self, store: Store, cluster: ClusterKey, log: PodLog) -> None:
        """On a thread, since a thousand lines take longer than a key may wait."""
        snapshot, offset = store.snapshot(cluster), self._totals[log.deployment]
        if snapshot is None or not (unread := self._unread(log)):
            return
        self._totals[log.deployment] += unread.count(b"\n")
        lines = await asyncio.to_thread(
            lines_for, cluster, Directory([snapshot]), unread, store.phrases, store.clock.now()
        )
        placed = (replace(line, number=offset + line.number, container=log.deployment) for line in lines)
        if lines:
            store.apply(LinesSeen(cluster, tuple(placed)))

    def _unread(self, log: PodLog) -> bytes:
        whole = log.end.removesuffix(b"\n") + b"\n"
        last, before = whole[whole.rfind(b"\n", 0, -1) + 1 :], self._last_lines.get(log.pod, b"")
        if before and before in whole:
            whole = whole.rpartition(before)[2]
        elif not log.end or last < before:
            return b""
        self._last_lines[log.pod] = last
        return whole
