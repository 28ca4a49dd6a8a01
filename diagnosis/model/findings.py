"""What a diagnosis says."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from diagnosis.model.commands import Command
from diagnosis.model.fix_inputs import FixInputs
from diagnosis.model.logs import LogLine
from diagnosis.model.meta import Condition, Event, Resource
from diagnosis.model.trace import ObjectLink, link_to, log_link
from diagnosis.model.workload import Pod

LONGEST_WHOLE_LINE = 300


class Confidence(StrEnum):
    SUSPECTED = "suspected"
    CONFIRMED = "confirmed"


class State(StrEnum):
    """In the order that the fleet shows them: trouble first."""

    STALLED = "stalled"
    DEGRADED = "degraded"
    UNKNOWN = "unknown"
    UPGRADING = "upgrading"
    STEADY = "steady"


class EvidenceKind(StrEnum):
    REPORTED = "reported"
    LOGGED = "logged"
    MISMATCH = "mismatch"
    DIFFERENT = "different"
    COINCIDENT = "coincident"
    SILENT = "silent"
    CIRCULAR = "circular"


class Evidence(Struct, frozen=True):
    source: str
    text: str
    # Set when it is a log line, so that the log pane can mark it.
    line: LogLine | None = None
    kind: EvidenceKind = EvidenceKind.REPORTED
    # The object or log that it is about. None for what a probe saw.
    subject: ObjectLink | None = None
    # How often it was said, and when. What still holds has no last time.
    count: int = 1
    first: datetime | None = None
    last: datetime | None = None

    @classmethod
    def of_condition(cls, resource: Resource, condition: Condition) -> "Evidence":
        return cls(resource.ref, str(condition), subject=link_to(resource), first=condition.since)

    @classmethod
    def of_event(cls, event: Event, subject: ObjectLink | None = None) -> "Evidence":
        source, text = f"Event on {event.about}", f"{event.reason}: {event.message}"
        return cls(source, text, subject=subject, count=event.count, first=event.first, last=event.last)

    @classmethod
    def of_pod(cls, pod: Pod, words: str = "") -> "Evidence":
        text = ". ".join(filter(None, (f"{pod.status}, {pod.restarts} restarts", words)))
        return cls(pod.ref, text, subject=link_to(pod), first=pod.ready_since)

    @classmethod
    def of_line(cls, line: LogLine) -> "Evidence":
        # A controller's keys can fill a screen before its message comes.
        text = line.text if len(line.text) <= LONGEST_WHOLE_LINE else line.message
        return cls(
            line.source, text, line, EvidenceKind.LOGGED, log_link(line), line.repeats, line.at, line.at
        )

    def counted_as(self, other: "Evidence") -> "Evidence":
        """With what a reader knows of the same thing."""
        return replace(self, subject=other.subject, count=other.count, first=other.first, last=other.last)


@dataclass(frozen=True, slots=True, kw_only=True)
class Runbook:
    """A step that is too risky for one key. The commands run as pasted, in this order."""

    precondition: str
    commands: tuple[Command, ...]
    risk: str
    # What to look for afterwards, or the command that shows it.
    check: str | Command


class UnavailableFix(Struct, frozen=True):
    fix: str
    why: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    pattern: str
    confidence: Confidence
    subject: str
    since: datetime
    # One sentence each: what happened, what is safe to do, and what must not be done.
    summary: str
    advice: str = ""
    caution: str = ""
    blocking: bool = True
    evidence: tuple[Evidence, ...] = ()
    # Its evidence has been put among all that the readers found.
    is_ranked: bool = False
    # What would settle it.
    unchecked: tuple[str, ...] = ()
    # Next steps, with the real names filled in.
    commands: tuple[Command, ...] = ()
    # The one that the advice names comes first.
    fixes: tuple[str, ...] = ()
    # Those that the pattern offers, and the gate would refuse.
    unavailable_fixes: tuple[UnavailableFix, ...] = ()
    # The Machines that it touches, the most relevant first. Empty means the whole cluster.
    machines: tuple[str, ...] = ()
    # A text for somebody else, such as a request to the security team, ready to copy.
    handover: str = ""
    # The objects that block, the nearest to the cause first.
    blockers: tuple[ObjectLink, ...] = ()
    runbook: Runbook | None = None
    # What a fix needs to know.
    inputs: FixInputs | None = None

    @property
    def all_fixes(self) -> tuple[str, ...]:
        return *self.fixes, *(each.fix for each in self.unavailable_fixes)

    @property
    def identity(self) -> tuple[str, str]:
        return self.pattern, self.subject
