"""A health check replaces Machines, and their replacements too."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Confidence, Evidence, Finding
from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind, earliest
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.controllers import pauses
from diagnosis.rollout.progress import Group
from diagnosis.rollout.readiness import is_unready
from diagnosis.symptoms.health_checks import LET_ONE_FINISH, what_fires
from diagnosis.symptoms.providers import boot_log_commands
from diagnosis.symptoms.traced import with_cause
from diagnosis.text.format import listed

REMEDIATION_FOR = "controlplane.cluster.x-k8s.io/remediation-for"
# Marks closer together than this are one wave, and not a replacement failing in turn.
ONE_WAVE = timedelta(minutes=2)
# With no new mark for this long, the loop has ended.
OVER_AFTER = timedelta(hours=3)


@dataclass(frozen=True, slots=True)
class Mark:
    machine: str
    at: datetime
    evidence: Evidence


@Pattern(
    group="Control plane",
    grace=timedelta(),
    rank=48,
    explains_locally=("infrastructure-not-ready", "node-never-joined"),
    is_symptom=True,
    fixes=("pause-health-check", "pause-pool"),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """One replacement is normal. It is a loop when a replacement fails too, with no healthy new Machine in
    between. A finding that says why the Machines fail replaces it.
    """
    snapshot = case.snapshot
    looping = [
        (group, marks) for group in case.progress.groups if group.rolling and (marks := _loop(case, group))
    ]
    if not looping or case.not_reconciling:
        return
    marks = sorted((mark for _, found in looping for mark in found), key=lambda mark: mark.at)
    machines = [machine for group, _ in looping for machine in group.machines]
    unready = [machine for machine in machines if is_unready(snapshot, machine)]
    checks = [check for check in snapshot.checks_of(*machines) if not pauses(check)]
    groups = (group.title for group, _ in looping)
    summary = (
        f"Machines of {listed(groups)} are replaced as unhealthy, and their replacements fail the same way."
    )
    fires, advice = "", LET_ONE_FINISH
    marked = (d.machine for d in reversed(snapshot.departures) if d.machine.name == marks[-1].machine)
    failed = snapshot.machine(marks[-1].machine) or next(marked, None) or next(reversed(unready), None)
    if failed and (own := snapshot.checks_of(failed)):
        fires, advice = what_fires(snapshot, own[0], failed, machines)
    finding = case.finding(
        checks[0].ref if checks else f"Cluster/{snapshot.key.name}",
        case.first_seen("loop", marks[0].at),
        f"{summary} {fires}".rstrip(),
        confirmed=True,
        advice=advice,
        caution="Do not delete Machines manually. Their replacements will fail in the same way.",
        evidence=[mark.evidence for mark in marks[-6:]],
        commands=[
            *map(kubectl.describe, checks[:1]),
            *(boot_log_commands(snapshot, unready[-1]) if unready else ()),
        ],
        # No Machine at all would stand for the whole cluster, and fold other pools' findings into this.
        machines=[machine.name for machine in reversed(unready)] or [marks[-1].machine],
        fixes=[
            "pause-health-check",
            *(["pause-pool"] if any(g.outdated and not g.is_control_plane for g, _ in looping) else []),
        ],
        blockers=checks,
    )
    yield with_cause(case.ranking_for(finding), finding)


def _loop(case: PatternContext, group: Group) -> list[Mark]:
    """The marks since a new Machine last came up healthy, if there are two waves of them."""
    snapshot, machines = case.snapshot, list(group.machines)
    if _is_unchecked(snapshot, machines):
        return []
    complete = group.counts.ready >= group.counts.desired and not any(
        is_unready(snapshot, m) for m in machines
    )
    # With a surge, the group is complete for a moment between one replacement and the next.
    if complete and not (group.outdated and (case.pattern_id, Confidence.CONFIRMED) in case.history.blocking):
        return []
    # A Machine that is Ready for now may be the next to fail, but one that has outlived the others is not.
    healthy = [
        machine.existed_since
        for machine in machines
        if machine.existed_since and not is_unready(snapshot, machine)
    ]
    marks = {mark.machine: mark for mark in _marks(snapshot, group, machines)}
    since_healthy = sorted(
        (m for m in marks.values() if not healthy or m.at > max(healthy)), key=lambda m: m.at
    )
    if not since_healthy or case.now - since_healthy[-1].at > OVER_AFTER:
        return []
    retried = group.is_control_plane and _retries(snapshot, machines) > 0
    return since_healthy if retried or _replacement_failed(snapshot, since_healthy) else []


def _is_unchecked(snapshot: Snapshot, machines: list[Machine]) -> bool:
    """Whether each health check of these Machines is seen to be paused or gone, which ends the loop."""
    checks = snapshot.checks_of(*machines)
    if checks:
        return all(pauses(check) or check.deleting_since for check in checks)
    return bool(machines) and Kind.HEALTH_CHECK in snapshot.complete


def _replacement_failed(snapshot: Snapshot, marks: list[Mark]) -> bool:
    """Whether a Machine that was made after the first mark was marked too."""
    known = {
        machine.name: machine for machine in (*(d.machine for d in snapshot.departures), *snapshot.machines)
    }
    for mark in marks[1:]:
        created = known[mark.machine].existed_since if mark.machine in known else None
        if mark.at - marks[0].at >= ONE_WAVE and (created is None or created >= marks[0].at):
            return True
    return False


def _marks(snapshot: Snapshot, group: Group, machines: list[Machine]) -> Iterator[Mark]:
    plane = snapshot.control_plane
    if group.is_control_plane:
        stems = {plane.name} if plane else set()
    else:
        stems = {group.name, *(s.name for s in snapshot.machine_sets if s.deployment == group.name)}
    stems |= {machine.name.rpartition("-")[0] for machine in machines}
    for event in snapshot.events:
        ours = event.about.kind == "Machine" and event.about.name.rpartition("-")[0] in stems
        if ours and event.reason == "MachineMarkedUnhealthy" and event.first:
            yield Mark(event.about.name, event.first, Evidence.of_event(event))
    if group.is_control_plane and plane and (last := plane.last_remediation) and last.at:
        yield Mark(
            last.machine, last.at, Evidence(plane.ref, f"replaced {last.machine}, on retry {last.retries}")
        )
    gone = [d.machine for d in snapshot.departures if d.machine.name.rpartition("-")[0] in stems]
    for machine in (*gone, *machines):
        failed, mark = machine.condition("HealthCheckSucceeded"), machine.unhealthy_mark
        if mark and (at := earliest(failed.since if failed and failed.false else None, mark.since)):
            yield Mark(machine.name, at, Evidence.of_condition(machine, failed or mark))


def _retries(snapshot: Snapshot, machines: list[Machine]) -> int:
    """KCP counts how often a replacement has failed in turn."""
    plane = snapshot.control_plane
    counts = [plane.last_remediation.retries] if plane and plane.last_remediation else []
    for machine in machines:
        try:
            counts.append(
                int(json.loads(machine.annotations.get(REMEDIATION_FOR, "{}")[:1000])["retryCount"])
            )
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
            continue
    return max(counts, default=0)
