"""Steps that let a Machine get its VM. A value that only the user knows comes from a shell variable."""

import json
import shlex

from diagnosis.evidence.places import is_managed, owner_of
from diagnosis.evidence.ranking import Ranking
from diagnosis.model import kubectl
from diagnosis.model.commands import KUBECTL, PIPE, Shell, Word
from diagnosis.model.findings import Runbook
from diagnosis.model.management import Machine, Pool, Scalable
from diagnosis.model.meta import Resource
from diagnosis.model.snapshot import Snapshot

# Fields at the top of a VSphereMachine's spec that name something in vCenter.
_NAMING = ("template", "datastore", "resourcePool", "folder", "storagePolicyName")
_NEW_VALUE = "NEW_VALUE"


def provisioning_runbook(ranking: Ranking) -> Runbook | None:
    snapshot, chain = ranking.scene.snapshot, ranking.focus.chain
    if not (chain and chain.machine and ranking.cause and ranking.is_certain) or chain.machine.has_vm:
        return None
    item = ranking.link.item if ranking.link else None
    if item and item.kind.endswith("InClusterIPPool") and item.status.get("ipAddresses.free") == 0:
        return _add_addresses(item)
    return _change_template(snapshot, chain.machine, ranking.cause.words)


def _with_new_value(patch: object) -> Word:
    """The shell stops if the variable is not set."""
    before, _, after = json.dumps(patch, separators=(",", ":")).rpartition(_NEW_VALUE)
    return Shell(f'{shlex.quote(before)}"${{{_NEW_VALUE}:?}}"{shlex.quote(after)}')


def _add_addresses(pool: Resource) -> Runbook:
    patch = _with_new_value([{"op": "add", "path": "/spec/addresses/-", "value": _NEW_VALUE}])
    return Runbook(
        precondition=f"The shell variable {_NEW_VALUE} holds a range, as FIRST-LAST, in the subnet of {pool.ref}. "
        "The network team has confirmed that it is free.",
        commands=(kubectl.about(pool, "patch", "--type=json", "-p", patch),),
        risk="An address that is in use elsewhere breaks both the new node and the other host.",
        check=kubectl.about(pool, "get"),
    )


def _is_quoted(path: str, error: str) -> bool:
    names = filter(None, (path, path.rpartition("/")[2]))
    return any(f"'{name}'" in error or f'"{name}"' in error for name in names)


def _template_field(owner: Scalable) -> str:
    if isinstance(owner, Pool):
        return "spec.template.spec.infrastructureRef"
    is_flat = owner.api_version.endswith("/v1beta1")
    return (
        "spec.machineTemplate.infrastructureRef" if is_flat else "spec.machineTemplate.spec.infrastructureRef"
    )


def _change_template(snapshot: Snapshot, machine: Machine, error: str) -> Runbook | None:
    """For the one setting that the error quotes. Under a ClusterClass the change would be reverted."""
    owner, vm = owner_of(snapshot, machine), snapshot.find(machine.infrastructure_ref)
    if not (owner and owner.template and vm and vm.kind == "VSphereMachine") or is_managed(snapshot):
        return None
    fields = [name for name in _NAMING if _is_quoted(vm.settings.get(name, ""), error)]
    if len(fields) != 1 or owner.kind not in ("KubeadmControlPlane", "MachineDeployment"):
        return None
    name = f"{owner.template}-{machine.name.rpartition('-')[2]}"
    metadata = {"name": name, "uid": None, "resourceVersion": None, "annotations": None}
    copy = _with_new_value({"metadata": metadata, "spec": {"template": {"spec": {fields[0]: _NEW_VALUE}}}})
    reference: object = {"name": name}
    for key in reversed(_template_field(owner).split(".")):
        reference = {key: reference}
    version = owner.api_version.rpartition("/")[2]
    commands = [
        kubectl.on_management(
            *("-n", vm.namespace, "get", f"vspheremachinetemplate.{vm.group}", owner.template, "-o", "json"),
            *(PIPE, KUBECTL, "patch", "--local", "-f", "-", "--type=merge", "-p", copy, "-o", "json"),
            *(PIPE, KUBECTL, "create", "-f", "-"),
        ),
        kubectl.about(owner, "patch", "--type=merge", "-p", json.dumps(reference), version=version),
    ]
    # A control plane makes no other Machine while this one waits.
    if machine.is_control_plane:
        commands.append(kubectl.about(machine, "delete"))
    return Runbook(
        precondition=f"The shell variable {_NEW_VALUE} holds the `{fields[0]}` to use instead of "
        f"{vm.settings[fields[0]]}, and {machine.name} still has no VM.",
        commands=(kubectl.one_after_another(commands),),
        risk=f"Every Machine of {owner.ref} is replaced.",
        check=kubectl.on_management("-n", machine.namespace, "get", "machines.cluster.x-k8s.io"),
    )
