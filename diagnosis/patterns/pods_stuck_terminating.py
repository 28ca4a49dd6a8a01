"""Evicted pods stay Terminating during a drain."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.rollout.readiness import Lifecycle
from diagnosis.rollout.stages.stage import StageKind
from diagnosis.symptoms.drains import BlockingPod, Stuck, blocking_pods, stuck_at
from diagnosis.symptoms.providers import boot_log_commands
from diagnosis.symptoms.release_runbooks import mark_out_of_service, remove_pod_finalizer
from diagnosis.text.format import listed


@Pattern(
    group="Leaving",
    grace=timedelta(minutes=6),
    rank=41,
    explains_locally=("control-plane-pod-crashing", "remediation-blocked"),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """A pod within its own grace period does not count. The finding names a finalizer, or a kubelet that does
    not report.
    """
    late = [
        (stuck, blocker)
        for stuck in stuck_at(case, StageKind.DRAIN)
        for blocker in blocking_pods(case, stuck.machine)
        if blocker.terminating
    ]
    if late:
        yield _finding(case, late)


def _finding(case: PatternContext, late: list[tuple[Stuck, BlockingPod]]) -> Finding:
    snapshot = case.snapshot
    first, first_pod = late[0]
    machines = list(dict.fromkeys(stuck.machine.name for stuck, _ in late))
    pods = [pod for _, blocker in late if (pod := snapshot.pods.get(blocker.namespace, blocker.pod))]
    health = Lifecycle(snapshot, first.machine).node_condition
    evidence = [
        Evidence(pod.ref, f"is past its grace period; finalizers: {listed(pod.finalizers) or 'none'}")
        for pod in pods
    ]
    name = first.machine.node_name
    described = kubectl.on_workload("-n", first_pod.namespace, "describe", "pod", first_pod.pod)
    cause, runbook = "", None
    advice = (
        f"Restart containerd and the kubelet on {name}: the kubelet must confirm that the pod has stopped."
    )
    if held := [pod for pod in pods if pod.finalizers]:
        finalizers = listed(finalizer for pod in held for finalizer in pod.finalizers)
        cause, runbook = f": the finalizer {finalizers} is not removed", remove_pod_finalizer(held[0])
        advice = (
            f"Get the controller that owns {finalizers} running. If it is uninstalled, remove the finalizer."
        )
    elif health and health.status == "Unknown":
        cause, runbook = ": the kubelet does not report", mark_out_of_service(name, described)
        advice = f"Start {name} and its kubelet. If the node stays off, mark it as out of service."
        evidence.insert(0, Evidence.of_condition(snapshot.node_of(first.machine) or first.machine, health))
    names = listed(f"{blocker.namespace}/{blocker.pod}" for _, blocker in late)
    return case.finding(
        f"Pod/{first_pod.namespace}/{first_pod.pod}",
        first.since,
        f"{listed(machines)} cannot drain while {names} stays Terminating{cause}.{first.outlook}",
        confirmed=bool(pods),
        blocking=any(stuck.blocking for stuck, _ in late),
        advice=advice,
        caution="Do not force-delete a stateful pod unless its node is really off: two copies could write at once.",
        evidence=[*evidence[:6], *(item for stuck, _ in late for item in stuck.evidence)],
        unchecked=[] if pods else ["Whether the pod is still within its grace period."],
        commands=[described, *boot_log_commands(snapshot, first.machine)[-1:]],
        machines=machines,
        blockers=[blocker.link for _, blocker in late],
        runbook=runbook,
    )
