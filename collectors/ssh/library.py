"""Loads asyncssh, which takes half a second and would print warnings over the screen."""

import importlib
import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collectors.ssh.dial import Dialer


def load_asyncssh() -> None:
    warnings.filterwarnings("ignore", module=r"(asyncssh|OpenSSL)\b")
    importlib.import_module("asyncssh")


def load_dialer() -> "type[Dialer]":
    load_asyncssh()
    from collectors.ssh.dial import Dialer

    return Dialer
