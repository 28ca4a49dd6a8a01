"""A Cluster whose topology cannot be turned into objects."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.meta import latest
from diagnosis.symptoms.messages import MessageRule, from_logs_alone, in_lines, phrases, recent_lines, shown
from diagnosis.text.format import brief

ADVICE = "Fix the error in the Cluster or its ClusterClass. The controller retries automatically."
REASONS = ("TopologyReconcileFailed", "ReconcileFailed", "ClusterClassNotReconciled")
# A lost race for an object is retried at once.
_NO_CONFLICT = (
    r"^(?!.*(?:object has been modified|already exists|is blocked|provisioning))"
    r'.*Cluster topology: (?P<error>[^"]{0,160})'
)
RULES = (
    MessageRule(
        "desired state of the cluster topology", "the topology cannot be computed: {error}", _NO_CONFLICT
    ),
    MessageRule(
        "error reconciling the cluster topology", "the topology cannot be applied: {error}", _NO_CONFLICT
    ),
)


def detect(case: PatternContext) -> Iterator[Finding]:
    cluster = case.snapshot.cluster
    yield from from_logs_alone(case, RULES, ADVICE)
    if cluster is None:
        return
    failed = [c for c in cluster.conditions_of("TopologyReconciled") if not c.true and c.reason in REASONS]
    if not failed or "object has been modified" in failed[0].message:
        return
    # The new-style condition keeps its time when only its reason changes, as it does in mid-upgrade.
    step = case.progress.last_step if case.progress.rolling else None
    began = failed[-1].since if failed[-1].old_style else latest(failed[-1].since, step.at if step else None)
    if since := case.stalled("topology", began):
        yield case.finding(
            cluster.ref,
            since,
            f"The topology of {cluster.name} cannot be reconciled: {brief(failed[0].message or failed[0].reason)}.",
            confirmed=True,
            advice=ADVICE,
            caution="Do not edit the control plane or the pools directly: the topology controller owns them.",
            evidence=[Evidence.of_condition(cluster, failed[0]), *shown(in_lines(RULES, recent_lines(case)))],
            commands=[
                kubectl.describe(cluster),
                kubectl.on_management(
                    "-n", cluster.namespace, "describe", "clusterclass", cluster.class_name
                ),
            ][: 2 if cluster.class_name else 1],
        )


PATTERN = Pattern(
    id="topology-reconcile-failed",
    group="Not starting",
    title="The topology controller fails on this Cluster",
    explanation="Only the failure reasons of TopologyReconciled count. The condition is False, with other "
    "reasons, throughout a healthy upgrade.",
    detect=detect,
    grace=timedelta(minutes=3),
    rank=23,
    phrases=phrases(*RULES),
)
