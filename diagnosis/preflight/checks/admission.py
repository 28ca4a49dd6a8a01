"""Webhooks and policies that would stand in a rollout's way."""

from collections import Counter

from diagnosis.model.findings import Evidence
from diagnosis.model.grouping import grouped
from diagnosis.model.kubectl import on_workload
from diagnosis.model.meta import Kind, Selector
from diagnosis.model.probes import PortForward, Probe, ProbeKind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.versions import minor
from diagnosis.model.workload import Admission, Webhook
from diagnosis.preflight.checks.budgets import covered_pods
from diagnosis.preflight.context import CheckContext, check, describe_in_workload
from diagnosis.rollout.drain import NAMESPACE_NAME
from diagnosis.rollout.etcd import has_own_etcd
from diagnosis.text.format import listed

_BLOCKED = "etcd-portforward-blocked"
_ASK_SECURITY = (
    "Ask the security team to exempt port-forwards to the etcd pods in kube-system before you start."
)
_UNTESTED = "Whether the port-forward is denied. `preflight --probe` tests it, and may raise an alert."


@check("etcd port-forward", 50)
def port_forward(context: CheckContext) -> str:
    """The control plane's controller reaches etcd only by a port-forward, before every step."""
    if not has_own_etcd(context.snapshot):
        return "Does not apply: no KubeadmControlPlane runs etcd here."
    answer = _probe(context) if context.options.probe else None
    if answer and answer.allowed:
        return "A test port-forward to etcd passed admission."
    if answer and answer.blocked:
        _denied(context, answer)
        return ""
    context.sees(Kind.WEBHOOK, "Webhooks", ask=True)
    # A server before 1.30 has no policies to list, so their absence is no gap.
    context.case.ask_list(Kind.POLICY)
    if (minor(context.current) or (1, 30)) >= (1, 30):
        context.sees(Kind.POLICY, "Admission policies")
    for owner in context.snapshot.admissions:
        covering = filter(_covers_port_forward, owner.webhooks)
        if names := [hook.name for hook in covering if _selects(context, hook, ["kube-system"])]:
            context.risk(
                _BLOCKED,
                owner.ref,
                f"{listed(names)} checks port-forwards in kube-system. If it denies port-forwards to etcd, "
                "the control plane rollout cannot start.",
                _ASK_SECURITY,
                *(f"{name} covers CONNECT on pods/portforward" for name in names),
                commands=[describe_in_workload(owner)],
                unchecked=[_UNTESTED],
            )
    return "No webhook or policy covers port-forwards in kube-system."


def _probe(context: CheckContext) -> PortForward | None:
    snapshot = context.snapshot
    members = [m for m in snapshot.control_plane_machines if m.node_name and not m.deleting_since]
    if not members:
        context.skip("The etcd port-forward", "no control plane node found")
        return None
    node = min(members, key=lambda machine: snapshot.static_pod(machine, "etcd") is None).node_name
    answer = context.case.ask(ProbeKind.PORT_FORWARD, node, PortForward)
    if answer is None or not (answer.allowed or answer.blocked):
        reply = f"{answer.status} {answer.message}" if answer else "no response"
        context.skip("The etcd port-forward", context.error_of(Probe(ProbeKind.PORT_FORWARD, node)) or reply)
    return answer


def _denied(context: CheckContext, answer: PortForward) -> None:
    name = answer.webhook or answer.policy
    context.case.ask_list(Kind.WEBHOOK if answer.webhook else Kind.POLICY)
    owner = next(
        (a for a in context.snapshot.admissions if any(hook.name == name for hook in a.webhooks)), None
    )
    context.risk(
        _BLOCKED,
        owner.ref if owner else f"{'Webhook' if answer.webhook else 'ValidatingAdmissionPolicy'}/{name}",
        f"{name} denies the port-forward to etcd, so the control plane rollout would not start.",
        _ASK_SECURITY,
        Evidence("port-forward probe", f"{answer.status}: {answer.message}"),
        certain=True,
        commands=[describe_in_workload(owner)] if owner else [],
    )


