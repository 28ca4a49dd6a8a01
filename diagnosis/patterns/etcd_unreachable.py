"""KCP cannot reach an etcd member, and no policy is at fault."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Confidence, Finding
from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.trace import pod_link
from diagnosis.symptoms.etcd_access import Obstacle, access_failure
from diagnosis.symptoms.providers import controller_name, uses_kubeadm
from diagnosis.symptoms.runbooks import HEALTH, etcd_commands
from diagnosis.text.format import listed


@Pattern(
    group="Control plane",
    grace=timedelta(minutes=3),
    rank=26,
    explains=("etcd-portforward-blocked", "remediation-blocked"),
    explains_locally=("control-plane-pod-crashing",),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """The conditions are those of a blocked port-forward, but the probe passes, other members are reached,
    the etcd pod is down, or a log shows a failed TLS handshake.
    """
    failure = access_failure(case)
    # kubeadm's missing binding has a pattern of its own.
    obstacles = (Obstacle.ETCD,) if uses_kubeadm(case.snapshot) else (Obstacle.ETCD, Obstacle.KUBELET_RIGHTS)
    if failure is None or failure.obstacle not in obstacles or not failure.machines:
        return
    if all(_is_still_joining(case.snapshot, machine) for machine in failure.machines):
        return
    lifted = case.history.blocked_until.get(("etcd-portforward-blocked", Confidence.CONFIRMED))
    if since := case.after_fix(None if failure.proof else lifted).stalled_since("failure", failure.since):
        snapshot, first = case.snapshot, failure.machines[0]
        names = [machine.name for machine in failure.machines]
        finding = case.finding(
            first.ref,
            since,
            f"{controller_name(snapshot)} cannot reach etcd on {listed(names)}. {failure.reason}",
            confirmed=bool(failure.proof),
            advice=f"If etcd is down on {first.name}, free its disk and restart the kubelet there. If it is healthy, "
            "open port 10250 to that node from the other control plane nodes: a port-forward needs its kubelet.",
            caution="Do not delete a control plane Machine or an etcd member while etcd's health is unknown.",
            evidence=[*failure.proof, *failure.evidence],
            unchecked=[]
            if failure.proof
            else ["The control plane controller's log, which says which connection fails."],
            commands=[
                *etcd_commands(snapshot, [first], HEALTH),
                kubectl.on_workload(
                    "-n", "kube-system", "logs", f"etcd-{snapshot.node_name_of(first)}", "--tail=100"
                ),
                kubectl.controller_log(snapshot),
            ],
            machines=names,
            blockers=[pod_link(f"etcd-{snapshot.node_name_of(first)}"), first],
        )
        ranking = case.ranking_for(finding)
        weighed = ranking.weigh(finding)
        yield replace(weighed, advice=ranking.sure_step() or weighed.advice)


def _is_still_joining(snapshot: Snapshot, machine: Machine) -> bool:
    """It has no member to reach yet, and a join has a pattern and a waiting time of its own."""
    node = snapshot.node_of(machine)
    if node is None or node.has_control_plane_role or Kind.POD not in snapshot.complete:
        return False
    roles_are_set = any(other.has_control_plane_role for other in snapshot.nodes.values())
    return roles_are_set and not any(snapshot.static_pod(machine, pod) for pod in ("etcd", "kube-apiserver"))
