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
from app.session.coverage import RollCall, no_cluster_in, other_namespaces_unseen
from app.session.multi import MultiSession, matching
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
        await monitor(sessions, clusters, stopping, output, metrics)

    asyncio.run(until_signalled(live_sessions(settings, only=clusters)))
    return 0


async def monitor(
    sessions: MultiSession,
    names: Sequence[str],
    stopping: asyncio.Event,
    output: str,
    metrics: Address | None = None,
) -> None:
    # Printed here and not by the notifier, so that a closed pipe ends the program.
    unprinted: deque[Json] = deque()
    notifier = Notifier(sessions, names, to_standard_error, warn, unprinted.append)
    roll = RollCall(sessions, names)
    async with contextlib.AsyncExitStack() as stack:
        if metrics:
            from app.alerts.metrics import FleetMetrics, serving

            await stack.enter_async_context(serving(metrics, FleetMetrics(sessions, names, notifier.outbox)))
        await stack.enter_async_context(notifier.listening())
        await stack.enter_async_context(sessions.running())
        while not stopping.is_set():
            for session in sessions:
                if session.failure:
                    raise session.failure
            for session in roll.update():
                _introduce(session, names)
            _print(unprinted, output)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), LOOK_SECONDS)
    _print(unprinted, output)


def _introduce(session: Session, names: Sequence[str]) -> None:
    if keys := matching(session, names):
        warn(f"Monitoring {listed(map(str, keys), 8)} in {session.feed.label}.")
    elif not names:
        warn(f"{no_cluster_in(session)} A cluster that appears later is followed.")
    if not names and (unseen := other_namespaces_unseen(session)):
        warn(unseen)


def _print(documents: deque[Json], output: str) -> None:
    while documents:
        document = documents.popleft()
        line = f"{document['observedAt']} {document['event']}: {document['text']}"
        show([json.dumps(document) if output == "json" else line])
