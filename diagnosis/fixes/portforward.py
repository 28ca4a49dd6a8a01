"""The narrowest exception that lets the control plane controller port-forward to etcd."""

from collections.abc import Iterator

from diagnosis.fixes.actions import Fetched, Target
from diagnosis.fixes.changes import value_at
from diagnosis.fixes.plan import Fix, FixContext, FixPlan, Refusal, Temporary, inputs_of
from diagnosis.model.field_change import Change, FieldPath, Named
from diagnosis.model.findings import Finding
from diagnosis.model.fix_inputs import PortForwardInputs
from diagnosis.model.meta import Kind
from diagnosis.model.probes import Probe, ProbeKind
from diagnosis.model.rights import Right
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, WORKLOAD
from diagnosis.text.format import count, listed

ADMISSION = "admissionregistration.k8s.io/v1"
CONFIGURATIONS = tuple(
    Target(WORKLOAD, ADMISSION, f"{kind}WebhookConfiguration") for kind in ("Validating", "Mutating")
)
BLOCKERS = (*CONFIGURATIONS, Target(WORKLOAD, ADMISSION, "ValidatingAdmissionPolicy"))
CONDITION = {
    "name": "stallwatch-allow-etcd-portforward",
    "expression": "!(request.operation == 'CONNECT' && has(request.subResource)"
    " && request.subResource == 'portforward' && request.namespace == 'kube-system'"
    " && request.name.startsWith('etcd-'))",
}
ASK = "Send the finding's request to the security team instead."


def plan(context: FixContext, finding: Finding) -> FixPlan:
    inputs = inputs_of(finding, PortForwardInputs)
    blocker, place = _blocker(context, inputs)
    addition = blocker.change((*place, "matchConditions", Named(CONDITION["name"])), CONDITION)
    if addition.before is not None:
        raise Refusal(
            f"{blocker} already has the exception. If the controller still cannot reach etcd, the cause is different."
        )
    owners = [f"{o.get('kind')} {o.get('name')}" for o in blocker.at("metadata", "ownerReferences") or ()]
    return FixPlan(
        writes=(blocker.patch(addition, undoable=True),),
        risk="A security exception. This policy no longer blocks a port-forward to kube-system/etcd-*, "
        "for any user that RBAC allows. Everything else stays blocked. Tell the security team.",
        notes={"Reverts": f"{owners[0]} owns it, and may undo this." if owners else ""},
        awaited=lambda later: _awaited(later.snapshot),
        unsupported=f"This API server drops matchConditions, which need Kubernetes 1.28. {ASK}",
        probes=(Probe(ProbeKind.PORT_FORWARD, inputs.node),) if inputs.node else (),
    )


def _blocker(context: FixContext, inputs: PortForwardInputs) -> tuple[Fetched, FieldPath]:
    """The object, and the place of its matchConditions."""
    if inputs.policy:
        policy = Target(WORKLOAD, ADMISSION, "ValidatingAdmissionPolicy", name=inputs.policy)
        return context.get(policy), ("spec",)
    webhook = inputs.webhook
    if not webhook:
        raise Refusal("The port-forward test did not name a webhook or policy, so no exception can be added.")
    found = list(_configurations(context, webhook))
    if not found:
        raise Refusal(f"No webhook configuration has a webhook {webhook} that covers CONNECT. {ASK}")
    if len(found) > 1:
        names = listed(each.target.name for each in found)
        raise Refusal(f"{names} each have a webhook {webhook}, and the denial does not say which. {ASK}")
    return found[0], ("webhooks", Named(webhook))


def _configurations(context: FixContext, webhook: str) -> Iterator[Fetched]:
    context.need(*CONFIGURATIONS)
    for listing in CONFIGURATIONS:
        for item in context.get(listing).at("items") or ():
            rules = value_at(item, "webhooks", Named(webhook), "rules") or ()
            if any({"CONNECT", "*"} & set(rule.get("operations") or ()) for rule in rules):
                yield Fetched(Target(WORKLOAD, ADMISSION, listing.kind, name=item["metadata"]["name"]), item)


def _awaited(snapshot: Snapshot) -> str:
    """Our own probe passing is not enough: it is the controller that has to get through."""
    if Kind.MACHINE not in snapshot.complete:
        return "a fresh list of Machines"
    members = [m for m in snapshot.control_plane_machines if m.node_name and not m.deleting_since]
    conditions = [machine.condition("EtcdMemberHealthy") for machine in members]
    unseen = sum(condition is None or condition.status == "Unknown" for condition in conditions)
    if unseen or not any(condition and condition.true for condition in conditions):
        return f"the control plane controller to reach etcd ({count(unseen, 'member')} not reached)"
    return ""


def _is_the_exception(change: Change) -> bool:
    match change.path:
        case ("spec", "matchConditions", Named(name)) | ("webhooks", Named(), "matchConditions", Named(name)):
            return (name, change.before, change.after) == (CONDITION["name"], None, CONDITION)
    return False


ALLOW = Fix(
    id="allow-etcd-portforward",
    pattern="etcd-portforward-blocked",
    title="Exempt the etcd port-forward from the policy",
    risk="A security exception, for any user who may port-forward to etcd.",
    needs=(MANAGEMENT, WORKLOAD),
    rights=tuple(Right(WORKLOAD, "patch", blocker.plural, blocker.group) for blocker in BLOCKERS),
    plan=plan,
    success="The control plane controller reaches etcd again. Undo this fix when the policy has a permanent exception.",
    disruptive=True,
    temporary=Temporary(WORKLOAD, tuple(blocker.resource for blocker in BLOCKERS), _is_the_exception),
    undo_title="Remove the etcd exception",
    undo_risk="Unless the policy has changed, the next control plane rollout or remediation stalls again.",
)
