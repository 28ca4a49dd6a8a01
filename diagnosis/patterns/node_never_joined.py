"""A VM that is up, but whose Node never registers."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.logs import RECOVERIES, LogLine, Stream
from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind, earliest
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout import etcd
from diagnosis.rollout.machines import POD_CONDITIONS, has_vm, is_provisioning, joined_at
from diagnosis.symptoms import bootstrap
from diagnosis.symptoms.messages import (
    MessageRule,
    by_node,
    from_logs_alone,
    in_lines,
    lines_of,
    phrases,
    shown,
)
from diagnosis.text.format import brief, listed

ADVICE = "Fix the error in the node's cloud-init log, then let the Machine be replaced."
WINDOWS_BOOT = timedelta(minutes=20)
RULES = (
    MessageRule(
        "is registered for version", "its kubeadm is too old to read the cluster's configuration", "no kind"
    ),
    MessageRule(
        "could not find a jws signature",
        "the cluster does not know its bootstrap token",
        passing=True,
        as_last_word=True,
    ),
    MessageRule("is invalid for this cluster or it has expired", "its bootstrap token has expired"),
    MessageRule("certificate has expired or is not yet valid", "its clock is wrong", "is before"),
    MessageRule(
        "failed to request cluster-info",
        "it cannot reach the control plane endpoint",
        passing=True,
        as_last_word=True,
    ),
    MessageRule("failed to pull image", "it cannot pull an image", r"\[ERROR ImagePull\]"),
    MessageRule("datasource datasourcenone", "cloud-init got no bootstrap data"),
    MessageRule("running with swap on is not supported", "its kubelet refuses to run with swap on"),
    MessageRule(
        "kubelet cgroup driver", "its kubelet and its runtime disagree on the cgroup driver", "is different"
    ),
    MessageRule(
        "unable to register node with api server",
        "its kubelet cannot register with the API server",
        passing=True,
        ended_by="successfully registered node",
    ),
)
MISSING_NODE = MessageRule(
    "(error, missing node)",
    "KCP finds no control plane Node for {machine}",
    r"machine (?P<machine>\S+) reports \w+ condition is false \(Error, Missing node\)",
    passing=True,
)


def detect(case: PatternContext) -> Iterator[Finding]:
    snapshot = case.snapshot
    if not snapshot.has_objects:
        yield from _from_logs(case)
    by_cause: defaultdict[str, list[tuple[Machine, datetime, list[Evidence]]]] = defaultdict(list)
    for machine in snapshot.machines:
        if not (has_vm(machine) and is_provisioning(snapshot, machine)):
            continue
        lines = lines_of(snapshot, machine)
        failure = bootstrap.failure(lines)
        if failure.in_etcd_phase if failure else not _lacks_node(snapshot, machine):
            continue
        began = _booted_at(snapshot, machine)
        wait = WINDOWS_BOOT if "windows" in machine.labels.values() else None
        since = case.first_seen(machine.name, began) if failure else case.stalled(machine.name, began, wait)
        if since:
            cause, evidence = _cause(lines, failure)
            by_cause[cause].append((machine, since, evidence))
    # A Machine whose log we have not read most likely shares the cause of one whose log we have.
    if len(by_cause) == 2 and "" in by_cause:
        unread = by_cause.pop("")
        next(iter(by_cause.values())).extend(unread)
    for cause, waiting in by_cause.items():
        first, _, logged = waiting[0]
        machines = [machine.name for machine, _, _ in waiting]
        told = [c for c in first.conditions_of("NodeHealthy", "APIServerPodHealthy") if not c.true]
        yield case.finding(
            first.ref,
            min(since for _, since, _ in waiting),
            f"{listed(machines)} has a VM but never joined the cluster{': ' + cause if cause else ''}.",
            confirmed=bool(cause),
            advice=ADVICE,
            caution="Do not delete an older Machine to make room. Its replacement would fail in the same way.",
            evidence=[*logged, *(Evidence.of_condition(first, condition) for condition in told[:1])],
            unchecked=[] if cause else [f"The cloud-init and kubelet logs of {first.name}, for the cause."],
            commands=[
                kubectl.on_node(snapshot, first, c) for c in (kubectl.CLOUD_INIT_LOG, kubectl.KUBELET_LOG)
            ],
            machines=machines,
        )


def _lacks_node(snapshot: Snapshot, machine: Machine) -> bool:
    if snapshot.node_of(machine):
        return False
    if not machine.node_name:
        return True
    missing = any("missing node" in c.message.lower() for c in machine.conditions_of(*POD_CONDITIONS))
    return missing and (Kind.NODE in snapshot.complete or not etcd.lacks_member(machine))


def _booted_at(snapshot: Snapshot, machine: Machine) -> datetime | None:
    provisioned = (c.since for c in machine.conditions_of("InfrastructureReady") if c.true)
    waiting = (c.since for c in machine.conditions_of("NodeHealthy") if c.reason == "NodeProvisioning")
    phase = machine.phase_since if machine.phase == "Provisioned" else joined_at(snapshot, machine)
    return earliest(*provisioned, *waiting, phase) or machine.existed_since


def _cause(lines: list[LogLine], failure: bootstrap.Failure | None) -> tuple[str, list[Evidence]]:
    kubelet = (line for line in lines if line.stream is Stream.KUBELET)
    seen = in_lines(RULES, (*kubelet, *bootstrap.since_last_success(lines)))
    if failure is None:
        return (seen[-1].meaning, shown(seen)) if seen else ("", [])
    fatal = in_lines(RULES, [failure.error])
    cause = fatal[0].meaning if fatal else f"kubeadm gave up: {brief(failure.cause)}"
    return cause, [*map(Evidence.of_line, failure.lines), *shown(seen, 1)]


def _from_logs(case: PatternContext) -> Iterator[Finding]:
    logs = by_node(case.snapshot.log_lines)
    failures = {node: failure for node, log in logs.items() if (failure := bootstrap.failure(log))}
    failed = [node for node, failure in failures.items() if not failure.in_etcd_phase]
    if failed:
        node = failed[0]
        cause, evidence = _cause(logs[node], failures[node])
        since = case.first_seen(node, failures[node].error.at)
        summary = f"{node or 'The node'} never joined the cluster: {cause}."
        subject = f"Node/{node}" if node else "log"
        machines = list(filter(None, failed))
        yield case.finding(subject, since, summary, True, advice=ADVICE, evidence=evidence, machines=machines)
    elif not failures and not any(map(bootstrap.succeeded, logs.values())):
        yield from from_logs_alone(case, (*RULES, MISSING_NODE), ADVICE)


PATTERN = Pattern(
    id="node-never-joined",
    group="Arriving",
    title="A new Machine has a VM, but no Node registers",
    explanation="The cause comes from the node's cloud-init and kubelet logs. When kubeadm has given up there, "
    "it is reported at once. A failure in kubeadm's etcd phase is an etcd join timeout instead.",
    detect=detect,
    grace=timedelta(minutes=8),
    rank=45,
    explains_locally=frozenset({"remediation-loop", "cni-not-ready"}),
    phrases=(*RECOVERIES, *bootstrap.PHRASES, *phrases(*RULES, MISSING_NODE)),
)
