"""How fresh each source is: the line on every screen, the warnings, and the full list."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from diagnosis.model.sources import MANAGEMENT, WORKLOAD, Source, SourceState
from widgets.base.lines import Ground, Line, Span, Tone, flow, gap, paragraph, say, share
from widgets.base.marks import since, warning
from widgets.base.pane import MARGIN

_FIRST = {MANAGEMENT: 0, WORKLOAD: 1}


def in_order(sources: Iterable[Source]) -> list[Source]:
    return sorted(sources, key=lambda source: (_FIRST.get(source.name, 2), source.name))


def source_line(sources: Iterable[Source], now: datetime, width: int) -> list[Line]:
    """Sources of one kind, such as all the SSH connections, are counted together."""
    kinds: dict[str, list[Source]] = {}
    for source in in_order(sources):
        kinds.setdefault(source.name.partition(":")[0], []).append(source)
    parts = [_one(name, kin[0], now) if len(kin) == 1 else _several(name, kin) for name, kin in kinds.items()]
    return [[MARGIN, *line] for line in flow(parts, width - 1, gap(2))[:2]] or [()]


def warnings(sources: Iterable[Source], errors: Sequence[str], width: int, room: int) -> list[Line]:
    """Why sources fail, and which patterns did. The same cause is given once."""
    causes = {source.detail: source for source in in_order(sources)[::-1] if source.failing and source.detail}
    texts = [f"{source.name}: {source.detail}" for source in in_order(causes.values())]
    texts += [f"Not checked, because a pattern failed: {error}" for error in errors]
    return share([warning("▲", text, width) for text in texts[:room]], room, width)


def source_details(
    sources: Iterable[Source], errors: Sequence[str], now: datetime, width: int
) -> Iterator[Line]:
    for source in in_order(sources):
        yield _one(source.name, source, now)
        yield from paragraph(source.detail, width, label=(gap(2),)) if source.detail else ()
    for error in errors:
        yield from paragraph(error, width, label=(Span("▲ a pattern failed: ", Tone.WARN),))


def _one(name: str, source: Source, now: datetime) -> Line:
    state = str(source.state)
    if source.last_seen and (source.failing or source.state is SourceState.RESTING):
        state += f" {since(source.last_seen, now)}"
    if source.failing:
        return [say(f" ✗ {name} {state} ", Tone.STRONG, Ground.CAUTION)]
    mark = Span("● ", Tone.GOOD) if source.live else Span("○ ", Tone.DIM)
    via = [say(f" via node {source.via}", Tone.WARN)] if source.via else []
    return [mark, say(f"{name} {state}", Tone.DIM), *via]


def _several(name: str, sources: Sequence[Source]) -> Line:
    tally = Counter(source.state for source in sources)
    words = ", ".join(f"{tally[state]} {state}" for state in SourceState if tally[state])
    if any(source.failing for source in sources):
        return [Span("▲ ", Tone.WARN), say(f"{name} {words}", Tone.WARN)]
    mark = Span("● ", Tone.GOOD) if tally[SourceState.LIVE] else Span("○ ", Tone.DIM)
    return [mark, say(f"{name} {words}", Tone.DIM)]
