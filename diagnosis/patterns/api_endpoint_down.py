"""The controllers cannot reach the workload API."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.evidence.ranker import Focus
from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.meta import Resource
from diagnosis.model.trace import ObjectLink
from diagnosis.rollout.controllers import has_ever_answered
from diagnosis.symptoms.endpoint import Outage, outage, uses_kube_vip
from diagnosis.symptoms.messages import recently_logged, shown
from diagnosis.symptoms.providers import boot_log_commands, uses_kubeadm
from diagnosis.symptoms.traced import with_cause
from diagnosis.text.format import count

ADVICE = "Check the load balancer in front of the control plane, and the network from the management cluster."
CAUTION = "Do not delete Machines. Their conditions are out of date, and the nodes may be healthy."
CATCH_UP = (
    "If the endpoint has only just come back, make the controller reconcile. Else check the network to it."
)
FIRST_BOOT = timedelta(minutes=15)


@Pattern(
    group="Control plane",
    grace=timedelta(minutes=2),
    rank=18,
    explains=("etcd-portforward-blocked", "node-never-joined", "remediation-blocked", "remediation-loop"),
    is_symptom=True,
    fixes=("reconcile-control-plane",),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """The controllers must report it: a failed connection from stallwatch is not enough. A lost VIP, a lost
    quorum or an expired certificate is reported instead, if one is found.
    """
    snapshot = case.snapshot
    owner = snapshot.cluster or snapshot.control_plane
    if owner is None:
        return
    endpoint = f"The endpoint {snapshot.cluster.endpoint}" if snapshot.cluster else "The endpoint"
    logged = shown(recently_logged(case, ["kcp-no-connection"]))
    down = outage(case)
    if down is None:
        yield from _never_answered(case, owner, endpoint, logged)
        return
    since = case.overdue_or_undated_since("endpoint", down.since)
    if since is None or down.without_quorum:
        return
    # Without the controllers' word, a load balancer that we cannot reach may just be closed to us.
    if not down.controllers_agree and not uses_kube_vip(snapshot):
        return
    finding = case.finding(
        owner.ref,
        since,
        f"{endpoint} {_what_is_down(down)}.",
        confirmed=down.ours is not None,
        advice=CATCH_UP if down.we_reach_it else ADVICE,
        caution=CAUTION,
        evidence=[*down.evidence, *down.api_servers, *logged],
        unchecked=[] if down.apis else ["Whether the control plane nodes' own API servers answer."],
        commands=[
            kubectl.on_workload("get", "--raw", "/readyz?verbose"),
            kubectl.describe(owner),
            *(
                kubectl.on_node(snapshot, m, *kubectl.CONTAINERS)
                for m in snapshot.control_plane_machines[:1]
                if uses_kubeadm(snapshot)
            ),
        ],
        fixes=detect.fixes if down.we_reach_it else (),
        blockers=[ObjectLink("Endpoint", snapshot.cluster.endpoint if snapshot.cluster else "")],
    )
    # The lines that show this stall only say it again, so they get no points for that.
    yield with_cause(case.inquiry.of(Focus(since=since)), finding)


def _never_answered(
    case: PatternContext, owner: Resource, endpoint: str, logged: list[Evidence]
) -> Iterator[Finding]:
    first = next((m for m in case.snapshot.control_plane_machines if m.has_vm), None)
    if not logged or first is None or has_ever_answered(case.snapshot):
        return
    if since := case.overdue_since("first", first.existed_since, FIRST_BOOT):
        summary = f"{endpoint} has never answered the controllers, although {first.name} is up."
        checks = boot_log_commands(case.snapshot, first)[:1]
        yield case.finding(owner.ref, since, summary, False, advice=ADVICE, evidence=logged, commands=checks)


def _what_is_down(down: Outage) -> str:
    if down.we_reach_it:
        return "answers stallwatch but not the controllers, so the fault is between the controllers and the endpoint"
    if down.serving:
        return f"does not answer, although {count(len(down.serving), 'control plane node')} can serve it"
    return "does not answer the controllers, so they cannot read or change this cluster"
