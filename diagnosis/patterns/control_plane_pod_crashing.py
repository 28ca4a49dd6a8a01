"""A static pod of the control plane that does not stay up."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.meta import earliest
from diagnosis.model.workload import STATIC_PODS, Pod
from diagnosis.rollout.machines import POD_CONDITIONS, is_deleting
from diagnosis.symptoms.messages import MessageRule, from_logs_alone, phrases
from diagnosis.text.format import listed

ADVICE = "Read the log of the container's last run. It says why it stopped."
_COMPONENT = rf'for \\*"(?P<name>{"|".join(STATIC_PODS)})\\*" with CrashLoopBackOff'
# The kubelet doubles its delay at each crash, and reaches minutes only after five in a row.
_LONG_BACK_OFF = re.compile(r"back-off [25]m", re.IGNORECASE)
RULES = (
    MessageRule("with crashloopbackoff", "{name} keeps crashing", f"{_COMPONENT}.*{_LONG_BACK_OFF.pattern}"),
    MessageRule("with crashloopbackoff", "{name} keeps crashing", _COMPONENT, passing=True),
)
_FAILURES = re.compile(
    r"CrashLoopBackOff|ImagePull|ErrImage|ContainerError|ContainerConfigError|^Error$|OOMKilled"
)


@dataclass(frozen=True, slots=True)
class Crash:
    component: str
    node: str
    since: datetime
    evidence: Evidence


def detect(case: PatternContext) -> Iterator[Finding]:
    snapshot = case.snapshot
    yield from from_logs_alone(case, RULES, ADVICE)
    crashes = [crash for pod in snapshot.pods.unhealthy if (crash := _of_pod(case, pod))]
    crashes += _of_conditions(case)
    if not crashes:
        return
    crashes.sort(key=lambda crash: (STATIC_PODS.index(crash.component), crash.since, crash.node))
    first = crashes[0]
    pod = f"{first.component}-{first.node}"
    machines = [machine for crash in crashes if (machine := snapshot.machine(crash.node))]
    last_run = f'sudo crictl logs --tail=50 "$(sudo crictl ps -aq --latest --name ^{first.component}$)"'
    yield case.finding(
        f"Pod/kube-system/{pod}",
        min(crash.since for crash in crashes),
        f"{listed(c.component for c in crashes)} keeps failing on {listed(c.node for c in crashes)}.",
        confirmed=True,
        advice=ADVICE,
        caution="Do not delete another control plane Machine while this one is down.",
        evidence=[crash.evidence for crash in crashes],
        commands=[
            kubectl.on_workload("-n", "kube-system", "logs", pod, "--previous", "--tail=50"),
            *(kubectl.on_node(snapshot, machine, last_run) for machine in machines[:1]),
        ],
        machines=list(dict.fromkeys(machine.name for machine in machines)),
    )


def _of_pod(case: PatternContext, pod: Pod) -> Crash | None:
    component = next((name for name in STATIC_PODS if pod.name == f"{name}-{pod.node}"), None)
    if pod.namespace != "kube-system" or component is None or pod.delete_by:
        return None
    fault = pod.fault
    node = case.snapshot.nodes.get(pod.node)
    # Between two crashes the container runs, but is not ready. On a silent node, every pod looks so.
    if not (fault or (node and node.ready and pod.phase == "Running")):
        return None
    machine = case.snapshot.machine(pod.node)
    key, began = f"{component} {pod.node}", pod.ready_since or pod.created
    # A leaving node's etcd is meant to stop once its member is removed.
    looping = fault and _LONG_BACK_OFF.search(fault.message) and not (machine and is_deleting(machine))
    since = case.lasted(key, earliest(began, case.now - case.grace) if looping else began)
    details = f"{fault.message} {fault.last_exit}" if fault else ""
    evidence = Evidence(pod.ref, f"{pod.status}, {pod.restarts} restarts. {details}".strip())
    return Crash(component, pod.node, since, evidence) if since else None


def _of_conditions(case: PatternContext) -> Iterator[Crash]:
    """KCP's view, for pods that we do not see ourselves."""
    for machine in case.snapshot.control_plane_machines:
        for name, component in POD_CONDITIONS.items():
            condition = machine.condition(name)
            if not (condition and condition.false) or case.snapshot.static_pod(machine, component):
                continue
            failed = (
                condition.reason in ("Failed", "PodFailed")
                and "missing node" not in condition.message.lower()
            )
            if not (failed or _FAILURES.search(condition.message)):
                continue
            node = machine.node_name or machine.name
            if since := case.stalled(f"{component} {node}", condition.since):
                yield Crash(component, node, since, Evidence.of_condition(machine, condition))


PATTERN = Pattern(
    id="control-plane-pod-crashing",
    group="Control plane",
    title="etcd, the API server, the controller manager or the scheduler keeps failing on a node",
    explanation="These pods restart a few times on every joining node, so the pattern waits. A back-off of two "
    "minutes or more is reported at once.",
    detect=detect,
    grace=timedelta(minutes=4),
    rank=32,
    explains_locally=frozenset({"remediation-blocked", "remediation-loop"}),
    from_inside=True,
    phrases=phrases(*RULES),
)
