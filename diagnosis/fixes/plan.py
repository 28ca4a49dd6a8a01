"""What a fix is, what it is asked for, and the plan that it draws up."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal, TypeVar

from diagnosis.fixes.actions import Eviction, Fetched, NodeLogin, Patch, RemoveLearner, Restart, Target, Write
from diagnosis.fixes.changes import Json
from diagnosis.fixes.commands import Intent
from diagnosis.model.field_change import Change
from diagnosis.model.findings import Finding
from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind, Resource
from diagnosis.model.probes import Answer, Probe, ProbeKind
from diagnosis.model.rights import Right
from diagnosis.model.snapshot import Snapshot
from diagnosis.text.format import listed

R = TypeVar("R")
Readable = Target | Eviction | Probe


class Label(StrEnum):
    """Of the rows of a preview that are drawn in a way of their own."""

    CLUSTER = "Cluster"
    AS = "As"
    OBJECT = "Object"
    CHANGE = "Change"
    RISK = "Risk"
    WARNING = "Warning"
    COMMAND = "Command"


@dataclass(frozen=True)
class Author:
    """Who makes a fix, and its id in their audit log."""

    id: str = ""
    name: str = ""


@dataclass(frozen=True)
class Choice:
    """An object that a fix could act on."""

    value: str
    detail: str
    # The request's field, and the flag, that takes it.
    option: Literal["workload", "pool", "machine", "object"] = "workload"


@dataclass(frozen=True, kw_only=True)
class Request:
    fix: str
    # Of the finding. Empty takes the only finding that has this fix.
    subject: str = ""
    pattern: str = ""
    workload: str = ""
    pool: str = ""
    machine: str = ""
    # As KIND/NAMESPACE/NAME.
    object: str = ""
    replicas: int = 0
    # None holds remediation wherever a health check would replace a Machine.
    hold: bool | None = None
    # For an undo: the id of the audit entry, and either what that entry changed or the objects with its marks.
    undoes: str = ""
    made: tuple[Intent, ...] = ()
    marked: tuple[Target, ...] = ()
    # The gate sets these two. Without marks a workload is scaled with the right to scale it and no other.
    author: Author = Author()
    without_marks: bool = False

    def choosing(self, choice: Choice) -> "Request":
        chosen: dict[str, Any] = {choice.option: choice.value}
        return replace(self, **chosen)

    def unchosen(self) -> "Request":
        return replace(self, workload="", pool="", machine="", object="")


class Refusal(Exception):
    """The fix must not be made. Its text gives the cause and the next step."""


class ChoiceNeeded(Refusal):
    def __init__(self, message: str, choices: Iterable[Choice], barred: Iterable[Choice] = ()) -> None:
        """`barred` are objects that the user would look for, and that the fix never acts on."""
        super().__init__(message)
        self.choices, self.barred = tuple(choices), tuple(barred)


class CannotSee(Refusal):
    """A guard lacks its facts. In saved input that says nothing of what the gate would do."""


class NotInPlace(Refusal):
    """The change that an undo was asked for is not on the object."""


class HoldImpossible(Refusal):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"{reason} To restart with no hold, add --no-hold-remediation, or press the hold key."
        )


class NoEffect(Exception):
    """The fix was applied, and it is now clear that waiting will not help."""


class NeedsRead(Exception):
    """Planning cannot go on until the gate has read these afresh."""

    def __init__(self, *wanted: Readable) -> None:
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
    objects: dict[Target | Eviction, Json | str | None] = field(default_factory=dict)
    answers: dict[Probe, Answer] = field(default_factory=dict)

    def need(self, *wanted: Readable) -> None:
        """Has several read at once."""
        if unread := [item for item in wanted if item not in self.objects and item not in self.answers]:
            raise NeedsRead(*unread)

    def find(self, target: Target) -> Fetched | None:
        self.need(target)
        found = self.objects[target]
        if isinstance(found, str):
            raise Refusal(f"Could not read {target}: {found}")
        return None if found is None else Fetched(target, found)

    def get(self, wanted: Target | Resource) -> Fetched:
        target = wanted if isinstance(wanted, Target) else Target.of(wanted)
        if found := self.find(target):
            return found
        raise Refusal(f"{target} does not exist.")

    def peek(self, target: Target | Eviction) -> Json | None:
        """None also when it cannot be read, so no guard may rest on it."""
        self.need(target)
        found = self.objects[target]
        return None if isinstance(found, str) else found

    def require(self, *kinds: Kind) -> None:
        """For a guard that rests on what is absent from the snapshot."""
        if unseen := [f"{kind}s" for kind in kinds if kind not in self.snapshot.complete]:
            raise CannotSee(
                f"Cannot list the {listed(unseen, 9)}, so this fix cannot check that it is safe. "
                "`stallwatch doctor` shows what access is missing."
            )

    def probe(self, kind: ProbeKind, target: str, expected: type[R]) -> R | None:
        self.need(Probe(kind, target))
        result = self.answers[Probe(kind, target)].result
        return result if isinstance(result, expected) else None

    def probe_each(
        self, kind: ProbeKind, machines: Sequence[Machine], expected: type[R]
    ) -> list[tuple[Machine, R]]:
        """Asks them all at once, and gives those that answered."""
        self.need(*(Probe(kind, machine.name) for machine in machines))
        return [(m, result) for m in machines if (result := self.probe(kind, m.name, expected))]

    def probe_error(self, kind: ProbeKind, target: str) -> str:
        return self.answers[Probe(kind, target)].error


@dataclass(frozen=True, kw_only=True)
class FixPlan:
    # The steps, which are taken in this order.
    writes: tuple[Write, ...] = ()
    removals: tuple[RemoveLearner, ...] = ()
    restarts: tuple[Restart, ...] = ()
    risk: str
    # Further rows of the preview, by their labels. An empty one is left out.
    notes: Mapping[str, str] = field(default_factory=dict)
    # What is still awaited, as in "the pods to start". Empty once the effect has been seen.
    awaited: Callable[[FixContext], str] = lambda _: ""
    # What its effect is called. Only a cure waits for the finding to clear.
    outcome: Literal["cured", "load reduced", "unblocked", "paused", "replaced"] = "cured"
    offers_hold: bool = False
    # What to say when the server drops the new field without a word, as an old one does.
    unsupported: str = ""
    # Probes to repeat after the write, since their old answers keep the finding up.
    probes: tuple[Probe, ...] = ()
    # The nodes to lock first.
    locks: tuple[NodeLogin, ...] = ()

    @property
    def holds(self) -> bool:
        """Whether it pauses health checks before a restart."""
        return bool(self.restarts and self.writes)

    @property
    def steps(self) -> tuple[Write | RemoveLearner | Restart, ...]:
        return *self.writes, *self.removals, *self.restarts

    @property
    def rights(self) -> list[tuple[Right, ...]]:
        """One right of each tuple is needed. A hold needs none, since the user can do without it."""
        return [] if self.holds else [write.rights for write in self.writes]

    @property
    def patches(self) -> tuple[Patch, ...]:
        return tuple(write for write in self.writes if isinstance(write, Patch))


@dataclass(frozen=True)
class Temporary:
    """All that a temporary fix can have changed. An undo from its mark writes nothing else."""

    api: str
    # As RBAC names them.
    resources: tuple[str, ...]
    could_make: Callable[[Change], bool]


@dataclass(frozen=True, kw_only=True)
class Fix:
    id: str
    # The pattern that it is mainly for. Others may offer it too.
    pattern: str
    title: str
    # One line, to choose between fixes. The plan has the risk in this cluster's terms.
    risk: str
    # The sources that must be live to make it, and to believe its effect.
    needs: tuple[str, ...]
    rights: tuple[Right, ...] = ()
    # The flags of `stallwatch fix` that it takes.
    options: tuple[str, ...] = ()
    plan: Callable[[FixContext, Finding], FixPlan]
    # Plans it where no finding offers it.
    plan_alone: Callable[[FixContext], FixPlan] | None = None
    # What to say once the effect has been seen, and what to add when time runs out first.
    success: str
    otherwise: str = ""
    # Once this one has worked, the first of these that can be made is offered.
    then: tuple[str, ...] = ()
    # The cluster's name must be typed.
    disruptive: bool = False
    temporary: Temporary | None = None
    undo_title: str = ""
    undo_risk: str = ""
    # Is given the plan that puts the old values back. It amends that plan, or refuses the undo.
    undo: Callable[[FixContext, FixPlan], FixPlan] = lambda _, plan: plan

    def title_for(self, request: Request) -> str:
        return self.undo_title if request.undoes else self.title
