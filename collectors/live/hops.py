"""One line of `doctor`."""

from dataclasses import dataclass
from enum import StrEnum


class DoctorResult(StrEnum):
    OK = "ok"
    # stallwatch works without it, and sees or does less.
    WARN = "warn"
    FAIL = "FAIL"
    SKIP = "skip"


@dataclass(frozen=True, slots=True)
class Hop:
    result: DoctorResult
    name: str
    text: str
