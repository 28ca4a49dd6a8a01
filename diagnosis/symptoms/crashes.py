"""Static pods that keep failing, as their own node shows them. A node with no Node has no pods in the API."""

import re
from datetime import datetime, timedelta

from msgspec import Struct

from diagnosis.evidence.standing import is_recent, last_exit, lines_of
from diagnosis.framework.pattern import PatternContext
from diagnosis.model.findings import Evidence
from diagnosis.model.logs import LogLine, Severity, Stream
from diagnosis.model.management import Machine
from diagnosis.model.meta import earliest
from diagnosis.model.probes import ContainerLog, ContainerLogs, ProbeKind
from diagnosis.model.workload import STATIC_PODS
from diagnosis.rollout import bootstrap
from diagnosis.symptoms.messages import in_lines

# The kubelet doubles its delay at each crash, and reaches minutes only after five in a row.
LONG_BACK_OFF = re.compile(r"back-off [25]m", re.IGNORECASE)
MANY_ATTEMPTS = 5
KEEPS_CRASHING = "static-pod-keeps-crashing"
CRASHES = (KEEPS_CRASHING, "static-pod-restarts")
# A container that cannot reach what it needs runs for a while before it exits.
STAYS_UP = timedelta(minutes=2)


class NodeCrash(Struct, frozen=True):
    component: str
    since: datetime | None
    evidence: Evidence
    # It is past the few restarts that every join has.
    lasting: bool


def crashes_on(case: PatternContext, machine: Machine) -> list[NodeCrash]:
    """The node's containers are asked once a log gives a reason, and then they overrule the logs."""
    lines = lines_of(case.snapshot, machine)
    gave_up = bootstrap.failure(lines) is not None
    recent = [line for line in lines if is_recent(case.now, line.at)]
    crashes: dict[str, NodeCrash] = {}
    for name in STATIC_PODS:
        error = last_exit(line for line in lines if line.container == name)
        if error and is_recent(case.now, error.at):
            crashes[name] = NodeCrash(name, error.at, Evidence.of_line(error), gave_up)
    for seen in in_lines(CRASHES, recent):
        name = seen.groups["name"]
        since = earliest(seen.at, crashes[name].since if name in crashes else None)
        crashes[name] = NodeCrash(name, since, seen.evidence, gave_up or seen.entry.id == KEEPS_CRASHING)
    live = case.ask(ProbeKind.CONTAINER_LOGS, machine.name, ContainerLogs) if crashes or gave_up else None
    if live is None:
        return list(crashes.values())
    return [
        NodeCrash(
            run.name,
            crashes[run.name].since if run.name in crashes else None,
            Evidence(f"crictl on {machine.name}", f"{run.name} is {run.state} after {run.attempt} restarts"),
            gave_up or run.attempt >= MANY_ATTEMPTS,
        )
        for run in (log.container for log in live.logs if _is_failing(case, log))
    ]


def _is_failing(case: PatternContext, log: ContainerLog) -> bool:
    run = log.container
    just_started = run.created is not None and case.now - run.created < STAYS_UP
    return run.name in STATIC_PODS and (run.state != "running" or just_started)


def why_it_stops(case: PatternContext, machine: Machine, name: str) -> LogLine | None:
    """The best line of the static pod's own log, or else what keeps the node from starting it at all."""
    case.ask(ProbeKind.CONTAINER_LOGS, machine.name, ContainerLogs)
    lines = case.inquiry.of_node(machine.name, name).lines()
    own = (line for line in lines if line.stream is Stream.CONTAINER and line.container in (name, ""))
    of_node = (
        line for line in lines if line.stream is not Stream.CLOUD_INIT and _keeps_from_starting(line, name)
    )
    return next(own, None) or next(of_node, None)


def _keeps_from_starting(line: LogLine, name: str) -> bool:
    if line.severity is Severity.STATIC_POD:
        return f'"{name}' in line.text and not in_lines(CRASHES, [line])
    return line.severity is Severity.FATAL and line.stream is not Stream.CONTAINER


def container_lines(case: PatternContext, machine: Machine, name: str) -> list[LogLine]:
    """The evidence in one container's own log: read from the node, or else saved."""
    if live := case.ask(ProbeKind.CONTAINER_LOGS, machine.name, ContainerLogs):
        return [line for log in live.logs if log.container.name == name for line in log.lines]
    lines = lines_of(case.snapshot, machine)
    return [line for line in lines if line.stream is Stream.CONTAINER and line.container in (name, "")]
