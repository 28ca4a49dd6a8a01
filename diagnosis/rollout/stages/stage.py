"""One stage of a Machine's creation or deletion."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from diagnosis.model.meta import Condition
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import WORKLOAD, SourceState

UNSEEN = "cannot read the workload cluster"


class StageStatus(StrEnum):
    DONE = "done"
    WAITING = "waiting"
    FAILED = "failed"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    status: StageStatus
    # When it was done or failed, or since when it has waited. None where no object says.
    at: datetime | None = None
    detail: str = ""

    @property
    def done(self) -> bool:
        return self.status is StageStatus.DONE


def reason_of(condition: Condition) -> str:
    return ": ".join(filter(None, (condition.reason, " ".join(condition.message.split()))))


def workload_is_fresh(snapshot: Snapshot) -> bool:
    """Nodes and pods stay in the store when their source fails or rests, but then show only the past."""
    return snapshot.source(WORKLOAD).state in (SourceState.LIVE, SourceState.OFF)
