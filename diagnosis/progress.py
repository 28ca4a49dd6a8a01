"""How far a rollout has come, and when it last took a step."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Counts:
    desired: int = 0
    updated: int = 0
    ready: int = 0


@dataclass(frozen=True, slots=True)
class Group:
    """The control plane or one worker pool."""

    name: str
    is_control_plane: bool
    version: str
    counts: Counts
    machines: tuple[str, ...]
    # Its Machines that are still to be replaced.
    outdated: tuple[str, ...]
    # How many Machines it replaces at a time.
    width: int
    rolling: bool


@dataclass(frozen=True, slots=True)
class Step:
    at: datetime
    what: str


@dataclass(frozen=True, slots=True)
class Progress:
    rolling: bool = False
    from_version: str = ""
    to_version: str = ""
    control_plane: Counts = Counts()
    workers: Counts = Counts()
    groups: tuple[Group, ...] = ()
    # Machines that are up to date and ready, out of control_plane.desired + workers.desired.
    replaced: int = 0
    started: datetime | None = None
    last_step: Step | None = None
    # What the rollout is waiting for, as in "shop-cp-x7k2p to join etcd".
    waiting_for: str = ""
