"""A Machine's, a pool's or the cluster's infrastructure is not ready."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from diagnosis.evidence.clue import Strength
from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model.findings import Finding
from diagnosis.symptoms.patience import FAILING_FOR, stall_start
from diagnosis.symptoms.provisioning_runbooks import provisioning_runbook
from diagnosis.symptoms.traced import RESTART, Stall, by_cause, traced
from diagnosis.text.format import with_verb
from diagnosis.trace.chain import Branch, Chain


@Pattern(
    group="Arriving",
    grace=timedelta(minutes=15),
    rank=44,
    explains_locally=("remediation-loop",),
    fixes=(RESTART,),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """It quotes the best evidence from the provider's objects and log, for any provider. A permanent error,
    such as a missing template, is reported at once, and another failure after five minutes.
    """
    chains = [] if case.snapshot.deleting_since else case.trace.chains
    stalls = by_cause(case, (c for c in chains if c.branch is Branch.INFRASTRUCTURE), _machine_since)
    for stall in stalls:
        if stall.chain.machine and stall.chain.machine.has_vm:
            yield _finding(case, stall, f"{with_verb(stall.machines, 'has', 'have', 2)} failed.")
        else:
            yield _finding(case, stall, f"{with_verb(stall.machines, 'is', 'are', 2)} not provisioned.")
    stuck = filter(None, (case.trace.of_machine(name) for stall in stalls for name in stall.machines))
    named = {item.clue.template for chain in stuck for item in case.ranking(chain).items}
    for chain in chains:
        if chain.machine is None:
            yield from _of_owner(case, chain, named)


def _machine_since(case: PatternContext, chain: Chain) -> datetime | None:
    machine = chain.machine
    # A health check that has marked a failed Machine will replace it.
    if machine is None or machine.is_deleting or (machine.has_vm and machine.unhealthy_mark):
        return None
    # A Cluster keeps its copy of a failure for good, also after the provider has recovered.
    is_terminal = machine.has_failed or any(item.failure for item in chain.provided)
    # A health check has given up on it, and its replacement will wait in the same way.
    if is_terminal or machine.unhealthy_mark:
        return case.first_seen(machine.ref, chain.since)
    return stall_start(case, chain)


def _of_owner(case: PatternContext, chain: Chain, named: set[str]) -> Iterator[Finding]:
    """A pool or a cluster is unready throughout any change, so only a failure counts."""
    ranking = case.ranking(chain)
    cause = ranking.cause
    if ranking.branch is not Branch.INFRASTRUCTURE or cause is None or cause.strength is not Strength.FAILURE:
        return
    wait = timedelta() if cause.is_permanent else FAILING_FOR
    since = case.stalled_since(cause.subject.ref, cause.since or chain.since, wait)
    if since and cause.template not in named:
        named.add(cause.template)
        whose = chain.waiter.object.ref if chain.group else "the Cluster"
        yield _finding(case, Stall(ranking, since), f"The infrastructure of {whose} is not ready.")


def _finding(case: PatternContext, stall: Stall, lead: str) -> Finding:
    machine = stall.chain.machine
    finding = traced(
        case,
        stall,
        (machine or stall.link.object).ref,
        lead,
        "Do not delete an older Machine to make room: nothing could replace it.",
        confirmed=bool(machine and machine.failure),
        # With no Machine or pool that waits for it, it will only stop the next one.
        blocking=bool(machine or stall.chain.group) or not case.snapshot.machines,
    )
    return replace(finding, runbook=provisioning_runbook(stall.ranking))
