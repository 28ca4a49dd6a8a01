"""What one diagnosis hands to the next: when each present symptom began, and what we saw happen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from msgspec import Struct

from diagnosis.framework.history import BLIP, ObservedChanges
from diagnosis.model.meta import earliest


class Onset(Struct, frozen=True):
    at: datetime
    reported: bool = False
    missing_since: datetime | None = None


@dataclass(frozen=True)
class Memory:
    onsets: Mapping[str, Onset] = field(default_factory=dict)
    history: ObservedChanges = field(default_factory=ObservedChanges)


class Onsets:
    """Builds the next memory during one diagnosis."""

    def __init__(self, memory: Memory, now: datetime) -> None:
        self._now = now
        self._before = {
            key: onset
            for key, onset in memory.onsets.items()
            if onset.missing_since is None or now - onset.missing_since <= BLIP
        }
        self._present: dict[str, Onset] = {}

    def of(self, key: str, since: datetime | None) -> datetime:
        """A timestamp that moves forward restarts the wait, until the symptom has been reported."""
        known = self._present.get(key) or self._before.get(key)
        keeps_date = known is not None and (known.reported or since is None)
        at = earliest(known.at if known and keeps_date else None, since) or self._now
        self._present[key] = Onset(at, known is not None and known.reported)
        return at

    def mark_reported(self, key: str) -> None:
        self._present[key] = Onset(self._present[key].at, reported=True)

    def kept(self) -> dict[str, Onset]:
        missing = {
            key: Onset(onset.at, True, onset.missing_since or self._now)
            for key, onset in self._before.items()
            if onset.reported
        }
        return missing | self._present
