"""The one chain that a diagnosis shows, continued by what its first finding knows."""

from collections.abc import Sequence
from dataclasses import replace

from diagnosis.model.findings import Finding
from diagnosis.model.trace import ObjectLink, TraceStep
from diagnosis.trace.chain import Chain


def shown_steps(chains: Sequence[Chain], findings: Sequence[Finding]) -> tuple[TraceStep, ...]:
    """The chain of the first finding, or else the oldest."""
    if not chains:
        return ()
    first = next((finding for finding in findings if finding.blocking), findings[0] if findings else None)
    chain = _chain_of(chains, first) if first else None
    if first is None or (chain is None and not first.blocking):
        return _oldest(chains).steps()
    steps = list((chain or _oldest(chains)).steps())
    for step in _beyond(first):
        if all(step.object.ref != known.object.ref for known in steps):
            if steps and not steps[-1].waits_for:
                steps[-1] = replace(steps[-1], waits_for=step.object.ref)
            steps.append(step)
    return tuple(steps)


def _oldest(chains: Sequence[Chain]) -> Chain:
    return min(chains, key=lambda chain: chain.since.timestamp() if chain.since else float("inf"))


def _chain_of(chains: Sequence[Chain], finding: Finding) -> Chain | None:
    by_machine = (c for name in finding.machines for c in chains if c.machine and c.machine.name == name)
    named = {finding.subject, *(blocker.ref for blocker in finding.blockers)}
    # Every chain starts at the Cluster, so a finding about the Cluster belongs to one with no group.
    by_object = (
        chain
        for chain in chains
        if any(link.object.ref in named for link in chain.links[1 if chain.group else 0 :])
    )
    return next(by_machine, None) or next(by_object, None)


def _beyond(finding: Finding) -> list[TraceStep]:
    """Pods, budgets and node logs, which no reference leads to."""
    steps = [
        TraceStep(link, "", _said_by(finding, link), finding.since) for link in reversed(finding.blockers)
    ]
    # A budget's pods stand beside each other, and only the first is on the way to the cause.
    steps = list({step.object.kind: step for step in steps}.values())
    lines = (evidence.line for evidence in finding.evidence if evidence.line and evidence.line.node)
    if line := next(lines, None):
        log = ObjectLink("Log", f"{line.node}/{line.container or line.stream}", workload=True)
        steps.append(TraceStep(log, "", line.message, line.at or finding.since))
    return steps


def _said_by(finding: Finding, link: ObjectLink) -> str:
    sources = (link.ref, f"{link.kind}/{link.namespace}/{link.name}")
    return next((evidence.text for evidence in finding.evidence if evidence.source in sources), "")
