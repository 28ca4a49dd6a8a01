"""What an alert is, and its words: the fact, the cause, and the next step."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from app.output.text_format import done_text, source_text
from diagnosis.model.findings import Finding
from diagnosis.model.meta import ClusterKey
from diagnosis.model.sources import WORKLOAD, Source
from diagnosis.reports.shared_cause import cause_of
from diagnosis.rollout.controllers import should_answer
from diagnosis.rollout.gaps import Lack, unread
from diagnosis.rollout.status import RolloutState
from diagnosis.text.format import listed
from diagnosis.view import View

MOST_NAMES = 8


class Event(StrEnum):
    STALLED = "stalled"
    REMINDER = "reminder"
    MOVING = "moving"
    DONE = "done"
    HELD = "held"
    BLIND = "blind"
    RECOVERED = "recovered"
    TIMEOUT = "timeout"


@dataclass(frozen=True)
class Subject:
    """A cluster, or with no key the management cluster of a context."""

    context: str
    key: ClusterKey | None
    name: str


@dataclass(frozen=True)
class Alert:
    event: Event
    subject: Subject
    text: str
    view: View | None = None
    # Alerts of one event and one cause are sent as one.
    cause: str = ""


def joint_text(alerts: Sequence[Alert]) -> str:
    first, *others = alerts
    if not others:
        return first.text
    names = listed((alert.subject.name for alert in others), MOST_NAMES)
    return f"{first.text.rstrip('.')}. Also affected: {names}."


def stalled(subject: Subject, view: View, finding: Finding) -> Alert:
    step = finding.advice or f"Run `stallwatch check {view.key}` for the evidence."
    fact = f"{subject.name} is {view.diagnosis.state}: {finding.pattern} on {finding.subject}"
    cause = cause_of(view, finding)
    text = f"{fact}. {finding.summary} Next: {step}"
    return Alert(Event.STALLED, subject, text, view, f"{cause.pattern} {cause.words}")


def moving(subject: Subject, view: View) -> Alert:
    reason = view.diagnosis.status.reason
    text = f"{subject.name} is no longer stalled" + (f": {reason}" if reason else ".")
    return Alert(Event.MOVING, subject, text, view)


def finished(subject: Subject, view: View) -> Alert:
    status = view.diagnosis.status
    if status.verdict is RolloutState.HELD:
        return Alert(Event.HELD, subject, f"{subject.name} is held: {status.reason}", view)
    return Alert(Event.DONE, subject, done_text(f"{subject.name} is", view), view)


def blind(subject: Subject, why: str, cause: str, view: View | None = None) -> Alert:
    text = f"Cannot watch {subject.name}, so a stall can go unnoticed. {why}"
    return Alert(Event.BLIND, subject, text, view, cause)


def lost(subject: Subject, source: Source, view: View | None = None) -> Alert:
    step = "" if source.detail else " Run `stallwatch doctor` to test the connection."
    return blind(subject, source_text(source) + step, f"{source.name} {source.state}", view)


def cluster_unreadable(subject: Subject, view: View) -> Alert | None:
    """None if all that the verdict needs can be read, the management API aside."""
    snapshot = view.snapshot
    workload = snapshot.source(WORKLOAD)
    if workload.failing:
        return lost(subject, workload, view) if should_answer(snapshot) else None
    if snapshot.forbidden:
        for gap in unread(snapshot, view.diagnosis.progress.groups):
            if gap.lack is Lack.HIDDEN:
                return blind(subject, f"The cause: {gap.text}.", gap.text, view)
    return None


def recovered(subject: Subject, view: View | None = None) -> Alert:
    return Alert(Event.RECOVERED, subject, f"Watching {subject.name} again.", view)


def left(event: Event, subject: Subject) -> Alert:
    return Alert(event, subject, f"{subject.name} was deleted, or no longer matches -l.")
