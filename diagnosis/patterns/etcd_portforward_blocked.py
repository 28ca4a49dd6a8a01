"""KCP cannot inspect etcd although the etcd pods are healthy."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Finding
from diagnosis.model.fix_inputs import PortForwardInputs
from diagnosis.model.trace import ObjectLink, pod_link, webhook_link
from diagnosis.symptoms.etcd_access import EtcdAccessFailure, Obstacle, access_failure
from diagnosis.symptoms.etcd_members import known_answers
from diagnosis.symptoms.providers import controller_name
from diagnosis.symptoms.runbooks import HEALTH, etcd_commands

ADVICE = "Ask the policy's owner to allow port-forward to the etcd pods in kube-system."
CAUTION = "Do not delete the webhook, change its failurePolicy or restart etcd."


@Pattern(
    group="Tanzu",
    grace=timedelta(minutes=3),
    rank=24,
    explains=("etcd-unreachable", "remediation-blocked"),
    fixes=("allow-etcd-portforward",),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """A denial in the port-forward probe or in the KCP controller's log confirms it, and names the webhook or
    policy. It is not this when the probe passes, etcd is down, or the whole endpoint is dead.
    """
    failure = access_failure(case)
    if failure is None or failure.obstacle not in (Obstacle.POLICY, Obstacle.UNKNOWN):
        return
    confirmed = failure.obstacle is Obstacle.POLICY
    onset = case.first_seen if confirmed else case.stalled_since
    if since := onset("failure", failure.since):
        yield _finding(case, failure, since, confirmed)


def _finding(case: PatternContext, failure: EtcdAccessFailure, since: datetime, confirmed: bool) -> Finding:
    snapshot = case.snapshot
    probe = f"/api/v1/namespaces/kube-system/pods/etcd-{failure.node}/portforward?ports=2379"
    reason = failure.reason or "A policy that blocks its port-forward is the usual cause."
    return case.finding(
        (snapshot.control_plane or failure.machines[0]).ref,
        since,
        f"{controller_name(snapshot)} cannot inspect etcd, so it changes no control plane Machine. {reason}",
        confirmed,
        advice=ADVICE
        if confirmed
        else "Run the kubectl command below. It opens no tunnel. If a policy denies it, the error names the policy.",
        caution=CAUTION,
        evidence=[*failure.proof, *failure.evidence],
        unchecked=[] if confirmed else _unchecked(case, failure),
        commands=[
            kubectl.on_workload("get", "--raw", probe),
            None if confirmed else kubectl.controller_log(snapshot),
            *etcd_commands(snapshot, failure.machines[:1], HEALTH),
        ],
        fixes=detect.fixes if failure.webhook or failure.policy else (),
        machines=failure.machines,
        blockers=[_refuser(failure), pod_link(f"etcd-{failure.node}") if failure.node else None],
        handover=_request(case, failure) if confirmed else "",
        inputs=PortForwardInputs(webhook=failure.webhook, policy=failure.policy, node=failure.node),
    )


def _unchecked(case: PatternContext, failure: EtcdAccessFailure) -> Iterator[str]:
    yield "The port-forward probe, or the controller's log: either would name a webhook that denies it."
    if not known_answers(case, failure.machines):
        yield "etcd's own health, read on a control plane node."


def _refuser(failure: EtcdAccessFailure) -> ObjectLink | None:
    if failure.policy:
        return ObjectLink("ValidatingAdmissionPolicy", failure.policy, workload=True)
    return webhook_link(failure.webhook) if failure.webhook else None


def _request(case: PatternContext, failure: EtcdAccessFailure) -> str:
    blocker = (
        f"admission webhook {failure.webhook}" if failure.webhook else f"admission policy {failure.policy}"
    )
    return (
        f"Please allow port-forward to the etcd pods of cluster {case.snapshot.key}.\n"
        f"What blocks it: the {blocker}.\n"
        "What to allow: operation CONNECT on pods/portforward, in namespace kube-system, for pods named etcd-*.\n"
        "Who makes the request: Cluster API's control plane controller, as user kubernetes-admin.\n"
        "Why: it checks etcd's health this way before it adds, removes or repairs a control plane node. "
        "Until it can, the cluster cannot be upgraded, and a failed control plane node is not replaced.\n"
        "No other pod, namespace or operation needs an exception."
    )
