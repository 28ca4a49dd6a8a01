"""What one preflight check looks at, and what it asks for."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from diagnosis.engine import Diagnosis
from diagnosis.framework.pattern import PatternContext
from diagnosis.model.commands import Command
from diagnosis.model.findings import Confidence, Evidence, Finding
from diagnosis.model.kubectl import describe
from diagnosis.model.management import Cluster
from diagnosis.model.meta import Condition, Kind, Ref, Resource
from diagnosis.model.probes import Probe, ProbeKind
from diagnosis.model.reads import ObjectRead, Read, ReadOutcome
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.trace import link_to
from diagnosis.model.versions import minor
from diagnosis.preflight.target_version import current_version, next_minor
from diagnosis.preflight.version_change import DryRun
from diagnosis.text.sanitize import one_line

# What clusters can share: an address pool, or a quota and its storage class.
Supply = tuple[Ref, str]


@dataclass(frozen=True, kw_only=True)
class PreflightOptions:
    """The upgrade that is meant, and how far we may go to judge it."""

    # A Kubernetes version, a TKr's version or a TKr's name. Empty means each cluster's next minor version.
    to: str = ""
    # Whether the port-forward may be tried. A denial can alert a security team.
    probe: bool = False
    # The ids of the checks that a person has allowed to stay unchecked.
    allow_unchecked: frozenset[str] = frozenset()
    # The server's answer for this cluster, once it has been asked.
    dry_run: DryRun | None = None
    # What the extra Machines of the wave's other clusters take.
    taken_by_others: Mapping[Supply, int] = field(default_factory=dict)

    def target_for(self, snapshot: Snapshot) -> str:
        return self.to or next_minor(current_version(snapshot))


@dataclass(frozen=True, slots=True)
class Unchecked:
    about: str
    why: str

    def __str__(self) -> str:
        return one_line(f"{self.about}: {self.why}")


class CannotCheck(Exception):
    """Ends a check. Its arguments are those of `CheckContext.skip`."""


@dataclass
class CheckContext:
    """One check's look at one cluster, and all that it has found."""

    case: PatternContext
    diagnosis: Diagnosis
    options: PreflightOptions
    risks: list[Finding] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    # With these, a person can check what stallwatch cannot see.
    commands: list[Command] = field(default_factory=list)
    taken: dict[Supply, int] = field(default_factory=dict)

    @property
    def snapshot(self) -> Snapshot:
        return self.case.snapshot

    @property
    def current(self) -> str:
        return current_version(self.snapshot)

    @property
    def target(self) -> str:
        return self.options.target_for(self.snapshot)

    def step(self) -> tuple[int, int]:
        """The minor versions from and to."""
        have, wanted = minor(self.current), minor(self.target)
        if have is None or wanted is None:
            raise CannotCheck("The step from the current version", "cannot read the control plane's version")
        return have[1], wanted[1]

    def cluster(self, about: str) -> Cluster:
        if self.snapshot.cluster is None:
            raise CannotCheck(about, "the Cluster was not read")
        return self.snapshot.cluster

    def warn(self, text: str) -> None:
        self.warnings.append(one_line(text))

    def sees(self, kind: Kind, about: str, *, ask: bool = False) -> bool:
        """Whether a kind's list is complete. If not, says that `about` went unchecked."""
        if ask:
            self.case.ask_list(kind)
        if kind in self.snapshot.complete:
            return True
        error = self.error_of(Probe(ProbeKind.LIST, kind))
        self.skip(about, error or f"the list of {kind} objects is missing or incomplete")
        return False

    def sees_pools(self, about: str) -> None:
        """A cluster with no MachineDeployment has none in a dump either."""
        if self.snapshot.machine_deployments or not self.diagnosis.conclusive:
            self.sees(Kind.MACHINE_DEPLOYMENT, about)

    def skip(self, about: str, why: str) -> None:
        """There is no "go" after this, unless a person accepts it."""
        self.unchecked.append(Unchecked(about, why))

    def read(self, reference: Ref, about: str) -> Resource | None:
        """An object of the management cluster. If it cannot be had, says that `about` went unchecked."""
        problem = self.problem_of(ObjectRead(reference))
        found = self.snapshot.find(reference)
        if found is None:
            self.skip(about, problem or f"{reference} was not found")
        return found

    def find(self, reference: Ref, about: str, *, optional: bool = False) -> Resource | None:
        """As `read`, but the server's word that there is no such object is an answer."""
        return next(iter(self.every(reference, about, optional=optional)), None)

    def every(self, reference: Ref, about: str, *, optional: bool = False) -> list[Resource]:
        """The objects of a kind, or the one with the reference's name. Only some servers have an `optional` kind."""
        read = ObjectRead(reference)
        problem = self.problem_of(read)
        result = self.snapshot.reads.get(read)
        if result and result.outcome is ReadOutcome.NOT_SERVED and not optional:
            problem = result.detail
        if problem or result is None:
            self.skip(about, problem or f"no {reference.kind} was read")
            return []
        return list(filter(None, map(self.snapshot.find, result.objects)))

    def take(self, source: Resource, part: str, amount: int) -> int:
        """Notes what this cluster's extra Machine takes. Gives what the rest of the wave takes."""
        supply = (source.as_ref(), part)
        self.taken[supply] = amount
        return self.options.taken_by_others.get(supply, 0)

    def problem_of(self, read: Read) -> str:
        """Wants the read, and says why it failed, if it did."""
        self.case.wants.reads.add(read)
        result = self.snapshot.reads.get(read)
        return (result.detail or f"the read is {result.outcome}") if result and result.failed else ""

    def error_of(self, probe: Probe) -> str:
        answer = self.snapshot.answers.get(probe)
        return answer.error if answer else ""

    def risk(
        self,
        pattern: str,
        subject: Resource | str,
        summary: str,
        advice: str,
        *evidence: Evidence | str,
        condition: Condition | None = None,
        certain: bool = False,
        blocking: bool = True,
        since: datetime | None = None,
        caution: str = "",
        commands: Iterable[Command] = (),
        unchecked: Iterable[str] = (),
        machines: Iterable[str] = (),
    ) -> None:
        """Plain text is evidence about the subject. An object also gets its `condition` and its `describe`."""
        if isinstance(subject, Resource):
            if condition:
                evidence, since = (Evidence.of_condition(subject, condition), *evidence), condition.since
            commands = (describe(subject), *commands)
            subject = subject.ref
        finding = Finding(
            pattern=pattern,
            confidence=Confidence.CONFIRMED if certain else Confidence.SUSPECTED,
            subject=subject,
            since=since or self.case.now,
            summary=one_line(summary),
            advice=one_line(advice),
            caution=caution,
            blocking=blocking,
            evidence=tuple(Evidence(subject, each) if isinstance(each, str) else each for each in evidence),
            commands=tuple(commands),
            unchecked=tuple(unchecked),
            machines=tuple(machines),
        )
        self.risks.append(finding)


@dataclass(frozen=True)
class Check:
    name: str
    # The lower, the earlier an upgrade would meet it.
    rank: int
    # Gives what it saw, which is a pass unless it has noted a risk, a warning or a gap. Empty is never a pass.
    run: Callable[[CheckContext], str]
    # It guesses at a cause from a Machine's symptoms. A finding that holds now knows better.
    by_symptom: bool = False

    @property
    def id(self) -> str:
        return id_of(self.name)


def check(name: str, rank: int, by_symptom: bool = False) -> Callable[[Callable[[CheckContext], str]], Check]:
    return lambda run: Check(name, rank, run, by_symptom)


def id_of(name: str) -> str:
    """A check's name as one word, for the command line."""
    return "-".join(name.lower().split())


def describe_in_workload(item: Resource) -> Command:
    return describe(link_to(item, workload=True))
