"""Drives the real dashboard against the demo, without a terminal. The UI tests do it the same way."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from time import monotonic

from textual import events
from textual.pilot import Pilot

from app.config.settings import Settings
from app.demo import Demo, running
from app.session.build import rules
from app.session.multi import MultiSession
from app.session.session import Mode, Session
from app.tui.dashboard import Dashboard, OpenSession
from app.tui.keys import spelled
from app.tui.textual_compat import rendered
from collectors.kube.timing import Timing
from collectors.live.feed import LiveFeed
from collectors.store.clock import SetClock
from collectors.store.store import Store

NOW = datetime(2026, 1, 10, 11, 0, tzinfo=UTC)
SMALL, LARGE = (80, 24), (200, 60)
PATIENCE_SECONDS = 60
# The simulator shares our event loop, so on a busy machine it is late without being down.
_PATIENT = Timing(answer=PATIENCE_SECONDS, patience=PATIENCE_SECONDS, slept=PATIENCE_SECONDS)


@dataclass
class Driver:
    app: Dashboard
    pilot: Pilot[None]

    @property
    def session(self) -> Session:
        return self.app.sessions[0]

    @property
    def text(self) -> str:
        """What the terminal would show."""
        return "".join(f"{strip.text.rstrip()}\n" for strip in rendered(self.app.screen))

    async def press(self, *keys: str) -> None:
        """All at once, as a fast typist would. The pilot's own `press` idles after each."""
        for key in keys:
            character = " " if key == "space" else spelled(key)
            self.app.post_message(
                events.Key(key, character if len(character) == 1 and character.isascii() else None)
            )
        handled = asyncio.Event()
        self.app.call_later(handled.set)
        await handled.wait()
        await self.pilot.pause(0)

    async def until(self, condition: Callable[[], object], what: str = "the condition") -> None:
        deadline = monotonic() + PATIENCE_SECONDS
        while not condition():
            if self.app.failure:
                raise self.app.failure
            assert monotonic() < deadline, f"Waited in vain for {what}. The screen:\n{self.text}"
            await asyncio.sleep(0.02)

    async def sees(self, *texts: str, without: str | None = None) -> None:
        def shown() -> bool:
            text = self.text
            return all(part in text for part in texts) and not (without and without in text)

        await self.until(shown, f"{texts}, without {without!r}")

    async def settle(self) -> None:
        """Waits until every source has given its first answers, and draws them."""

        def quiet() -> bool:
            sessions = [session for session in self.app.sessions if not session.failure]
            for session in sessions:
                session.step()
            busy = (session.feed.busy(key) for session in sessions for key in (None, *session.views))
            return any(session.views for session in sessions) and not any(busy)

        await self.until(quiet, "the sources")
        await self.drawn()

    async def drawn(self) -> None:
        await self.pilot.pause(0)
        self.app.redraw()
        await self.pilot.pause(0)

    async def resize(self, size: tuple[int, int]) -> None:
        await self.pilot.resize_terminal(*size)
        await self.until(lambda: self.app.screen.size == size, "the new size")
        await self.drawn()


@contextlib.asynccontextmanager
async def driving(
    settings: Settings, cluster: str | None, open_session: OpenSession, size: tuple[int, int] = SMALL
) -> AsyncIterator[Driver]:
    app = Dashboard(settings, cluster, open_session)
    async with app.run_test(size=size) as pilot:
        yield Driver(app, pilot)


@contextlib.asynccontextmanager
async def frozen_demo(
    scenario: str, size: tuple[int, int] = SMALL, *, fleet: bool = False, at_stall: bool = True
) -> AsyncIterator[tuple[Driver, Demo]]:
    """The clock stands still, and the story waits to be ticked, so every run shows the same."""
    async with running(scenario, at_stall=at_stall, fleet=fleet, now=NOW, pace=float("inf")) as demo:
        sessions = MultiSession(map(_frozen_session, demo.settings.each))
        async with driving(demo.settings, None, sessions.running, size) as driver:
            await driver.settle()
            yield driver, demo


def _frozen_session(settings: Settings) -> Session:
    chosen = rules(settings)
    store = Store(SetClock(NOW), chosen.phrases)
    feed = LiveFeed(store, settings.access, timing=_PATIENT, read_only=settings.read_only)
    return Session(store, feed, chosen, settings, Mode.DEMO)
