"""Loads asyncssh, which takes half a second and would print warnings over the screen."""

import importlib
import warnings


def load_asyncssh() -> None:
    warnings.filterwarnings("ignore", module=r"(asyncssh|OpenSSL)\b")
    importlib.import_module("collectors.ssh.dial")