def _selects(context: CheckContext, hook: Webhook, namespaces: list[str]) -> bool:
    """Whether it selects one of them. Namespaces are not read, so only their names are known."""
    if any(hook.namespace_selector.matches({NAMESPACE_NAME: name}) for name in namespaces):
        return True
    by_name = Selector(tuple(r for r in hook.namespace_selector.requirements if r.key == NAMESPACE_NAME))
    if maybe := [name for name in namespaces if by_name.matches({NAMESPACE_NAME: name})]:
        context.skip(f"Whether {hook.name} selects {listed(maybe)}", "the labels of namespaces are not read")
    return False


def _covers_port_forward(hook: Webhook) -> bool:
    exempt = any(
        condition.lstrip().startswith("!") and "portforward" in condition and "etcd" in condition
        for condition in hook.match_conditions
    )
    # The object of a CONNECT has no labels, so a selector that wants one never matches.
    return hook.covers_pods("CONNECT", "portforward") and hook.object_selector.matches({}) and not exempt


@check("webhooks", 80)
def fragile_webhooks(context: CheckContext) -> str:
    """A webhook that fails closed refuses every new pod while its own pods are away."""
    snapshot = context.snapshot
    context.sees(Kind.WEBHOOK, "Webhooks", ask=True)
    by_service = grouped(
        ((hook.service_namespace, hook.service_name), (owner, hook))
        for owner in snapshot.admissions
        for hook in owner.webhooks
        if hook.fails_closed and hook.service_name and hook.covers_pods("CREATE")
    )
    for service, hooks in by_service.items():
        complete = context.sees(Kind.ENDPOINTS, "The backends of fail-closed webhooks", ask=True)
        ready = _ready_pods(snapshot, *service)
        if (ready is None and not complete) or (ready or 0) > 1:
            continue
        if guards := [(o, hook) for o, hook in hooks if _selects(context, hook, _needed(snapshot, hook))]:
            _fragile(context, guards, ready)
    return "No fail-closed webhook with under two ready pods checks the pods that a rollout needs."


def _ready_pods(snapshot: Snapshot, namespace: str, service: str) -> int | None:
    """None without an EndpointSlice. A dual-stack Service lists each pod once for each address type."""
    ready: Counter[str] = Counter()
    for item in snapshot.endpoints:
        if (item.namespace, item.service) == (namespace, service):
            ready[item.address_type] += item.ready
    return max(ready.values(), default=None)


def _needed(snapshot: Snapshot, hook: Webhook) -> list[str]:
    """Where it would judge pods that a rollout waits for: system pods, its own, or those under a budget."""
    protected = (pod for budget in snapshot.budgets for pod in covered_pods(snapshot, budget))
    pods = (*snapshot.pods.system, *protected)
    namespaces = {pod.namespace for pod in pods if hook.object_selector.matches(pod.labels)}
    if hook.object_selector.matches({}):
        namespaces |= {"kube-system", hook.service_namespace}
    return sorted(namespaces)


def _fragile(context: CheckContext, hooks: list[tuple[Admission, Webhook]], ready: int | None) -> None:
    """The hooks are those of one Service."""
    first_owner, first = hooks[0]
    namespace, service = first.service_namespace, first.service_name
    names = listed(hook.name for _, hook in hooks)
    if ready:
        state = "runs on a single pod. While that pod's node is drained, new pods would be refused"
        advice = "Run at least two replicas of the webhook, on different nodes."
    else:
        state = "has no ready pod, so the pods that a new node needs would be refused"
        advice = "Start the webhook's pods before you upgrade."
    selector = f"kubernetes.io/service-name={service}"
    context.risk(
        "webhook-blocks-pods",
        first_owner.ref,
        f"The webhook {names} fails closed and {state}.",
        advice,
        *(Evidence(o.ref, f"{hook.name} checks new pods, with failurePolicy Fail") for o, hook in hooks),
        Evidence(f"Service/{namespace}/{service}", "1 ready endpoint" if ready else "no ready endpoint"),
        certain=ready == 0,
        caution="Do not delete the webhook or change its failurePolicy without asking its owner.",
        commands=[on_workload("-n", namespace, "get", "endpointslices", "-l", selector)],
    )
