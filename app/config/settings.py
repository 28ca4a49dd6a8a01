"""What the flags and the configuration file add up to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from collectors.options import Access

# With start-up and closing, a silent server then costs under 20 seconds.
TIMEOUT_SECONDS = 14.0


@dataclass(frozen=True, kw_only=True)
class Settings:
    access: Access = field(default_factory=Access)
    read_only: bool = False
    pattern_folders: tuple[Path, ...] = ()
    grace: timedelta | None = None
    theme: str = "dark"
    ascii: bool = False
    # Binding id to key.
    keys: Mapping[str, str] = field(default_factory=dict)
    bell: bool = True
    # Gets each notification as JSON on standard input.
    notify_command: tuple[str, ...] = ()
    # How often a stall that lasts is told again.
    remind: timedelta | None = None
    # In place of the one in the user's state folder.
    audit_log: Path | None = None
    # The ids of the preflight checks that may stay unchecked.
    allow_unchecked: frozenset[str] = frozenset()
    # Files to read in place of a cluster, and the time to judge them as of.
    saved_input: tuple[Path, ...] = ()
    at: datetime | None = None
    timeout: timedelta | None = None
    # Where to write a recording of a live or demo session.
    record: Path | None = None
    # The configuration file, if it is not the default one.
    config: Path | None = None
    # With several --contexts, the settings of each. Only those can say whether a context is read-only.
    contexts: tuple["Settings", ...] = ()

    @property
    def patience(self) -> float:
        """How many seconds a command that answers once waits for data."""
        return TIMEOUT_SECONDS if self.timeout is None else self.timeout.total_seconds()

    @property
    def each(self) -> tuple["Settings", ...]:
        """One for each management cluster."""
        return self.contexts or (self,)
