"""The result of each check, and the verdict that they add up to."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from diagnosis.model.commands import Command
from diagnosis.preflight.context import Check, CheckContext, Supply, Unchecked
from diagnosis.text.sanitize import one_line
from diagnosis.view import View

# The rest are counted. Each is also a finding, or a note.
MOST_TOLD = 3


class CheckOutcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    WARNING = "warning"
    NOT_CHECKED = "not-checked"


class GoNoGo(StrEnum):
    NO_GO = "no-go"
    # No risk was found, but a check did not run and nobody has accepted that.
    UNKNOWN = "unknown"
    GO = "go"


@dataclass(frozen=True, slots=True)
class CheckResult:
    id: str
    name: str
    result: CheckOutcome
    detail: str
    # It saw all that it needs. A warning or a failure can stand beside a part that did not run.
    complete: bool
    # It is not complete, and a person has accepted that.
    accepted: bool
    commands: tuple[Command, ...]

    @property
    def withholds_go(self) -> bool:
        return not (self.complete or self.accepted)


@dataclass(frozen=True, slots=True)
class Assessment:
    # Its findings are the stalls that hold now and then the risks. Its wants are the checks' own.
    view: View
    unchecked: tuple[Unchecked, ...]
    checks: tuple[CheckResult, ...]
    # The versions that the upgrade would go from and to.
    current: str
    target: str
    # Nobody can accept a cluster whose own state is unproven, or a fault in stallwatch.
    state_is_proven: bool
    taken: Mapping[Supply, int]
    # The command that starts the upgrade, after a go for an exact version.
    start: Command | None = None

    @property
    def verdict(self) -> GoNoGo:
        if self.count(CheckOutcome.FAILED):
            return GoNoGo.NO_GO
        return GoNoGo.GO if self.view.diagnosis.conclusive else GoNoGo.UNKNOWN

    @property
    def start_advice(self) -> str:
        cluster = self.view.snapshot.cluster
        advice = "This command starts the upgrade. stallwatch does not run it."
        if self.view.snapshot.tanzu_cluster or (cluster and cluster.topology_version):
            return advice
        return f"{advice} If the machine template names an image, change it in the same edit. Then upgrade each pool."

    def count(self, outcome: CheckOutcome) -> int:
        return sum(check.result is outcome for check in self.checks)


def result_of(check: Check, context: CheckContext, seen: str) -> CheckResult:
    """A check passes only by saying what it saw, and only if it left nothing unchecked."""
    failures = [risk.summary for risk in context.risks if risk.blocking]
    warnings = [*(risk.summary for risk in context.risks if not risk.blocking), *context.warnings]
    gaps = [_sentence(check, gap) for gap in dict.fromkeys(context.unchecked)]
    if failures or warnings:
        outcome = CheckOutcome.FAILED if failures else CheckOutcome.WARNING
        texts = [*_first(failures), *_first(warnings), *(f"Not checked: {gap}" for gap in gaps[:1])]
    elif gaps or not seen:
        outcome, texts = CheckOutcome.NOT_CHECKED, _first(gaps) or ["There was nothing to check it with."]
    else:
        outcome, texts = CheckOutcome.PASSED, [seen]
    complete = not gaps and outcome is not CheckOutcome.NOT_CHECKED
    accepted = not (complete or failures) and check.id in context.options.allow_unchecked
    return CheckResult(
        check.id, check.name, outcome, one_line(" ".join(texts)), complete, accepted, tuple(context.commands)
    )


def _sentence(check: Check, gap: Unchecked) -> str:
    """It does not repeat the check's name."""
    text = gap.why if gap.about.lower() == check.name.lower() else str(gap)
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def _first(texts: list[str]) -> list[str]:
    more = len(texts) - MOST_TOLD
    return [*texts[:MOST_TOLD], f"And {more} more."] if more > 0 else texts
