"""A Node stays NotReady because its network plugin does not start."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Finding
from diagnosis.model.meta import Kind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.trace import node_link
from diagnosis.model.workload import CNI_NAMES, Pod
from diagnosis.symptoms.network import cni_pod, unnetworked
from diagnosis.symptoms.traced import with_cause
from diagnosis.text.format import with_verb

ADVICE = (
    "Check that a CNI is installed, and that its DaemonSet tolerates the node's taints and can create pods."
)


@Pattern(
    group="Arriving",
    grace=timedelta(minutes=6),
    rank=37,
    explains=("remediation-loop",),
    explains_locally=("remediation-blocked",),
    is_symptom=True,
    from_inside=True,
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """Every new Node reports this for a short time. The finding shows the state of the CNI's pod on that
    node. If a webhook blocks that pod, the webhook is reported instead.
    """
    snapshot = case.snapshot
    onsets = ((host, case.stalled_since(host.name, host.down_since)) for host in unnetworked(snapshot))
    waiting = [(host, since) for host, since in onsets if since]
    if not waiting:
        return
    first, since = min(waiting, key=lambda pair: pair[1])
    pod, stay = cni_pod(snapshot, first.name), with_verb((each.name for each, _ in waiting), "stays", "stay")
    finding = case.finding(
        f"Node/{first.name}",
        since,
        f"{stay} NotReady with no pod network{_state_of(snapshot, pod)}.",
        confirmed=True,
        caution="Do not delete the Machine. Its replacement would have no network either.",
        evidence=[first.evidence],
        commands=[
            kubectl.describe(pod)
            if pod
            else kubectl.on_workload("get", "pods", "-A", f"--field-selector=spec.nodeName={first.name}"),
            kubectl.on_workload("get", "daemonsets", "-A"),
        ],
        machines=[host.machine for host, _ in waiting],
        blockers=[pod, node_link(first.name)],
    )
    yield with_cause(case.ranking_for(finding), finding, otherwise=ADVICE)


def _state_of(snapshot: Snapshot, pod: Pod | None) -> str:
    """A clause that continues the summary."""
    if pod:
        return "" if pod.healthy else f": {pod.name} is {pod.status}"
    has_cni = any(daemon_set.name.startswith(CNI_NAMES) for daemon_set in snapshot.daemon_sets)
    return ": the CNI has no pod there" if has_cni and Kind.POD in snapshot.complete else ""
