"""A Machine's conditions, worded as Cluster API's controllers word them."""

from collections.abc import Iterator
from datetime import timedelta

from simulator.world.budgets import refusal
from simulator.world.cluster import Cluster
from simulator.world.conditions import Condition, failing, fine, flag, old, uninspected
from simulator.world.node_logs import NO_NETWORK
from simulator.world.parts import Machine, Stage, Why

COMPONENTS = {
    "APIServerPodHealthy": "kube-apiserver",
    "ControllerManagerPodHealthy": "kube-controller-manager",
    "SchedulerPodHealthy": "kube-scheduler",
    "EtcdPodHealthy": "etcd",
}
ETCD_MEMBER = "EtcdMemberHealthy"
KCP_HOOK = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/kcp-cleanup"
# After this long without the workload API, the new-style conditions that need it turn Unknown.
CONNECTION_GRACE = timedelta(minutes=5)
# The old style has a condition for each step of a deletion: its type, and its reason while it waits.
DELETION_STEPS = {
    Stage.DOOMED: ("PreDrainDeleteHookSucceeded", "WaitingExternalHook"),
    Stage.DRAINING: ("DrainingSucceeded", "Draining"),
    Stage.DETACHING: ("VolumeDetachSucceeded", "WaitingForVolumeDetach"),
    Stage.TERMINATING: ("PreTerminateDeleteHookSucceeded", "WaitingExternalHook"),
}


def machine_conditions(cluster: Cluster, machine: Machine) -> list[Condition]:
    remote = _node(cluster, machine)
    if machine.is_control_plane:
        remote += _control_plane(cluster, machine)
    if cluster.cut_off and cluster.now - cluster.cut_off[0] >= CONNECTION_GRACE:
        remote = [c if c.is_old else connection_down(cluster, c.type) for c in remote]
    parts = [
        *bootstrap(machine, "BootstrapConfigReady", "BootstrapReady"),
        *infrastructure(cluster, machine, "InfrastructureReady"),
        *remote,
        *_health_check(machine),
    ]
    return [
        *_summary(machine, parts),
        *parts,
        _up_to_date(machine),
        paused(cluster),
        *_deletion(cluster, machine),
    ]


def node_readiness(machine: Machine) -> Condition:
    """The Node's own condition."""
    if machine.silent:
        return old("Ready", "Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status.")
    if machine.node_ready:
        return old("Ready", "True", "KubeletReady", "kubelet is posting ready status")
    return old("Ready", "False", "KubeletNotReady", f"container runtime network not ready: {NO_NETWORK}")


def connection_down(cluster: Cluster, kind: str) -> Condition:
    assert cluster.cut_off
    message = f"Last successful probe at {cluster.stamp(cluster.cut_off[0])}"
    return Condition(kind, "Unknown", "ConnectionDown", message)


def paused(cluster: Cluster) -> Condition:
    return flag("Paused", "Cluster spec.paused is set to true" if cluster.paused else "")


def bootstrap(machine: Machine, kind: str, old_kind: str) -> list[Condition]:
    if why := machine.bootstrap_error:
        detail = f"* DataSecretAvailable: {why.message}"
        return [Condition(kind, "False", "NotReady", detail), old(old_kind, "False", *why, "Warning")]
    return [Condition(kind, "True", "Ready"), old(old_kind, "True")]


def infrastructure(cluster: Cluster, machine: Machine, kind: str) -> list[Condition]:
    failing_deletion = machine.vm_error and machine.stage is Stage.POWERING_OFF
    if machine.booted and not failing_deletion:
        return fine(kind, "Ready")
    if cluster.on_racks:
        # This provider passes nothing up but that it waits.
        return failing(kind, Why("WaitingForServer", "Waiting for a server"), severity="Info")
    usual = "VMProvisionStarted" if cluster.on_supervisor else "Cloning"
    why = machine.vm_error or Why("WaitingForBootstrapData" if machine.bootstrap_error else usual)
    detail = f"* VirtualMachineProvisioned: {why.message or why.reason}"
    return failing(kind, Why("NotReady", detail), why, "Warning" if machine.vm_error else "Info")


def annotations_of(machine: Machine) -> dict[str, str]:
    hooked = machine.is_control_plane and machine.stage < Stage.POWERING_OFF
    return machine.annotations | ({KCP_HOOK: ""} if hooked else {})


