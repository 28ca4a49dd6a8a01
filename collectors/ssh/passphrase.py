"""The passphrase of --ssh-key, as typed or from the environment."""

import os
from pathlib import Path

PASSPHRASE_VARIABLE = "STALLWATCH_SSH_PASSPHRASE"

typed: dict[Path, str] = {}


def passphrase_for(key: Path) -> str | None:
    return typed.get(key) or os.environ.get(PASSPHRASE_VARIABLE) or None
