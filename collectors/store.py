"""Holds what the collectors have seen, and cuts it into a snapshot per cluster."""

from collections.abc import Callable, Collection

from collectors.clock import Clock
from collectors.updates import Update
from diagnosis.model.meta import ClusterKey
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import Source


class Store:
    def __init__(self, clock: Clock, phrases: Collection[str]) -> None:
        self.clock = clock
        # The patterns' log phrases.
        self.phrases = frozenset(phrases)
        # Each hears every update that changes anything. The recorder is one.
        self.taps: list[Callable[[Update], None]] = []
        self.on_change: Callable[[], None] = lambda: None
        self.shared_sources: dict[str, Source] = {}

    def apply(self, update: Update) -> None:
        raise NotImplementedError

    def clusters(self) -> Collection[ClusterKey]:
        raise NotImplementedError

    def take_changed(self) -> set[ClusterKey]:
        raise NotImplementedError

    def snapshot(self, key: ClusterKey) -> Snapshot | None:
        raise NotImplementedError

    def clear(self) -> None:
        raise NotImplementedError
