"""The read-only checks that say why an etcd join timed out, and any probe's result as rows of text."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from diagnosis.model.findings import Finding
from diagnosis.model.probes import (
    Answer,
    ApiHealth,
    Connect,
    Containers,
    Etcd,
    EtcdMember,
    Load,
    Peers,
    PortForward,
    Probe,
    ProbeKind,
    Usage,
)
from diagnosis.model.snapshot import Snapshot

MOST_PODS = 8

Row = tuple[str, ...]


def join_probes(snapshot: Snapshot, finding: Finding) -> list[Probe]:
    """What the dashboard's `w` asks. CONTAINER_STATS is only needed where there is no metrics API."""
    joiner = finding.machines[0] if finding.machines else finding.subject.rpartition("/")[2]
    peers = [m.name for m in snapshot.control_plane_machines if m.name not in (joiner, *finding.machines)]
    kinds = (ProbeKind.LOAD, ProbeKind.ETCD, ProbeKind.CONTAINER_STATS)
    on_peers = (Probe(kind, peer) for kind in kinds for peer in peers)
    return [Probe(ProbeKind.POD_METRICS), *on_peers, Probe(ProbeKind.PEERS, joiner)]


def result_rows(answers: Iterable[Answer]) -> Iterator[Row]:
    """Each row has the probe, its target and one fact."""
    for answer in sorted(answers, key=lambda answer: (answer.probe.kind, answer.probe.target)):
        for fact in _facts(answer.result):
            yield answer.probe.kind, answer.probe.target, fact


def _facts(result: object) -> Iterator[str]:
    match result:
        case ApiHealth():
            yield f"{'answers' if result.answers else 'does not answer'}. {result.detail}".rstrip(". ")
        case PortForward():
            yield "allowed" if result.allowed else f"HTTP {result.status}: {result.message}"
        case Usage():
            for pod in sorted(result.pods, key=lambda pod: -pod.cpu_millis)[:MOST_PODS]:
                yield f"{pod.cpu_millis}m CPU, {pod.memory_bytes >> 20} MiB: {pod.namespace}/{pod.pod} on {pod.node}"
        case Load():
            free = result.memory_available / max(1, result.memory_total)
            yield f"load {result.load:.1f} on {result.cpus} CPUs, {free:.0%} memory free"
        case Peers():
            for peer, connects in groupby(result.connects, lambda each: each.machine or each.address):
                yield f"TCP to {peer}: {', '.join(map(_timing, connects))}"
        case Etcd():
            health = "healthy" if result.healthy else "unhealthy" if result.running else "not running"
            yield f"{health}. {result.detail}".rstrip(". ")
            yield from (f"alarm: {alarm}" for alarm in result.alarms)
            yield from map(_member, result.members)
        case Containers():
            yield (
                ", ".join(dict.fromkeys(f"{each.name} {each.state}" for each in result.containers)) or "none"
            )


def _timing(connect: Connect) -> str:
    outcome = f"failed ({connect.error})" if connect.millis is None else f"in {connect.millis:.0f} ms"
    return f"{connect.port} {outcome}"


def _member(member: EtcdMember) -> str:
    role = "learner" if member.learner else "voter" if member.name else "never started"
    health = {True: ", healthy", False: ", unhealthy", None: ""}[member.healthy]
    return f"member {member.id} {member.name or ', '.join(member.peer_urls)}: {role}{health}"
