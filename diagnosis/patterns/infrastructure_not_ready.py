"""A Machine's, a pool's or the cluster's infrastructure is not ready."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from diagnosis.evidence.clue import Strength
from diagnosis.evidence.ranking import Ranking
from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model.findings import Finding
from diagnosis.model.management import Machine
from diagnosis.rollout.machines import has_failed, has_vm, is_deleting, marked_unhealthy
from diagnosis.symptoms.patience import FAILING_FOR, stall_start
from diagnosis.symptoms.provisioning_runbooks import provisioning_runbook
from diagnosis.symptoms.traced import RESTART, Waiting, by_cause, machines_of, traced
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
    machines = [
        (ranking, since)
        for chain in chains
        if chain.machine
        and chain.branch is Branch.INFRASTRUCTURE
        and (since := _machine_since(case, ranking := case.ranking(chain), chain, chain.machine))
    ]
    for waiting in by_cause(machines):
        yield _finding(case, waiting, _of_machines(waiting))
    named = {item.clue.template for ranking, _ in machines for item in ranking.items}
    for chain in chains:
        if chain.machine is None:
            yield from _of_owner(case, chain, named)


def _machine_since(case: PatternContext, ranking: Ranking, chain: Chain, machine: Machine) -> datetime | None:
    # A health check that has marked a failed Machine will replace it.
    if is_deleting(machine) or (has_vm(machine) and marked_unhealthy(machine)):
        return None
    # A Cluster keeps its copy of a failure for good, also after the provider has recovered.
    is_terminal = has_failed(machine) or any(item.failure for item in chain.provided)
    # A health check has given up on it, and its replacement will wait in the same way.
    if is_terminal or marked_unhealthy(machine):
        return case.first_seen(machine.name, chain.since)
    return stall_start(case, machine.name, ranking)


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
        yield _finding(case, [(ranking, since)], f"The infrastructure of {whose} is not ready.")


def _of_machines(waiting: list[Waiting]) -> str:
    names, chain = machines_of(waiting), waiting[0][0].focus.chain
    if chain and chain.machine and has_vm(chain.machine):
        return f"{with_verb(names, 'has', 'have', 2)} failed."
    return f"{with_verb(names, 'is', 'are', 2)} not provisioned."


def _finding(case: PatternContext, waiting: list[Waiting], lead: str) -> Finding:
    ranking = waiting[0][0]
    chain, link = ranking.focus.chain, ranking.link
    assert chain and link
    finding = traced(
        case,
        ranking,
        (chain.machine or link.object).ref,
        min(since for _, since in waiting),
        lead,
        confirmed=bool(chain.machine and chain.machine.failure),
        # With no Machine or pool that waits for it, it will only stop the next one.
        blocking=bool(chain.machine or chain.group) or not case.snapshot.machines,
        caution="Do not delete an older Machine to make room: nothing could replace it.",
        machines=machines_of(waiting),
    )
    return replace(finding, runbook=provisioning_runbook(ranking))
