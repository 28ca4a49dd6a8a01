"""When a Machine's wait becomes a stall: by what it reports, by its progress, and by its siblings' times."""

import re
from datetime import datetime, timedelta

from diagnosis.evidence import words
from diagnosis.evidence.clue import Strength
from diagnosis.evidence.ranking import Ranking
from diagnosis.framework.pattern import PatternContext
from diagnosis.model.meta import Resource, earliest, latest
from diagnosis.rollout.stages.machine import sibling_durations
from diagnosis.trace.chain import Chain

# A provider also fails for a moment, and succeeds at its next try.
FAILING_FOR = timedelta(minutes=5)
TIMES_A_SIBLING = 3
# A condition that flaps looks like progress, so only a figure that we see change holds off a finding for longer.
MOST_EXTENSIONS = 4
_PERCENT = re.compile(r"\d+(?:\.\d+)? ?%")
_PROGRESS_FIELD = re.compile(r"progress|percent", re.IGNORECASE)


def stall_start(case: PatternContext, chain: Chain) -> datetime | None:
    """When the wait began, once it counts as a stall."""
    key, ranking = chain.waiter.object.ref, case.ranking(chain)
    cause = ranking.cause
    if cause and cause.is_permanent:
        return case.first_seen(key, chain.since)
    patience = cause.known.entry.wait if cause and cause.known else None
    is_failing = cause is not None and (cause.strength is Strength.FAILURE or cause.is_known_fault)
    if is_failing and case.stalled_since(f"{key} fails", _failing_since(ranking), patience or FAILING_FOR):
        return case.first_seen(key, chain.since)
    moved = last_progress(case, key, chain)
    if case.stalled_since(f"{key} waits", moved, patience or usual_wait(case, chain)):
        return case.first_seen(key, chain.since)
    return None


def _failing_since(ranking: Ranking) -> datetime | None:
    failures = (item.clue for item in ranking.items if item.is_near and item.clue.strength >= Strength.STATED)
    return latest(earliest(*(clue.since for clue in failures)), ranking.focus.since)


def usual_wait(case: PatternContext, chain: Chain) -> timedelta:
    """The pattern's waiting time, moved towards what this stage took for the others of this rollout."""
    machine, stage, began = chain.machine, chain.stage, case.progress.started
    times = (
        sibling_durations(case.snapshot, machine, stage.kind, began) if machine and stage and began else []
    )
    if not any(times):
        return case.grace
    return min(max(TIMES_A_SIBLING * max(times), case.grace / 2), case.grace * 2)


def last_progress(case: PatternContext, key: str, chain: Chain) -> datetime | None:
    """The wait's start, or the last sign of life under it."""
    provided = chain.provided
    figures = [figure for item in provided for figure in _figures(item)]
    changed = case.first_seen(f"{key} at {figures}") if figures else None
    if changed and changed > case.first_seen(f"{key} counts"):
        return changed
    if chain.since is None or case.now - chain.since > case.grace * MOST_EXTENSIONS:
        return chain.since
    return latest(chain.since, changed, *(at for item in provided for at in _steps(case, item)))


def _steps(case: PatternContext, item: Resource) -> list[datetime | None]:
    routine = (c for c in item.conditions if words.of_condition(c, is_summary=False) <= Strength.WAITING)
    events = (event for event in case.snapshot.events_of(item.kind, item.name) if not event.warning)
    return [item.created, *(condition.since for condition in routine), *(event.first for event in events)]


def _figures(item: Resource) -> list[str]:
    fields = [str(value) for path, value in item.status.items() if _PROGRESS_FIELD.search(path)]
    messages = (c.message for c in item.conditions if not (c.true or words.tells_of_failure(c.message)))
    return fields + [figure for message in messages for figure in _PERCENT.findall(message)]
