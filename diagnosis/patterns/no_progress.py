"""A rollout makes no progress, and no other pattern matches."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from diagnosis.evidence.clue import Strength
from diagnosis.evidence.ranker import Focus
from diagnosis.evidence.ranking import Ranking
from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.meta import latest
from diagnosis.rollout.controllers import awaits_controller, cut_off
from diagnosis.rollout.groups import Role
from diagnosis.rollout.progress import Group, foremost_wait
from diagnosis.rollout.waits import Wait
from diagnosis.symptoms.patience import last_progress, usual_wait
from diagnosis.symptoms.traced import Stall, traced, with_cause
from diagnosis.text.format import brief
from diagnosis.trace.chain import Chain, Link

# An owner that has no Machine on its way, and reports a failure, has nothing else to wait for.
FAILING_FOR = timedelta(minutes=10)
AT_ONCE = timedelta(minutes=1)
HOSTED_FOR = timedelta(minutes=30)
CAUTION = "Do not delete Machines, hooks or finalizers to force progress."


@Pattern(
    group="Any", grace=timedelta(minutes=20), rank=70, is_last_resort=True, fixes=("restart-controller",)
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """It names the step that is waiting, and quotes the deepest cause that the trace finds. An owner that
    reports a failure is reported after half the wait. It also reports a cluster that has no Machine left to
    replace, and still does not become done. Any other blocking finding replaces it.
    """
    groups = case.progress.groups
    wait = foremost_wait(groups)
    if wait is None:
        yield from itertools.islice(itertools.chain(_unsettled(case), _keeps_failing(case)), 1)
        return
    if circling := _in_circles(case):
        yield circling
        return
    leader = next(group for group in groups if group.wait is wait)
    # Pools wait for the control plane, but not for each other once they have their version.
    others = [g for g in groups if g is not leader and g.wait and not g.wait.queued]
    candidates = [leader] if leader.is_control_plane else [leader, *others]
    found = (_stopped(case, group, group.wait) for group in candidates if group.wait)
    yield from itertools.islice(filter(None, found), 1)


def _in_circles(case: PatternContext) -> Finding | None:
    """Each step is taken in time, but every new control plane Machine is out of date from its start."""
    plane = case.snapshot.control_plane
    started = case.progress.plane.started if case.progress.plane else None
    if plane is None or started is None:
        return None
    new = [(m, m.created) for m in case.snapshot.control_plane_machines if m.created and m.created > started]
    stale = [
        (machine, told)
        for machine, created in new
        if (told := machine.condition("UpToDate"))
        and told.false
        and told.since
        and told.since <= created + AT_ONCE
    ]
    # One alone may have been created just before a further change.
    if len(stale) < 2 or len(stale) < len(new) or not (since := case.stalled_since("in circles", started)):
        return None
    return case.finding(
        plane.ref,
        since,
        "No progress: each new control plane Machine is out of date at once, so the rollout cannot end. "
        f"{stale[-1][0].ref} says: {brief(stale[-1][1].message.removeprefix('* ') or stale[-1][1].reason)}.",
        confirmed=False,
        advice="Find what changes the new Machines or their configuration, such as a mutating webhook.",
        caution=CAUTION,
        evidence=[Evidence.of_condition(*pair) for pair in stale],
        commands=[kubectl.describe(plane), kubectl.on_management("get", "mutatingwebhookconfigurations")],
        machines=[machine.name for machine, _ in stale],
    )


def _stopped(case: PatternContext, group: Group, wait: Wait) -> Finding | None:
    trace = case.trace
    own = trace.of_machine(wait.machine.name) if wait.machine else trace.of_group(group.name)
    chain = (trace.of_topology if wait.queued else own) or next(iter(trace.chains), None)
    if chain is None:
        return None
    pacing = [other for other in case.progress.groups if _sets_the_pace(other, group, wait)]
    steps = (other.last_step for other in pacing if other.last_step)
    # Of undated work, the last known step belongs to some earlier rollout.
    step = max(steps, key=lambda step: step.at, default=None) if case.progress.started else None
    moves = (case.history.moved_at.get(other.name) for other in pacing)
    ranking = case.ranking(chain)
    since = _still_since(case, group, chain, latest(step.at if step else _undated_start(ranking), *moves))
    if since is None:
        return None
    subject = (wait.machine or group.owner or chain.links[0].object).ref
    stall = Stall(ranking, since, (wait.machine.name,) if wait.machine else ())
    finding = traced(case, stall, subject, f"No progress: the rollout waits for {wait.what}.", CAUTION)
    unlisted = ["The Machines, which could not be listed."] if _is_blind(case) else []
    last = Evidence("last step", step.what if step else "unknown: no object has a timestamp for it")
    return replace(finding, evidence=(*finding.evidence, last), unchecked=(*unlisted, *finding.unchecked))


def _undated_start(ranking: Ranking) -> datetime | None:
    """Where nothing dates the work, a standing complaint shows how long it has taken at least."""
    cause = ranking.cause
    return ranking.focus.since or (cause.since if cause and cause.strength >= Strength.STATED else None)


def _sets_the_pace(other: Group, group: Group, wait: Wait) -> bool:
    """Whether a step of the other group restarts this one's clock. A pool that moves must hide no other group."""
    if other is group or wait.queued or not group.started or other.role is Role.EXTERNAL_ETCD:
        return True
    # With no Machine on its way, it may have got its turn only when the other was done.
    return not wait.machine and (other.is_control_plane or not other.rolling)


