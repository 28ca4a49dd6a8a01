"""Follows a set of clusters until each has an outcome. What is printed meanwhile is not its business."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from time import monotonic

from app.config.settings import TIMEOUT_SECONDS
from app.session.coverage import RollCall, no_cluster_in, not_searched, other_namespaces_unseen, why_unlisted
from app.session.multi import MultiSession, is_chosen, names_in
from app.session.session import Session
from collectors.errors import UserError
from diagnosis.model.meta import ClusterKey
from diagnosis.model.reads import ObjectRead
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, SourceState
from diagnosis.preflight.target_version import is_named_by, release_numbers
from diagnosis.rollout.releases import RELEASE_LABEL
from diagnosis.rollout.status import RolloutState, RolloutStatus
from diagnosis.text.format import listed
from diagnosis.view import View

# Clusters of a selection that are kept connected at a time. The rest are visited in turn.
MOST_ATTENDED = 12
LOADING = RolloutStatus(RolloutState.PENDING, ("still loading data",))
_GONE = RolloutStatus(RolloutState.UNKNOWN, ("it was deleted, or no longer matches -l",), permanent=True)


def status_toward(view: View, to: str) -> RolloutStatus:
    """With a target, a cluster that rests at another version is not done."""
    status, progress = view.diagnosis.status, view.diagnosis.progress
    if not to or status.verdict not in (RolloutState.DONE, RolloutState.HELD):
        return status
    at = progress.to_version
    wanted = release_numbers(to)
    have = release_numbers(at)[: len(wanted)]
    if have > wanted:
        return RolloutStatus(
            RolloutState.UNKNOWN, (f"it is at {at}, which is newer than {to}",), permanent=True
        )
    if have < wanted or not is_named_by(to, at, *_requested(view)):
        current = next(filter(None, _requested(view)), at)
        return RolloutStatus(RolloutState.PENDING, (f"{to} has not been requested: it is set to {current}",))
    behind = [group.name for group in progress.groups if group.behind]
    if behind and not any(group.hold for group in progress.groups):
        return RolloutStatus(RolloutState.PENDING, (f"{to} has not been requested for {listed(behind)}",))
    return status


def _requested(view: View) -> Iterator[str]:
    """A TKr's suffix is in none of the Machines' versions."""
    if cluster := view.snapshot.cluster:
        yield from (cluster.topology_version, cluster.labels.get(RELEASE_LABEL, ""))
    if tanzu := view.snapshot.tanzu_cluster:
        yield tanzu.release_name


def is_final(status: RolloutStatus) -> bool:
    """Whether more waiting is of no use."""
    return status.permanent or status.verdict not in (RolloutState.PENDING, RolloutState.UNKNOWN)


@dataclass(eq=False)
class Followed:
    session: Session
    # The last that was seen. Its status is as the target has it.
    view: View
    status: RolloutStatus = LOADING
    _seen: View | None = field(default=None, repr=False)
    _decided_at: float | None = None

    @property
    def name(self) -> str:
        return self.session.name_of(self.view.key)

    @property
    def last_view(self) -> View:
        """Its diagnosis may have said "done" before all answers were in, or before it was deleted."""
        return View(self.view.snapshot, replace(self.view.diagnosis, status=self.status))

    def update(self, to: str, *, last: bool) -> bool:
        """Whether there is a new diagnosis to tell of."""
        view = self.session.views.get(self.view.key)
        if view is None:
            self.status, self._seen = _GONE, None
            return False
        if view is self._seen:
            return False
        status = status_toward(view, to)
        if status.verdict is RolloutState.UNKNOWN and self._stands(view):
            return False
        if not is_final(status):
            self._decided_at = None
        elif self._answers_are_due() and not (last and status.verdict is RolloutState.STALLED):
            self.status = LOADING
            return False
        self._seen, self.status = view, status
        self.view = View(view.snapshot, replace(view.diagnosis, status=status))
        return True

    def _stands(self, view: View) -> bool:
        """What the last visit proved holds until the next, or a large fleet would never be done all at once."""
        snapshot = view.snapshot
        resting = snapshot.source(WORKLOAD).state in (SourceState.RESTING, SourceState.CONNECTING)
        unchanged = view.diagnosis.progress == self.view.diagnosis.progress
        return is_final(self.status) and resting and unchanged and snapshot.source(MANAGEMENT).live

    def _answers_are_due(self) -> bool:
        """A probe or a log that is on its way can still undo a finding, or bring one."""
        self._decided_at = self._decided_at or monotonic()
        return self.session.feed.busy(self.view.key) and monotonic() - self._decided_at < TIMEOUT_SECONDS


class Wave:
    """The named clusters, or with no names all that the sessions select, including those that appear later."""

    def __init__(self, sessions: MultiSession, names: Sequence[str], to: str = "") -> None:
        self._sessions, self._names, self._to = sessions, names, to
        self._followed: dict[tuple[Session, ClusterKey], Followed] = {}
        self._class_reads: list[tuple[Session, ClusterKey, ObjectRead]] = []
        self.roll = RollCall(sessions, names)

    @property
    def clusters(self) -> list[Followed]:
        return list(self._followed.values())

    def has_read_the_classes(self) -> bool:
        views = ((session.views.get(key), read) for session, key, read in self._class_reads)
        return all(view is None or read in view.snapshot.reads for view, read in views)

    def update(self, *, last: bool = False) -> list[Followed]:
        """The clusters with news. Raises UserError for a name that is wrong, ambiguous or deleted."""
        answering = self.roll.update()
        for session in answering:
            # A listed cluster with no diagnosis yet would never be followed.
            session.step()
        for session in self._sessions:
            # Named clusters are there from the start. Others can join.
            if session in answering or not (self._names or session in self.roll.silent):
                self._follow(session)
        news = [each for each in self._followed.values() if each.update(self._to, last=last)]
        if self._names and (gone := [each.name for each in self._followed.values() if each.status is _GONE]):
            raise UserError(f"The cluster {gone[0]} was deleted during the wait.")
        self._attend()
        return news

    def unseen(self) -> Iterator[tuple[Session, str]]:
        """The contexts that may hide a cluster that is waited for, each with the reason."""
        followed = {session for session, _ in self._followed}
        for session in self._sessions:
            if session in self.roll.silent:
                yield session, f"the management API of {self._why_it_matters(session)}"
            elif self._names:
                continue
            elif unseen := other_namespaces_unseen(session):
                yield session, unseen
            elif session not in followed:
                yield session, no_cluster_in(session)

    def _why_it_matters(self, silent: Session) -> str:
        found = {
            name: each
            for name in self._names
            for each in self.clusters
            if is_chosen(each.session, each.view.key, [name])
        }
        if lost := [name for name in self._names if name not in found]:
            return f"{why_unlisted(silent)}, and {listed(lost)} was not found"
        if name := next((name for name in self._names if names_in(silent.context, [name])), None):
            return not_searched(silent, name, found[name].name)
        return why_unlisted(silent)

    def _follow(self, session: Session) -> None:
        new = (key for key in session.views if (session, key) not in self._followed)
        for key in sorted(key for key in new if is_chosen(session, key, self._names)):
            self._followed[session, key] = Followed(session, session.views[key])
            # An edit of the class leaves no sign on the Cluster until the controllers act on it.
            if (cluster := session.views[key].snapshot.cluster) and cluster.class_ref:
                read = ObjectRead(cluster.class_ref)
                self._class_reads.append((session, key, read))
                session.also_read(key, [read])

    def _attend(self) -> None:
        for session in self._sessions:
            own = [each for each in self._followed.values() if each.session is session]
            if not self._names:
                own = [each for each in own if not is_final(each.status)][:MOST_ATTENDED]
            session.feed.attend([each.view.key for each in own])
