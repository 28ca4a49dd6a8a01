"""The read-only checks that come before a scale-down, since load may not be what slowed the join."""

from datetime import timedelta

from diagnosis.fixes.plan import FixContext
from diagnosis.model.probes import Etcd, Load, Peers, Probe, ProbeKind, Result
from diagnosis.text.format import listed

# They take seconds, and decide nothing at the recheck, so a recent answer serves.
RECENT = timedelta(minutes=2)


def summary(context: FixContext, joiner: str) -> str:
    settled = [machine.name for machine in context.snapshot.control_plane_machines if machine.name != joiner]
    probes = [Probe(kind, machine) for kind in (ProbeKind.LOAD, ProbeKind.ETCD) for machine in settled]
    results = _results(context, [*probes, *([Probe(ProbeKind.PEERS, joiner)] if joiner else [])])
    words = [
        _load([result for result in results if isinstance(result, Load)]),
        _network([result for result in results if isinstance(result, Peers)]),
        _learners([result for result in results if isinstance(result, Etcd)]),
    ]
    return " ".join(filter(None, words)) or "Cannot read node load, connection times or etcd over SSH."


def _results(context: FixContext, probes: list[Probe]) -> list[Result | None]:
    answers = context.snapshot.answers
    recent = {
        probe: answers[probe]
        for probe in probes
        if probe in answers and context.now - answers[probe].at < RECENT
    }
    context.need(*(probe for probe in probes if probe not in recent))
    return [(recent.get(probe) or context.answers[probe]).result for probe in probes]


def _load(loads: list[Load]) -> str:
    busiest = max(loads, key=lambda load: load.load / max(load.cpus, 1), default=None)
    return f"The highest load is {busiest.load:.1f} on {busiest.cpus} CPUs." if busiest else ""


def _network(peers: list[Peers]) -> str:
    connects = [connect for result in peers for connect in result.connects]
    if failed := [f"{c.machine}:{c.port}" for c in connects if c.millis is None]:
        return f"The new node cannot reach {listed(failed)}. A scale-down does not fix that."
    return f"Peers connect within {max(c.millis or 0 for c in connects):.0f} ms." if connects else ""


def _learners(views: list[Etcd]) -> str:
    learners = [member.name or member.id for etcd in views for member in etcd.members if member.learner]
    return f"The leftover etcd learner {listed(learners)} blocks any new join." if learners else ""
