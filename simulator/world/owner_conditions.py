"""The conditions of the objects above a Machine, which sum up their Machines'."""

from collections.abc import Container, Iterator

from simulator.world.cluster import Cluster
from simulator.world.conditions import Condition, failing, fine, flag, old, uninspected
from simulator.world.machine_conditions import COMPONENTS, ETCD_MEMBER, connection_down, paused, summary
from simulator.world.parts import Machine, Pool, Stage, Why


def control_plane(cluster: Cluster) -> Iterator[Condition]:
    pool = cluster.control_plane
    machines = cluster.machines_of(pool)
    if cluster.etcd_dial_error or cluster.cut_off:
        yield from (uninspected("Available", "Failed to get etcd members"), old("Available", "True"))
    else:
        yield from fine("Available")
    spec, size, bubbled = (old(kind, "True") for kind in ("MachinesSpecUpToDate", "Resized", "MachinesReady"))
    if outdated := sum(machine.outdated for machine in machines):
        text = (
            f"Rolling {outdated} replicas with outdated spec ({len(machines) - outdated} replicas up to date)"
        )
        spec = old(spec.type, "False", "RollingUpdateInProgress", text, "Warning")
    if len(machines) != pool.replicas:
        way = "Down" if len(machines) > pool.replicas else "Up"
        text = f"Scaling {way.lower()} control plane to {pool.replicas} replicas (actual {len(machines)})"
        size = old(size.type, "False", f"Scaling{way}", text, "Warning")
    if unready := faults(cluster, machines, ["Ready"], is_old=True):
        name, fault = unready[0]
        bubbled = fault._replace(type=bubbled.type, reason=f"{fault.reason} @ Machine/{name}")
    worst = next((c for c in (spec, size, bubbled) if c.status == "False"), spec)
    yield from (worst._replace(type="Ready"), spec, size, bubbled)
    yield from _strange_member(cluster) or _health(cluster, "EtcdCluster", [ETCD_MEMBER], "etcd member")
    yield from _health(cluster, "ControlPlaneComponents", COMPONENTS, "control plane")
    yield from (*_rollout(machines, pool.replicas), *_machines(cluster, machines), paused(cluster))


def workers(
    cluster: Cluster, machines: list[Machine], desired: int, blocked: str = ""
) -> Iterator[Condition]:
    """Of a MachineDeployment, or of a MachineSet, which a preflight check can have `blocked`."""
    available = fine("Available")
    if (count := sum(machine.node_ready for machine in machines)) < desired:
        text = f"Minimum availability requires {desired} replicas, current {count} available"
        available = failing("Available", Why("NotAvailable", text), Why("WaitingForAvailableMachines", text))
    yield from (*available, available[1]._replace(type="Ready"))
    yield from (*_rollout(machines, desired, blocked), *_machines(cluster, machines), paused(cluster))
    if blocked:
        yield old("MachinesCreated", "False", "PreflightCheckFailed", blocked, "Error")


def health_check(cluster: Cluster, pool: Pool) -> Iterator[Condition]:
    kind, refused = "RemediationAllowed", pool.remediation_refused
    yield from failing(kind, Why("TooManyUnhealthy", refused)) if refused else fine(kind)
    own = flag("Paused", "MachineHealthCheck has the cluster.x-k8s.io/paused annotation")
    yield own if pool.check_paused else paused(cluster)


def whole_cluster(cluster: Cluster) -> Iterator[Condition]:
    plane = cluster.conditions["KubeadmControlPlane", cluster.control_plane.name]
    available, ready = (next(c for c in plane if c.type == kind) for kind in ("Available", "Ready"))
    yield from (available, ready)
    if cluster.cut_off:
        text = f"Remote connection probe failed, probe last succeeded at {cluster.stamp(cluster.cut_off[0])}"
        yield Condition("RemoteConnectionProbe", "False", "ProbeFailed", text)
    else:
        yield Condition("RemoteConnectionProbe", "True", "ProbeSucceeded")
    yield from (*fine("InfrastructureReady", "Ready"), *fine("ControlPlaneInitialized", "Initialized"))
    yield from (available._replace(type="ControlPlaneAvailable"), ready._replace(type="ControlPlaneReady"))
    if cluster.plan.has_class:
        yield from _topology(cluster)
    if cluster.system_check_error:
        yield from failing("SystemChecksSucceeded", Why("NotSucceeded", cluster.system_check_error))
    yield from (*_rollout(cluster.machines, sum(pool.replicas for pool in cluster.pools)), paused(cluster))


def release(cluster: Cluster) -> list[Condition]:
    valid = old("Valid", "True")
    if cluster.release_incompatible:
        return [old("Compatible", "False"), old("Ready", "False", "Incompatible", "", "Warning"), valid]
    return [old("Compatible", "True"), old("Ready", "True"), valid]


