"""What a stall pattern is, and the case that it examines."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from inspect import getmodule
from typing import TypeVar

from diagnosis.evidence.inquiry import Inquiry
from diagnosis.evidence.ranker import Focus
from diagnosis.evidence.ranking import Ranking
from diagnosis.evidence.steps import chain_for
from diagnosis.framework.history import ObservedChanges
from diagnosis.framework.memory import Onsets
from diagnosis.model.commands import Command
from diagnosis.model.findings import Confidence, Evidence, Finding, Runbook
from diagnosis.model.fix_inputs import FixInputs
from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind, latest
from diagnosis.model.probes import Probe, ProbeKind
from diagnosis.model.reads import Read
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.trace import Linkable, link_to
from diagnosis.rollout.controllers import not_reconciling, resumed_at
from diagnosis.rollout.progress import Progress
from diagnosis.trace.chain import Chain
from diagnosis.trace.tracer import Tracer

R = TypeVar("R")

# The time that controllers get to refresh their conditions after a pause or a lost connection.
CATCH_UP = timedelta(seconds=90)


@dataclass
class Wants:
    """What the patterns ask of the collectors and of the clock."""

    probes: set[Probe] = field(default_factory=set)
    # Machines whose logs to tail.
    machines: set[str] = field(default_factory=set)
    controller_log: bool = False
    # Objects and controllers that the trace leads to.
    reads: set[Read] = field(default_factory=set)
    wake_at: datetime | None = None

    def wake(self, at: datetime) -> None:
        self.wake_at = at if self.wake_at is None else min(self.wake_at, at)


@dataclass
class PatternContext:
    """One pattern's look at one snapshot."""

    snapshot: Snapshot
    progress: Progress
    now: datetime
    # The pattern's own waiting time, unless --grace replaces it.
    grace: timedelta
    wants: Wants
    onsets: Onsets
    # The patterns of one diagnosis share the trace and the evidence.
    inquiry: Inquiry
    pattern_id: str = ""
    grace_override: timedelta | None = None
    history: ObservedChanges = field(default_factory=ObservedChanges)
    fixed_at: datetime | None = None

    @property
    def not_reconciling(self) -> bool:
        """The controllers are paused or cut off, so the conditions that they wrote prove nothing."""
        return self.trace.snapshot.derived(not_reconciling)

    @property
    def trace(self) -> Tracer:
        return self.inquiry.trace

    @property
    def moved_at(self) -> datetime | None:
        """The last step of a rollout that is under way."""
        return self.progress.stepped_at if self.progress.rolling else None

    def ranking(self, chain: Chain) -> Ranking:
        return self.inquiry.of_chain(chain, self.pattern_id)

    def after_fix(self, *fixed_at: datetime | None) -> "PatternContext":
        """The controllers need as long to notice a fix as to catch up after a pause."""
        return replace(self, fixed_at=latest(*fixed_at))

    def first_seen(self, key: str, since: datetime | None = None) -> datetime:
        """When a symptom began: by its own timestamp, or else when we first saw it."""
        return self.onsets.of(f"{self.pattern_id} {key}", since)

    def overdue_since(
        self, key: str, since: datetime | None, grace: timedelta | None = None
    ) -> datetime | None:
        """When a symptom began, if it has lasted too long."""
        onset = self.first_seen(key, since)
        if not self.is_overdue(onset, grace):
            return None
        self.onsets.mark_reported(f"{self.pattern_id} {key}")
        return onset

    def stalled_since(
        self, key: str, since: datetime | None, grace: timedelta | None = None
    ) -> datetime | None:
        """As `overdue_since`, for a wait that the controllers must end. None while they cannot act."""
        return None if self.not_reconciling or self.catching_up() else self.overdue_since(key, since, grace)

    def catching_up(self) -> bool:
        resumed = latest(self.snapshot.derived(resumed_at), self.fixed_at)
        caught_up = resumed + min(CATCH_UP, self.grace) if resumed else self.now
        if self.now < caught_up:
            self.wants.wake(caught_up)
        return self.now < caught_up

    def has_no_recent_step(self) -> bool:
        """No rollout has taken a step within the waiting time. It stands in for a missing timestamp."""
        return self.moved_at is None or self.is_overdue(self.moved_at)

    def overdue_or_undated_since(self, key: str, since: datetime | None) -> datetime | None:
        """As `overdue_since`, but an undated symptom counts at once, unless a recent step may explain it."""
        if since is None and self.has_no_recent_step():
            return self.first_seen(key)
        return self.overdue_since(key, since)

    def finding(
        self,
        subject: str,
        since: datetime,
        summary: str,
        confirmed: bool,
        *,
        advice: str = "",
        caution: str = "",
        blocking: bool = True,
        evidence: Iterable[Evidence | None] = (),
        unchecked: Iterable[str] = (),
        commands: Iterable[Command | None] = (),
        fixes: Iterable[str] = (),
        machines: Iterable[Machine | str | None] = (),
        handover: str = "",
        blockers: Iterable[Linkable | None] = (),
        runbook: Runbook | None = None,
        inputs: FixInputs | None = None,
    ) -> Finding:
        """Items that are None or empty are left out."""
        return Finding(
            pattern=self.pattern_id,
            confidence=Confidence.CONFIRMED if confirmed else Confidence.SUSPECTED,
            subject=subject,
            since=since,
            summary=summary,
            advice=advice,
            caution=caution,
            blocking=blocking,
            evidence=tuple(filter(None, evidence)),
            unchecked=tuple(filter(None, unchecked)),
            commands=tuple(filter(None, commands)),
            fixes=tuple(fixes),
            machines=tuple(dict.fromkeys(m if isinstance(m, str) else m.name for m in machines if m)),
            handover=handover,
            blockers=tuple(map(link_to, filter(None, blockers))),
            runbook=runbook,
            inputs=inputs,
        )

    def ranking_for(self, finding: Finding) -> Ranking:
        chain = chain_for(self.trace.chains, finding)
        named = frozenset((link.kind, link.name) for link in finding.blockers)
        return self.inquiry.of(
            Focus(chain, frozenset(finding.machines), named, finding.since, self.pattern_id)
        )

    def is_overdue(self, since: datetime | None, grace: timedelta | None = None) -> bool:
        """Whether a wait has lasted too long. If not yet, the diagnosis runs again when it has."""
        if since is None:
            return False
        wait = self.grace if grace is None or self.grace_override is not None else grace
        if self.now - since >= wait:
            return True
        self.wants.wake(since + wait)
        return False

    def ask(self, kind: ProbeKind, target: str, expected: type[R]) -> R | None:
        """Wants a probe, and gives its result if a recent one is in."""
        self.wants.probes.add(Probe(kind, target))
        return self.answer(kind, target, expected)

    def answer(self, kind: ProbeKind, target: str, expected: type[R]) -> R | None:
        """A recent result of a probe that somebody else wanted."""
        probe = Probe(kind, target)
        answer = self.snapshot.answers.get(probe)
        if answer is None or not isinstance(answer.result, expected):
            return None
        if self.now >= answer.expires:
            return None
        self.wants.wake(answer.expires)
        return answer.result

    def ask_list(self, *kinds: Kind) -> None:
        """Wants kinds that are not watched to be listed into a later snapshot."""
        self.wants.probes.update(Probe(ProbeKind.LIST, kind) for kind in kinds)


