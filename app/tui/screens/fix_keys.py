"""The rule for which keys count in the fix dialog."""

import asyncio
from math import inf
from time import monotonic

from textual import events

# A preview appears only once the keyboard has been still this long, so that a held key cannot reach it.
STILL_SECONDS = 0.25
# A terminal without bracketed paste sends text as keys. A `y` this close to other text is part of it.
BEFORE_SECONDS = 0.4
AFTER_SECONDS = 0.06


class KeyGuard:
    """Judges a key by when it was typed, not by when a busy program got round to it."""

    def __init__(self) -> None:
        self._shown_at = inf
        self._last_input = monotonic()
        self._last_text = -inf

    def heard(self) -> None:
        self._last_input = monotonic()

    def heard_text(self, event: events.Key) -> None:
        self._last_text = event.time

    def hide(self) -> None:
        self._shown_at = inf

    def show(self) -> None:
        self._shown_at = min(self._shown_at, monotonic())

    def counts(self, event: events.Event) -> bool:
        return event.time >= self._shown_at

    async def stillness(self) -> None:
        while (left := self._last_input + STILL_SECONDS - monotonic()) > 0:
            await asyncio.sleep(left)

    async def stands_alone(self, event: events.Key) -> bool:
        await asyncio.sleep(AFTER_SECONDS)
        return self._last_text < event.time - BEFORE_SECONDS
