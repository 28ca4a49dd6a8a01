"""All that stallwatch can ever write. The writing client refuses the rest, whatever a plan asks for."""

import re

from diagnosis.fixes.actions import Create, Patch, Target
from diagnosis.fixes.changes import Operation
from diagnosis.fixes.tkr import CONFIG_MAP
from diagnosis.model.workload import is_system_namespace
from diagnosis.rollout.controllers import PAUSE_ANNOTATIONS

_PAUSES = "|".join(re.escape(key.replace("/", "~1")) for key in PAUSE_ANNOTATIONS)
_CONDITION = r"matchConditions(/(-|\d+))?"
# The JSON pointers that a patch may edit, by resource. A whole map may only be added.
_FIELDS = {
    "clusters.cluster.x-k8s.io": rf"/spec/paused|/metadata/annotations(/({_PAUSES}))?"
    r"|/metadata/annotations/kubernetes\.vmware\.com~1password-update-last-timestamp",
    "kubeadmcontrolplanes.controlplane.cluster.x-k8s.io": r"/metadata/annotations"
    r"(/cluster\.x-k8s\.io~1force-reconcile)?",
    "machinehealthchecks.cluster.x-k8s.io": r"/metadata/annotations(/cluster\.x-k8s\.io~1paused)?",
    "tanzukubernetesreleases.run.tanzu.vmware.com": r"/metadata/annotations(/stallwatch~1[\w-]+)?",
    "configmaps": r"/data(/tkrVersions)?"
    r"|/metadata/labels(/run\.tanzu\.vmware\.com~1additional-compatible-tkrs)?",
    "daemonsets.apps": r"/spec/template/spec/(initContainers|containers)/\d+/image",
    "validatingwebhookconfigurations.admissionregistration.k8s.io": rf"/webhooks/\d+/{_CONDITION}",
    "mutatingwebhookconfigurations.admissionregistration.k8s.io": rf"/webhooks/\d+/{_CONDITION}",
    "validatingadmissionpolicies.admissionregistration.k8s.io": rf"/spec/{_CONDITION}",
    "deployments.apps/scale": "/spec/replicas",
    "statefulsets.apps/scale": "/spec/replicas",
    "replicasets.apps/scale": "/spec/replicas",
}


class OutOfBounds(Exception):
    def __init__(self, what: str) -> None:
        super().__init__(f"stallwatch never does this: {what}.")


def check_write(write: Patch | Create) -> None:
    target = write.target
    if target.resource == "configmaps" and target != CONFIG_MAP:
        raise OutOfBounds(f"write {target}")
    if isinstance(write, Create):
        if target != CONFIG_MAP or write.body.get("metadata", {}).get("name") != target.name:
            raise OutOfBounds(f"create {target}")
        return
    if write.subresource and is_system_namespace(target.namespace):
        raise OutOfBounds(f"scale {target}")
    if not write.uid or {"op": "test", "path": "/metadata/uid", "value": write.uid} not in write.operations:
        raise OutOfBounds(f"patch {target} without a test of its UID")
    resource = "/".join(filter(None, (target.resource, write.subresource)))
    for operation in write.operations:
        if not _is_allowed(resource, operation):
            raise OutOfBounds(f"{operation['op']} {operation['path']} of {target}")


def check_delete(target: Target) -> None:
    """Only kube-vip's mirror pod, which the kubelet makes again at once."""
    if (target.resource, target.namespace) != ("pods", "kube-system") or not target.name.startswith(
        "kube-vip-"
    ):
        raise OutOfBounds(f"delete {target}")


def check_container(container: str) -> None:
    if not re.fullmatch(r"[0-9a-zA-Z][\w-]{0,127}", container, re.ASCII):
        raise OutOfBounds(f"stop the container {container!r}")


def _is_allowed(resource: str, operation: Operation) -> bool:
    if resource not in _FIELDS:
        return False
    verb, pointer = operation["op"], operation["path"]
    whole = pointer.rpartition("/")[2] in ("annotations", "labels", "data", "matchConditions")
    verbs = ("add",) if whole else ("add", "replace", "remove")
    return verb == "test" or (verb in verbs and re.fullmatch(_FIELDS[resource], pointer) is not None)
