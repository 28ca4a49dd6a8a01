"""A Machine's conditions, worded as Cluster API's controllers word them."""

from collections.abc import Iterator
from datetime import timedelta

from simulator.world.budgets import refusal
from simulator.world.cluster import Cluster
from simulator.world.node_logs import NO_NETWORK
from simulator.world.parts import Condition, Machine, Report, Stage, Why

COMPONENTS = {
    "APIServerPodHealthy": "kube-apiserver",
    "ControllerManagerPodHealthy": "kube-controller-manager",
    "SchedulerPodHealthy": "kube-scheduler",
    "EtcdPodHealthy": "etcd",
}
ETCD_MEMBER = "EtcdMemberHealthy"
KCP_HOOK = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/kcp-cleanup"
SILENCE = "Kubelet stopped posting node status."
# After this long without the workload API, the new-style conditions that need it turn Unknown.
CONNECTION_GRACE = timedelta(minutes=5)

# One fact in the new style and in the old. Either can be missing.
Pair = tuple[Condition | None, Condition | None]


def machine_report(cluster: Cluster, machine: Machine) -> Report:
    remote = list(_node(cluster, machine))
    if machine.is_control_plane:
        remote += [*_static_pods(cluster, machine), _member(cluster, machine), *_role(cluster, machine)]
    if cluster.cut_off and cluster.now - cluster.cut_off[0] >= CONNECTION_GRACE:
        lost = ("Unknown", "ConnectionDown", f"Last successful probe at {cluster.stamp(cluster.cut_off[0])}")
        remote = [(new and Condition(new.type, *lost), old) for new, old in remote]
    infrastructure = infrastructure_pair(cluster, machine, "InfrastructureReady")
    parts = [
        bootstrap_pair(machine, "BootstrapConfigReady", "BootstrapReady"),
        infrastructure,
        *remote,
        *_health_check(machine),
    ]
    local = [_up_to_date(machine), (paused(cluster), None), *_deletion(cluster, machine)]
    return report([*_summary(machine, parts), *parts, *local])


def report(pairs: list[Pair]) -> Report:
    return Report([new for new, _ in pairs if new], [old for _, old in pairs if old])


def fine(kind: str, reason: str = "") -> Pair:
    return Condition(kind, "True", reason or kind), Condition(kind, "True")


def paused(cluster: Cluster) -> Condition:
    if cluster.paused:
        return Condition("Paused", "True", "Paused", "Cluster spec.paused is set to true")
    return Condition("Paused", "False", "NotPaused")


def bootstrap_pair(machine: Machine, new: str, old: str) -> Pair:
    if why := machine.bootstrap_error:
        detail = f"* DataSecretAvailable: {why.message}"
        return Condition(new, "False", "NotReady", detail), Condition(old, "False", *why, "Warning")
    return Condition(new, "True", "Ready"), Condition(old, "True")


def infrastructure_pair(cluster: Cluster, machine: Machine, kind: str) -> Pair:
    failing_deletion = machine.vm_error and machine.stage is Stage.POWERING_OFF
    if Stage.BOOTED in machine.reached and not failing_deletion:
        return fine(kind, "Ready")
    if cluster.on_racks:
        # This provider passes nothing up but that it waits.
        waiting = Condition(kind, "False", "WaitingForServer", "Waiting for a server")
        return waiting, waiting._replace(severity="Info")
    usual = "VMProvisionStarted" if cluster.on_supervisor else "Cloning"
    why = machine.vm_error or Why("WaitingForBootstrapData" if machine.bootstrap_error else usual)
    detail = f"* VirtualMachineProvisioned: {why.message or why.reason}"
    severity = "Warning" if machine.vm_error else "Info"
    return Condition(kind, "False", "NotReady", detail), Condition(kind, "False", *why, severity)


def _summary(machine: Machine, parts: list[Pair]) -> list[Pair]:
    bad = [new for new, _ in parts if new and new.status != "True" and new.type != "NodeReady"]
    message = "\n".join(f"* {condition.type}: {condition.message}" for condition in bad)
    if machine.leaving:
        ready = Condition("Ready", "False", "NotReady", "* Deleting: Machine deletion in progress")
    elif any(condition.status == "False" for condition in bad):
        ready = Condition("Ready", "False", "NotReady", message)
    else:
        ready = Condition("Ready", *(("Unknown", "ReadyUnknown", message) if bad else ("True", "Ready")))
    # The old Ready leaves out the Node and the static pods.
    counted = ("BootstrapReady", "InfrastructureReady", "HealthCheckSucceeded", "OwnerRemediated")
    failing = [old for _, old in parts if old and old.type in counted and old.status == "False"]
    old_ready = failing[0]._replace(type="Ready") if failing else Condition("Ready", "True")
    available = ("True", "Available") if ready.status == "True" else ("False", "NotReady")
    return [(ready, old_ready), (Condition("Available", *available), None)]


