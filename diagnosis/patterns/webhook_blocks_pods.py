"""An admission webhook keeps system pods, such as the CNI's, from being created."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from diagnosis.evidence.standing import is_recent, lines_of
from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Confidence, Evidence, Finding
from diagnosis.model.meta import Event, Kind, earliest
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.trace import ObjectLink, link_to, node_link, webhook_link
from diagnosis.model.workload import CNI_NAMES, DaemonSet, Webhook, is_system_namespace
from diagnosis.rollout.drain import NAMESPACE_NAME
from diagnosis.rollout.nodes import Host
from diagnosis.rollout.readiness import is_provisioning
from diagnosis.symptoms.messages import Message, in_events, in_lines, recent_warnings, shown
from diagnosis.symptoms.network import cni_pod, unnetworked
from diagnosis.symptoms.release_runbooks import exempt_namespace
from diagnosis.text.format import listed

REFUSALS = (
    "webhook-blocks-pods",
    "webhook-service-missing",
    "webhook-certificate-expired",
    "webhook-certificate-untrusted",
    "webhook-no-answer",
    "webhook-denies",
    "policy-denies",
)
_MIRROR_POD = "creating a mirror pod"


@Pattern(
    group="Arriving",
    grace=timedelta(minutes=3),
    rank=33,
    explains=("addon-reconcile-failed", "cni-not-ready", "provider-id-missing", "remediation-loop"),
    explains_locally=(
        "etcd-join-timeout",
        "etcd-portforward-blocked",
        "etcd-unreachable",
        "remediation-blocked",
    ),
    from_inside=True,
    phrases=(_MIRROR_POD,),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """It reads FailedCreate Events on system DaemonSets that still lack pods, and a kubelet's refused mirror
    pods. The missing network and the replaced Machines that follow are shown as its effects.
    """
    snapshot = case.snapshot
    yield from _mirror_pods(case)
    nodes = [host for host in unnetworked(snapshot) if not cni_pod(snapshot, host.name)]
    refused = [event for event in snapshot.workload_events if _refuses_a_node_pod(case, event, bool(nodes))]
    if seen := in_events(REFUSALS, refused):
        # A webhook is often away for a moment while its own node is drained.
        if since := case.overdue_since("webhook", earliest(*(match.at for match in seen))):
            owner = ObjectLink("DaemonSet", refused[-1].about.name, refused[-1].namespace, "apps", True)
            pods = f"Pods of {listed(event.about.name for event in refused)}"
            finding = _refusal(case, since, pods, seen, owner, nodes)
            yield replace(finding, blocking=bool(nodes) or case.has_no_recent_step())
    elif nodes and Kind.POD in snapshot.complete:
        yield from _without_a_message(case, nodes)


def _mirror_pods(case: PatternContext) -> Iterator[Finding]:
    """The static pods run, but the control plane's controller looks for them in the API."""
    snapshot = case.snapshot
    for machine in snapshot.control_plane_machines:
        node = snapshot.node_name_of(machine)
        missing = not all(snapshot.static_pod(machine, name) for name in ("kube-apiserver", "kube-scheduler"))
        lines = lines_of(snapshot, machine) if missing and is_provisioning(snapshot, machine) else []
        seen = in_lines(REFUSALS, (line for line in lines if _MIRROR_POD in line.text.lower()))
        goes_on = seen and is_recent(case.now, seen[-1].at)
        if goes_on and (since := case.overdue_since(machine.name, seen[0].at)):
            finding = _refusal(
                case, since, f"The mirror pods of {machine.name}", seen, node_link(node) if node else None
            )
            caution = f"{finding.caution} Do not delete {machine.name}: it may vote in etcd."
            yield replace(finding, caution=caution, machines=(machine.name,))
            return


def _refusal(
    case: PatternContext,
    since: datetime,
    pods: str,
    seen: list[Message],
    owner: ObjectLink | None,
    nodes: Sequence[Host] = (),
) -> Finding:
    summary, advice = f"{pods} cannot be created. {seen[-1].meaning}", seen[-1].advice(case.snapshot)
    finding = _finding(case, since, seen[-1].groups["name"], summary, shown(seen, 3), owner, nodes)
    return replace(finding, advice=advice, confidence=Confidence.CONFIRMED)


