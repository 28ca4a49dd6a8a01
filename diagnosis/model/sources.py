"""Where data comes from, and how fresh it is."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

MANAGEMENT = "management"
WORKLOAD = "workload"
CONTROLLER_LOG = "controller-log"


def ssh_source(machine: str) -> str:
    return f"ssh:{machine}"


class SourceState(StrEnum):
    LIVE = "live"
    CONNECTING = "connecting"
    RESTING = "resting"
    STALE = "stale"
    DENIED = "denied"
    UNREACHABLE = "unreachable"
    OFF = "off"


class Source(Struct, frozen=True, rename="camel", omit_defaults=True):
    name: str
    state: SourceState
    # When it last answered. While it is live, read it as "now".
    last_seen: datetime | None = None
    # The cause and the next step, in words for the user.
    detail: str = ""
    # The control plane node that we go through because the endpoint is dead.
    via: str = ""

    @property
    def live(self) -> bool:
        return self.state is SourceState.LIVE

    @property
    def failing(self) -> bool:
        return self.state in (SourceState.STALE, SourceState.DENIED, SourceState.UNREACHABLE)
