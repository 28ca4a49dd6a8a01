"""The result of each check, and the verdict that they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from diagnosis.model.findings import Finding
from diagnosis.preflight.context import CheckContext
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
    # No risk was found, but a check that is needed could not run.
    UNKNOWN = "unknown"
    GO = "go"


@dataclass(frozen=True, slots=True)
class CheckResult:
    name: str
    result: CheckOutcome
    detail: str


@dataclass(frozen=True, slots=True)
class Assessment:
    # Its findings are the stalls that hold now and then the risks. Its wants are the checks' own.
    view: View
    # What was not checked, and why.
    unchecked: tuple[str, ...]
    checks: tuple[CheckResult, ...]
    # The version that the upgrade would start from.
    current: str

    @property
    def verdict(self) -> GoNoGo:
        if self.count(CheckOutcome.FAILED):
            return GoNoGo.NO_GO
        return GoNoGo.GO if self.view.diagnosis.conclusive else GoNoGo.UNKNOWN

    def count(self, outcome: CheckOutcome) -> int:
        return sum(check.result is outcome for check in self.checks)


def result_of(name: str, context: CheckContext, found: Sequence[Finding]) -> CheckResult:
    """A check passes only by saying what it saw, and only if it left nothing unchecked."""
    failures = [finding.summary for finding in found if finding.blocking]
    warnings = [*(finding.summary for finding in found if not finding.blocking), *context.warnings]
    gaps = [_gap(name, text) for text in dict.fromkeys(context.unchecked)]
    if failures or warnings:
        outcome = CheckOutcome.FAILED if failures else CheckOutcome.WARNING
        texts = [*_first(failures), *_first(warnings), *(f"Not checked: {gap}" for gap in gaps[:1])]
    elif gaps or not context.seen:
        outcome, texts = CheckOutcome.NOT_CHECKED, _first(gaps) or ["There was nothing to check it with."]
    else:
        outcome, texts = CheckOutcome.PASSED, [context.seen]
    return CheckResult(name, outcome, one_line(" ".join(texts)))


def _gap(name: str, text: str) -> str:
    """As a sentence, which does not repeat the check's name."""
    about, _, why = text.partition(": ")
    text = why if about.lower() == name.lower() else text
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def _first(texts: list[str]) -> list[str]:
    more = len(texts) - MOST_TOLD
    return texts[:MOST_TOLD] + [f"And {more} more."] * (more > 0)
