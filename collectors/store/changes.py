"""Which clusters need a new diagnosis, and which of them can wait a moment for it.

In a drain, applications' pods never stop changing, and while a large fleet is listed, nor do its clusters.
A screen shows a pod's change without a diagnosis, since snapshots share their pods.
"""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from diagnosis.model.meta import ClusterKey

HOLD = timedelta(seconds=2)
# No pattern runs before the first lists are in, so diagnosing then only slows their reading.
HOLD_WHILE_CONNECTING = timedelta(seconds=4)


class Changes:
    def __init__(self) -> None:
        self.connecting = False
        self._urgent: set[ClusterKey] = set()
        self._held: set[ClusterKey] = set()
        self._released = datetime.fromtimestamp(0, UTC)

    @property
    def held_until(self) -> datetime | None:
        """When the changes that a patient `take` has held back are due."""
        hold = HOLD_WHILE_CONNECTING if self.connecting else HOLD
        return self._released + hold if self._held else None

    def add(self, keys: Iterable[ClusterKey], *, can_wait: bool = False) -> None:
        (self._held if can_wait else self._urgent).update(keys)

    def discard(self, key: ClusterKey) -> None:
        """For a cluster that is about to be diagnosed, and that may have changed again while it waited."""
        self._urgent.discard(key)
        self._held.discard(key)

    def take(self, now: datetime, *, patient: bool) -> set[ClusterKey]:
        taken, self._urgent = self._urgent, set()
        # A clock that was set back must not lengthen the wait.
        if (due := self.held_until) and not (patient and self._released <= now < due):
            taken |= self._held
            self._released = now
        self._held -= taken
        return taken