def _is_blind(case: PatternContext) -> bool:
    """A cloud's service and its pools have no Machines to miss."""
    return case.snapshot.machines_unseen and any(group.has_machines for group in case.progress.groups)


def _still_since(
    case: PatternContext, group: Group, chain: Chain, stepped_at: datetime | None
) -> datetime | None:
    snapshot, ranking = case.snapshot, case.ranking(chain)
    progressed = last_progress(case, group.name, chain) if chain.provided and stepped_at else None
    moved_at = latest(stepped_at, progressed, *(item.deleting_since for item in chain.provided))
    # A lost connection gets its own wait, so that the pattern which names it speaks first.
    lost = cut_off(snapshot)
    began = latest(moved_at, lost.since if lost else None)
    key = f"{group.name} after {moved_at}"
    if _is_blind(case):
        # Most steps are dated only by Machines, so all that we can time is how long the counters stand still.
        key, began = f"at {[(owner.replicas, owner.updated, owner.ready) for owner in snapshot.owners]}", None
    if _after_other_findings(case).catching_up():
        return None
    if ranking.cause and ranking.cause.is_permanent and not lost:
        return case.first_seen(key, began)
    failing = chain.machine is None and ranking.is_certain
    # A cloud takes its time over a control plane, and shows no step on the way.
    patient = (
        HOSTED_FOR
        if group.is_hosted and ranking.strength < Strength.STATED
        else max(case.grace, usual_wait(case, chain))
    )
    return case.overdue_since(key, began, FAILING_FOR if failing and not lost else patient)


def _after_other_findings(case: PatternContext) -> PatternContext:
    blocked = case.history.blocked_until.items()
    return case.after_fix(*(at for (pattern, _), at in blocked if pattern != case.pattern_id))


def _unsettled(case: PatternContext) -> Iterator[Finding]:
    """Nothing rolls, but a controller has not acted on a change, has not finished, or does not delete the Cluster."""
    deleting = case.snapshot.deleting_since
    for chain in case.trace.chains:
        waiter = chain.waiter
        lead = "The Cluster is not deleted." if deleting else chain.unsettled
        if lead and (since := case.stalled_since(waiter.object.ref, _undated_start(case.ranking(chain)))):
            ranking = case.ranking(chain)
            # A counter or a condition can be stale on a cluster that is well.
            blocks = deleting or ranking.strength >= Strength.STATED or _is_behind(waiter)
            yield traced(case, Stall(ranking, since), waiter.object.ref, lead, CAUTION, blocking=bool(blocks))


def _keeps_failing(case: PatternContext) -> Iterator[Finding]:
    """A control plane updates CoreDNS and kube-proxy after its last Machine, and tells of a failure only in its log."""
    plane = case.snapshot.control_plane
    if plane is None or not case.snapshot.controller_lines:
        return
    ranking = case.inquiry.of(Focus(objects=frozenset([(plane.kind, plane.name)])))
    cause = ranking.cause
    if not (cause and cause.evidence.line and cause.is_known_fault and cause.subject.ref == plane.ref):
        return
    first, last = latest(cause.since, case.progress.stepped_at), cause.evidence.last
    if first and last and last - first >= FAILING_FOR:
        lead = f"No Machine is being replaced, but the controller of {plane.ref} keeps failing."
        finding = case.finding(plane.ref, first, lead, confirmed=True, blocking=False, caution=CAUTION)
        yield with_cause(ranking, finding)


def _is_behind(link: Link) -> bool:
    """It has not observed a change, or it is a provider's control plane that is not ready."""
    if link.item is None:
        return False
    told = link.item.condition("Ready") if link.is_providers else None
    return awaits_controller(link.item) or (told is not None and not told.true)
