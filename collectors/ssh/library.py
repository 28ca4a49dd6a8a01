"""Loads asyncssh, which takes half a second and would print warnings over the screen."""

import importlib
import sys
import threading
import warnings

# The event loop waits this long for the interpreter after each system call, while another thread imports.
_SWITCH_SECONDS = 0.0002
_loading = threading.Lock()


def load_asyncssh() -> None:
    warnings.filterwarnings("ignore", module=r"(asyncssh|OpenSSL)\b")
    with _loading:
        usual = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            importlib.import_module("collectors.ssh.dial")
        finally:
            sys.setswitchinterval(usual)