def _awaited_node(cluster: Cluster, machine: Machine) -> str:
    if Stage.BOOTED not in machine.reached:
        return f"Waiting for {cluster.provider}Machine to report spec.providerID"
    if Stage.LINKED not in machine.reached:
        return f"Waiting for a Node with spec.providerID {cluster.provider_id(machine)} to exist"
    return ""


def _node(cluster: Cluster, machine: Machine) -> Iterator[Pair]:
    if awaited := _awaited_node(cluster, machine):
        old = ("WaitingForNodeRef", "", "Info")
        if Stage.BOOTED in machine.reached:
            old = ("NodeProvisioning", "Waiting for a node with matching ProviderID to exist", "Warning")
        unknown = ("Unknown", "InspectionFailed", awaited)
        yield Condition("NodeHealthy", *unknown), Condition("NodeHealthy", "False", *old)
        yield Condition("NodeReady", *unknown), None
    elif machine.node_ready or (cluster.cut_off and Stage.NETWORKED in machine.reached):
        yield fine("NodeHealthy")
        yield Condition("NodeReady", "True", "NodeReady"), None
    else:
        status, text = "False", f"container runtime network not ready: {NO_NETWORK}"
        reasons, severity = ("NodeNotHealthy", "NodeNotReady"), "Warning"
        if machine.silent:
            status, text = "Unknown", SILENCE
            reasons, severity = ("NodeHealthyUnknown", "NodeReadyUnknown"), ""
        yield (
            Condition("NodeHealthy", status, reasons[0], f"* Node.Ready: {text}"),
            Condition(
                "NodeHealthy", status, "NodeConditionsFailed", f"Node condition Ready is {status}.", severity
            ),
        )
        yield Condition("NodeReady", status, reasons[1], f"* Node.Ready: {text}"), None


def _unsettled(cluster: Cluster, machine: Machine, kind: str) -> Pair | None:
    """What the control plane's controller says of a Machine that it does not inspect."""
    if awaited := _awaited_node(cluster, machine):
        return Condition(kind, "Unknown", "InspectionFailed", awaited), None
    if machine.leaving:
        deleting = Condition(kind, "False", "Deleting", "Machine is deleting")
        return deleting, Condition(kind, "False", "Deleting", severity="Info")
    return None


def _static_pods(cluster: Cluster, machine: Machine) -> Iterator[Pair]:
    pods = {pod.app.name: pod for pod in cluster.pods_on(machine)}
    for kind, component in COMPONENTS.items():
        pod = pods.get(component)
        if unsettled := _unsettled(cluster, machine, kind):
            yield unsettled
        elif cluster.cut_off or machine.silent:
            lost = "Failed to get the Node which is hosting this component"
            text = lost if cluster.cut_off else "Node is unreachable"
            unknown = Condition(kind, "Unknown", "InspectionFailed", text)
            yield unknown, unknown._replace(reason="PodInspectionFailed")
        elif Stage.READY not in machine.reached and cluster.plan.api == "v1beta1":
            # These releases look for Nodes by their role label.
            new = Condition(kind, "Unknown", "InspectionFailed", f"Node {machine.name} does not exist")
            yield new, Condition(kind, "False", "PodFailed", "Missing Node", "Error")
        elif pod is None:
            missing = f"Pod {component}-{machine.name} is missing"
            new = Condition(kind, "False", "DoesNotExist", "Pod does not exist")
            yield new, Condition(kind, "False", "PodMissing", missing, "Error")
        elif pod.waiting:
            new = Condition(kind, "False", "Failed", pod.waiting.reason)
            yield new, Condition(kind, "False", "PodFailed", pod.waiting.reason, "Error")
        else:
            yield fine(kind, "Running")


def _member(cluster: Cluster, machine: Machine) -> Pair:
    if unsettled := _unsettled(cluster, machine, ETCD_MEMBER):
        return unsettled
    if not machine.in_etcd:
        text = f"Etcd doesn't have an etcd member for Node {machine.name}"
        old = Condition(ETCD_MEMBER, "False", "EtcdMemberUnhealthy", "Missing etcd member", "Error")
        return Condition(ETCD_MEMBER, "False", "NotHealthy", text), old
    if cluster.etcd_alarms:
        text = f"Etcd reports alarms: {', '.join(cluster.etcd_alarms)}"
        old = Condition(ETCD_MEMBER, "False", "EtcdMemberUnhealthy", text, "Error")
        return Condition(ETCD_MEMBER, "False", "NotHealthy", text), old
    if not (cluster.etcd_error or cluster.cut_off) and cluster.runs(machine, "etcd"):
        return fine(ETCD_MEMBER, "Healthy")
    error = cluster.etcd_error or "context deadline exceeded"
    if cluster.plan.api == "v1beta1":
        opening = f"Failed to connect to the etcd Pod on the {machine.name} Node"
        error = f"unable to create etcd client: {error}"
        attempt = "could not establish a connection to any etcd node"
    else:
        opening = "Failed to connect to etcd"
        hosts = ",".join(member.name for member in cluster.members)
        attempt = f"could not establish a connection to etcd members hosted on {hosts}"
    return (
        Condition(ETCD_MEMBER, "Unknown", "InspectionFailed", f"{opening}: {error}"),
        Condition(ETCD_MEMBER, "Unknown", "MemberInspectionFailed", f"{opening}: {attempt}: {error}"),
    )


