"""Which change `fix --undo` means: the marks say, and the audit log where a change has no mark."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from app.fixes.audit import AuditLog, AuditRecord
from app.fixes.gate import Gate
from app.fixes.outstanding import read_changes
from app.session.session import Session
from diagnosis.fixes.actions import Target
from diagnosis.fixes.catalogue import FIXES
from diagnosis.fixes.choosing import is_same_object, named_pools
from diagnosis.fixes.plan import NotInPlace, Refusal, Request
from diagnosis.fixes.preview import Preview
from diagnosis.fixes.undo import undo_request
from diagnosis.fixes.workloads import spellings
from diagnosis.model.grouping import grouped
from diagnosis.model.marks import Outstanding, object_name
from diagnosis.model.meta import ClusterKey
from diagnosis.model.snapshot import Snapshot
from diagnosis.text.format import listed

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


def undone_objects(undo: Request) -> list[str]:
    """As --object takes them."""
    targets = (*(made.target for made in undo.made), *undo.marked)
    return list(dict.fromkeys(object_name(target.link) for target in targets))


class UndoChoice:
    def __init__(self, session: Session, key: ClusterKey, wanted: Request, objects: Sequence[str]) -> None:
        self._session, self._key, self._wanted, self._objects = session, key, wanted, objects
        self._log = AuditLog(session.settings)

    async def preview(self, gate: Gate, *, may_take_latest: bool) -> Preview:
        """Only a person who reads the preview may be given the latest of several."""
        previews = [await gate.preview(request) for request in await self._candidates()]
        standing = [preview for preview in previews if not isinstance(preview.refusal, NotInPlace)]
        places = dict.fromkeys(" ".join(undone_objects(preview.request)) for preview in standing)
        if len(places) > 1 and not may_take_latest:
            raise Refusal(f"{self._wanted.fix} is in place on {listed(places, 9)}. Choose with --object.")
        return (standing or previews)[0]

    async def _candidates(self) -> list[Request]:
        """Newest first, and at least one."""
        is_marked = FIXES[self._wanted.fix].temporary is not None
        found = await read_changes(self._session, self._key) if is_marked else Outstanding((), ())
        own = (mark for mark in found.changes if mark.fix == self._wanted.fix)
        marks = grouped((m.id, m) for m in own if self._is_meant(Target.at(m.link, m.api_version)))
        dated = {id: (each[0].at or _LONG_AGO, undo_request(*each)) for id, each in marks.items()}
        entries = list(filter(self._is_about, self._log.read().entries))
        for entry in entries:
            if entry.head.id in marks or entry.head.context == self._session.feed.label:
                dated[entry.head.id] = entry.head.at, self._narrowed(entry.undo_request)
        if not dated:
            raise Refusal(self._why_none(entries, found))
        newest_first = sorted(dated.values(), key=lambda pair: pair[0], reverse=True)
        return [request for _, request in newest_first if request]

    def _is_about(self, entry: AuditRecord) -> bool:
        is_this_fix = (entry.head.cluster, entry.head.fix) == (str(self._key), self._wanted.fix)
        return is_this_fix and entry.undoable and any(self._is_meant(made.target) for made in entry.made)

    def _narrowed(self, undo: Request) -> Request:
        """With --object, the other objects of the same fix stay as they are."""
        return replace(undo, made=tuple(made for made in undo.made if self._is_named(made.target)))

    def _is_named(self, target: Target) -> bool:
        name = object_name(target.link)
        return not self._objects or any(is_same_object(name, each) for each in self._objects)

    def _is_meant(self, target: Target) -> bool:
        return self._is_named(target) and _fits(self._session.views[self._key].snapshot, target, self._wanted)

    def _why_none(self, entries: Sequence[AuditRecord], found: Outstanding) -> str:
        if entries:
            return f"That fix was made in context {entries[0].head.context}. Undo it in that context."
        fix = FIXES[self._wanted.fix]
        if others := sorted({object_name(mark.link) for mark in found.changes if mark.fix == fix.id}):
            lead = f"No {fix.id} is on what you named. It is in place on {listed(others, 9)}."
        else:
            is_narrowed = self._objects or self._wanted.workload or self._wanted.machine or self._wanted.pool
            named = " for what you named" if is_narrowed else ""
            unmarked = ", and no object has its mark" if fix.temporary else ""
            log = f"The audit log {self._log.path}"
            lead = f"{log} has no {fix.id} on {self._key} that can be undone{named}{unmarked}."
        return " ".join((lead, *found.unchecked))


def _fits(snapshot: Snapshot, target: Target, wanted: Request) -> bool:
    """Whether --workload, --machine or --pool leads to this object."""
    if wanted.workload:
        return wanted.workload in spellings(target)
    if wanted.machine:
        return (target.kind, target.name) == ("Machine", wanted.machine)
    if not wanted.pool:
        return True
    pools = {pool.name for pool in named_pools(snapshot, wanted.pool)}
    machines = [machine for machine in snapshot.machines if machine.deployment in pools]
    checks = {check.name for check in snapshot.checks_of(*machines)}
    return target.name in (checks if target.kind == "MachineHealthCheck" else pools)