def addons(cluster: Cluster) -> list[Condition]:
    outcome = "Failed" if cluster.addon_error else "Succeeded"
    cni = old(f"Antrea-Reconcile{outcome}", "True", message=cluster.addon_error)
    return [cni, old("Kapp-Controller-ReconcileSucceeded", "True")]


def faults(
    cluster: Cluster, machines: list[Machine], kinds: Container[str], *, is_old: bool = False
) -> list[tuple[str, Condition]]:
    """The Machines' conditions of these kinds that are not True, each with its Machine's name."""
    return [
        (machine.name, c)
        for machine in machines
        for c in cluster.conditions["Machine", machine.name]
        if c.type in kinds and c.is_old == is_old and c.status != "True"
    ]


def _topology(cluster: Cluster) -> list[Condition]:
    kind, version, why = "TopologyReconciled", cluster.release.version, cluster.topology_error
    if why and why.reason == "TopologyReconcileFailed":
        return failing(kind, Why("ReconcileFailed", why.message), why, "Error")
    if not why and (pending := [pool for pool in cluster.workers if pool.release != cluster.release]):
        names = ", ".join(pool.name for pool in pending)
        text = f"MachineDeployment(s) {names} rollout and upgrade to version {version}"
        if all(pool.deferred for pool in pending):
            why = Why("MachineDeploymentsUpgradeDeferred", f"{text} deferred.")
        elif cluster.is_v1beta2:
            why = Why("ClusterUpgrading", f"Cluster is upgrading to {version}")
        else:
            why = Why("MachineDeploymentsUpgradePending", f"{text} on hold.")
    return failing(kind, why, severity="Info") if why else fine(kind, "ReconcileSucceeded")


def _rollout(machines: list[Machine], desired: int, blocked: str = "") -> Iterator[Condition]:
    outdated = sum(machine.outdated for machine in machines)
    scaling = f"from {len(machines)} to {desired} replicas"
    if blocked:
        scaling += f" is blocked because:\n* {blocked}"
    unhealthy = ", ".join(m.name for m in machines if m.unhealthy and not m.pool.remediation_refused)
    yield flag("RollingOut", f"Rolling out {outdated} not up-to-date replicas" if outdated else "")
    yield flag("ScalingUp", f"Scaling up {scaling}" if len(machines) < desired else "")
    yield flag("ScalingDown", f"Scaling down {scaling}" if len(machines) > desired else "")
    yield flag("Remediating", f"* Machines {unhealthy}: Waiting for remediation" if unhealthy else "")
    yield flag("Deleting")


def _machines(cluster: Cluster, machines: list[Machine]) -> list[Condition]:
    return [
        _gathered(f"Machines{kind}", kind, faults(cluster, machines, [kind]))
        for kind in ("Ready", "UpToDate")
    ]


def _gathered(kind: str, stem: str, found: list[tuple[str, Condition]]) -> Condition:
    text = "\n".join(dict.fromkeys(f"* Machine {name}:\n  {fault.message}" for name, fault in found))
    return summary(kind, stem, [fault for _, fault in found], text)


def _strange_member(cluster: Cluster) -> list[Condition]:
    # Members are matched to Machines by nodeRef alone, so a healthy joiner is a stranger for a while too.
    joiners = [m for m in cluster.machines if Stage.MEMBER in m.reached and Stage.LINKED not in m.reached]
    nameless = [*cluster.stale_members, *(joiner.address for joiner in joiners if joiner.learner)]
    names = [f"{int(cluster.digest(address)[:16], 16)} (Name not yet assigned)" for address in nameless]
    names += (joiner.name for joiner in joiners)
    if not names:
        return []
    text = f"Etcd member {names[0]} does not have a corresponding Machine"
    return failing("EtcdClusterHealthy", Why("NotHealthy", text), Why("EtcdClusterUnhealthy", text), "Error")


def _health(cluster: Cluster, stem: str, kinds: Container[str], noun: str) -> list[Condition]:
    kind, machines = f"{stem}Healthy", cluster.machines_of(cluster.control_plane)
    if cluster.cut_off:
        hosted = "the etcd members" if ETCD_MEMBER in kinds else "control plane components"
        text = f"Failed to list Nodes which are hosting {hosted}: {cluster.cut_off[1]}"
        return [connection_down(cluster, kind), old(kind, "Unknown", f"{stem}InspectionFailed", text)]
    new = _gathered(kind, "Healthy", faults(cluster, [m for m in machines if m.has_node], kinds))
    if new.status == "Unknown":
        new = new._replace(reason="HealthUnknown")
    old_faults = faults(cluster, machines, kinds, is_old=True)
    for status, reason, severity, words in (
        ("False", f"{stem}Unhealthy", "Error", f"{noun} errors"),
        ("Unknown", f"{stem}Unknown", "", f"unknown {noun} status"),
    ):
        if names := [name for name, fault in old_faults if fault.severity == severity]:
            text = f"Following Machines are reporting {words}: {', '.join(dict.fromkeys(names))}"
            return [new, old(kind, status, reason, text, severity)]
    return [new, old(kind, "True")]
