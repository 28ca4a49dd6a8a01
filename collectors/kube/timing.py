"""How long we wait, and how we back off."""

import asyncio
import random
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Timing:
    """In seconds."""

    # A heartbeat's period, its time limit and a tick add up to the longest that a dead server looks live.
    heartbeat: float = 5.0
    answer: float = 6.0
    tick: float = 1.0
    # The endpoint's head start over the other routes.
    head_start: float = 1.0
    # A list or watch that has got nowhere for this long is stale, although its server answers.
    patience: float = 10.0
    # A struggling server may still deliver a page long after we have called it stale.
    page: float = 60.0
    # Bookmarks come once a minute, where they come at all. After this a watch is opened anew.
    silence: float = 75.0
    # A resumed watch has this long to report that its version has expired, before it counts as fresh.
    settle: float = 0.3
    first_retry: float = 0.5
    longest_reconnect: float = 8.0
    longest_retry: float = 30.0
    # How often a forbidden kind is tried again, and new API groups are looked for.
    recheck: float = 60.0
    # A timer this late means that the machine slept or the process was stopped.
    slept: float = 10.0

    # In a large fleet: the pause between two visits to a cluster, when it is quiet and when it is not.
    revisit_quiet: float = 300.0
    revisit_active: float = 30.0
    longest_visit: float = 45.0
    # Before any cluster is connected to, a command has this long to say which one it is about.
    attention: float = 0.25


class Backoff:
    def __init__(self, first: float, longest: float) -> None:
        self._first = self._next = first
        self._longest = longest

    def reset(self) -> None:
        self._next = self._first

    async def wait(self, at_least: float = 0) -> None:
        """The jitter keeps a fleet's connections from all coming back at the same moment."""
        delay, self._next = self._next, min(self._next * 2, self._longest)
        await asyncio.sleep(max(delay * random.uniform(0.5, 1), at_least * random.uniform(1, 1.2)))
