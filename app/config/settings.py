"""What the flags and the configuration file add up to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from collectors.options import Access

THEMES = ("dark", "light")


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
    # Gets each stall and completion as JSON on standard input.
    notify_command: tuple[str, ...] = ()
    # In place of the one in the user's state folder.
    audit_log: Path | None = None
    # Where to write a recording of a live or demo session.
    record: Path | None = None
