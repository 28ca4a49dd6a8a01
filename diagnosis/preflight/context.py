"""What one preflight check looks at, and what it asks for."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from diagnosis.framework.pattern import PatternContext
from diagnosis.model.findings import Confidence, Evidence, Finding
from diagnosis.model.kubectl import on_workload
from diagnosis.model.meta import Kind, Resource
from diagnosis.model.probes import Probe, ProbeKind
from diagnosis.model.snapshot import Snapshot
from diagnosis.text.sanitize import one_line


@dataclass(frozen=True, kw_only=True)
class PreflightOptions:
    """The upgrade that is meant, and how far we may go to judge it."""

    # A Kubernetes version, a TKr's version or a TKr's name. Empty when it is not known.
    to: str = ""
    # Whether the port-forward may be tried. A denial can alert a security team.
    probe: bool = False


@dataclass
class CheckContext:
    case: PatternContext
    options: PreflightOptions
    # What could not be checked, in words.
    unchecked: list[str] = field(default_factory=list)
    # Whether a list or an answer that a check needs is missing.
    blind: bool = False

    @property
    def snapshot(self) -> Snapshot:
        return self.case.snapshot

    def sees(self, kind: Kind, about: str, *, ask: bool = False) -> bool:
        """Whether a kind's list is complete. If not, says that `about` went unchecked."""
        if ask:
            self.case.ask_list(kind)
        if kind in self.snapshot.complete:
            return True
        error = self.error_of(Probe(ProbeKind.LIST, kind))
        self.miss(about, error or f"the list of {kind} objects is missing or incomplete")
        return False

    def miss(self, about: str, why: str) -> None:
        self.blind = True
        self.unchecked.append(one_line(f"{about}: {why}"))

    def error_of(self, probe: Probe) -> str:
        answer = self.snapshot.answers.get(probe)
        return answer.error if answer else ""

    def risk(
        self,
        pattern: str,
        subject: str,
        summary: str,
        advice: str,
        evidence: Iterable[Evidence],
        *,
        certain: bool = False,
        since: datetime | None = None,
        caution: str = "",
        commands: Iterable[str] = (),
        unchecked: Iterable[str] = (),
        machines: Iterable[str] = (),
    ) -> Finding:
        return Finding(
            pattern=pattern,
            confidence=Confidence.CONFIRMED if certain else Confidence.SUSPECTED,
            subject=subject,
            since=since or self.case.now,
            summary=one_line(summary),
            advice=one_line(advice),
            caution=caution,
            evidence=tuple(evidence),
            commands=tuple(commands),
            unchecked=tuple(unchecked),
            machines=tuple(machines),
        )


def describe_in_workload(item: Resource) -> str:
    scope = ["-n", item.namespace] if item.namespace else []
    return on_workload(*scope, "describe", item.kind.lower(), item.name)
