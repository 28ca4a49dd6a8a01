"""Why an etcd join timed out: who is heavy, who is loaded, who can be reached, and who is a member."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from diagnosis.model.probes import Answer, Connect, Etcd, EtcdMember, Load, Peers, Probe, ProbeKind, Usage
from diagnosis.model.workload import is_system_namespace
from widgets.base.lines import Line, Span, Tone, fit, gap, joined, paragraph, say, shorten
from widgets.panes.finding_text import section

T = TypeVar("T")

ROOMY = 100
# etcd's heartbeat is 100 ms, so a connect that takes half of that leaves it no slack.
SLOW_MILLIS = 50
LOW_MEMORY = 0.1

# A probe that has no answer yet is still out.
Answers = Mapping[Probe, Answer | None]

_GOOD, _WARN, _BAD = Span(" ✓ ", Tone.GOOD), Span(" ▲ ", Tone.WARN), Span(" ✗ ", Tone.BAD)


def why_lines(answers: Answers, joiner: str, width: int) -> Iterator[Line]:
    def of(*kinds: ProbeKind) -> Answers:
        return {probe: answer for probe, answer in answers.items() if probe.kind in kinds}

    usage = of(ProbeKind.CONTAINER_STATS) or of(ProbeKind.POD_METRICS)
    origin = "crictl stats" if of(ProbeKind.CONTAINER_STATS) else "metrics API"
    parts = (
        (f"Control plane pods that use the most CPU ({origin})", _pods, usage),
        ("Node load", _loads, of(ProbeKind.LOAD)),
        (f"TCP connections from {joiner}", _connects, of(ProbeKind.PEERS)),
        ("etcd members", _members, of(ProbeKind.ETCD)),
    )
    for index, (title, write, own) in enumerate(parts):
        blank, heading = section(title)
        yield from (blank, heading) if index and width > ROOMY else (heading,)
        yield from [*write(own, width), *_missing(own, width)] or [[Span("   Nothing was found.", Tone.DIM)]]


def _missing(answers: Answers, width: int) -> Iterator[Line]:
    """Nodes that fail in the same way share a line."""
    causes: dict[str, list[str]] = {}
    for probe, answer in answers.items():
        if answer is None or answer.result is None:
            cause = f"not checked: {answer.error}" if answer else "loading…"
            causes.setdefault(cause, []).append(probe.target)
    for cause, targets in causes.items():
        yield from paragraph(
            f"{', '.join(targets)} {cause}".strip(), width, Tone.DIM, [Span(" ? ", Tone.DIM)]
        )


def _results(answers: Answers, kind: type[T]) -> dict[str, T]:
    """By the node that gave them."""
    return {probe.target: it.result for probe, it in answers.items() if it and isinstance(it.result, kind)}


def _cell(name: str, width: int, tone: Tone = Tone.TEXT) -> list[Span]:
    return fit([Span(shorten(say(name).text, width - 2), tone)], width)


def _name_width(names: Iterable[str], most: int) -> int:
    return min(max(map(len, names), default=0) + 2, most)


def _pods(answers: Answers, width: int) -> Iterator[Line]:
    pods = [pod for usage in _results(answers, Usage).values() for pod in usage.pods]
    pods = sorted(pods, key=lambda pod: (-pod.cpu_millis, -pod.memory_bytes))[: 8 if width > ROOMY else 5]
    spaces = _name_width([pod.namespace for pod in pods], width // 6)
    nodes = _name_width([pod.node for pod in pods], width // 6)
    room = _name_width([pod.pod for pod in pods], width - spaces - nodes - 24)
    for pod in pods:
        tone = Tone.DIM if is_system_namespace(pod.namespace) else Tone.STRONG
        figures = Span(f"{pod.cpu_millis:>6}m CPU {pod.memory_bytes >> 20:>5} MiB  ", tone)
        name = *_cell(pod.namespace, spaces, Tone.DIM), *_cell(pod.pod, room, tone)
        yield [gap(1), figures, *name, *_cell(pod.node, nodes, Tone.DIM)]


def _loads(answers: Answers, width: int) -> Iterator[Line]:
    loads = _results(answers, Load)
    for name, load in loads.items():
        cell = _cell(name, _name_width(loads, width - 50))
        free = load.memory_available / max(1, load.memory_total)
        words = f"load {load.load:.1f} on {load.cpus} CPUs, {free:.0%} memory free"
        if load.load > load.cpus or free < LOW_MEMORY:
            yield [_WARN, *cell, Span(f"{words}: overloaded", Tone.WARN)]
        else:
            yield [_GOOD, *cell, Span(words)]


def _connects(answers: Answers, width: int) -> Iterator[Line]:
    peers: dict[str, list[Connect]] = {}
    for result in _results(answers, Peers).values():
        for connect in result.connects:
            peers.setdefault(connect.machine or connect.address, []).append(connect)
    room = _name_width(peers, width - 50)
    for name, connects in peers.items():
        times = [_timing(connect) for connect in connects]
        tones = {time.tone for time in times}
        mark = _BAD if Tone.BAD in tones else _WARN if Tone.WARN in tones else _GOOD
        yield [mark, *_cell(name, room), *joined(([time] for time in times), gap(3))]
        for error in dict.fromkeys(connect.error for connect in connects if connect.error):
            yield from paragraph(error, width, Tone.DIM, (gap(5),))


def _timing(connect: Connect) -> Span:
    if connect.millis is None:
        return Span(f"{connect.port}: failed", Tone.BAD)
    tone = Tone.WARN if connect.millis >= SLOW_MILLIS else Tone.TEXT
    return Span(f"{connect.port}: {connect.millis:.0f} ms", tone)


def _members(answers: Answers, width: int) -> Iterator[Line]:
    members: dict[str, EtcdMember] = {}
    troubles: list[str] = []
    for name, etcd in _results(answers, Etcd).items():
        members |= {m.id: m for m in etcd.members if m.id not in members or m.healthy is not None}
        troubles += [f"alarm: {alarm}" for alarm in etcd.alarms]
        if not etcd.healthy:
            troubles.append(
                f"etcd on {name} is {'unhealthy' if etcd.running else 'not running'}. {etcd.detail}"
            )
    texts = [*map(_member, members.values()), *((_BAD, text) for text in dict.fromkeys(troubles))]
    return (line for mark, text in texts for line in paragraph(text, width, label=(mark,)))


def _member(member: EtcdMember) -> tuple[Span, str]:
    name = f"{member.name or ', '.join(member.peer_urls)}  {member.id}"
    if member.learner:
        return _WARN, f"{name}  leftover learner: it blocks every later join"
    if not member.name:
        return _WARN, f"{name}  added, but never started"
    if member.healthy is None:
        return Span(" · ", Tone.DIM), f"{name}  voter"
    return (_GOOD, f"{name}  voter, healthy") if member.healthy else (_BAD, f"{name}  voter, unhealthy")
