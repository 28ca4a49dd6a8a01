"""Whether the version that is meant can be reached."""

from collections.abc import Iterator

from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.kubectl import describe, on_management
from diagnosis.model.management import ClusterClass, Release
from diagnosis.model.meta import Condition, Kind
from diagnosis.model.reads import ObjectRead
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.versions import minor, sort_key
from diagnosis.preflight.context import Check, CheckContext
from diagnosis.preflight.target_version import is_named_by, release_numbers
from diagnosis.rollout.releases import RELEASE_LABEL
from diagnosis.text.format import listed


def version_step(context: CheckContext) -> Iterator[Finding]:
    snapshot, to, current = context.snapshot, context.options.to, context.current
    have, wanted = minor(current), minor(to)
    if not (context.step() and have and wanted):
        return
    cluster, following = snapshot.cluster, (have[0], have[1] + 1)
    by_class = cluster is not None and bool(cluster.topology_version)
    if reference := cluster.class_ref if cluster and by_class else None:
        context.problem_of(ObjectRead(reference))
    found = snapshot.find(reference)
    blueprint = found if isinstance(found, ClusterClass) else None
    subject = cluster.ref if cluster else f"Cluster/{snapshot.key.name}"
    # A ClusterClass refuses the step. Without one, it is kubeadm that does.
    stall = "topology-reconcile-failed" if by_class else "node-never-joined"
    evidence = [
        Evidence(snapshot.control_plane.ref if snapshot.control_plane else subject, f"runs {current}")
    ]

    if wanted < have:
        summary = f"{to} is older than {current}, and a control plane cannot be downgraded."
        yield context.risk(stall, subject, summary, "Check --to.", evidence, certain=True)
    elif blueprint and blueprint.versions and not is_named_by(to, *blueprint.versions):
        evidence.append(Evidence(blueprint.ref, f"kubernetesVersions: {', '.join(blueprint.versions)}"))
        summary = f"{blueprint.ref} does not list {to}, so the upgrade would be refused."
        advice = "Choose a version that the ClusterClass lists, or add this one to it."
        yield context.risk(stall, subject, summary, advice, evidence, certain=True)
    elif wanted <= following:
        numbers = release_numbers(to)
        if numbers < release_numbers(current)[: len(numbers)]:
            context.warn(f"{to} is an older patch release than {current}.")
        context.passes(f"{current} to {to} skips no minor version.")
    elif blueprint and blueprint.versions:
        context.passes(f"{blueprint.ref} lists {to}, and chains the upgrade through each minor version.")
    elif blueprint and blueprint.plans_upgrades:
        context.skip(
            f"The steps to {to}", f"an extension of {blueprint.ref} plans them, and it was not asked"
        )
    else:
        unread = by_class and blueprint is None
        yield context.risk(
            stall,
            subject,
            f"{current} to {to} skips a minor version. Upgrade one minor version at a time.",
            f"Upgrade to v{following[0]}.{following[1]} first.",
            evidence,
            certain=not unread,
            unchecked=["Whether the ClusterClass chains upgrades: it was not read."] * unread,
        )


def release(context: CheckContext) -> Iterator[Finding]:
    """The TKr of --to, or without it the one that the cluster names now."""
    snapshot = context.snapshot
    named = _named_release(snapshot)
    wanted = context.options.to or named
    tanzu = named or any("+vmware" in machine.version for machine in snapshot.machines)
    if not tanzu:
        if context.sees(Kind.CLUSTER, "Whether it is a Tanzu cluster", needed=False):
            context.passes("Does not apply: it is not a Tanzu cluster.")
        return
    if not context.options.to:
        context.skip("The target version", "give --to VERSION")
    if not wanted:
        return
    matching = [item for item in snapshot.releases if _provides(item, wanted)]
    if not matching:
        if not (named or snapshot.releases):
            context.skip(f"The TKr for {wanted}", "no TKr was found, and the Cluster names none")
        elif context.sees(Kind.RELEASE, f"The TKr for {wanted}"):
            yield _missing(context, wanted)
    elif all(_objection(item) for item in matching):
        yield _unusable(context, max(matching, key=lambda item: sort_key(item.name)))
    else:
        context.passes(f"{listed(item.name for item in matching if not _objection(item))} can be used.")


def _named_release(snapshot: Snapshot) -> str:
    labelled = snapshot.cluster.labels.get(RELEASE_LABEL, "") if snapshot.cluster else ""
    return labelled or (snapshot.tanzu_cluster.release_name if snapshot.tanzu_cluster else "")


def _provides(item: Release, wanted: str) -> bool:
    return is_named_by(wanted, item.name, item.version, item.kubernetes_version)


def _objection(item: Release) -> Condition | None:
    return next(
        (c for name in ("Compatible", "Valid", "Ready") for c in item.conditions_of(name) if c.false), None
    )


def _missing(context: CheckContext, wanted: str) -> Finding:
    snapshot = context.snapshot
    usable = sorted(
        (item for item in snapshot.releases if not _objection(item)), key=lambda r: sort_key(r.name)
    )
    near = [item for item in usable if minor(item.name) == minor(wanted)] or usable
    offer = f"usable: {listed(item.name for item in reversed(near))}" if near else "none is usable"
    return context.risk(
        "tkr-incompatible",
        f"TanzuKubernetesRelease/{wanted}",
        f"The management cluster has no TKr for {wanted}, so no image could be found for new Machines.",
        "Choose an available release, or publish this release and its images first.",
        [Evidence("TanzuKubernetesReleases", f"none provides {wanted}; {offer}")],
        certain=bool(context.options.to),
        commands=[on_management("get", "tanzukubernetesreleases")],
    )


def _unusable(context: CheckContext, item: Release) -> Finding:
    condition = _objection(item)
    state = "incompatible" if condition and condition.type == "Compatible" else "not usable"
    target = bool(context.options.to)
    return context.risk(
        "tkr-incompatible",
        item.ref,
        f"The TKr {item.name} is {state}, so "
        + ("an upgrade to it would be refused." if target else "it cannot be resolved for new Machines."),
        "Choose a compatible release, or upgrade the management cluster first.",
        [Evidence.of_condition(item, condition)] if condition else [],
        certain=target,
        since=condition.since if condition else None,
        commands=[describe(item)],
        unchecked=[] if target else ["The release that you want to upgrade to: give --to VERSION."],
    )


CHECKS = (Check("version step", 10, version_step), Check("Tanzu release", 11, release))
