"""Pauses and hooks: things that somebody set on purpose, and may have forgotten."""

from diagnosis.model.findings import Evidence
from diagnosis.model.grouping import grouped
from diagnosis.model.meta import Kind
from diagnosis.preflight.context import CheckContext, check
from diagnosis.rollout.controllers import paused_by_tanzu, pauses
from diagnosis.rollout.machines import ROUTINE_HOOKS
from diagnosis.rollout.stages.deleting import hooks
from diagnosis.rollout.stages.stage import StageKind
from diagnosis.text.format import count, listed, with_verb

_UPGRADE_HOOK = "before-upgrade.hook.cluster.cluster.x-k8s.io"


@check("pauses", 30)
def paused_objects(context: CheckContext) -> str:
    snapshot = context.snapshot
    items = filter(None, (snapshot.cluster, *snapshot.owners, *snapshot.machine_sets, *snapshot.machines))
    paused = [(item, f"paused by {listed(how)}") for item in items if (how := pauses(item))]
    if not paused:
        for kind in (Kind.CLUSTER, Kind.CONTROL_PLANE, Kind.MACHINE):
            context.sees(kind, "Pauses")
        context.sees_pools("Pauses")
        return "The Cluster, its control plane, its pools and its Machines are not paused."
    first = paused[0][0]
    advice, caution = "Find out who set the pause and why. Resume before you upgrade.", ""
    if paused_by_tanzu(snapshot):
        advice = "Tanzu paused the Cluster until its add-ons are ready. Check the ClusterBootstrap."
        caution = "Do not resume the Cluster manually. That skips the wait for the add-ons."
    context.risk(
        "paused",
        first,
        f"{with_verb([item.ref for item, _ in paused], 'is', 'are')} paused, "
        "so the controllers would not act on a new version.",
        advice,
        *(Evidence(item.ref, how) for item, how in paused[:5]),
        certain=True,
        since=next((c.since for c in first.conditions_of("Paused") if c.true), None),
        caution=caution,
    )
    return ""


@check("deletion hooks", 90)
def deletion_hooks(context: CheckContext) -> str:
    context.sees(Kind.MACHINE, "Deletion hooks")
    by_hook = grouped(
        (key, machine)
        for machine in context.snapshot.machines
        for key in (*hooks(machine, StageKind.PRE_DRAIN), *hooks(machine, StageKind.PRE_TERMINATE))
        if not key.endswith(ROUTINE_HOOKS)
    )
    for hook, machines in by_hook.items():
        context.risk(
            "deletion-hook",
            machines[0],
            f"The hook {hook} is on {count(len(machines), 'Machine')}. "
            "Deletion would wait until the hook's owner removes the hook.",
            "Check that the controller or person who owns the hook will remove it.",
            *(Evidence(m.ref, f"{hook}: {m.annotations[hook]}".rstrip(": ")) for m in machines[:3]),
            unchecked=["Whether the hook's owner is running."],
            machines=(machine.name for machine in machines),
        )
    return "No Machine has a deletion hook other than the platform's own."


@check("upgrade hooks and held pools", 31)
def upgrade_hooks(context: CheckContext) -> str:
    cluster = context.cluster("Upgrade hooks")
    holds = [f"has the annotation {key}" for key in cluster.annotations if key.startswith(_UPGRADE_HOOK)]
    holds += [f"holds the pool {pool.name} with {pool.hold}" for pool in cluster.pool_entries if pool.hold]
    if holds:
        summary = f"The Cluster {listed(holds)}, so an upgrade would wait until that is removed."
        advice = "Agree with whoever set it when it will be removed."
        context.risk("lifecycle-hook", cluster, summary, advice, *holds, certain=True)
    return "The Cluster has no before-upgrade annotation, and holds no pool."
