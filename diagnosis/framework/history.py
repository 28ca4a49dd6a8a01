"""What we saw happen while we watched, and that no object's timestamp records."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from msgspec import Struct

from diagnosis.model.findings import Confidence, Finding
from diagnosis.model.meta import Kind, earliest, latest
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.progress import Progress

Block = tuple[str, Confidence]
# A reported symptom that is back within this time has not ended, even if its timestamp was reset.
BLIP = timedelta(seconds=30)
MOST_RESOLVED = 50


class Resolved(Struct, frozen=True):
    """A blocking finding that we saw end, as it last read."""

    finding: Finding
    until: datetime


class RolloutSpan(Struct, frozen=True):
    from_version: str
    to_version: str
    started: datetime
    ended: datetime | None = None


@dataclass(frozen=True)
class ObservedChanges:
    # The patterns that blocked at the last diagnosis, and until when each was last seen to.
    blocking: frozenset[Block] = frozenset()
    blocked_until: Mapping[Block, datetime] = field(default_factory=dict)
    # Each Machine's version in the last complete list, and by group when we last saw one arrive or change it.
    versions: Mapping[str, str] | None = None
    moved_at: Mapping[str, datetime] = field(default_factory=dict)
    # The blocking findings of the last diagnosis that could see, and those that have ended, oldest first.
    standing: tuple[Finding, ...] = ()
    resolved: tuple[Resolved, ...] = ()
    # The last change of version that we saw under way. Once it ends, the objects forget the old version.
    upgrade: RolloutSpan | None = None

    def up_to(self, snapshot: Snapshot, progress: Progress, now: datetime) -> "ObservedChanges":
        history = replace(self, blocked_until={**self.blocked_until, **dict.fromkeys(self.blocking, now)})
        if Kind.MACHINE not in snapshot.complete:
            return history
        versions = {machine.name: machine.version for machine in snapshot.machines}
        moves, upgrade = self._last_moves(progress, now), self._upgrade(progress, now)
        return replace(history, versions=versions, moved_at=moves, upgrade=upgrade)

    def with_findings(self, findings: Iterable[Finding], now: datetime, can_see: bool) -> "ObservedChanges":
        """A finding that is gone while a source fails has not been seen to end."""
        present = {finding.identity: finding for finding in findings if finding.blocking}
        blocking = frozenset((finding.pattern, finding.confidence) for finding in present.values())
        if not can_see:
            unseen = {finding.identity: finding for finding in self.standing}
            return replace(self, blocking=blocking, standing=tuple((unseen | present).values()))
        ended = [r for r in self.resolved if r.finding.identity not in present or now - r.until > BLIP]
        # A stall that is now known by a better name is still there.
        stuck = {name for finding in present.values() for name in finding.machines or ("",)}
        ended += (
            Resolved(finding, now)
            for finding in self.standing
            if finding.identity not in present and not stuck.intersection(finding.machines or ("",))
        )
        return replace(
            self, blocking=blocking, standing=tuple(present.values()), resolved=tuple(ended[-MOST_RESOLVED:])
        )

    def _upgrade(self, progress: Progress, now: datetime) -> RolloutSpan | None:
        old, new = progress.from_version, progress.to_version
        known = self.upgrade if self.upgrade and new in ("", self.upgrade.to_version) else None
        if progress.rolling and old != new:
            started = earliest(progress.started, known.started if known else None) or now
            return RolloutSpan(known.from_version if known else old, new, started)
        if known is None or known.ended or progress.rolling or old != new:
            return known
        last = progress.stepped_at or now
        return RolloutSpan(known.from_version, new, known.started, last if last > known.started else now)

    def _last_moves(self, progress: Progress, now: datetime) -> Mapping[str, datetime]:
        """No timestamp dates an update in place, and a new Machine's conditions may come from a slow clock."""
        before = self.versions
        if before is None:
            return self.moved_at
        moves = {}
        for group in progress.groups:
            changed = (machine for machine in group.machines if before.get(machine.name) != machine.version)
            times = (now if machine.name in before else machine.created for machine in changed)
            if at := latest(self.moved_at.get(group.name), *times):
                moves[group.name] = at
        return moves
