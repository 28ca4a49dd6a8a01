"""Keeps the interpreter's pauses shorter than a key may wait.

A full collection walks every object, which in a fleet of hundreds of clusters takes over 100 ms. What survives
a slow one is frozen, so that later ones skip it. A frozen object is still freed when its last reference goes.
"""

import contextlib
import gc
import sys
from collections.abc import Callable, Iterator
from time import monotonic

SLOW_SECONDS = 0.02
# Frozen objects that refer to each other are freed only after a thaw, which costs one long pause.
THAW_SECONDS = 900.0
# After each system call, the event loop waits this long for a thread that imports a library.
SWITCH_SECONDS = 0.0002
_OLDEST_GENERATION = 2


@contextlib.contextmanager
def short_pauses(clock: Callable[[], float] = monotonic) -> Iterator[None]:
    began = 0.0
    frozen_at: float | None = None

    def hear(phase: str, details: dict[str, int]) -> None:
        nonlocal began, frozen_at
        if details["generation"] != _OLDEST_GENERATION:
            return
        if phase == "start":
            began = clock()
            if frozen_at is not None and began - frozen_at > THAW_SECONDS:
                gc.unfreeze()
                frozen_at = None
        elif (now := clock()) - began > SLOW_SECONDS:
            gc.freeze()
            frozen_at = now if frozen_at is None else frozen_at

    usual = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.callbacks.append(hear)
    try:
        yield
    finally:
        gc.callbacks.remove(hear)
        sys.setswitchinterval(usual)
