"""`stallwatch monitor`: alerts and metrics with no screen, until it is stopped."""

import asyncio
import contextlib
import json
import signal
from collections import deque
from collections.abc import Sequence

from app.alerts.notifier import Notifier
from app.alerts.terminal import to_standard_error
from app.config.settings import Settings
from app.output.json_format import Json
from app.output.text_format import show, warn
from app.session.build import live_sessions
from app.session.coverage import is_listed, no_cluster_in, other_namespaces_unseen
from app.session.multi import MultiSession, matching, names_in
from app.session.session import Session
from collectors.options import Address
from diagnosis.text.format import listed

LOOK_SECONDS = 0.5
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def run(settings: Settings, clusters: Sequence[str], output: str, metrics: Address | None) -> int:
    async def until_signalled(sessions: MultiSession) -> None:
        loop, stopping = asyncio.get_running_loop(), asyncio.Event()

        def stop(number: int) -> None:
            stopping.set()
            # A second signal does not wait for a slow notify command.
            loop.remove_signal_handler(number)

        for number in STOP_SIGNALS:
            loop.add_signal_handler(number, stop, number)
        await Monitor(sessions, clusters, as_json=output == "json").run(stopping, metrics)

    asyncio.run(until_signalled(live_sessions(settings, only=clusters)))
    return 0


class Monitor:
    def __init__(self, sessions: MultiSession, names: Sequence[str], *, as_json: bool) -> None:
        self._sessions, self._names, self._as_json = sessions, names, as_json
        self._unlisted = list(sessions)
        self._unchecked_names = list(names)
        self._unprinted: deque[Json] = deque()
        self._notifier = Notifier(sessions, names, to_standard_error, warn, self._unprinted.append)

    async def run(self, stopping: asyncio.Event, metrics: Address | None = None) -> None:
        async with contextlib.AsyncExitStack() as stack:
            if metrics:
                from app.alerts.metrics import FleetMetrics, serving

                fleet = FleetMetrics(self._sessions, self._names, self._notifier.outbox)
                await stack.enter_async_context(serving(metrics, fleet))
            await stack.enter_async_context(self._notifier.listening())
            await stack.enter_async_context(self._sessions.running())
            while not stopping.is_set():
                self._look()
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(stopping.wait(), LOOK_SECONDS)
        self._print()

    def _look(self) -> None:
        for session in self._sessions:
            if session.failure:
                raise session.failure
        for session in list(filter(is_listed, self._unlisted)):
            self._unlisted.remove(session)
            self._check_names()
            self._introduce(session)
        self._print()

    def _check_names(self) -> None:
        """A mistyped name would give a silent night. It is wrong once each context that could hold it has answered."""
        for name in list(self._unchecked_names):
            if not any(names_in(session.feed.label, [name]) for session in self._unlisted):
                self._sessions.resolve(name)
                self._unchecked_names.remove(name)

    def _introduce(self, session: Session) -> None:
        keys = matching(session, self._names)
        if keys:
            warn(f"Monitoring {listed(map(str, keys), 8)} in {session.feed.label}.")
        elif not self._names:
            warn(f"{no_cluster_in(session)} A cluster that appears later is followed.")
        if not self._names and (unseen := other_namespaces_unseen(session)):
            warn(unseen)

    def _print(self) -> None:
        while self._unprinted:
            document = self._unprinted.popleft()
            line = f"{document['observedAt']} {document['event']}: {document['text']}"
            show([json.dumps(document) if self._as_json else line])
