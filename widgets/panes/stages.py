"""A Machine's stages: in a column where there is room, and in a row where there is not."""

from collections.abc import Iterator
from datetime import datetime

from diagnosis.reports.stages import Ladder
from diagnosis.rollout.stages.stage import Stage, StageStatus
from widgets.base.lines import Line, Span, Tone, at_most, fit, flow, gap, paragraph, plain, say
from widgets.base.marks import STATUSES, since
from widgets.base.pane import MARGIN


def stages_row(ladder: Ladder, now: datetime, width: int) -> list[Line]:
    rungs = [_rung(ladder, stage) for stage in ladder.stages]
    lines: list[Line] = [[MARGIN, *line] for line in flow(rungs, width - 1, gap(2))]
    if stage := ladder.stopped:
        words = "Stopped at" if stage.status is StageStatus.FAILED else "Waiting for"
        waited = f" for {since(stage.at, now)}" if stage.at else ""
        lead = f"{words} {stage.name}{waited}{':' if stage.detail else ''}"
        first, *rest = paragraph(f"{lead} {stage.detail}", width - 1, label=(MARGIN,))
        text, tone = plain(first), STATUSES[stage.status].tone
        lines += at_most([[Span(text[: len(lead) + 1], tone), Span(text[len(lead) + 1 :])], *rest], 2, width)
    return lines


def stages_column(ladder: Ladder, now: datetime, width: int) -> Iterator[Line]:
    names = max((len(stage.name) for stage in ladder.stages), default=0) + 4
    for stage in ladder.stages:
        stopped = stage is ladder.stopped
        pointer = Span("▸", STATUSES[stage.status].tone) if stopped else MARGIN
        label = [pointer, *fit(_rung(ladder, stage), names)]
        label += fit([Span(since(stage.at, now) if stage.at else "", Tone.DIM)], 7)
        lines = paragraph(stage.detail, width, Tone.TEXT if stopped else Tone.DIM, label)
        yield from at_most(lines, 6 if stopped else 2, width)


def _rung(ladder: Ladder, stage: Stage) -> Line:
    mark = STATUSES[stage.status]
    if stage is ladder.stopped or stage.status is StageStatus.FAILED:
        return [mark, say(f" {stage.name}", mark.tone)]
    if stage.done:
        return [mark, say(f" {stage.name}")]
    return [mark._replace(tone=Tone.DIM), say(f" {stage.name}", Tone.DIM)]
