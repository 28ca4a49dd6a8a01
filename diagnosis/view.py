"""What screens and commands show of one cluster."""

from dataclasses import dataclass

from diagnosis.engine import Diagnosis
from diagnosis.model.meta import ClusterKey
from diagnosis.model.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class View:
    snapshot: Snapshot
    diagnosis: Diagnosis

    @property
    def key(self) -> ClusterKey:
        return self.snapshot.key