def _finding(
    case: PatternContext,
    since: datetime,
    name: str,
    summary: str,
    evidence: list[Evidence],
    owner: ObjectLink | None,
    nodes: Sequence[Host],
) -> Finding:
    case.ask_list(Kind.WEBHOOK)
    snapshot, namespace = case.snapshot, (owner and owner.namespace) or "kube-system"
    configurations = (each for each in snapshot.admissions if each.kind.endswith(Kind.WEBHOOK))
    found = [(each, hook) for each in configurations for hook in each.webhooks if hook.name == name]
    served_from = {hook.service_namespace for _, hook in found}
    down = [pod for pod in snapshot.pods.unhealthy if pod.namespace in served_from and pod.fault][:2]
    return case.finding(
        f"Webhook/{name}",
        since,
        summary,
        confirmed=False,
        advice=f"Get the pods behind {name} running, or have its owner exempt {namespace}.",
        caution="Do not delete the webhook configuration. It may be a security control.",
        evidence=[*evidence, *map(Evidence.of_pod, down), *(host.evidence for host in nodes[:1])],
        commands=[
            *map(kubectl.describe, down[:1]),
            kubectl.on_workload("-n", namespace, "get", "events", "--field-selector=reason=FailedCreate"),
            kubectl.on_workload("get", "validatingwebhookconfigurations,mutatingwebhookconfigurations"),
        ],
        machines=[host.machine for host in nodes],
        blockers=[webhook_link(name), owner],
        runbook=exempt_namespace(*found[0], namespace) if len(found) == 1 else None,
    )


def _refuses_a_node_pod(case: PatternContext, event: Event, nodes_lack_network: bool) -> bool:
    """A webhook that refuses an application's pods holds up no upgrade."""
    if event.reason != "FailedCreate" or event.about.kind != "DaemonSet":
        return False
    if not (is_system_namespace(event.namespace) or event.about.name.startswith(CNI_NAMES)):
        return False
    for daemon_set in case.snapshot.daemon_sets:
        if (daemon_set.namespace, daemon_set.name) == (event.namespace, event.about.name):
            return daemon_set.current < daemon_set.desired or (nodes_lack_network and _is_cni(daemon_set))
    return nodes_lack_network and bool(recent_warnings(case, [event]))


def _without_a_message(case: PatternContext, nodes: list[Host]) -> Iterator[Finding]:
    """Events expire, but a CNI pod that was never created, behind a fail-closed webhook, still points at it."""
    snapshot = case.snapshot
    short = [d for d in snapshot.daemon_sets if _is_cni(d) and d.current < d.desired]
    since = case.stalled_since("unheard", earliest(*(host.down_since for host in nodes))) if short else None
    if since is None:
        return
    case.ask_list(Kind.WEBHOOK, Kind.ENDPOINTS)
    if webhooks := _covering_pod_creation(snapshot, short[0].namespace):
        names = listed(webhook.name for webhook in webhooks)
        summary = (
            f"Pods of {short[0].name} are not created, and the fail-closed webhook {names} applies to them."
        )
        evidence = [Evidence(short[0].ref, f"has {short[0].current} of {short[0].desired} pods")]
        owner = link_to(short[0], workload=True)
        finding = _finding(case, since, webhooks[0].name, summary, evidence, owner, nodes)
        unheard = "A FailedCreate Event on that DaemonSet, which would give the webhook's own answer."
        yield replace(finding, unchecked=(unheard,), runbook=None)


def _is_cni(daemon_set: DaemonSet) -> bool:
    return daemon_set.name.startswith(CNI_NAMES)


def _covering_pod_creation(snapshot: Snapshot, namespace: str) -> list[Webhook]:
    return [
        webhook
        for admission in snapshot.admissions
        for webhook in admission.webhooks
        if webhook.fails_closed
        and webhook.namespace_selector.matches({NAMESPACE_NAME: namespace})
        and webhook.covers_pods("CREATE")
    ]
