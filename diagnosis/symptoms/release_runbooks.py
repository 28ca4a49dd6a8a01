"""Steps that let go of what somebody else holds: a hook, a finalizer, a node's volumes, a webhook's veto."""

import json

from diagnosis.model import kubectl
from diagnosis.model.commands import Command
from diagnosis.model.findings import Runbook
from diagnosis.model.meta import Requirement, Resource
from diagnosis.model.workload import Admission, Pod, Webhook
from diagnosis.rollout.drain import NAMESPACE_NAME


def _json_patch(*operations: dict[str, object]) -> tuple[str, ...]:
    return "--type=json", "-p", json.dumps(operations, separators=(",", ":"))


def remove_hooks(holder: Resource, annotations: list[str]) -> Runbook | None:
    runbook = Runbook(
        precondition="Whoever set the hook agrees that its work is done, or is not needed.",
        commands=(kubectl.about(holder, "annotate", *(f"{key}-" for key in annotations)),),
        risk="Cluster API goes on at once, without what the hook waits for, such as a backup.",
        check=kubectl.about(holder, "get"),
    )
    return runbook if annotations else None


def remove_pod_finalizer(pod: Pod) -> Runbook:
    path, finalizer = "/metadata/finalizers/0", pod.finalizers[0]
    patch = _json_patch({"op": "test", "path": path, "value": finalizer}, {"op": "remove", "path": path})
    return Runbook(
        precondition=f"The controller that owns {finalizer} is uninstalled, or its owner agrees.",
        commands=(kubectl.about(pod, "patch", *patch),),
        risk="What that controller would have cleaned up for this pod stays behind.",
        check=kubectl.about(pod, "get"),
    )


def mark_out_of_service(node: str, check: Command) -> Runbook:
    """Kubernetes' own way for a node that has shut down. It deletes the pods, and has the CSI driver detach."""
    taint = "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"
    return Runbook(
        precondition=f"The provider's console shows that {node} is powered off, and any CSI controller runs.",
        commands=(kubectl.on_workload("taint", "node", node, taint),),
        risk="If the node still runs and writes to a volume, a forced detach can corrupt the data.",
        check=check,
    )


def exempt_namespace(configuration: Admission, webhook: Webhook, namespace: str) -> Runbook:
    """A selector is replaced whole, so the patch repeats what it has."""
    wanted = (*webhook.namespace_selector.requirements, Requirement(NAMESPACE_NAME, "NotIn", (namespace,)))
    selector = {
        "matchExpressions": [{"key": r.key, "operator": r.operator, "values": r.values} for r in wanted]
    }
    path = f"/webhooks/{configuration.webhooks.index(webhook)}"
    patch = _json_patch(
        {"op": "test", "path": f"{path}/name", "value": webhook.name},
        {"op": "add", "path": f"{path}/namespaceSelector", "value": selector},
    )
    return Runbook(
        precondition=f"The owner of {webhook.name} agrees.",
        commands=(kubectl.on_workload("patch", configuration.kind.lower(), configuration.name, *patch),),
        risk=f"A security exception: the webhook no longer sees anything in {namespace}, until you remove that "
        "expression. A controller that manages the webhook may revert it.",
        check=kubectl.on_workload("-n", namespace, "get", "pods", "-o", "wide"),
    )
