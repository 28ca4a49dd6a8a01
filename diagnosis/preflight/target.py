"""Whether the version that is meant can be reached."""

from collections.abc import Iterator

from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.kubectl import describe, on_management
from diagnosis.model.management import Release
from diagnosis.model.meta import Condition, Kind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.versions import minor, plus_spelling, sort_key
from diagnosis.preflight.context import CheckContext
from diagnosis.rollout.releases import RELEASE_LABEL
from diagnosis.text.format import listed


def version_step(context: CheckContext) -> Iterator[Finding]:
    snapshot, to = context.snapshot, context.options.to
    wanted = minor(to)
    if wanted is None:
        context.unchecked.append("The target version: give --to VERSION.")
        return
    control_plane = snapshot.control_plane
    running = [machine.version for machine in snapshot.control_plane_machines] or [
        control_plane.version if control_plane else "",
        snapshot.cluster.topology_version if snapshot.cluster else "",
    ]
    current = min(filter(minor, running), key=sort_key, default="")
    have = minor(current)
    if have is None:
        context.miss("The step from the current version", "cannot read the control plane's version")
        return
    following = (have[0], have[1] + 1)
    if have <= wanted <= following:
        return
    if wanted < have:
        summary = f"{to} is older than {current}, and a control plane cannot be downgraded."
        advice = "Check --to."
    else:
        summary = f"{current} to {to} skips a minor version. Upgrade one minor version at a time."
        advice = f"Upgrade to v{following[0]}.{following[1]} first."
    subject = snapshot.cluster.ref if snapshot.cluster else f"Cluster/{snapshot.key.name}"
    # A ClusterClass refuses the step. Without one, it is kubeadm that does.
    by_class = snapshot.cluster and snapshot.cluster.topology_version
    stall = "topology-reconcile-failed" if by_class else "node-never-joined"
    evidence = [Evidence(control_plane.ref if control_plane else subject, f"runs {current}")]
    yield context.risk(stall, subject, summary, advice, evidence, certain=True)


def release(context: CheckContext) -> Iterator[Finding]:
    """The TKr of --to, or without it the one that the cluster names now."""
    snapshot = context.snapshot
    named = _named_release(snapshot)
    wanted = context.options.to or named
    tanzu = named or any("+vmware" in machine.version for machine in snapshot.machines)
    if not (wanted and tanzu):
        return
    matching = [item for item in snapshot.releases if _provides(item, wanted)]
    if not matching:
        if (named or snapshot.releases) and context.sees(Kind.RELEASE, f"The TKr for {wanted}"):
            yield _missing(context, wanted)
    elif all(_objection(item) for item in matching):
        yield _unusable(context, max(matching, key=lambda item: sort_key(item.name)))


def _named_release(snapshot: Snapshot) -> str:
    labelled = snapshot.cluster.labels.get(RELEASE_LABEL, "") if snapshot.cluster else ""
    return labelled or (snapshot.tanzu_cluster.release_name if snapshot.tanzu_cluster else "")


def _provides(item: Release, wanted: str) -> bool:
    """The resolver takes any prefix that ends at a separator, such as v1.31 or v1.31.4."""
    prefix = plus_spelling(wanted).removeprefix("v")
    spellings = [
        plus_spelling(text).removeprefix("v") for text in (item.name, item.version, item.kubernetes_version)
    ]
    return any(
        text == prefix or text.startswith(tuple(prefix + mark for mark in ".+-")) for text in spellings
    )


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
