"""Next steps as shell commands. Every word is quoted, since names come from the cluster."""

import shlex

from diagnosis.model.management import Machine
from diagnosis.model.meta import Resource
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.trace import ObjectLink

CORE_CONTROLLER, KCP_CONTROLLER = "capi", "capi-kubeadm-control-plane"
PROVIDERS = "kubectl get deployments -A -l cluster.x-k8s.io/provider  # management cluster"
CLOUD_INIT_LOG = "sudo tail -n 200 /var/log/cloud-init-output.log"
CONTAINERS = "sudo crictl ps -a"
KUBELET_LOG = "sudo journalctl -u kubelet -n 200 --no-pager"


def on_management(*words: str) -> str:
    return f"{shlex.join(['kubectl', *words])}  # management cluster"


def on_workload(*words: str) -> str:
    return f"{shlex.join(['kubectl', *words])}  # workload cluster"


def describe(resource: Resource | ObjectLink) -> str:
    """For an object of the management cluster."""
    scope = ("-n", resource.namespace) if resource.namespace else ()
    kind = ".".join(filter(None, (resource.kind.lower(), resource.group)))
    return on_management(*scope, "describe", kind, resource.name)


def on_node(snapshot: Snapshot, machine: Machine, command: str) -> str:
    """The command must be one of ours: it is not quoted."""
    address = snapshot.address_of(machine)
    return f"{command}  # on {shlex.quote(machine.name)}" + (f", {address}" if address else "")


def deployment_log(namespace: str, name: str) -> str:
    return on_management("-n", namespace, "logs", f"deploy/{name}", "--all-containers", "--tail=2000")


def controller_log(snapshot: Snapshot, controller: str = KCP_CONTROLLER) -> str:
    supervisor = snapshot.cluster is not None and snapshot.cluster.on_supervisor
    deployment = f"{controller}-controller-manager"
    if supervisor:
        namespace = f"\"$(kubectl get deploy -A | awk '/{deployment}/ {{print $1}}')\""
    else:
        namespace = f"{controller}-system"
    return f"kubectl -n {namespace} logs deploy/{deployment} -c manager --tail=2000  # management cluster"
