"""The provider does not delete a Machine's or a cluster's infrastructure."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Confidence, Finding, Runbook
from diagnosis.model.meta import Resource, latest
from diagnosis.symptoms.traced import by_cause, traced
from diagnosis.text.format import listed
from diagnosis.trace.chain import Branch, Chain

CAUTION = "Do not remove a finalizer while the VM or host may exist: it would keep running, unmanaged."
_ASKED = (
    ("Deleting", "WaitingForInfrastructureDeletion"),
    ("InfrastructureReady", "Deleting"),
    ("InfrastructureReady", "DeletionFailed"),
)


@Pattern(
    group="Leaving",
    grace=timedelta(minutes=10),
    rank=45,
    explains_locally=("control-plane-pod-crashing", "remediation-blocked"),
    fixes=("restart-controller",),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """It counts only after the drain, the volumes and the hooks are done. It quotes the deepest of the
    provider's objects that stays.
    """
    chains = (c for c in case.trace.chains if c.branch is Branch.INFRASTRUCTURE and _is_providers_turn(c))
    for stall in by_cause(case, chains, _stalled_since):
        lead = f"The provider has not deleted the infrastructure of {listed(stall.machines, 2) or 'the Cluster'}."
        finding = traced(case, stall, stall.chain.waiter.object.ref, lead, CAUTION)
        held = [item for item in _going(stall.chain) if item.finalizers]
        stuck = held and finding.confidence is Confidence.CONFIRMED
        yield replace(finding, runbook=_release(held[-1])) if stuck else finding


def _stalled_since(case: PatternContext, chain: Chain) -> datetime | None:
    """An older Machine does not date the end of its drain, but the provider's object does."""
    asked = latest(chain.since, *(item.deleting_since for item in _going(chain)[:1]))
    return case.stalled_since(chain.waiter.object.ref, asked)


def _going(chain: Chain) -> list[Resource]:
    """The provider's objects that are marked for deletion, from the top down."""
    return [item for item in chain.provided if item.deleting_since]


def _is_providers_turn(chain: Chain) -> bool:
    """An older Machine says nothing between its steps, so that alone does not blame the provider."""
    machine = chain.machine
    if machine is None:
        return bool(chain.links[0].item and chain.links[0].item.deleting_since and _going(chain))
    asked = any((condition.type, condition.reason) in _ASKED for condition in machine.conditions)
    return machine.is_deleting and bool(asked or _going(chain))


def _release(item: Resource) -> Runbook:
    return Runbook(
        precondition="The error cannot be fixed, and the provider's own console shows that "
        f"nothing is left of {item.ref}.",
        commands=(kubectl.about(item, "patch", "--type=merge", "-p", '{"metadata":{"finalizers":null}}'),),
        risk="Anything that still exists keeps running, with its address and its disks, and nothing will delete it.",
        check=kubectl.about(item, "get"),
    )