Detect = Callable[[PatternContext], Iterable[Finding]]


@dataclass(frozen=True, kw_only=True)
class Pattern:
    id: str = ""
    # The catalogue's group, one line on what it looks like, and how it is told from its look-alikes.
    group: str
    title: str = ""
    explanation: str = ""
    detect: Detect = lambda _: ()
    grace: timedelta
    # The lower, the nearer to a root cause, and the earlier it is listed.
    rank: int = 50
    # Patterns whose findings are symptoms of this one: wherever they are, or on the same Machines.
    explains: Collection[str] = ()
    explains_locally: Collection[str] = ()
    # Even a suspected cause explains it. And any blocking finding at all explains the last resort.
    is_symptom: bool = False
    is_last_resort: bool = False
    # It rests on the workload cluster's objects, so between visits it is judged as of the last one.
    from_inside: bool = False
    # False if no rollout waits for what it finds.
    blocks: bool = True
    # In lower case. Log lines that hold one are kept for diagnosis, as are errors and lines that knowledge has.
    phrases: tuple[str, ...] = ()
    fixes: tuple[str, ...] = ()
    # "built in", or the file that it was read from.
    origin: str = "built in"

    def __call__(self, detect: Detect) -> "Pattern":
        """As a decorator. The file's name is the id, its docstring the title, and the function's the explanation."""
        return replace(
            self,
            id=detect.__module__.rpartition(".")[2].replace("_", "-"),
            title=str(getmodule(detect).__doc__).removesuffix("."),
            explanation=" ".join(str(detect.__doc__).split()),
            detect=detect,
        )

    @property
    def symptoms(self) -> set[str]:
        return {*self.explains, *self.explains_locally}