def summary(kind: str, stem: str, faults: list[Condition], message: str) -> Condition:
    """As the worst of the faults. Its reason is made from the stem."""
    if any(fault.status == "False" for fault in faults):
        return Condition(kind, "False", f"Not{stem}", message)
    return Condition(kind, "Unknown", f"{stem}Unknown", message) if faults else Condition(kind, "True", stem)


def _summary(machine: Machine, parts: list[Condition]) -> list[Condition]:
    faults = [c for c in parts if not c.is_old and c.status != "True" and c.type != "NodeReady"]
    if machine.leaving:
        faults = [Condition("Deleting", "False", message="Machine deletion in progress")]
    ready = summary("Ready", "Ready", faults, "\n".join(f"* {c.type}: {c.message}" for c in faults))
    # The old Ready leaves out the Node and the static pods.
    counted = ("BootstrapReady", "InfrastructureReady", "HealthCheckSucceeded", "OwnerRemediated")
    old_faults = [c for c in parts if c.is_old and c.type in counted and c.status == "False"]
    old_ready = old_faults[0]._replace(type="Ready") if old_faults else old("Ready", "True")
    available = ("False", "NotReady") if faults else ("True", "Available")
    return [ready, old_ready, Condition("Available", *available)]


def _awaited_node(cluster: Cluster, machine: Machine) -> str:
    if not machine.booted:
        return f"Waiting for {cluster.provider}Machine to report spec.providerID"
    if Stage.LINKED not in machine.reached:
        return f"Waiting for a Node with spec.providerID {cluster.provider_id(machine)} to exist"
    return ""


def _node(cluster: Cluster, machine: Machine) -> list[Condition]:
    healthy, ready = "NodeHealthy", "NodeReady"
    if awaited := _awaited_node(cluster, machine):
        why = ("WaitingForNodeRef", "", "Info")
        if machine.booted:
            why = ("NodeProvisioning", "Waiting for a node with matching ProviderID to exist", "Warning")
        return [uninspected(healthy, awaited), old(healthy, "False", *why), uninspected(ready, awaited)]
    if machine.node_ready or (cluster.cut_off and Stage.NETWORKED in machine.reached):
        return [*fine(healthy), Condition(ready, "True", ready)]
    own = node_readiness(machine)
    text, old_text = f"* Node.Ready: {own.message}", f"Node condition Ready is {own.status}."
    return [
        Condition(healthy, own.status, "NodeHealthyUnknown" if machine.silent else "NodeNotHealthy", text),
        old(healthy, own.status, "NodeConditionsFailed", old_text, "" if machine.silent else "Warning"),
        Condition(ready, own.status, "NodeReadyUnknown" if machine.silent else "NodeNotReady", text),
    ]


def _control_plane(cluster: Cluster, machine: Machine) -> Iterator[Condition]:
    """What the control plane's controller adds."""
    awaited = _awaited_node(cluster, machine)
    for kind in (*COMPONENTS, ETCD_MEMBER):
        if awaited:
            yield uninspected(kind, awaited)
        elif machine.leaving:
            yield from failing(kind, Why("Deleting", "Machine is deleting"), Why("Deleting"), "Info")
        elif kind == ETCD_MEMBER:
            yield from _member(cluster, machine)
        else:
            yield from _static_pod(cluster, machine, kind)
    if cluster.is_v1beta2:
        kind = "NodeKubeadmLabelsAndTaintsSet"
        if awaited:
            yield uninspected(kind, awaited)
        elif Stage.READY in machine.reached:
            yield Condition(kind, "True", "Set")
        else:
            yield Condition(kind, "False", "NotSet", "Node does not have the control plane label and taint")


def _static_pod(cluster: Cluster, machine: Machine, kind: str) -> list[Condition]:
    if cluster.cut_off or machine.silent:
        lost = "Failed to get the Node which is hosting this component"
        text = lost if cluster.cut_off else "Node is unreachable"
        return [uninspected(kind, text), old(kind, "Unknown", "PodInspectionFailed", text)]
    if Stage.READY not in machine.reached and not cluster.is_v1beta2:
        # These releases look for Nodes by their role label.
        missing = old(kind, "False", "PodFailed", "Missing Node", "Error")
        return [uninspected(kind, f"Node {machine.name} does not exist"), missing]
    name = f"{COMPONENTS[kind]}-{machine.name}"
    pod = next((pod for pod in cluster.pods if pod.name == name), None)
    if pod is None:
        old_why = Why("PodMissing", f"Pod {name} is missing")
        return failing(kind, Why("DoesNotExist", "Pod does not exist"), old_why, "Error")
    if pod.waiting:
        return failing(kind, Why("Failed", pod.waiting.reason), Why("PodFailed", pod.waiting.reason), "Error")
    return fine(kind, "Running")


