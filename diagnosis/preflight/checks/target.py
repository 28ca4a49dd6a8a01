"""Whether the version that is meant can be reached from where the cluster is now."""

from diagnosis.model.findings import Evidence
from diagnosis.model.management import Cluster, ClusterClass
from diagnosis.model.versions import is_older, lags, minor, same_build
from diagnosis.preflight.context import CheckContext, check
from diagnosis.preflight.target_version import is_lower, is_named_by, next_minor
from diagnosis.preflight.version_change import changes_nothing, version_change
from diagnosis.rollout.groups import MachineGroup
from diagnosis.rollout.topology import asked_of
from diagnosis.text.format import listed

# With this annotation, Cluster API's webhook lets any version through.
_UNCHECKED_UPDATE = "unsafe.topology.cluster.x-k8s.io/disable-update-version-check"


@check("version step", 10)
def version_step(context: CheckContext) -> str:
    # It ends the check if a version is not known.
    context.step()
    cluster, current, target = context.snapshot.cluster, context.current, context.target
    if (minor(target) or ()) < (minor(current) or ()):
        _refusal(context, f"{target} is older than {current}, and a control plane cannot be downgraded.")
        return ""
    if cluster and cluster.topology_version and _UNCHECKED_UPDATE not in cluster.annotations:
        _refused_by_webhook(context, cluster)
    elif is_lower(target, current):
        context.warn(f"{target} is an older patch release than {current}.")
    change = version_change(context.snapshot, target)
    if change and changes_nothing(context.snapshot, change):
        version = change.version
        if not any(is_older(machine.version, version) for machine in context.snapshot.machines):
            context.warn(f"The cluster's version is already {version}, so no upgrade is checked. Check --to.")
    return _path_to_target(context)


def _refused_by_webhook(context: CheckContext, cluster: Cluster) -> None:
    """Under a ClusterClass the version can only rise, and only after the last upgrade has ended."""
    asked = cluster.topology_version
    if is_lower(context.target, asked):
        _refusal(context, f"{context.target} is older than {asked}, and Cluster API refuses a lower version.")
        return
    if context.options.to and same_build(context.target, asked) and context.target.count(".") > 1:
        return
    behind = [group.title for group in context.case.progress.groups if _is_behind(context, group, asked)]
    if behind:
        summary = f"The upgrade of {listed(behind)} to {asked} is not complete, so a new version is refused."
        _refusal(context, summary, f"Complete the upgrade to {asked} first.")
    elif "AfterClusterUpgrade" in cluster.pending_hooks:
        summary = "The last upgrade's AfterClusterUpgrade hook is pending, so a new version is refused."
        _refusal(context, summary, "Wait for the hook, or ask the owner of its runtime extension.")


def _is_behind(context: CheckContext, group: MachineGroup, asked: str) -> bool:
    if group.owner is None or not asked_of(context.snapshot, group.owner):
        return False
    set_to = (group.owner.version, *(machine.version for machine in group.machines))
    running = (group.owner.lowest_version, *(node.kubelet_version for node in group.nodes))
    return any(is_older(each, asked) for each in set_to) or any(lags(each, asked) for each in running)


def _path_to_target(context: CheckContext) -> str:
    """One minor version at a time, unless the ClusterClass chains the steps."""
    current, target, blueprint = context.current, context.target, _cluster_class(context)
    following = next_minor(current)
    if blueprint and blueprint.versions and not is_named_by(target, *blueprint.versions):
        _refusal(
            context,
            f"{blueprint.ref} does not list {target}, so the upgrade would be refused.",
            "Choose a version that the ClusterClass lists, or add this one to it.",
            Evidence(blueprint.ref, f"kubernetesVersions: {', '.join(blueprint.versions)}"),
        )
    elif (minor(target) or ()) <= (minor(following) or ()):
        return f"{current} to {target} skips no minor version."
    elif blueprint and blueprint.versions:
        return f"{blueprint.ref} lists {target}, and chains the upgrade through each minor version."
    elif blueprint and blueprint.plans_upgrades:
        context.skip(
            f"The steps to {target}", f"an extension of {blueprint.ref} plans them, and was not asked"
        )
    else:
        summary = f"{current} to {target} skips a minor version. Upgrade one minor version at a time."
        _refusal(context, summary, f"Upgrade to {following} first.", certain=not context.unchecked)
    return ""


def _cluster_class(context: CheckContext) -> ClusterClass | None:
    cluster = context.snapshot.cluster
    if not (cluster and cluster.topology_version and cluster.class_ref):
        return None
    found = context.read(cluster.class_ref, "The versions that the ClusterClass allows")
    return found if isinstance(found, ClusterClass) else None


def _refusal(
    context: CheckContext, summary: str, advice: str = "Check --to.", *more: Evidence, certain: bool = True
) -> None:
    snapshot = context.snapshot
    subject = f"Cluster/{snapshot.key.name}"
    runner = snapshot.control_plane.ref if snapshot.control_plane else subject
    # A ClusterClass refuses the step. Without one, it is kubeadm that does.
    by_class = snapshot.cluster is not None and bool(snapshot.cluster.topology_version)
    context.risk(
        "topology-reconcile-failed" if by_class else "node-never-joined",
        subject,
        summary,
        advice,
        Evidence(runner, f"runs {context.current}"),
        *more,
        certain=certain,
        unchecked=map(str, context.unchecked),
    )
