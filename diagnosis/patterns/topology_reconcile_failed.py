"""The topology controller fails on this Cluster."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Finding
from diagnosis.model.meta import latest
from diagnosis.model.trace import ObjectLink
from diagnosis.symptoms.traced import Stall, traced
from diagnosis.trace.tracer import topology_failures

CAUTION = "Do not edit the control plane or the pools directly: the topology controller owns them."
ADVICE = "Correct the field that the message names, in spec.topology of the Cluster or in its ClusterClass."


@Pattern(group="Not starting", grace=timedelta(minutes=3), rank=23, fixes=("restart-controller",))
def detect(case: PatternContext) -> Iterator[Finding]:
    """Only the failure reasons of TopologyReconciled count. The condition is False, with other reasons,
    throughout a healthy upgrade. The trace follows it to the ClusterClass and its extensions.
    """
    cluster, failed = case.snapshot.cluster, topology_failures(case.snapshot)
    if not (cluster and failed and (chain := case.trace.of_topology)):
        return
    # The new-style condition keeps its time when only its reason changes, as it does in mid-upgrade.
    began = failed[-1].since if failed[-1].old_style else latest(failed[-1].since, case.moved_at)
    if since := case.stalled_since("topology", began):
        ref = cluster.class_ref
        the_class = [ObjectLink(ref.kind, ref.name, ref.namespace, ref.group)] if ref else []
        stall, lead = Stall(case.ranking(chain), since), "The topology cannot be reconciled."
        commands = map(kubectl.describe, the_class)
        yield traced(
            case, stall, cluster.ref, lead, CAUTION, confirmed=True, advice=ADVICE, commands=commands
        )
