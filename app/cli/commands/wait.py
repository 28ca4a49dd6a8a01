"""`stallwatch wait`: a line per change until the rollout is done, stalled or out of time."""

import asyncio
import sys
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from time import monotonic

import click

from app.config.settings import Settings
from app.output.json_format import timestamp
from app.output.notify import Notifier
from app.output.text_format import cluster_text, show, source_text, warn
from app.session.build import live_session
from app.session.one_shot import TIMEOUT_SECONDS
from app.session.session import Session
from collectors.errors import UserError
from diagnosis.model.meta import ClusterKey
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, SourceState
from diagnosis.reports.estimate import estimate
from diagnosis.rollout.status import RolloutState, RolloutStatus
from diagnosis.text.format import age, listed
from diagnosis.text.sanitize import one_line
from diagnosis.view import View

DONE, STALLED, TIMED_OUT = 0, 1, 3


def run(settings: Settings, clusters: Sequence[str], *, timeout: timedelta | None = None) -> int:
    return asyncio.run(wait(live_session(settings, only=clusters), clusters, timeout))


async def wait(session: Session, names: Sequence[str], timeout: timedelta | None) -> int:
    terminal = partial(click.echo, nl=False, err=True) if sys.stderr.isatty() else None
    notifier = Notifier(session, terminal, warn, clusters=())
    async with notifier.listening(), session.running():
        return await _Watch(session, notifier, timeout).run(names)


class _Watch:
    def __init__(self, session: Session, notifier: Notifier, timeout: timedelta | None) -> None:
        self._session, self._notifier, self._timeout = session, notifier, timeout
        self._deadline = None if timeout is None else monotonic() + timeout.total_seconds()
        self._keys: list[ClusterKey] = []
        self._said: dict[object, str] = {}
        self._outcomes: dict[ClusterKey, RolloutStatus] = {}
        self._decided_at: dict[ClusterKey, float] = {}

    async def run(self, names: Sequence[str]) -> int:
        session = self._session
        # With no limit, a server that never answered must still not hold a pipeline for ever.
        if not await session.until(self._listed, self._left() if self._timeout else TIMEOUT_SECONDS):
            self._say("end", f"unknown: the management API of {session.feed.label} did not respond")
            return TIMED_OUT
        self._keys = list(dict.fromkeys(map(session.resolve, names)))
        session.feed.attend(self._keys)
        if self._timeout == timedelta():
            await session.until(lambda: not any(map(session.feed.busy, self._keys)), TIMEOUT_SECONDS)
        if not await session.until(self._is_over, self._left()):
            self._is_over(last=True)
        return self._finish()

    def _left(self) -> float | None:
        return None if self._deadline is None else max(0.0, self._deadline - monotonic())

    def _listed(self) -> bool:
        management = self._session.store.shared_sources.get(MANAGEMENT)
        if management and management.failing:
            self._say(MANAGEMENT, source_text(management))
        return management is not None and management.live and not self._session.feed.busy(None)

    def _is_over(self, *, last: bool = False) -> bool:
        self._outcomes = {key: self._look_at(key, last) for key in self._keys}
        verdicts = {result.verdict for result in self._outcomes.values()}
        return RolloutState.STALLED in verdicts or verdicts == {RolloutState.DONE}

    def _look_at(self, key: ClusterKey, last: bool) -> RolloutStatus:
        view = self._session.views.get(key)
        if view is None:
            raise UserError(f"The cluster {key} was deleted during the wait.")
        result = view.diagnosis.status
        if result.verdict is RolloutState.PENDING:
            self._decided_at.pop(key, None)
        elif self._answers_are_due(key) and not (last and result.verdict is RolloutState.STALLED):
            return RolloutStatus(RolloutState.PENDING, "still loading data")
        self._notifier.consider(view, at_once=True)
        self._tell(view, result)
        return result

    def _answers_are_due(self, key: ClusterKey) -> bool:
        """A probe or a log that is on its way can still undo a finding, or bring one."""
        since = self._decided_at.setdefault(key, monotonic())
        return self._session.feed.busy(key) and monotonic() - since < TIMEOUT_SECONDS

    def _tell(self, view: View, result: RolloutStatus) -> None:
        key, progress = view.key, view.diagnosis.progress
        for source in map(view.snapshot.source, (MANAGEMENT, WORKLOAD)):
            topic = MANAGEMENT if source.name == MANAGEMENT else (key, WORKLOAD)
            if source.failing or (source.state is SourceState.LIVE and topic in self._said):
                self._say(topic, f"{key}: {source_text(source)}", change=source.state)
        for finding in view.diagnosis.findings:
            if not finding.blocking:
                text = f"{key}: {finding.pattern}, not blocking: {finding.summary}"
                self._say((key, finding.identity), text, change="once")
        plane, workers = progress.control_plane, progress.workers
        word = "done" if result.verdict is RolloutState.DONE else view.diagnosis.state.value
        if result.verdict is RolloutState.PENDING and not progress.rolling:
            word = "not done"
        counts = f"control plane {plane.updated}/{plane.desired}, workers {workers.updated}/{workers.desired} updated"
        reason = result.finding.pattern if result.finding else result.reason
        line = "; ".join(filter(None, (f"{key}: {word}", progress.to_version, counts, reason)))
        if self._said.get(key) != line:
            guess = estimate(view, self._session.now())
            self._say(key, f"{line}; {guess.text}" if guess and guess.high else line, change=line)

    def _finish(self) -> int:
        if stalled := [key for key, each in self._outcomes.items() if each.verdict is RolloutState.STALLED]:
            show(line for key in stalled for line in ("", *cluster_text(self._session.views[key])))
            return STALLED
        if pending := [key for key, each in self._outcomes.items() if each.verdict is RolloutState.PENDING]:
            reasons = listed(f"{key} ({self._outcomes[key].reason})" for key in pending)
            self._say("end", f"timed out after {age(self._timeout or timedelta())}: {reasons}")
            return TIMED_OUT
        return DONE

    def _say(self, topic: object, text: str, change: str = "") -> None:
        """Prints it unless that topic's last line said the same."""
        if self._said.get(topic) != (change or text):
            self._said[topic] = change or text
            show([f"{timestamp(self._session.now())} {one_line(text)}"])
