"""What a slow collection spares is skipped for a while, but never for good."""

import gc
import weakref

from app.tui.short_pauses import THAW_SECONDS, short_pauses


class Circle:
    def __init__(self):
        self.itself = self


def test_what_was_frozen_is_collected_after_the_thaw():
    now = 0.0

    def slow_clock():
        nonlocal now
        return (now := now + 1)

    circle = Circle()
    alive = weakref.ref(circle)
    try:
        with short_pauses(slow_clock):
            gc.collect()
            del circle
            gc.collect()
            assert alive() is not None
            now += THAW_SECONDS
            gc.collect()
            assert alive() is None
    finally:
        gc.unfreeze()
