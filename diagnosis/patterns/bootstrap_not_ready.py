"""A new Machine gets no bootstrap data."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model.findings import Finding
from diagnosis.symptoms.patience import stall_start
from diagnosis.symptoms.traced import RESTART, by_cause, machines_of, traced
from diagnosis.text.format import listed
from diagnosis.trace.chain import Branch, Chain


@Pattern(
    group="Arriving",
    grace=timedelta(minutes=5),
    rank=43,
    explains_locally=("remediation-loop",),
    fixes=(RESTART,),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """It quotes the bootstrap configuration, of any provider. A Machine that waits for the control plane or
    the cluster's infrastructure does not count.
    """
    chains = (chain for chain in case.trace.chains if _lacks_data(case, chain))
    overdue = (
        (ranking, since)
        for chain in chains
        if (since := stall_start(case, chain.waiter.object.ref, ranking := case.ranking(chain)))
    )
    for waiting in by_cause(overdue):
        ranking = waiting[0][0]
        chain = ranking.focus.chain
        assert chain
        names = machines_of(waiting) or [f"Pool {chain.group}"]
        yield traced(
            case,
            ranking,
            (chain.machine or chain.end.object).ref,
            min(since for _, since in waiting),
            f"{listed(names, 2)} {'have' if names[1:] else 'has'} no bootstrap data.",
            caution="Do not delete the Machine: its replacement gets the same bootstrap configuration.",
            machines=machines_of(waiting),
        )


def _lacks_data(case: PatternContext, chain: Chain) -> bool:
    """A MachinePool waits for several objects at once, and the evidence says which is in the way."""
    return (chain.branch if chain.machine else case.ranking(chain).branch) is Branch.BOOTSTRAP
