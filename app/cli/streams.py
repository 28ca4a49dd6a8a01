"""Makes the standard streams safe to use, however the caller has left them."""

import io
import os
import sys
from typing import Any


class _Forgiving(io.FileIO):
    """A warning that cannot be written must not change the result."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data) or len(data)
        except OSError:
            return len(data)


def prepare_streams() -> None:
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            # Closed, as by `>&-`. Left so, a socket or the audit log would get its number, and its output.
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
            os.set_inheritable(number, True)
            setattr(sys, name, os.fdopen(number, "w" if number else "r", encoding="utf-8", closefd=False))
    errors = _Forgiving(2, "w", closefd=False)
    sys.stderr = io.TextIOWrapper(errors, sys.stderr.encoding, write_through=True)


def drop_output() -> None:
    """Python flushes again as it exits, and would then print the same failure."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
