"""Where our files live. The XDG variables and their defaults hold on macOS too, as they do for git.

Asking for a folder does not create it.
"""

from pathlib import Path

from platformdirs.unix import Unix

_FOLDERS = Unix("stallwatch")


def config_folder() -> Path:
    return _FOLDERS.user_config_path


def data_folder() -> Path:
    return _FOLDERS.user_data_path


def state_folder() -> Path:
    return _FOLDERS.user_state_path
