"""Kubelets that the new API server would leave too far behind."""

from diagnosis.model.kubectl import on_workload
from diagnosis.model.management import Pool
from diagnosis.model.meta import Kind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.versions import minor, sort_key, supported_skew
from diagnosis.preflight.context import CheckContext, check
from diagnosis.rollout.groups import MachineGroup, members
from diagnosis.rollout.nodes import hosts, is_virtual
from diagnosis.rollout.topology import asked_of, held_by
from diagnosis.text.format import listed


@check("version skew", 12)
def version_skew(context: CheckContext) -> str:
    snapshot, (_, wanted) = context.snapshot, context.step()
    if snapshot.machines:
        context.sees(Kind.MACHINE, "The versions of the Machines")
    context.sees(Kind.NODE, "The versions that the kubelets report")
    found = [host for host in hosts(snapshot) if not (host.node and is_virtual(host.node))]
    for group in snapshot.derived(members):
        if not group.is_control_plane:
            asked = (version for m in group.machines for version in (m.version, m.kubelet_version))
            running = (host.kubelet for host in found if host.group is group)
            _too_far_behind(context, group.name, [group.version, *asked, *running], group)
    strays = [host for host in found if host.group is None]
    _too_far_behind(context, listed(host.name for host in strays), [host.kubelet for host in strays])
    return f"Every worker, deferred pools included, stays within the supported skew on the way to 1.{wanted}."


def _too_far_behind(
    context: CheckContext, name: str, versions: list[str], group: MachineGroup | None = None
) -> None:
    """Judges the kubelets of one pool, or those that belong to none."""
    have, wanted = context.step()
    pool = group.owner if group and isinstance(group.owner, Pool) else None
    oldest = min(filter(minor, versions), key=sort_key, default="")
    if (at := minor(oldest)) is None:
        return
    # A pool that follows the control plane is upgraded between the steps of a chained upgrade.
    staying = _staying(context.snapshot, pool)
    meets = wanted if staying else min(wanted, have + 1)
    allowed = supported_skew(at)
    if meets - at[1] <= allowed:
        return
    held = f" They are {staying}." if staying else ""
    context.risk(
        "version-skew",
        pool.ref if pool else f"Cluster/{context.snapshot.key.name}",
        f"The kubelets of {name} are at {oldest}, which would be {meets - at[1]} minor versions "
        f"behind an API server at 1.{meets}. Kubernetes supports {allowed}.{held}",
        f"Upgrade {name} to 1.{meets - allowed} or later first.",
        f"its oldest kubelet is {oldest}",
        certain=True,
        commands=[on_workload("get", "nodes", "-o", "wide")],
        machines=[machine.name for machine in group.machines] if group else [],
    )


def _staying(snapshot: Snapshot, pool: Pool | None) -> str:
    """Why an upgrade of the Cluster would leave these kubelets as they are. Empty if it would not."""
    if pool is None or not asked_of(snapshot, pool):
        return "upgraded apart from the control plane"
    if pool.on_delete:
        return "replaced only on deletion"
    return held_by(snapshot, pool)
