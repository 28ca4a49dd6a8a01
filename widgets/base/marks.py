"""The glyph, word and tone of each state. No state is told by its colour alone."""

from datetime import datetime

from diagnosis.model.findings import Finding
from diagnosis.model.sources import Source, SourceState
from diagnosis.reports.outcome import versions_of
from diagnosis.rollout.stages.stage import StageStatus
from diagnosis.text.format import age
from diagnosis.view import View
from widgets.base.lines import Line, Span, Tone, paragraph

DOT = Span(" · ", Tone.DIM)
STATUSES = {
    StageStatus.DONE: Span("✓", Tone.GOOD),
    StageStatus.WAITING: Span("○", Tone.ACCENT),
    StageStatus.FAILED: Span("✗", Tone.BAD),
    StageStatus.UNKNOWN: Span("?", Tone.DIM),
}


def finding_mark(finding: Finding) -> Span:
    return Span("✗", Tone.BAD) if finding.blocking else Span("▲", Tone.WARN)


def since(then: datetime | None, now: datetime) -> str:
    return age(now - then) if then else "-"


def staleness(source: Source, now: datetime) -> str:
    """What to say of data that came from this source. Empty while it is fresh."""
    if not source.failing and source.state is not SourceState.RESTING:
        return ""
    if source.last_seen is None:
        return source.state.upper()
    old = age(now - source.last_seen)
    return f"STALE {old}" if source.failing else f"as of {old} ago"


def short_version(version: str) -> str:
    return version.partition("+")[0]


def version_change(view: View, whole: bool = False) -> tuple[str, ...]:
    """From and to, or the one version. Build metadata stays where it is all that differs."""
    versions = tuple(dict.fromkeys(filter(None, versions_of(view))))
    short = tuple(map(short_version, versions))
    if whole:
        return versions
    if len(set(short)) < len(versions):
        return versions[0], versions[1].removeprefix(short[1])
    return short


def meter(done: int, total: int, width: int) -> Line:
    filled = max(0, min(width, width * done // total)) if total > 0 else 0
    return [Span("■" * filled, Tone.ACCENT), Span("·" * (width - filled), Tone.DIM)]


def warning(mark: str, text: str, width: int) -> list[Line]:
    return paragraph(text, width - 1, Tone.WARN, [Span(f" {mark} ", Tone.BAD if mark == "✗" else Tone.WARN)])
