"""An add-on of the ClusterBootstrap, or a PackageInstall, fails to reconcile."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from diagnosis.evidence.clue import Clue, Strength
from diagnosis.evidence.ranker import Focus
from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.meta import Kind, earliest
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.trace import link_to
from diagnosis.rollout.addons import AddonFailure, failing_addons
from diagnosis.rollout.controllers import cut_off, paused_by_tanzu
from diagnosis.text.format import listed

ADVICE = "Get the add-on's pods to run. An image pull error, a taint, a policy or the OnDelete strategy can stop them."


@Pattern(group="Not starting", grace=timedelta(minutes=8), rank=60, explains=("cni-not-ready",))
def detect(case: PatternContext) -> Iterator[Finding]:
    """The finding names the add-on, and the DaemonSets with outdated pods. It is blocking when no Machine is
    being created or deleted, when Tanzu has paused the cluster for the add-on, or when it is refused.
    """
    snapshot = case.snapshot
    failures = failing_addons(snapshot)
    if failures or paused_by_tanzu(snapshot):
        case.ask_list(Kind.WORKLOAD_ADDON)
    if not failures or cut_off(snapshot):
        return
    since = case.overdue_or_undated_since("addons", earliest(*(failure.since for failure in failures)))
    if since:
        yield _finding(case, failures, since)


def _finding(case: PatternContext, failures: list[AddonFailure], since: datetime) -> Finding:
    snapshot, reporter = case.snapshot, failures[0].reporter
    link = link_to(reporter, workload=reporter in snapshot.workload_addons)
    ranking = case.inquiry.of(Focus(objects=frozenset([(link.kind, link.name)]), pattern=case.pattern_id))
    is_refused = ranking.cause is not None and ranking.cause.subject == link and _is_refusal(ranking.cause)
    in_flight = any(group.wait and group.wait.machine for group in case.progress.groups)
    names = listed(failure.name for failure in failures if failure.name) or "bootstrap"
    paused = (
        ", and Tanzu keeps the cluster paused until the add-on works" if paused_by_tanzu(snapshot) else ""
    )
    finding = case.finding(
        reporter.ref,
        since,
        f"The add-on {names} fails to reconcile{paused}.",
        confirmed=True,
        # Add-ons also fail because a node is half up, and then they are not what holds it.
        blocking=bool(paused) or is_refused or (case.has_no_recent_step() and not in_flight),
        advice=ranking.sure_step() or ADVICE,
        caution="Do not resume or edit the Cluster to skip this. Nodes would be upgraded before their add-ons.",
        evidence=[*(failure.evidence for failure in failures[:6]), *_lagging(snapshot)[:4]],
        commands=[
            kubectl.describe(link),
            kubectl.on_workload("get", "packageinstalls,daemonsets,deployments", "-A"),
        ],
        blockers=[link],
    )
    said = ranking.quoted(Strength.STATED)[:1]
    return replace(finding, summary=" ".join((finding.summary, *map(ranking.told, said))))


def _is_refusal(cause: Clue) -> bool:
    """No node that comes up can end it."""
    return cause.is_permanent or "denied the request" in cause.evidence.text


def _lagging(snapshot: Snapshot) -> list[Evidence]:
    return [
        Evidence(
            f"DaemonSet/{each.namespace}/{each.name}",
            f"{each.updated} of {each.desired} pods are up to date"
            + (", and its strategy is OnDelete" if each.on_delete else ""),
        )
        for each in snapshot.daemon_sets
        if each.updated < each.desired
    ]
