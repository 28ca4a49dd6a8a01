"""Shows the sessions to the alert machine, and sends what it says to the terminal and the user's command."""

import asyncio
import contextlib
import json
import logging
import os
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from time import monotonic

from app.alerts.alert import Alert, Event, Subject, joint_text
from app.alerts.command import Outbox, require_program
from app.alerts.machine import AlertMachine, Delays
from app.alerts.terminal import BELL, terminal_notification
from app.output.json_format import Json, event_json
from app.output.text_format import with_flags
from app.session.coverage import is_listed, no_cluster_in
from app.session.multi import MultiSession, is_chosen, matching, names_in
from app.session.session import Session
from collectors.tasks import stop
from diagnosis.model.grouping import grouped
from diagnosis.model.meta import ClusterKey
from diagnosis.text.sanitize import one_line
from diagnosis.view import View

log = logging.getLogger(__name__)

DELAYS = Delays()
TICK_SECONDS = 0.5


def subject_of(session: Session, key: ClusterKey | None) -> Subject:
    context = session.feed.label
    return Subject(context, key, session.name_of(key) if key else f"the clusters of {context}")


class Notifier:
    """Use it as `async with notifier.listening():`, around the sessions' life.

    `names` limits it to those clusters. `write` sends raw text to the terminal. `on_error`
    hears why the user's command failed, and `on_sent` the document of each notification.
    """

    def __init__(
        self,
        sessions: MultiSession,
        names: Sequence[str],
        write: Callable[[str], object],
        on_error: Callable[[str], object],
        on_sent: Callable[[Json], object] = lambda document: None,
    ) -> None:
        # By context. A replay runs none.
        self._commands = {each.feed.label: each.settings.notify_command for each in sessions if each.is_live}
        for command in self._commands.values():
            require_program(command)
        self.outbox = Outbox(on_error)
        self._sessions, self._names, self._write, self._on_sent = sessions, names, write, on_sent
        remind = next(iter(sessions)).settings.remind
        self._machine = AlertMachine(replace(DELAYS, remind=remind.total_seconds()) if remind else DELAYS)
        # A feed does not announce that a stall's first answers are in.
        self._unsettled: set[tuple[Session, ClusterKey]] = set()
        self._timeouts: list[Alert] = []
        self._never_listed = set(sessions)

    @contextlib.asynccontextmanager
    async def listening(self, *, follow: bool = True) -> AsyncIterator["Notifier"]:
        """Without `follow`, the caller shows it the clusters. A normal exit delivers what is left."""
        ticking = asyncio.create_task(self._keep_ticking())
        delivering = asyncio.create_task(self.outbox.run())
        try:
            with contextlib.ExitStack() as subscriptions:
                hear = self._heard if follow else self._forget_deleted
                for session in self._sessions:
                    subscriptions.callback(session.subscribe(partial(hear, session)))
                    hear(session, list(session.views))
                yield self
            ticking.cancel()
            self._send_due(last=True)
            self._send(self._timeouts)
            self.outbox.close()
            await delivering
        finally:
            await stop([ticking, delivering])

    def see(self, session: Session, view: View) -> None:
        """For a caller that has itself waited for the cluster's first answers."""
        self._machine.see_cluster(subject_of(session, view.key), view, monotonic())

    def time_out(self, session: Session, view: View | None, text: str) -> None:
        """All of these are sent as one, and last."""
        subject = subject_of(session, view.key if view else None)
        self._timeouts.append(Alert(Event.TIMEOUT, subject, text, view))

    def _send_due(self, *, last: bool = False) -> None:
        for alerts in self._machine.take_due(monotonic(), last=last):
            self._send(alerts)

    def _send(self, alerts: Sequence[Alert]) -> None:
        """As one notification, or as one for each command where the contexts have different ones."""
        by_command = grouped((self._commands.get(alert.subject.context), alert) for alert in alerts)
        for command, own in by_command.items():
            first = own[0]
            session = self._sessions.sessions[first.subject.context]
            document = event_json(session, first.view, first.event, with_flags(session, joint_text(own)))
            document["affected"] = [_subject_json(alert.subject) for alert in own]
            if command:
                self.outbox.add(command, first.event, json.dumps(document))
            bell = BELL if session.settings.bell else ""
            with contextlib.suppress(OSError):
                self._write(bell + terminal_notification(document["text"], os.environ))
            self._on_sent(document)

    def _forget_deleted(self, session: Session, keys: Collection[ClusterKey]) -> None:
        self._heard(session, [key for key in keys if key not in session.views])

    def _heard(self, session: Session, keys: Collection[ClusterKey]) -> None:
        now, listed = monotonic(), not session.feed.busy(None)
        for key in keys:
            self._unsettled.discard((session, key))
            if not is_chosen(session, key, self._names):
                continue
            subject, view = subject_of(session, key), session.views.get(key)
            if view is None:
                self._machine.forget(subject, now)
                continue
            unsettled = view.diagnosis.status.finding is not None and session.feed.busy(key)
            if unsettled:
                self._unsettled.add((session, key))
            self._machine.see_cluster(subject, view, now, listed=listed, settled=not unsettled)

    async def _keep_ticking(self) -> None:
        while True:
            try:
                for session, key in list(self._unsettled):
                    self._heard(session, [key])
                for session in self._sessions:
                    self._see_management(session)
                self._send_due()
            except Exception:
                log.exception("the alerts could not be sent")
            await asyncio.sleep(TICK_SECONDS)

    def _see_management(self, session: Session) -> None:
        source, subject = session.management, subject_of(session, None)
        if is_listed(session):
            self._never_listed.discard(session)
        if session.is_live and (source.live or self._is_needed(session)):
            self._machine.see_management(subject, source, monotonic(), self._absence(session))
        else:
            self._machine.forget(subject, monotonic())

    def _absence(self, session: Session) -> str:
        """A mistyped -l would give a silent night. Named clusters are missed once no context has any."""
        if self._names:
            empty = not self._never_listed and not self._machine.has_clusters
        else:
            empty = session not in self._never_listed and not session.views
        return no_cluster_in(session) if empty and self._is_needed(session) else ""

    def _is_needed(self, session: Session) -> bool:
        """Whether it holds a cluster that we follow, or may hold one: it was never searched, or none was found."""
        if not self._names or matching(session, self._names):
            return True
        unfound = [name for name in self._names if not any(matching(each, [name]) for each in self._sessions)]
        return bool(names_in(session.context, self._names if session in self._never_listed else unfound))


def _subject_json(subject: Subject) -> Json:
    key = subject.key
    return {
        "context": one_line(subject.context),
        "namespace": one_line(key.namespace) if key else None,
        "name": one_line(key.name) if key else None,
    }
