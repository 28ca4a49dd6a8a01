"""The last resort: a rollout that has stopped for a reason that no other pattern knows."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.meta import latest
from diagnosis.rollout.controllers import cut_off
from diagnosis.rollout.milestones import Milestone, Wait
from diagnosis.rollout.progress import Group, foremost_wait
from diagnosis.symptoms.traced import traced
from diagnosis.trace.chain import Chain
from diagnosis.trace.complaints import Weight

# An owner that has no Machine on its way, and reports a failure, has nothing else to wait for.
FAILING_FOR = timedelta(minutes=10)
CAUTION = "Do not delete Machines, hooks or finalizers to force progress."


def detect(case: PatternContext) -> Iterator[Finding]:
    progress, trace = case.progress, case.trace
    wait = foremost_wait(progress.groups)
    if wait is None:
        yield from _not_begun(case)
        return
    leader = next(group for group in progress.groups if group.wait is wait)
    own = trace.of_machine(wait.machine.name) if wait.machine else trace.of_group(leader.name)
    chain = (trace.of_topology if wait.queued else own) or next(iter(trace.chains), None)
    if chain is None:
        return
    # A pool that keeps scaling must not hide a control plane that has stopped.
    step = (
        leader.last_step
        if progress.last_step and leader.is_control_plane and wait.machine
        else progress.last_step
    )
    if since := _still_since(case, chain, step):
        yield traced(
            case,
            chain,
            _subject(case, chain, leader, wait),
            since,
            f"No progress: the rollout waits for {wait.what}.",
            caution=CAUTION,
            evidence=[
                Evidence("last step", step.what if step else "unknown: no object has a timestamp for it")
            ],
            unchecked=["The Machines, which could not be listed."] * case.snapshot.machines_unseen,
            machines=[wait.machine.name] if wait.machine else [],
        )


def _still_since(case: PatternContext, chain: Chain, step: Milestone | None) -> datetime | None:
    snapshot = case.snapshot
    deleted = (link.item.deleting_since for link in chain.links if link.item and link.speaks_for_itself)
    moved_at = latest(step.at if step else None, case.history.moved_at, *deleted)
    # A lost connection gets its own wait, so that the pattern which names it speaks first.
    lost = cut_off(snapshot)
    began = latest(moved_at, lost.since if lost else None)
    key = f"after {moved_at}"
    if snapshot.machines_unseen:
        # Most steps are dated only by Machines, so all that we can time is how long the counters stand still.
        key, began = f"at {[(owner.replicas, owner.updated, owner.ready) for owner in snapshot.owners]}", None
    ended = (at for (pattern, _), at in case.history.blocked_until.items() if pattern != case.pattern_id)
    if case.after_fix(*ended).catching_up():
        return None
    failing = chain.machine is None and chain.weight is Weight.FAILURE and chain.cause.speaks_for_itself
    return case.lasted(key, began, FAILING_FOR if failing and not lost else None)


def _subject(case: PatternContext, chain: Chain, leader: Group, wait: Wait) -> str:
    owners = (m.owner for m in case.progress.members if m.name == leader.name)
    return next((item.ref for item in (wait.machine, *owners) if item), chain.links[0].object.ref)


def _not_begun(case: PatternContext) -> Iterator[Finding]:
    """Nothing rolls, because a controller has not acted on a change, or on the Cluster's deletion."""
    for chain in case.trace.chains:
        waiting = chain.links[-1] if len(chain.links) == 1 or chain.group else chain.links[0]
        lagging = any("observe a change" in link.waits_for for link in chain.links)
        if (lagging or case.snapshot.deleting_since) and (
            since := case.stalled(waiting.object.ref, chain.since)
        ):
            lead = (
                "No progress: a change is not acted on."
                if lagging
                else "No progress: the Cluster is not deleted."
            )
            yield traced(case, chain, waiting.object.ref, since, lead, caution=CAUTION)
            return


PATTERN = Pattern(
    id="no-progress",
    group="Any",
    title="A rollout makes no progress, and no other pattern matches",
    explanation="It names the step that is waiting, and quotes the deepest cause that the trace finds. An owner that "
    "reports a failure is reported after half the wait. Any other blocking finding replaces it.",
    detect=detect,
    grace=timedelta(minutes=20),
    rank=70,
    is_last_resort=True,
    fixes=("restart-controller",),
)
