"""The keys of the fix dialog, and the rule for which of them count."""

import asyncio
from math import inf
from time import monotonic

from textual import events
from textual.binding import Binding, BindingType

from app.tui.screens.keys import KEYS, Key, action_of

DIALOG_KEYS = {
    "fix-confirm": Key("y", "apply", "Fix: apply what the preview shows"),
    "fix-next": Key("tab", "other fix", "Fix: preview the finding's next fix"),
    "fix-hold": Key("space", "hold remediation", "Fix: hold remediation while kube-vip restarts"),
    "fix-fewer": Key("left", "fewer", "Fix: scale down to fewer replicas"),
    "fix-more": Key("right", "more", "Fix: keep more replicas"),
    "fix-copy": Key("c,ctrl+o", "copy", "Fix: copy the equivalent commands"),
    "fix-stop": Key("x", "stop", "Fix: skip the remaining steps, and stop waiting"),
    "fix-undo": Key("u", "undo", "Fix and audit log: preview the undo"),
}
# A preview appears only once the keyboard has been still this long, so that a held key cannot reach it.
STILL_SECONDS = 0.25
# A terminal without bracketed paste sends text as keys. A `y` this close to other text is part of it.
BEFORE_SECONDS = 0.4
AFTER_SECONDS = 0.06


def key_of(binding_id: str) -> Key:
    return DIALOG_KEYS.get(binding_id) or KEYS[binding_id]


def bind_dialog(*ids: str) -> list[BindingType]:
    return [
        Binding(key_of(id).default, action_of(id), key_of(id).label, tooltip=key_of(id).help, id=id)
        for id in ids
    ]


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
