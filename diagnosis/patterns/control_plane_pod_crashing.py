"""etcd, the API server, the controller manager or the scheduler keeps failing on a node."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec import Struct

from diagnosis.evidence.standing import last_exit
from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.logs import Stream
from diagnosis.model.management import Machine
from diagnosis.model.meta import earliest
from diagnosis.model.trace import pod_link
from diagnosis.model.workload import STATIC_PODS, Pod
from diagnosis.rollout.etcd import member_of
from diagnosis.rollout.machines import POD_CONDITIONS, has_joined
from diagnosis.rollout.readiness import is_provisioning
from diagnosis.symptoms.crashes import LONG_BACK_OFF, crashes_on, why_it_stops
from diagnosis.symptoms.etcd_members import member_list
from diagnosis.symptoms.joiners import PAUSE_CHECK, REPLACE, WayOut, way_out
from diagnosis.symptoms.logs_alone import about_log
from diagnosis.symptoms.providers import uses_kubeadm
from diagnosis.symptoms.runbooks import last_run_command
from diagnosis.symptoms.traced import with_cause
from diagnosis.text.format import brief, listed, with_verb

ADVICE = "Give stallwatch SSH access to the node, or the log of the container's last run: it holds the cause."
CAUTION = "Do not delete another control plane Machine while this one is down."
_FAILURES = re.compile(
    r"CrashLoopBackOff|ImagePull|ErrImage|ContainerError|ContainerConfigError|^Error$|OOMKilled"
)


class Crash(Struct, frozen=True):
    component: str
    node: str
    since: datetime
    evidence: Evidence
    machine: Machine | None
    # False when only the control plane's controller tells of it.
    seen: bool = True
    # What the container's status keeps of its last run.
    last_words: str = ""

    @property
    def is_own_words(self) -> bool:
        """The container's own line is a cause, where the others only show that it stops."""
        return self.evidence.line is not None and self.evidence.line.stream is Stream.CONTAINER


@Pattern(
    group="Control plane",
    grace=timedelta(minutes=4),
    rank=32,
    explains_locally=("node-never-joined", "remediation-blocked", "remediation-loop"),
    from_inside=True,
    fixes=(REPLACE, PAUSE_CHECK),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """These pods restart a few times on every joining node, so the pattern waits. A back-off of two minutes
    or more is reported at once. The finding quotes the container's own log, read over SSH.
    """
    snapshot = case.snapshot
    if not snapshot.has_objects:
        yield from _from_own_log(case)
    crashes = [crash for pod in snapshot.pods.unhealthy if (crash := _of_pod(case, pod))]
    crashes += [*_of_nodes(case), *_of_conditions(case)]
    if crashes:
        crashes.sort(key=lambda crash: (STATIC_PODS.index(crash.component), crash.since, crash.node))
        yield _finding(case, crashes)


def _finding(case: PatternContext, crashes: list[Crash]) -> Finding:
    snapshot, first, machine = case.snapshot, crashes[0], crashes[0].machine
    pod = f"{first.component}-{first.node}"
    has_pod = machine is None or bool(snapshot.node_name_of(machine))
    error = why_it_stops(case, machine, first.component) if machine else None
    way = _way_out(case, machine)
    keep = with_verb((crash.component for crash in crashes), "keeps", "keep")
    words = "" if error else brief(first.last_words)
    previous_log = kubectl.on_workload("-n", "kube-system", "logs", pod, "--previous", "--tail=50")
    last_run = (
        last_run_command(snapshot, machine, first.component) if machine and uses_kubeadm(snapshot) else None
    )
    ranking = case.inquiry.of_node(machine.name if machine else first.node, first.component)
    finding = case.finding(
        f"Pod/kube-system/{pod}",
        min(crash.since for crash in crashes),
        f"{keep} failing on {listed(c.node for c in crashes)}{': ' if words else ''}{words}.",
        confirmed=error is not None or any(crash.seen for crash in crashes),
        advice=ranking.sure_step(),
        caution=way.caution,
        evidence=[*(crash.evidence for crash in crashes if not crash.is_own_words), *way.evidence],
        unchecked=way.unchecked if error else [f"The log of {pod}, for the cause.", *way.unchecked],
        commands=[] if error else [previous_log if has_pod else None, last_run],
        fixes=way.fixes,
        machines=[crash.machine for crash in crashes],
        blockers=[pod_link(pod) if has_pod else None, machine],
        runbook=way.runbook,
    )
    return with_cause(ranking, finding, then=way.advice, otherwise=ADVICE)


def _way_out(case: PatternContext, machine: Machine | None) -> WayOut:
    if machine and not has_joined(case.snapshot, machine):
        return way_out(case, machine)
    return WayOut(advice="", caution=_caution(case, machine), fixes=())


def _caution(case: PatternContext, machine: Machine | None) -> str:
    """In the older order of joining, a node gets its role and its vote even if its API server never starts."""
    members = member_list(case) if machine and len(case.snapshot.control_plane_machines) == 2 else None
    if machine and members and len(members.voters) == 2 and member_of(case.snapshot, machine, members.voters):
        return f"{machine.name} is one of 2 etcd voters: stopping its VM loses the quorum. {CAUTION}"
    return CAUTION


def _from_own_log(case: PatternContext) -> Iterator[Finding]:
    logs = (
        lines for (*_, container), lines in case.inquiry.scene.node_logs.items() if container in STATIC_PODS
    )
    if error := next(filter(None, map(last_exit, logs)), None):
        ranking, summary = (
            case.inquiry.of_node(error.node, error.container),
            f"The log shows that {error.container} exits.",
        )
        yield with_cause(ranking, about_log(case, error.node, ranking, summary, confirmed=False))


def _of_nodes(case: PatternContext) -> Iterator[Crash]:
    """For a joiner's pods that the API does not have: its kubelet may use only its own API server."""
    snapshot = case.snapshot
    for machine in snapshot.control_plane_machines:
        if not (machine.has_vm and is_provisioning(snapshot, machine)):
            continue
        node = snapshot.node_name_of(machine) or machine.name
        for crash in crashes_on(case, machine):
            key = f"{crash.component} {node}"
            if snapshot.static_pod(machine, crash.component):
                continue
            onset = case.first_seen if crash.lasting else case.overdue_since
            if since := onset(key, crash.since):
                yield Crash(crash.component, node, since, crash.evidence, machine)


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
    looping = fault and LONG_BACK_OFF.search(fault.message) and not (machine and machine.is_deleting)
    since = case.overdue_since(key, earliest(began, case.now - case.grace) if looping else began)
    if since is None:
        return None
    if fault is None:
        return Crash(component, pod.node, since, Evidence.of_pod(pod), machine)
    words = fault.last_exit or ("" if fault.reason == "CrashLoopBackOff" else fault.message)
    return Crash(component, pod.node, since, Evidence.of_pod(pod, fault.words), machine, last_words=words)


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
            if since := case.stalled_since(f"{component} {node}", condition.since):
                yield Crash(
                    component, node, since, Evidence.of_condition(machine, condition), machine, seen=False
                )
