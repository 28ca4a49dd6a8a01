"""The last resort: a rollout that has stopped for a reason that no other pattern knows."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.management import Infrastructure
from diagnosis.model.meta import Condition, Resource, latest
from diagnosis.rollout.controllers import cut_off
from diagnosis.rollout.machines import is_deleting, is_ready
from diagnosis.rollout.milestones import Wait
from diagnosis.rollout.progress import Group, foremost_wait
from diagnosis.symptoms.messages import recent_warnings
from diagnosis.text.format import brief

# For these, True is the news.
_BAD_WHEN_TRUE = frozenset(
    {"RollingOut", "ScalingUp", "ScalingDown", "Remediating", "Deleting", "Paused", "Updating"}
)
# These only sum others up, or say that a rollout is under way.
_SUMMARIES = (
    "Ready",
    "Available",
    "UpToDate",
    "Resized",
    "RollingOut",
    "ScalingUp",
    "ScalingDown",
    "TopologyReconciled",
)


def detect(case: PatternContext) -> Iterator[Finding]:
    snapshot, progress = case.snapshot, case.progress
    wait = foremost_wait(progress.groups)
    if wait is None:
        return
    step = progress.last_step
    # A pool that keeps scaling must not hide a control plane that has stopped.
    leader = next(group for group in progress.groups if group.wait is wait)
    if step and leader.is_control_plane and wait.machine:
        step = leader.last_step
    moved_at = latest(step.at if step else None, case.history.moved_at)
    # A lost connection gets its own wait, so that the pattern which names it speaks first.
    lost = cut_off(snapshot)
    began = latest(moved_at, lost.since if lost else None)
    key = f"after {moved_at}"
    if snapshot.machines_unseen:
        # Most steps are dated only by Machines, so all that we can time is how long the counters stand still.
        key, began = f"at {[(owner.replicas, owner.updated, owner.ready) for owner in snapshot.owners]}", None
    cures = (at for (pattern, _), at in case.history.blocked_until.items() if pattern != case.pattern_id)
    since = None if case.after_fix(*cures).catching_up() else case.lasted(key, began)
    if since is None:
        return

    objects = _suspects(case, leader, wait)
    telling = [(item, c) for item in objects for c in item.conditions if _is_news(item, c)]
    telling.sort(key=lambda pair: _weight(pair[1]), reverse=True)
    warnings = recent_warnings(
        case, (e for item in objects for e in snapshot.events_of(item.kind, item.name))
    )
    said = f" {telling[0][0].ref} says {brief(str(telling[0][1]))}." if telling else ""
    if going := next(
        (item for item in objects if isinstance(item, Infrastructure) and item.deleting_since), None
    ):
        complaints = (f" and says {brief(str(c))}" for item, c in telling if item is going and c.message)
        said = f" {going.ref} has been marked for deletion{next(complaints, '')}."
    kcps_turn = leader.is_control_plane and not (wait.machine and is_deleting(wait.machine))
    controller = kubectl.KCP_CONTROLLER if kcps_turn else kubectl.CORE_CONTROLLER
    yield case.finding(
        objects[0].ref if objects else f"Cluster/{snapshot.key.name}",
        since,
        f"No progress: the rollout waits for {wait.what}.{said}",
        confirmed=False,
        advice="Read the conditions in the evidence. Then read the log of their controller.",
        caution="Do not delete Machines, hooks or finalizers to force progress.",
        evidence=[
            *(Evidence(item.ref, item.failure) for item in objects if item.failure),
            *(Evidence.of_condition(*pair) for pair in telling[:3]),
            *map(Evidence.of_event, warnings[-2:]),
            Evidence("last step", step.what if step else "unknown: no object has a timestamp for it"),
        ],
        unchecked=[
            *["The Machines, which could not be listed."] * snapshot.machines_unseen,
            "The controllers' logs, and whether the controllers are running at all.",
        ],
        commands=[*map(kubectl.describe, objects[:2]), kubectl.controller_log(snapshot, controller)],
        machines=[wait.machine.name] if wait.machine else [],
    )


def _suspects(case: PatternContext, group: Group, wait: Wait) -> list[Resource]:
    snapshot = case.snapshot
    owners: list[Resource | None] = [d for d in snapshot.deployments if d.name == group.name]
    owners += [snapshot.control_plane] if group.is_control_plane else []
    owners += [s for s in snapshot.machine_sets if s.deployment == group.name and s.desired]
    unready = [m for m in snapshot.machines if m.name in group.machines and not is_ready(snapshot, m)]
    first = [wait.machine, *snapshot.infrastructure_of(wait.machine)] if wait.machine else []
    others = [machine for machine in unready if machine is not wait.machine]
    return list(filter(None, (*first, *owners, *others[:3], snapshot.cluster, snapshot.tanzu_cluster)))


def _is_news(item: Resource, condition: Condition) -> bool:
    """Of a condition in both styles, only the first is."""
    return condition.true == (condition.type in _BAD_WHEN_TRUE) and condition is item.condition(
        condition.type
    )


def _weight(condition: Condition) -> tuple[bool, bool, bool, bool]:
    summary = condition.type in _SUMMARIES or condition.type.endswith(
        ("MachinesReady", "ControlPlaneReady", "UpToDate")
    )
    blocked = "blocked" in condition.message or "Failed" in condition.reason or condition.severity == "Error"
    return (
        blocked and condition.status != "Unknown",
        not summary,
        condition.status != "Unknown",
        bool(condition.message),
    )


PATTERN = Pattern(
    id="no-progress",
    group="Any",
    title="A rollout makes no progress, and no other pattern matches",
    explanation="It names the step that is waiting and the most relevant condition. Any other blocking finding "
    "replaces it.",
    detect=detect,
    grace=timedelta(minutes=20),
    rank=70,
    is_last_resort=True,
)
