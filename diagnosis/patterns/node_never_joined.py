"""A new Machine has a VM, but no Node registers."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from diagnosis.evidence.ranking import Ranking
from diagnosis.evidence.standing import last_exit, lines_of
from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model.findings import Finding
from diagnosis.model.logs import LogLine, Stream, by_node
from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout import bootstrap, etcd
from diagnosis.rollout.machines import POD_CONDITIONS, is_windows
from diagnosis.rollout.readiness import is_provisioning
from diagnosis.symptoms.joiners import BOOT_TIME, PAUSE_CHECK, PAUSE_POOL, REPLACE, booted_at, way_out
from diagnosis.symptoms.logs_alone import about_log
from diagnosis.symptoms.patience import usual_wait
from diagnosis.symptoms.providers import boot_log_commands
from diagnosis.symptoms.traced import Stall, by_cause, with_cause
from diagnosis.text.format import listed, with_verb
from diagnosis.trace.chain import Chain

ADVICE = (
    "Add the journal of the kubelet and of containerd to the input: the cause is probably in one of them."
)
WINDOWS_BOOT = timedelta(minutes=20)


@Pattern(
    group="Arriving",
    grace=BOOT_TIME,
    rank=45,
    explains_locally=("cni-not-ready", "remediation-loop"),
    phrases=bootstrap.PHRASES,
    fixes=(REPLACE, PAUSE_POOL, PAUSE_CHECK),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """It quotes the best line of the node's logs. When the bootstrap script has given up there, it is
    reported at once. A failure in kubeadm's etcd phase is an etcd join timeout instead.
    """
    snapshot = case.snapshot
    if not snapshot.has_objects:
        yield from _from_logs(case)
    for is_control_plane in (True, False):
        chains = (
            c for c in case.trace.chains if c.machine and c.machine.is_control_plane is is_control_plane
        )
        for stall in by_cause(case, chains, _stalled_since):
            yield _finding(case, stall)


def _stalled_since(case: PatternContext, chain: Chain) -> datetime | None:
    snapshot, machine = case.snapshot, chain.machine
    if not (machine and machine.has_vm and is_provisioning(snapshot, machine)):
        return None
    failure, began = bootstrap.failure(lines_of(snapshot, machine)), booted_at(snapshot, machine)
    if failure.in_etcd_phase if failure else not _lacks_node(snapshot, machine):
        return None
    ranking = case.ranking(chain)
    if failure or (ranking.cause and ranking.cause.is_permanent):
        return case.first_seen(machine.name, began)
    wait = WINDOWS_BOOT if is_windows(snapshot, machine) else usual_wait(case, chain)
    return case.stalled_since(machine.name, began, wait)


def _finding(case: PatternContext, stall: Stall) -> Finding:
    snapshot, ranking, names = case.snapshot, stall.ranking, stall.machines
    machines = list(filter(None, map(snapshot.machine, names)))
    first, certain = machines[0], _is_certain(ranking)
    way = way_out(case, first)
    summary = f"{with_verb(names, 'has a VM', 'have VMs')} but never joined the cluster."
    unread = [] if certain else [f"The whole of the logs of {first.name}, for the cause."]
    finding = case.finding(
        first.ref,
        stall.since,
        f"{listed(names)} never finished joining." if snapshot.node_of(first) else summary,
        confirmed=certain,
        caution=way.caution,
        evidence=way.evidence,
        unchecked=[*unread, *way.unchecked],
        commands=boot_log_commands(snapshot, first),
        fixes=way.fixes,
        machines=names,
        blockers=machines,
        runbook=way.runbook,
    )
    endpoint = ranking.places().get("endpoint", "the control plane endpoint")
    silent = (
        f"Check on the console of {first.name} that its bootstrap has run, and that it can reach {endpoint}."
    )
    return with_cause(ranking, finding, then=way.advice, otherwise=silent)


def _is_certain(ranking: Ranking) -> bool:
    """Not for an error that may only be an effect, such as a timeout."""
    return ranking.is_certain or (ranking.cause is not None and ranking.cause.is_known_fault)


def _lacks_node(snapshot: Snapshot, machine: Machine) -> bool:
    if snapshot.node_of(machine):
        return False
    if not machine.node_name:
        return True
    missing = any("missing node" in c.message.lower() for c in machine.conditions_of(*POD_CONDITIONS))
    return missing and (Kind.NODE in snapshot.complete or not etcd.lacks_member(machine))


def _from_logs(case: PatternContext) -> Iterator[Finding]:
    logs = by_node(case.snapshot.log_lines)
    failures = {node: failure for node, log in logs.items() if (failure := bootstrap.failure(log))}
    failed = [node for node, failure in failures.items() if not failure.in_etcd_phase]
    if not failures and not any(map(bootstrap.succeeded, logs.values())):
        failed = [node for node, log in logs.items() if _kubelet_exits(log)]
    for node in failed[:1]:
        ranking = case.inquiry.of_node(node)
        summary = f"{node or 'The node'} {'never joined' if failures else 'cannot join'} the cluster."
        finding = about_log(case, node, ranking, summary, _is_certain(ranking) and bool(failures))
        yield with_cause(ranking, finding, otherwise=ADVICE)


def _kubelet_exits(lines: list[LogLine]) -> bool:
    logs = (
        [line for line in lines if line.stream is stream] for stream in (Stream.KUBELET, Stream.CONTAINERD)
    )
    return any(map(last_exit, logs))
