"""The TKr of a multi-OS cluster is incompatible, so the resolver denies its changes."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.fix_inputs import TkrInputs
from diagnosis.model.management import Cluster
from diagnosis.model.meta import Kind, earliest
from diagnosis.model.tanzu import Release
from diagnosis.rollout.releases import (
    current_releases,
    is_incompatible,
    is_multi_os,
    operating_systems,
    releases_for,
)
from diagnosis.symptoms.messages import (
    Message,
    in_conditions,
    recently_said,
    shown,
)

ADVICE = "Mark that TKr as compatible again. That restores scaling, updates and deletion, but not upgrades."
UNRESOLVED = "tanzu-tkr-unresolved"
# With an empty selector, several images match, whatever the TKr's state.
DENIALS = (UNRESOLVED, "tanzu-os-image-ambiguous")


@Pattern(
    group="Tanzu", grace=timedelta(), rank=10, explains=("topology-reconcile-failed",), fixes=("allow-tkr",)
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """Found from the TKr's conditions and the pools' OS images before a change is denied, or from the
    resolver's denial. The same denial with a compatible TKr is a topology failure. TKGm only.
    """
    snapshot, cluster = case.snapshot, case.snapshot.cluster
    if cluster is None or cluster.on_supervisor:
        return
    denials = _denials(case, cluster)
    if not (denials or is_multi_os(snapshot)):
        return
    version = next(filter(None, (denial.groups.get("version") for denial in denials)), "")
    releases = releases_for(snapshot, version) if version else current_releases(snapshot)
    if releases and all(map(is_incompatible, releases)):
        own = [release for release in current_releases(snapshot) if release in releases]
        yield _incompatible(case, cluster, (own or releases)[0], denials)
    elif not releases and any(denial.entry.id == UNRESOLVED for denial in denials):
        missing = Kind.RELEASE in snapshot.complete
        cause = (
            f"there is no TKr for {version or 'its version'}" if missing else "its TKr may be incompatible"
        )
        yield case.finding(
            cluster.ref,
            case.first_seen("denied", denials[0].at),
            f"The TKr resolver denies every change to {cluster.name}: {cause}.",
            confirmed=False,
            advice="Compare the cluster's version with the TKrs that exist, and with their Compatible column.",
            evidence=shown(denials),
            unchecked=[] if missing else ["The TKr's Compatible condition."],
            commands=[kubectl.on_management("get", "tanzukubernetesreleases")],
        )


def _denials(case: PatternContext, cluster: Cluster) -> list[Message]:
    """Events and log lines outlast the fault, so they count only while the Cluster does not say it is over."""
    reconciled = cluster.condition("TopologyReconciled")
    over = reconciled.since if reconciled and reconciled.true else None
    return in_conditions(DENIALS, [cluster]) + recently_said(case, DENIALS, over)


def _incompatible(
    case: PatternContext, cluster: Cluster, release: Release, denials: list[Message]
) -> Finding:
    compatible = release.condition("Compatible")
    evidence = [Evidence(release.ref, str(compatible) if compatible else "has the label incompatible")]
    if systems := operating_systems(case.snapshot):
        evidence.append(Evidence(cluster.ref, ", ".join(f"{pool}: {name}" for pool, name in systems.items())))
    began = earliest(*(denial.at for denial in denials), compatible.since if compatible else None)
    effect = "denies every change to" if denials else "will deny the next change to the multi-OS cluster"
    return case.finding(
        release.ref,
        case.first_seen("incompatible", began),
        f"TKr {release.version} is no longer compatible, so the resolver {effect} {cluster.name}.",
        confirmed=True,
        blocking=bool(denials),
        advice=ADVICE,
        caution="Do not overwrite the list of compatible TKrs: it applies to the whole management cluster.",
        evidence=[*evidence, *shown(denials)],
        commands=[kubectl.on_management("get", "tanzukubernetesreleases", release.name)],
        fixes=detect.fixes,
        inputs=TkrInputs(release=release.name, version=release.version),
    )
