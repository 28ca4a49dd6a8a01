"""What a fix is, what it is asked for, and the plan that it draws up."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

from diagnosis.fixes.actions import Action, Patch, Restart, Target, Write
from diagnosis.fixes.changes import Change, Json
from diagnosis.model.findings import Finding
from diagnosis.model.probes import Answer, Probe, ProbeKind
from diagnosis.model.snapshot import Snapshot

R = TypeVar("R")


@dataclass(frozen=True)
class AppliedChange:
    """A write in the audit log that an undo can take back."""

    target: Target
    uid: str
    changes: tuple[Change, ...]
    subresource: str = ""


@dataclass(frozen=True, kw_only=True)
class Request:
    fix: str
    # The finding's subject. Empty takes the first finding that has this fix.
    subject: str = ""
    workload: str = ""
    replicas: int = 0
    hold: bool = False
    # For an undo: the id of the audit entry, and what that entry changed.
    undoes: str = ""
    made: tuple[AppliedChange, ...] = ()


@dataclass(frozen=True)
class Choice:
    """A workload that could be scaled down, or with a reason one that could not."""

    value: str
    detail: str
    reason: str = ""


class Refusal(Exception):
    """The fix must not be made. Its text gives the cause and the next step."""


class ChoiceNeeded(Refusal):
    def __init__(self, message: str, choices: tuple[Choice, ...]) -> None:
        super().__init__(message)
        self.choices = choices


class NeedsRead(Exception):
    """Planning cannot go on until the gate has read these afresh."""

    def __init__(self, *wanted: Target | Probe) -> None:
        self.wanted = wanted


def inputs_of(finding: Finding, expected: type[R]) -> R:
    if not isinstance(finding.inputs, expected):
        raise Refusal(f"The finding does not have the details that this fix needs. {finding.advice}".strip())
    return finding.inputs


@dataclass(frozen=True)
class FixContext:
    """What a fix plans from. Planning is pure, so it starts over each time that it has raised NeedsRead."""

    request: Request
    snapshot: Snapshot
    # The time of the preview, also at the recheck, so that both plan the same nudge.
    now: datetime
    # None for an object that does not exist, and a text for one that could not be read.
    objects: Mapping[Target, Json | str | None] = field(default_factory=dict)
    answers: Mapping[Probe, Answer] = field(default_factory=dict)

    def need(self, *wanted: Target | Probe) -> None:
        """Has several read at once."""
        if unread := [item for item in wanted if item not in self.objects and item not in self.answers]:
            raise NeedsRead(*unread)

    def find(self, target: Target) -> Json | None:
        self.need(target)
        found = self.objects[target]
        if isinstance(found, str):
            raise Refusal(f"Could not read {target}: {found}")
        return found

    def get(self, target: Target) -> Json:
        found = self.find(target)
        if found is None:
            raise Refusal(f"{target} does not exist.")
        return found

    def probe(self, kind: ProbeKind, target: str, expected: type[R]) -> R | None:
        self.need(Probe(kind, target))
        result = self.answers[Probe(kind, target)].result
        return result if isinstance(result, expected) else None

    def probe_error(self, kind: ProbeKind, target: str) -> str:
        return self.answers[Probe(kind, target)].error


@dataclass(frozen=True, kw_only=True)
class FixPlan:
    steps: tuple[Action, ...]
    risk: str
    # Further rows of the preview, each with its label.
    notes: tuple[tuple[str, str], ...] = ()
    offers_hold: bool = False
    # What to say when the server drops the new field without a word, as an old one does.
    unsupported: str = ""
    # Probes to repeat after the write, since their old answers keep the finding up.
    probes: tuple[Probe, ...] = ()
    # Names of the objects in which the effect will show.
    watched: tuple[str, ...] = ()

    @property
    def writes(self) -> tuple[Write, ...]:
        return tuple(step for step in self.steps if not isinstance(step, Restart))

    @property
    def restarts(self) -> tuple[Restart, ...]:
        return tuple(step for step in self.steps if isinstance(step, Restart))

    @property
    def patches(self) -> tuple[Patch, ...]:
        return tuple(step for step in self.steps if isinstance(step, Patch))


@dataclass(frozen=True, kw_only=True)
class Fix:
    id: str
    pattern: str
    title: str
    # The sources that must be live to make it, and to believe its effect.
    needs: tuple[str, ...]
    plan: Callable[[FixContext, Finding], FixPlan]
    # What is still awaited, as in "the pods to start". Empty once the effect has been seen.
    awaited: Callable[[Snapshot, FixPlan], str]
    # What to say then, and what to add when time runs out first.
    success: str
    otherwise: str = ""
    # The cluster's name must be typed.
    disruptive: bool = False
    # False when the finding is expected to outlast the fix.
    cures: bool = True
    undo_title: str = ""
    undo_risk: str = ""
    # In place of putting back each old value.
    undo: Callable[[FixContext], tuple[Action, ...]] | None = None