def _member(cluster: Cluster, machine: Machine) -> list[Condition]:
    if not machine.in_etcd:
        why = Why("NotHealthy", f"Etcd doesn't have an etcd member for Node {machine.name}")
        return failing(ETCD_MEMBER, why, Why("EtcdMemberUnhealthy", "Missing etcd member"), "Error")
    if cluster.etcd_alarms:
        text = f"Etcd reports alarms: {', '.join(cluster.etcd_alarms)}"
        return failing(ETCD_MEMBER, Why("NotHealthy", text), Why("EtcdMemberUnhealthy", text), "Error")
    if not (cluster.etcd_dial_error or cluster.cut_off) and cluster.runs(machine, "etcd"):
        return fine(ETCD_MEMBER, "Healthy")
    error = "failed to get etcd status: " if cluster.etcd_dial_error else ""
    error += "context deadline exceeded"
    if cluster.is_v1beta2:
        opening = "Failed to connect to etcd"
        tried = f"etcd members hosted on {','.join(member.name for member in cluster.members)}"
    else:
        opening = f"Failed to connect to the etcd Pod on the {machine.name} Node"
        tried, error = "any etcd node", f"unable to create etcd client: {error}"
    old_text = f"{opening}: could not establish a connection to {tried}: {error}"
    return [
        uninspected(ETCD_MEMBER, f"{opening}: {error}"),
        old(ETCD_MEMBER, "Unknown", "MemberInspectionFailed", old_text),
    ]


def _health_check(machine: Machine) -> Iterator[Condition]:
    if why := machine.unhealthy:
        failed = Why(why.reason, f"Health check failed: {why.message}")
        yield from failing("HealthCheckSucceeded", failed, why)
        if not machine.pool.remediation_refused:
            waiting = Why("WaitingForRemediation", "Waiting for remediation")
            why = Why("MachineDeleting", "Machine is deleting") if machine.leaving else waiting
            yield from failing("OwnerRemediated", why, waiting)
    elif Stage.NETWORKED in machine.reached:
        yield from fine("HealthCheckSucceeded")


def _up_to_date(machine: Machine) -> Condition:
    if not machine.outdated:
        return Condition("UpToDate", "True", "UpToDate")
    message = f"* Version {machine.release.version}, {machine.pool.release.version} required"
    return Condition("UpToDate", "False", "NotUpToDate", message)


def _deletion(cluster: Cluster, machine: Machine) -> Iterator[Condition]:
    if not machine.leaving:
        yield flag("Deleting")
        return
    why = _deletion_wait(cluster, machine)
    yield Condition("Deleting", "True", *why)
    for stage, (kind, reason) in DELETION_STEPS.items():
        if stage is machine.stage and why.reason != "Deleting":
            yield old(kind, "False", reason, "" if "Hook" in kind else why.message, "Info")
        elif stage in machine.reached:
            yield old(kind, "True")


def _deletion_wait(cluster: Cluster, machine: Machine) -> Why:
    started = f"(started at {cluster.stamp(machine.reached[machine.stage])})"
    match machine.stage:
        case Stage.DRAINING:
            lines = [f"Drain not completed yet {started}:", *_drain(cluster, machine)]
            return Why("DrainingNode", "\n".join(lines))
        case Stage.DETACHING:
            return Why("WaitingForVolumeDetach", f"Waiting for Node volumes to be detached {started}")
        case Stage.POWERING_OFF:
            message = f"Waiting for {cluster.provider}Machine to be deleted"
            return Why("WaitingForInfrastructureDeletion", message)
        case Stage.TERMINATING:
            phase, reason = "pre-terminate", "WaitingForPreTerminateHook"
        case _:
            phase, reason = "pre-drain", "WaitingForPreDrainHook"
    hooks = ",".join(name for name in annotations_of(machine) if name.startswith(phase))
    return Why(reason, f"Waiting for {phase} hooks to succeed (hooks: {hooks})") if hooks else Why("Deleting")


def _drain(cluster: Cluster, machine: Machine) -> Iterator[str]:
    for pod in cluster.pods_on(machine):
        subject = f"* Pod {pod.app.namespace}/{pod.name}"
        if cause := refusal(cluster, pod):
            yield f"{subject}: cannot evict pod as it would violate the pod's disruption budget. {cause}"
        elif pod.evicted:
            yield f"{subject}: deletionTimestamp set, but still not removed from the Node"
