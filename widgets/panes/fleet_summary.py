"""The lines above the fleet: how many clusters are in each phase, silent contexts, and shared causes."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

from diagnosis.model.sources import Source, SourceState
from diagnosis.reports.shared_cause import Cause
from diagnosis.text.format import count
from widgets.base.lines import Line, Span, Tone, flow, gap, paragraph, say, share
from widgets.base.marks import since, staleness, warning
from widgets.panes.phase import Phase
from widgets.panes.status import banner


def tally_lines(
    phases: Collection[Phase], contexts: Mapping[str, Source], now: datetime, width: int
) -> list[Line]:
    tally = Counter(phases)
    present = [phase for phase in Phase if tally[phase]]
    parts: list[Line] = [[_counted(phase, tally[phase])] for phase in present]
    stale = [text for source in contexts.values() if (text := staleness(source, now))]
    if stale:
        words = stale[0] if len(contexts) == 1 else f"{len(stale)} of {len(contexts)} contexts not answering"
        parts.insert(0, [Span(f"? {words}", Tone.STRONG)])
    if phases:
        parts.append([Span(f"of {count(len(phases), 'cluster')}", Tone.DIM)])
    elif not stale:
        waiting = any(source.state is SourceState.CONNECTING for source in contexts.values())
        parts.append([Span("○ Connecting" if waiting else "○ No clusters", Tone.DIM)])
    at_best = Phase.UNKNOWN if stale else Phase.STEADY
    worst = next(phase for phase in Phase if tally[phase] or phase is at_best)
    return [banner(worst, line, width) for line in flow(parts, width - 2, gap(3))]


def _counted(phase: Phase, clusters: int) -> Span:
    mark, word = phase.value.text.split()
    left = " with changes to undo" if phase is Phase.TO_UNDO else ""
    return phase.value._replace(text=f"{mark} {clusters} {word}{left}")


def context_lines(contexts: Mapping[str, Source], now: datetime, width: int, room: int) -> list[Line]:
    """The contexts that are dead or slow."""
    notes = []
    for name, source in sorted(contexts.items(), key=lambda item: not item[1].failing):
        if not source.live:
            old = f" for {since(source.last_seen, now)}" if source.last_seen else ""
            usual = "It has not answered yet." if source.state is SourceState.CONNECTING else ""
            text = f"Context {name} is {source.state}{old}. {source.detail or usual}"
            notes.append(warning("✗" if source.failing else "○", text, width))
    return share(notes, room, width)


def shared_cause_lines(causes: Iterable[Cause | None], width: int, room: int) -> list[Line]:
    tally = Counter(filter(None, causes))
    shared = [cause for cause, clusters in tally.most_common() if clusters > 1]
    notes: list[list[Line]] = []
    for cause in sorted(shared, key=lambda cause: not cause.blocking)[:room]:
        tone, mark = (Tone.BAD, "✗") if cause.blocking else (Tone.WARN, "▲")
        lead = say(f" {mark} {tally[cause]} clusters, {cause.pattern}{':' if cause.words else ''}", tone)
        first, *rest = paragraph(f"{lead.text[3:]} {cause.words}", width - 1, label=(gap(3),))
        notes.append([[lead, Span(first[1].text[len(lead.text) - 3 :])], *rest])
    return share(notes, room, width)
