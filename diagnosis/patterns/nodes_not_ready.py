"""Nodes that had joined are not Ready."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Finding
from diagnosis.model.management import JOINING_TIME
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.machines import lacks_network
from diagnosis.rollout.nodes import Host, hosts
from diagnosis.rollout.readiness import is_provisioning
from diagnosis.symptoms.traced import with_cause
from diagnosis.text.format import brief, with_verb

# Several workers seldom restart together.
ALL_WORKERS_GRACE = timedelta(minutes=1)


@Pattern(
    group="Any",
    # Longer than the five minutes after which a usual health check replaces the Machine.
    grace=timedelta(minutes=6),
    rank=66,
    is_last_resort=True,
    from_inside=True,
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """A Node that is joining, leaving or being updated does not count. During a rollout it is reported only
    when every worker is down, which takes one minute. Any other blocking finding replaces it.
    """
    snapshot, progress = case.snapshot, case.progress
    # With no Node in sight, only the controllers can tell, and they may have stopped.
    if snapshot.deleting_since or (case.not_reconciling and not snapshot.nodes):
        return
    down = _down(snapshot)
    if not down:
        return
    workers = sum(host.is_worker for host in hosts(snapshot))
    every_worker = workers > 1 and sum(host.is_worker for host in down) == workers
    # A rollout replaces a broken Node anyway, and if it cannot, another pattern says why.
    if progress.rolling and not every_worker:
        return
    grace = ALL_WORKERS_GRACE if every_worker else None
    onsets = (
        (host, case.overdue_since(host.name, host.dated(host.down_since, progress), grace)) for host in down
    )
    late = [(host, since) for host, since in onsets if since]
    if late:
        first, since = min(late, key=lambda pair: pair[1])
        named = with_verb((host.name for host in down), "is", "are")
        yield _finding(case, down, first, since, f"All {workers} workers are" if every_worker else named)


def _down(snapshot: Snapshot) -> list[Host]:
    """Without those that are joining or leaving, or that only lack a pod network."""
    down = (host for host in hosts(snapshot) if host.is_down and not _in_transit(snapshot, host))
    return [host for host in down if not (host.ready and host.ready.false and lacks_network(host.ready))]


def _finding(case: PatternContext, down: list[Host], first: Host, since: datetime, who: str) -> Finding:
    said = "" if first.gone or first.ready is None else first.ready.message or first.ready.reason
    words = "its Node is gone" if first.gone else brief(said)
    finding = case.finding(
        f"Node/{first.name}",
        since,
        f"{who} not Ready." + (f" {first.name}: {words}." if words else ""),
        # With False the kubelet itself gives the cause. With Unknown it has only fallen silent.
        confirmed=bool(said and first.node and first.ready and first.ready.false),
        advice="Look for what these nodes share: their network, their hosts, or their way to the API endpoint."
        if down[1:]
        else "Check that the node is powered on and that its kubelet runs. If not, start them.",
        caution="Do not delete the Machines before you know the cause. Their replacements may fail too.",
        evidence=[host.evidence for host in down[:5]],
        commands=[
            kubectl.on_workload("describe", "node", first.name),
            kubectl.journal(case.snapshot, first.machine, "kubelet") if first.machine else None,
        ],
        machines=[host.machine for host in down],
        blockers=[host.node for host in down[:5]],
    )
    return with_cause(case.ranking_for(finding), finding)


def _in_transit(snapshot: Snapshot, host: Host) -> bool:
    machine = host.machine
    if machine is None:
        since, made = host.down_since, host.changed_at
        joining = since is None or made is None or since <= made + JOINING_TIME
        return bool(host.group and host.group.rolling and joining)
    return machine.is_deleting or machine.is_updating or is_provisioning(snapshot, machine)
