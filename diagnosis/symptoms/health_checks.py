"""Which test of a MachineHealthCheck a Machine fails, and where its timeout is set."""

from diagnosis.evidence.places import owner_of
from diagnosis.model.management import HealthCheck, Machine, Pool
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.readiness import joined_at
from diagnosis.rollout.topology import OWNED_LABEL
from diagnosis.text.format import age

LET_ONE_FINISH = "Pause the health check, so that one new Machine can finish or show its error."


def what_fires(
    snapshot: Snapshot, check: HealthCheck, failed: Machine, group: list[Machine]
) -> tuple[str, str]:
    """Sentences for the summary, and the next step."""
    place, node = _place(snapshot, check, failed), snapshot.node_of(failed)
    if failed.node_name:
        tests = [(t, node) for t in check.node_checks] + [(t, failed) for t in check.machine_checks]
        fired = (t for t, item in tests if item and (c := item.condition(t.type)) and c.status == t.status)
        test = next(fired, None)
        if test is None:
            return "", f"If new nodes only need longer to become healthy, raise the timeouts in {place}."
        return (
            f"{check.ref} marks a Machine after {age(test.timeout)} of {test.type}={test.status}.",
            f"If new nodes recover from that by themselves, raise the timeout for {test.type} in {place}.",
        )
    times = (at - m.created for m in group if m.node_name and m.created and (at := joined_at(snapshot, m)))
    needed = max((time for time in times if time.total_seconds() > 0), default=None)
    before = f" Earlier Machines needed up to {age(needed)}." if needed else ""
    field = "checks.nodeStartupTimeoutSeconds" if _is_v1beta2(check) else "nodeStartupTimeout"
    return (
        f"{check.ref} gives a Machine {age(check.startup_timeout)} to get its Node.{before}",
        f"{LET_ONE_FINISH} If it joins, raise {field} in {place}.",
    )


def _is_v1beta2(check: HealthCheck) -> bool:
    return check.api_version.endswith("/v1beta2")


def _place(snapshot: Snapshot, check: HealthCheck, machine: Machine) -> str:
    cluster, owner = snapshot.cluster, owner_of(snapshot, machine)
    if not (cluster and cluster.class_name and OWNED_LABEL in check.labels):
        return f"the spec of {check.ref}"
    part = f"workers.machineDeployments[{owner.pool_name}]" if isinstance(owner, Pool) else "controlPlane"
    field = f"spec.topology.{part}.{'healthCheck' if _is_v1beta2(check) else 'machineHealthCheck'}"
    return f"{field} of {cluster.ref}, which must repeat the other checks of its class"
