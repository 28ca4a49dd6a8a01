"""`stallwatch wait`: a line per change until the rollouts are done, stalled or out of time."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from time import monotonic
from typing import Any

import click

from app.alerts.notifier import Notifier
from app.alerts.terminal import to_standard_error
from app.config.flags import given
from app.config.settings import TIMEOUT_SECONDS, Settings
from app.output.text_format import warn
from app.output.wait_format import WaitOutput
from app.session.build import live_sessions
from app.session.multi import MultiSession
from app.session.one_shot import settle_all
from app.session.session import Session
from app.session.waiting import Wave, is_final
from diagnosis.rollout.status import RolloutState
from diagnosis.text.format import age
from diagnosis.view import View

DONE, STALLED, NOT_DONE = 0, 1, 3


@dataclass(frozen=True, kw_only=True)
class WaitOptions:
    timeout: timedelta | None = None
    to: str | None = None
    keep_going: bool = False
    output: str = "text"


def run(settings: Settings, clusters: Sequence[str], **options: Any) -> int:
    flags = given(click.get_current_context())
    if not (clusters or flags.keys() & {"selector", "namespace", "all_namespaces"}):
        raise click.UsageError("Name a CLUSTER, or select clusters with -l, -n or -A.")
    return asyncio.run(wait(live_sessions(settings, only=clusters), clusters, WaitOptions(**options)))


async def wait(sessions: MultiSession, names: Sequence[str], options: WaitOptions) -> int:
    notifier = Notifier(sessions, names, to_standard_error, warn)
    async with notifier.listening(follow=False), sessions.running():
        return await _Wait(sessions, names, options, notifier).run()


class _Wait:
    def __init__(
        self, sessions: MultiSession, names: Sequence[str], options: WaitOptions, notifier: Notifier
    ) -> None:
        self._sessions, self._names, self._options, self._notifier = sessions, names, options, notifier
        self._wave = Wave(sessions, names, options.to or "")
        self._output = WaitOutput(options.output == "json")
        self._began = monotonic()

    async def run(self) -> int:
        timeout = self._options.timeout
        if timeout == timedelta():
            await settle_all(self._sessions, self._names)
            # The first look at a cluster asks for its ClusterClass.
            if not self._is_over():
                await self._sessions.until(self._wave.has_read_the_classes, TIMEOUT_SECONDS)
        if await self._sessions.until(self._is_over, None if timeout is None else timeout.total_seconds()):
            return self._finish("")
        for session in self._sessions:
            session.step()
        self._is_over(last=True)
        return self._finish(age(timeout or timedelta()))

    def _is_over(self, *, last: bool = False) -> bool:
        for session in self._sessions:
            self._output.management(session)
        for cluster in self._wave.update(last=last):
            self._notifier.see(cluster.session, cluster.view)
            self._output.progress(cluster)
            self._output.stall(cluster, going_on=self._options.keep_going)
        statuses = [cluster.status for cluster in self._wave.clusters]
        if not self._options.keep_going and any(each.verdict is RolloutState.STALLED for each in statuses):
            # Unless a context that is about to answer has a cluster of the same name, or of the same wave.
            return not any(map(self._is_connecting, self._wave.roll.silent))
        return all(map(is_final, statuses)) and not any(map(self._is_awaited, self._wave.roll.silent))

    def _is_awaited(self, silent: Session) -> bool:
        # With no limit, a server that never answered must still not hold a pipeline for ever.
        patient = self._options.timeout is not None or monotonic() - self._began < TIMEOUT_SECONDS
        return patient and not silent.given_up

    def _is_connecting(self, silent: Session) -> bool:
        return not silent.management.failing and monotonic() - self._began < TIMEOUT_SECONDS

    def _finish(self, timed_out: str) -> int:
        wave, unseen = self._wave, list(self._wave.unseen())
        for cluster in wave.clusters:
            self._output.closing(cluster, timed_out)
            status = cluster.status
            # A permanent `unknown` ends the wait for a cluster as the time limit does.
            if status.permanent or (timed_out and not is_final(status)):
                reason = f"{cluster.name} is not done: {status.reason}"
                self._tell_timeout(cluster.session, cluster.last_view, timed_out, reason)
        for session, reason in unseen:
            self._output.unknown(session, reason)
            self._tell_timeout(session, None, timed_out, reason)
        verdicts = {cluster.status.verdict for cluster in wave.clusters}
        if RolloutState.STALLED in verdicts:
            return STALLED
        return DONE if verdicts == {RolloutState.DONE} and not unseen else NOT_DONE

    def _tell_timeout(self, session: Session, view: View | None, timed_out: str, reason: str) -> None:
        after = f" after {timed_out}" if timed_out else ""
        step = f"check {view.key}" if view else "doctor"
        text = f"The wait gave up{after}: {reason.rstrip('.')}. Next: run `stallwatch {step}`."
        self._notifier.time_out(session, view, text)
