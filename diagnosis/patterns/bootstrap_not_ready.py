"""A new Machine gets no bootstrap data."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model.findings import Finding
from diagnosis.symptoms.patience import stall_start
from diagnosis.symptoms.traced import RESTART, by_cause, traced
from diagnosis.text.format import with_verb
from diagnosis.trace.chain import Branch, Chain

CAUTION = "Do not delete the Machine: its replacement gets the same bootstrap configuration."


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
    for stall in by_cause(case, chains, stall_start):
        who = with_verb(stall.machines or [f"Pool {stall.chain.group}"], "has", "have", 2)
        subject = (stall.chain.machine or stall.chain.end.object).ref
        yield traced(case, stall, subject, f"{who} no bootstrap data.", CAUTION)


def _lacks_data(case: PatternContext, chain: Chain) -> bool:
    """A MachinePool waits for several objects at once, and the evidence says which is in the way."""
    return (chain.branch if chain.machine else case.ranking(chain).branch) is Branch.BOOTSTRAP
