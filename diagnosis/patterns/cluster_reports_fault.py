"""A vendor's condition on the Cluster tells of a fault."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.evidence.clue import Strength
from diagnosis.evidence.reported import vendor_conditions
from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Finding


@Pattern(group="Not starting", grace=timedelta(minutes=5), rank=68, is_last_resort=True)
def detect(case: PatternContext) -> Iterator[Finding]:
    """Every condition that Cluster API itself does not write is read, also when nothing rolls. A vendor may
    refuse an upgrade because of it. Any blocking finding replaces it.
    """
    cluster = case.snapshot.cluster
    if cluster is None or cluster.deleting_since:
        return
    found = vendor_conditions(case.inquiry.scene, cluster)
    # While Machines come and go, a vendor's conditions follow them.
    least = Strength.FAILURE if case.progress.rolling else Strength.STATED
    for condition, clue in sorted(found, key=lambda pair: -pair[1].strength):
        if clue.strength >= least and (since := case.overdue_or_undated_since(condition.type, clue.since)):
            ranking = case.inquiry.of_cluster()
            yield case.finding(
                cluster.ref,
                since,
                ranking.told(clue),
                confirmed=True,
                blocking=False,
                advice=ranking.step_for(clue)
                or "A vendor's controller wrote this condition, and its webhook may refuse an upgrade until the "
                "condition is good. Change or remove what the message names.",
                evidence=[clue.evidence],
                commands=[kubectl.describe(cluster)],
            )
            return
