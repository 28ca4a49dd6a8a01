"""The one pure step from a snapshot to findings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from diagnosis.findings import Finding, State
from diagnosis.model.snapshot import Snapshot
from diagnosis.pattern import Pattern, Wants
from diagnosis.progress import Progress


@dataclass(frozen=True)
class Rules:
    patterns: tuple[Pattern, ...]
    # Replaces every pattern's waiting time.
    grace: timedelta | None = None

    @property
    def phrases(self) -> frozenset[str]:
        return frozenset(phrase for pattern in self.patterns for phrase in pattern.phrases)


@dataclass(frozen=True)
class Memory:
    first_seen: Mapping[str, datetime] = field(default_factory=dict)


@dataclass(frozen=True)
class Diagnosis:
    at: datetime
    state: State
    progress: Progress
    # Root cause first.
    findings: tuple[Finding, ...]
    memory: Memory
    wants: Wants
    # False when an API that a verdict of "no finding" needs did not answer.
    conclusive: bool = True
    # Patterns that failed, each with its error.
    errors: tuple[str, ...] = ()


def diagnose(snapshot: Snapshot, memory: Memory, now: datetime, rules: Rules) -> Diagnosis:
    raise NotImplementedError