def _role(cluster: Cluster, machine: Machine) -> Iterator[Pair]:
    kind = "NodeKubeadmLabelsAndTaintsSet"
    if cluster.plan.api == "v1beta1":
        return
    if awaited := _awaited_node(cluster, machine):
        yield Condition(kind, "Unknown", "InspectionFailed", awaited), None
    elif Stage.READY in machine.reached:
        yield Condition(kind, "True", "Set"), None
    else:
        yield Condition(kind, "False", "NotSet", "Node does not have the control plane label and taint"), None


def _health_check(machine: Machine) -> Iterator[Pair]:
    kind = "HealthCheckSucceeded"
    if why := machine.unhealthy:
        new = Condition(kind, "False", why.reason, f"Health check failed: {why.message}")
        yield new, Condition(kind, "False", *why, "Warning")
    elif Stage.NETWORKED in machine.reached:
        yield fine(kind)
    if why := machine.remediation:
        reason = "CannotBeRemediated" if "can't" in why.message else why.reason
        answer = (
            Why("MachineDeleting", "Machine is deleting") if machine.leaving else Why(reason, why.message)
        )
        yield (
            Condition("OwnerRemediated", "False", *answer),
            Condition("OwnerRemediated", "False", *why, "Warning"),
        )


def _up_to_date(machine: Machine) -> Pair:
    if machine.release == machine.pool.release:
        return Condition("UpToDate", "True", "UpToDate"), None
    message = f"* Version {machine.release.version}, {machine.pool.release.version} required"
    return Condition("UpToDate", "False", "NotUpToDate", message), None


def _deletion(cluster: Cluster, machine: Machine) -> Iterator[Pair]:
    if not machine.leaving:
        yield Condition("Deleting", "False", "NotDeleting"), None
        return
    steps = {
        Stage.DOOMED: ("PreDrainDeleteHookSucceeded", "WaitingExternalHook"),
        Stage.DRAINING: ("DrainingSucceeded", "Draining"),
        Stage.DETACHING: ("VolumeDetachSucceeded", "WaitingForVolumeDetach"),
        Stage.TERMINATING: ("PreTerminateDeleteHookSucceeded", "WaitingExternalHook"),
    }
    why = _deletion_wait(cluster, machine)
    yield Condition("Deleting", "True", *why), None
    for stage, (kind, reason) in steps.items():
        if stage is machine.stage and why.reason != "Deleting":
            yield None, Condition(kind, "False", reason, "" if "Hook" in kind else why.message, "Info")
        elif stage in machine.reached:
            yield None, Condition(kind, "True")


def _deletion_wait(cluster: Cluster, machine: Machine) -> Why:
    started = f"(started at {cluster.stamp(machine.reached[machine.stage])})"
    match machine.stage:
        case Stage.DRAINING:
            return Why(
                "DrainingNode", "\n".join([f"Drain not completed yet {started}:", *_drain(cluster, machine)])
            )
        case Stage.DETACHING:
            return Why("WaitingForVolumeDetach", f"Waiting for Node volumes to be detached {started}")
        case Stage.POWERING_OFF:
            return Why(
                "WaitingForInfrastructureDeletion", f"Waiting for {cluster.provider}Machine to be deleted"
            )
    phase, reason = ("pre-drain", "WaitingForPreDrainHook")
    if machine.stage is Stage.TERMINATING:
        phase, reason = ("pre-terminate", "WaitingForPreTerminateHook")
    hooks = ",".join(name for name in annotations_of(machine) if name.startswith(phase))
    return Why(reason, f"Waiting for {phase} hooks to succeed (hooks: {hooks})") if hooks else Why("Deleting")


def annotations_of(machine: Machine) -> dict[str, str]:
    hooked = machine.is_control_plane and machine.stage < Stage.POWERING_OFF
    return machine.annotations | ({KCP_HOOK: ""} if hooked else {})


def _drain(cluster: Cluster, machine: Machine) -> Iterator[str]:
    for pod in cluster.pods_on(machine):
        subject = f"* Pod {pod.app.namespace}/{pod.name}"
        if cause := refusal(cluster, pod):
            yield f"{subject}: cannot evict pod as it would violate the pod's disruption budget. {cause}"
        elif pod.evicted:
            yield f"{subject}: deletionTimestamp set, but still not removed from the Node"
